/* The launches of cholesky.cu and lu.cu. */
#include <math.h>

#include "cuda/medium/medium.h"
#include "cuda/thresholds.h"

/* A is followed by `extra` columns. */
typedef struct form {
    int64_t n, extra;
    int dtype;
    bool is_lu, inverts;
} form;

typedef struct layout {
    int team, panel, step, upper_cols;
    int64_t matrix_bytes, shared_bytes;
    bool is_staged;
} layout;

static int64_t round_up(int64_t x, int64_t unit) { return lw_ceil_div(x, unit) * unit; }

static form form_of(const lw_problem *problem) {
    bool inverts = lw_has_slot(problem, LW_SLOT_U);
    return (form){problem->sizes.n, inverts ? problem->sizes.n : problem->sizes.nrhs,
                  problem->dtype, lw_has_trait(problem, LW_ELIMINATES), inverts};
}

static layout lay_out_as(form of, bool is_staged) {
    int64_t n = of.n, size = lw_itemsize(of.dtype), part = lw_itemsize(lw_real_dtype(of.dtype));
    int64_t cols = round_up(n, LW_TILE_COLS) + round_up(of.extra, LW_TILE_COLS);
    /* A wider panel makes fewer passes, but takes long to compile where there is a solve. */
    layout l = {lw_max(lw_power_of_two_above(n), 2 * LW_WARP_THREADS),
                (n > 64 && !of.extra ? 32 : 16) / (size > 8 ? 2 : 1),
                /* An odd number of packets keeps a warp's rows out of each other's banks. */
                (is_staged ? cols * size | LW_PACKET_BYTES : round_up(cols * size, 64)) / size,
                of.inverts ? cols / 2 + LW_TILE_COLS : round_up(cols, 8), .is_staged = is_staged};
    int64_t line = l.panel * size, warps = l.team / LW_WARP_THREADS;
    l.matrix_bytes = round_up(n, 8) * l.step * size + line + lw_room(n, part) +
                     lw_room(of.extra, part) + lw_room(4 * n, part);
    int64_t exchanges = warps * (line + LW_PACKET_BYTES) + lw_room(n, sizeof(int32_t)) +
                        lw_room(l.panel, sizeof(int32_t));
    l.shared_bytes = 2 * (of.is_lu ? exchanges : line) +
                     (of.extra ? round_up(n, l.panel) * line : 0) +
                     (is_staged ? l.matrix_bytes : l.upper_cols * line);
    return l;
}

static layout lay_out(const lw_cuda_device *device, form of) {
    layout l = lay_out_as(of, true);
    return l.shared_bytes <= device->shared_per_multiprocessor / LW_MEDIUM_STAGED_ABREAST
               ? l
               : lay_out_as(of, false);
}

/* The kernels step through a matrix by whole entries, with 32-bit indices. */
static bool is_plain(const lw_problem *problem, const lw_view *view) {
    int64_t size = lw_itemsize(view->dtype);
    return view->slot == LW_SLOT_INFO ||
           (view->dtype == problem->dtype && !((view->row_stride | view->col_stride) % size) &&
            llabs(view->row_stride) * view->rows + llabs(view->col_stride) * view->cols <=
                INT32_MAX);
}

static bool wins(const lw_cuda_device *device, form of, int64_t count) {
    int type = of.dtype - LW_FLOAT32;
    int64_t further =
        lw_medium_further_rows[of.is_lu + of.inverts][type] * (count - 1) / device->multiprocessors;
    int64_t lone = (int64_t)(lw_medium_lone_rows[type] / cbrt(lw_cuda_slowdown(device, of.dtype)));
    if (of.n > lw_min(lone + further, LW_MEDIUM_ELIMINATION_ROWS) || of.extra > 2 * of.n)
        return false;
    return lay_out(device, of).shared_bytes <= lw_most_shared_bytes(device);
}

bool lw_elimination_wins(const lw_cuda_device *device, const lw_problem *problem, int64_t count) {
    int least = lw_medium_elimination_orders[problem->primitive][problem->dtype - LW_FLOAT32];
    if (problem->sizes.n < least || (problem->options & LW_OPTION_NO_PIVOT)) return false;
    if (lw_has_panels(problem) && (!problem->sizes.nrhs || lw_shared_factor_run(problem) > 1))
        return false;
    for (int i = 0; i < problem->view_count; i++)
        if (!is_plain(problem, &problem->views[i])) return false;
    return wins(device, form_of(problem), count);
}

static void eliminate(lw_chunk *chunk, form of, lw_system system) {
    layout l = lay_out(chunk->call->device, of);
    system.step = l.step, system.upper_cols = l.upper_cols;
    if (!l.is_staged)
        system.work = lw_take_stack(chunk, LW_INT32, lw_align(l.matrix_bytes) / sizeof(int32_t), 1);
    lw_launch launch = {chunk->count, l.team, l.shared_bytes};
    lw_program kernel = {of.is_lu ? "cuda/medium/systems/lu.cu" : "cuda/medium/systems/cholesky.cu",
                         of.is_lu ? "solve_by_lu" : "factor_cholesky",
                         .constants = {{"TEAM", l.team},
                                       {"REGISTERS", 128},
                                       {"PANEL", l.panel},
                                       {"IS_STAGED", l.is_staged},
                                       {"INVERTS", of.inverts},
                                       {"OPTIONS", of.is_lu ? chunk->problem->options : 0},
                                       {"SOLVES", lw_min(of.extra, LW_SEVERAL_COLUMNS)}}};
    lw_launch_program(chunk, kernel, chunk->dtype, launch, &system);
}

void lw_queue_elimination(lw_chunk *chunk) {
    form of = form_of(chunk->problem);
    lw_slot result = of.inverts ? LW_SLOT_U : of.extra ? LW_SLOT_B : LW_SLOT_A;
    eliminate(chunk, of,
              (lw_system){lw_input_stack(chunk, LW_SLOT_A), lw_input_stack(chunk, LW_SLOT_B),
                          lw_result_stack(chunk, result),
                          .info = lw_result_stack(chunk, LW_SLOT_INFO)});
    chunk->has_stored_info = true;
}

bool lw_factors_for_vendor(lw_chunk *chunk, lw_stack a, int32_t *reported) {
    form of = {a.rows, .dtype = chunk->dtype};
    if ((chunk->problem->flags & LW_PATH_VENDOR) ||
        !wins(chunk->call->device, of, lw_count_of_call(chunk)))
        return false;
    eliminate(chunk, of, (lw_system){a, .x = a, .info = lw_stack_of_integers(reported)});
    return true;
}
