/* Cholesky. Rows and columns are scaled alike, by the roots of extreme diagonal entries. */
#include "adapters.h"
#include "cuda/medium/medium.h"
#include "cuda/thresholds.h"

void lw_factor_cholesky(lw_chunk *chunk, lw_stack a, lw_scaling diagonal, int32_t offset) {
    int64_t n = a.rows, count = chunk->count;
    int32_t *reported = lw_take_each(chunk, 1, sizeof *reported);
    if (lw_factors_for_vendor(chunk, a, reported)) {
        lw_inspect(chunk, (lw_inspection){.reported = reported, .offset = offset});
        return;
    }
    bool is_asking = lw_asks_solver(chunk);
    if (count >= LW_VENDOR_BATCHED_CHOLESKY_COUNT && n <= count * LW_VENDOR_BATCHED_CHOLESKY_ROWS) {
        void **addresses = lw_list_addresses(chunk, a, (lw_stack){0});
        if (lw_is_queueing(chunk))
            lw_check_solver(chunk, lw_cusolver.potrf_batched[chunk->dtype](
                                       chunk->handles->solver, LW_CUBLAS_FILL_MODE_LOWER, (int)n,
                                       addresses, (int)n, reported, (int)count));
    } else {
        if (is_asking)
            lw_reserve(chunk, lw_cusolver.potrf_size(LW_SOLVER(chunk), LW_CUBLAS_FILL_MODE_LOWER, n,
                                                     LW_MATRIX(a, 0), LW_SIZES(chunk)));
        for (int64_t f = 0; f < count && lw_is_queueing(chunk); f++)
            lw_check_solver(chunk,
                            lw_cusolver.potrf(LW_SOLVER(chunk), LW_CUBLAS_FILL_MODE_LOWER, n,
                                              LW_MATRIX(a, f), LW_SCRATCH(chunk), reported + f));
    }
    lw_clear_lost_pivot(
        chunk, (lw_review){LW_CHOLESKY_FACTOR, a, .scaling = diagonal, .reported = reported});
    /* A pivot that overflow turned into NaN goes unreported. */
    lw_inspect(chunk,
               (lw_inspection){lw_diagonal(a, 0), LW_IS_NOT_POSITIVE, reported, .offset = offset});
}

/* Returns L with L L^H = D A D, and D as a scaling of rows. */
static lw_stack factor(lw_chunk *chunk, lw_scaling *scaling) {
    lw_move load = lw_hermitian_input(chunk, LW_SLOT_A);
    lw_move diagonal = {.from = lw_transposed(lw_diagonal(load.from, 0))};
    diagonal.from.dtype = lw_real_dtype(load.from.dtype);
    load.scalings[0] = lw_add_scaling(chunk, &diagonal, LW_BY_COLUMN, LW_ROOT_OFF_EXTREMES);
    load.scalings[1] = *scaling = lw_on_rows(load.scalings[0]);
    lw_stack a = lw_load_screened(chunk, load);
    lw_factor_cholesky(chunk, a, *scaling, 0);
    return a;
}

void lw_queue_potrf(lw_chunk *chunk) {
    lw_scaling scaling;
    lw_stack l = factor(chunk, &scaling);
    lw_store(chunk, LW_SLOT_A,
             (lw_move){l, .region = LW_LOWER, .has_real_diagonal = true,
                       .scalings = {lw_undone(scaling)}});
}

void lw_queue_potrs(lw_chunk *chunk) {
    lw_triangle l = lw_lower_triangle(lw_given_triangles(chunk, LW_LOWER));
    lw_substitute(
        chunk, (lw_substitution){{l, lw_adjoint_triangle(l)}, 2, LW_ONE, .checks_diagonal = true});
}

void lw_queue_posv(lw_chunk *chunk) {
    lw_scaling rows;
    lw_triangle l = lw_lower_triangle(factor(chunk, &rows));
    if (lw_has_few_columns(chunk)) {
        lw_substitute(
            chunk,
            (lw_substitution){
                {l, lw_adjoint_triangle(l)}, 2, LW_ONE, .b_scaling = rows, .x_scaling = rows});
        return;
    }
    while (lw_next_panel(chunk)) {
        lw_move load = {lw_input_panel(chunk, LW_SLOT_B), .scalings = {rows}};
        lw_scaling columns = lw_add_scaling(chunk, &load, LW_BY_COLUMN, LW_OFF_EXTREMES);
        lw_stack x = lw_load(chunk, load);
        lw_divide(chunk, LW_ONE, l, x);
        lw_divide(chunk, LW_ONE, lw_adjoint_triangle(l), x);
        lw_store_panel(chunk, LW_SLOT_B, (lw_move){x, .scalings = {rows, lw_undone(columns)}});
    }
}

void lw_queue_chud(lw_chunk *chunk) {
    lw_stack l = lw_input_stack(chunk, LW_SLOT_A), x = lw_input_stack(chunk, LW_SLOT_U);
    int64_t n = l.rows;
    lw_move load = {.from = lw_take_stack(chunk, chunk->dtype, n, n + x.cols)};
    lw_move_numbers(chunk, (lw_move){l, lw_block(load.from, 0, 0, n, n), .region = LW_LOWER});
    lw_move_numbers(chunk, (lw_move){x, .to = lw_block(load.from, 0, n, n, x.cols)});
    lw_scaling scaling = lw_add_scaling(chunk, &load, LW_BY_MATRIX, LW_OFF_EXTREMES);
    load.to = load.from, load.screened_info = lw_chunk_info(chunk);
    lw_move_numbers(chunk, load);

    lw_update update = {load.to, chunk->info, lw_has_option(chunk, LW_OPTION_DOWNDATE)};
    lw_program kernel = {"cuda/large/update.cu", "update_cholesky",
                         .constants = {{"TERMS", x.cols > 1 ? 4 : 1}}};
    lw_launch_program(chunk, kernel, chunk->dtype, (lw_launch){chunk->count, LW_HELPER_THREADS, 0},
                      &update);
    lw_store(chunk, LW_SLOT_A,
             (lw_move){lw_block(load.to, 0, 0, n, n), .scalings = {lw_undone(scaling)}});
}
