/* General eigenproblems, for which NVIDIA has only one routine, itself partly on the host. */
#include <pthread.h>
#include <stdlib.h>

#include "base/error.h"
#include "spectral.h"

static const lw_helper pairer = {"cuda/large/spectral.cu", "pair_vectors"};

/* Has raced between threads, even on separate handles. */
static pthread_mutex_t geev_lock = PTHREAD_MUTEX_INITIALIZER;

/* Right vectors at most. */
void lw_queue_geev(lw_chunk *chunk) {
    lw_move load = {.from = lw_input_stack(chunk, LW_SLOT_A)};
    lw_scaling scaling = lw_add_scaling(chunk, &load, LW_BY_MATRIX, LW_TO_ONE);
    lw_stack a = lw_load_screened(chunk, load);
    bool has_vectors = lw_result(chunk->problem, LW_SLOT_V);
    lw_enum no = LW_CUSOLVER_EIG_MODE_NOVECTOR,
            job = has_vectors ? LW_CUSOLVER_EIG_MODE_VECTOR : no;
    int64_t n = a.rows;
    lw_stack w = lw_take_stack(chunk, lw_complex_dtype(chunk->dtype), n, 1);
    lw_stack v = lw_take_stack(chunk, chunk->dtype, n, has_vectors ? n : 0);
    int32_t *reported = lw_take_each(chunk, 1, sizeof *reported);
    if (lw_asks_solver(chunk))
        lw_reserve(chunk, lw_cusolver.geev_size(LW_SOLVER(chunk), no, job, n, LW_MATRIX(a, 0),
                                                LW_VECTOR(w, 0), LW_MATRIX(v, 0), LW_MATRIX(v, 0),
                                                LW_SIZES(chunk)));
    for (int64_t f = 0; f < chunk->count && lw_is_queueing(chunk); f++) {
        pthread_mutex_lock(&geev_lock);
        lw_check_solver(chunk, lw_cusolver.geev(LW_SOLVER(chunk), no, job, n, LW_MATRIX(a, f),
                                                LW_VECTOR(w, f), LW_MATRIX(v, f), LW_MATRIX(v, f),
                                                LW_SCRATCH(chunk), reported + f));
        if (!chunk->error) lw_note(chunk, lw_cuda_synchronize(chunk->call));
        pthread_mutex_unlock(&geev_lock);
    }
    lw_inspect(chunk, (lw_inspection){.reported = reported});
    lw_store(chunk, LW_SLOT_TAU, (lw_move){w, .scalings = {lw_undone(scaling)}});
    if (!has_vectors) return;
    if (!lw_is_complex(chunk->dtype)) {
        lw_pairing pairing = {w, v, lw_take_stack(chunk, w.dtype, n, n), chunk->count};
        lw_launch_helper(chunk, &pairer, w.dtype, lw_ceil_div(chunk->count * n, LW_HELPER_WARPS),
                         &pairing);
        v = pairing.vectors;
    }
    lw_fix_signs(chunk, v, (lw_stack){0});
    lw_store(chunk, LW_SLOT_V, (lw_move){.from = v});
}

/* Runs the chunk on the CPU, in an image of the workspace from `start` on, where `packs` hold the
 * operands with the inputs first. */
static void solve_on_host(lw_chunk *chunk, lw_problem *local, const lw_stack *packs, int inputs) {
    char *start = packs[0].data;
    size_t input_bytes = (size_t)(packs[inputs].data - start);
    size_t bytes = (size_t)(chunk->plain + chunk->used.plain - start);
    char *image = calloc(bytes, 1);
    if (!image)
        lw_note(chunk, lw_fail(LW_ERROR_MEMORY, local->name,
                               "cannot allocate %zu bytes on the host", bytes));
    lw_copy_and_wait(chunk, image, start, input_bytes);
    if (!chunk->error) {
        for (int i = 0; i < local->view_count; i++) {
            lw_view *view = &local->views[i];
            view->data = image + (packs[i].data - start);
            view->row_stride = view->rows > 1 ? packs[i].row_stride : 0;
            view->col_stride = view->cols > 1 ? packs[i].col_stride : 0;
            view->batch_strides[0] = packs[i].batch_strides[0];
            view->conjugated = false;
        }
        lw_context host = lw_host_context(chunk);
        lw_note(chunk, (int)lw_min(lw_cpu_run(&host, local), 0));
    }
    if (!chunk->error)
        lw_copy_and_wait(chunk, start + input_bytes, image + input_bytes, bytes - input_bytes);
    free(image);
}

void lw_queue_host_visit(lw_chunk *chunk) {
    lw_problem local = *chunk->problem;
    local.flags &= ~(uint32_t)(LW_PATH_VENDOR | LW_PATH_KERNEL);
    local.batch_rank = 1;
    local.count = local.batch_shape[0] = chunk->count;
    lw_stack packs[LW_MAX_OPERANDS] = {0};
    int inputs = 0;
    for (int i = 0; i < local.view_count; i++) {
        const lw_view *view = &local.views[i];
        packs[i] = lw_take_stack(chunk, view->dtype, view->rows, view->cols);
        if (view->is_result) continue;
        lw_move load = {lw_input_stack(chunk, view->slot), .to = packs[inputs++]};
        (lw_slot_is_integer(view->slot) ? lw_move_integers : lw_move_numbers)(chunk, load);
    }
    if (lw_is_queueing(chunk)) solve_on_host(chunk, &local, packs, inputs);
    int last = local.view_count - 1;
    if (local.views[last].slot == LW_SLOT_INFO) chunk->info = lw_address(packs[last--], 0);
    for (int i = inputs; i <= last; i++)
        lw_store(chunk, local.views[i].slot, (lw_move){.from = packs[i]});
}
