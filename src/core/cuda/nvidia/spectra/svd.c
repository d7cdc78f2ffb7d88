/* The SVD of a tall matrix whose largest entry is scaled to about 1, and least squares from it. */
#include "cuda/medium/medium.h"
#include "cuda/thresholds.h"
#include "spectral.h"

static const lw_helper truncator = {"cuda/large/spectral.cu", "truncate_values"};

#define JACOBI_OPERANDS(a, result, f)                                                              \
    (int)(a).rows, (int)(a).cols, lw_address(a, f), (int)(a).rows, lw_address((result).s, f),      \
        lw_address((result).u, f), (int)(a).rows, lw_address((result).v, f), (int)(a).cols

static void by_batched_jacobi(lw_chunk *chunk, lw_stack a, lw_spectrum result) {
    const lw_handles *handles = chunk->handles;
    if (lw_asks_solver(chunk))
        lw_reserve(chunk, lw_cusolver.gesvdj_batched_size[chunk->dtype](
                              handles->solver, LW_WITH_VECTORS, JACOBI_OPERANDS(a, result, 0),
                              &chunk->asked.elements, handles->gesvdj, (int)chunk->count));
    if (lw_is_queueing(chunk))
        lw_check_solver(chunk, lw_cusolver.gesvdj_batched[chunk->dtype](
                                   handles->solver, LW_WITH_VECTORS, JACOBI_OPERANDS(a, result, 0),
                                   LW_TYPED_SCRATCH(chunk), result.reported, handles->gesvdj,
                                   (int)chunk->count));
}

static void by_jacobi(lw_chunk *chunk, lw_stack a, lw_spectrum result) {
    const lw_handles *handles = chunk->handles;
    int is_reduced = result.u.cols < a.rows;
    if (lw_asks_solver(chunk))
        lw_reserve(chunk,
                   lw_cusolver.gesvdj_size[chunk->dtype](handles->solver, LW_WITH_VECTORS,
                                                         is_reduced, JACOBI_OPERANDS(a, result, 0),
                                                         &chunk->asked.elements, handles->gesvdj));
    for (int64_t f = 0; f < chunk->count && lw_is_queueing(chunk); f++)
        lw_check_solver(chunk, lw_cusolver.gesvdj[chunk->dtype](
                                   handles->solver, LW_WITH_VECTORS, is_reduced,
                                   JACOBI_OPERANDS(a, result, f), LW_TYPED_SCRATCH(chunk),
                                   result.reported + f, handles->gesvdj));
}

static void by_qr_iteration(lw_chunk *chunk, lw_stack a, lw_spectrum result) {
    int64_t m = a.rows, n = a.cols, k = result.u.cols;
    signed char job = k == m ? 'A' : 'S';
    size_t used = chunk->used.plain;
    lw_stack vh = lw_take_stack(chunk, chunk->dtype, n, n);
    if (lw_asks_solver(chunk))
        lw_reserve(chunk, lw_cusolver.gesvd_size(LW_SOLVER(chunk), job, job, m, n, LW_MATRIX(a, 0),
                                                 LW_VECTOR(result.s, 0), LW_MATRIX(result.u, 0),
                                                 LW_MATRIX(vh, 0), LW_SIZES(chunk)));
    for (int64_t f = 0; f < chunk->count && lw_is_queueing(chunk); f++)
        lw_check_solver(chunk, lw_cusolver.gesvd(LW_SOLVER(chunk), job, job, m, n, LW_MATRIX(a, f),
                                                 LW_VECTOR(result.s, f), LW_MATRIX(result.u, f),
                                                 LW_MATRIX(vh, f), LW_SCRATCH(chunk),
                                                 result.reported + f));
    lw_move_numbers(chunk, (lw_move){lw_adjoint(vh), .to = result.v});
    chunk->used.plain = used;
}

/* cuSOLVER's SVDs refuse millions of rows, so they get R alone. */
static void after_qr(lw_chunk *chunk, lw_stack a, lw_spectrum result, lw_method *method) {
    int64_t n = a.cols;
    lw_usage used = chunk->used;
    lw_scaling columns;
    lw_reflectors h = lw_factor_qr(chunk, a, &columns);
    lw_stack r =
        lw_load(chunk, (lw_move){lw_block(h.vectors, 0, 0, n, n), .region = LW_UPPER_TRIANGLE,
                                 .scalings = {lw_undone(columns)}});
    lw_spectrum of_r = result;
    of_r.u = lw_take_stack(chunk, chunk->dtype, n, n);
    method(chunk, r, of_r);
    lw_move_numbers(chunk, (lw_move){of_r.u, result.u, .fills_ones = true});
    lw_apply_q(chunk, h, result.u);
    lw_give_back(chunk, used);
}

static void by_qr_and_jacobi(lw_chunk *chunk, lw_stack a, lw_spectrum result) {
    after_qr(chunk, a, result, by_jacobi);
}

static void by_qr_and_iteration(lw_chunk *chunk, lw_stack a, lw_spectrum result) {
    after_qr(chunk, a, result, by_qr_iteration);
}

static lw_method *first_method(const lw_chunk *chunk) {
    lw_sizes sizes = chunk->problem->sizes;
    if (sizes.m <= LW_BATCHED_SVD_ROWS) return by_batched_jacobi;
    bool jacobi_wins = sizes.n <= LW_VENDOR_JACOBI_SVD_COLS;
    return jacobi_wins && !lw_has_option(chunk, LW_OPTION_QR_ITERATION) ? by_jacobi
                                                                        : by_qr_iteration;
}

static lw_spectrum decompose(lw_chunk *chunk, lw_scaling *scaling) {
    int64_t m = chunk->problem->sizes.m, n = chunk->problem->sizes.n, k = lw_computed_cols(chunk);
    lw_method *first = first_method(chunk),
              *second = first == by_qr_iteration ? by_jacobi : by_qr_iteration;
    if (k > LW_MOST_JACOBI_ENTRIES / m) first = by_qr_iteration, second = NULL;
    if (m >= LW_VENDOR_TALL_SVD_ROWS && n <= m / 2)
        first = by_qr_and_iteration, second = by_qr_and_jacobi;

    lw_move load = {.from = lw_input_stack(chunk, LW_SLOT_A)};
    *scaling = lw_add_scaling(chunk, &load, LW_BY_MATRIX, LW_TO_ONE);
    lw_stack a = lw_load_screened(chunk, load);
    bool is_ours = lw_decomposes_for_vendor(chunk->call->device, chunk->problem);
    lw_spectrum result = {
        .u = lw_take_stack(chunk, chunk->dtype, m, first == by_batched_jacobi && !is_ours ? m : k)};
    result.s = lw_take_stack(chunk, lw_real_dtype(chunk->dtype), n, 1);
    result.v = lw_take_stack(chunk, chunk->dtype, n, n);
    result.reported = lw_take_each(chunk, 1, sizeof *result.reported);
    if (is_ours) {
        lw_decompose(chunk, (lw_decomposition){a, result.u, result.s, .v = result.v});
    } else if (!lw_finds_values_alone(chunk, a, false, result.s)) {
        first(chunk, lw_load(chunk, (lw_move){.from = a}), result);
        lw_verify_spectrum(chunk, a, result, second);
    }
    result.u.cols = chunk->problem->sizes.k;
    return result;
}

void lw_queue_svd(lw_chunk *chunk) {
    lw_scaling scaling;
    lw_spectrum f = decompose(chunk, &scaling);
    lw_store(chunk, LW_SLOT_D, (lw_move){f.s, .scalings = {lw_undone(scaling)}});
    if (!f.u.cols) return;
    bool is_wide = lw_has_option(chunk, LW_OPTION_WIDE);
    lw_fix_signs(chunk, is_wide ? f.v : f.u, is_wide ? f.u : f.v);
    lw_store(chunk, LW_SLOT_U, (lw_move){.from = f.u});
    lw_store(chunk, LW_SLOT_V, (lw_move){.from = f.v});
}

/* x = V S^+ U^H b, with U and V exchanged for the wide A^H. */
void lw_queue_gelsd(lw_chunk *chunk) {
    lw_scaling scaling;
    lw_spectrum f = decompose(chunk, &scaling);
    lw_stack ranks = lw_take_stack(chunk, LW_INT32, 1, 1);
    lw_truncation truncation = {f.s, lw_take_stack(chunk, f.s.dtype, f.s.rows, 1),
                                chunk->problem->parameters.reals[LW_RCOND], lw_address(ranks, 0),
                                chunk->count};
    lw_launch_helper(chunk, &truncator, chunk->dtype, lw_ceil_div(chunk->count, LW_HELPER_WARPS),
                     &truncation);
    lw_store(chunk, LW_SLOT_D, (lw_move){f.s, .scalings = {lw_undone(scaling)}});
    lw_store(chunk, LW_SLOT_PIV, (lw_move){.from = ranks});

    bool is_wide = lw_has_option(chunk, LW_OPTION_WIDE);
    lw_stack left = is_wide ? f.v : f.u, right = is_wide ? f.u : f.v;
    lw_move_numbers(chunk, (lw_move){right, right, .weights = truncation.reciprocals});
    while (lw_next_panel(chunk)) {
        lw_move load = {.from = lw_input_panel(chunk, LW_SLOT_B)};
        lw_scaling columns = lw_add_scaling(chunk, &load, LW_BY_COLUMN, LW_TO_ONE);
        lw_stack b = lw_load(chunk, load);
        lw_stack projection = lw_take_stack(chunk, chunk->dtype, left.cols, b.cols);
        lw_stack x = lw_take_stack(chunk, chunk->dtype, right.rows, b.cols);
        lw_multiply(chunk, LW_ONE, lw_adjoint(left), b, LW_ZERO, projection);
        lw_multiply(chunk, LW_ONE, right, projection, LW_ZERO, x);
        lw_store_panel(chunk, LW_SLOT_B, (lw_move){x, .scalings = {scaling, lw_undone(columns)}});
    }
}
