/* Hermitian eigenproblems, on matrices whose largest entry is scaled to about 1. */
#include "cuda/medium/medium.h"
#include "cuda/thresholds.h"
#include "spectral.h"

static const lw_helper ranker = {"cuda/large/spectral.cu", "rank_values"};

/* cuSOLVER turns the matrix into its vectors. */
static void put_in_place(lw_chunk *chunk, lw_stack a, lw_spectrum result) {
    if (a.data != result.u.data) lw_move_numbers(chunk, (lw_move){a, .to = result.u});
}

#define JOB(a) LW_WITH_VECTORS, LW_CUBLAS_FILL_MODE_LOWER, (int)(a).rows
#define JACOBI_OPERANDS(result, f)                                                                 \
    lw_address((result).u, f), (int)(result).u.rows, lw_address((result).s, f)
#define OPERANDS(result, f) LW_MATRIX((result).u, f), LW_VECTOR((result).s, f)

static void by_jacobi(lw_chunk *chunk, lw_stack a, lw_spectrum result) {
    const lw_handles *handles = chunk->handles;
    put_in_place(chunk, a, result);
    if (lw_asks_solver(chunk))
        lw_reserve(chunk, lw_cusolver.syevj_size[chunk->dtype](
                              handles->solver, JOB(a), JACOBI_OPERANDS(result, 0),
                              &chunk->asked.elements, handles->syevj));
    for (int64_t f = 0; f < chunk->count && lw_is_queueing(chunk); f++)
        lw_check_solver(chunk, lw_cusolver.syevj[chunk->dtype](
                                   handles->solver, JOB(a), JACOBI_OPERANDS(result, f),
                                   LW_TYPED_SCRATCH(chunk), result.reported + f, handles->syevj));
}

static void by_batched_reduction(lw_chunk *chunk, lw_stack a, lw_spectrum result) {
    if (lw_asks_solver(chunk))
        lw_reserve(chunk,
                   lw_cusolver.syev_batched_size(LW_SOLVER(chunk), JOB(a), OPERANDS(result, 0),
                                                 LW_SIZES(chunk), chunk->count));
    if (lw_is_queueing(chunk))
        lw_check_solver(chunk,
                        lw_cusolver.syev_batched(LW_SOLVER(chunk), JOB(a), OPERANDS(result, 0),
                                                 LW_SCRATCH(chunk), result.reported, chunk->count));
}

static void by_reduction(lw_chunk *chunk, lw_stack a, lw_spectrum result) {
    put_in_place(chunk, a, result);
    if (lw_asks_solver(chunk))
        lw_reserve(chunk, lw_cusolver.syevd_size(LW_SOLVER(chunk), JOB(a), OPERANDS(result, 0),
                                                 LW_SIZES(chunk)));
    for (int64_t f = 0; f < chunk->count && lw_is_queueing(chunk); f++)
        lw_check_solver(chunk, lw_cusolver.syevd(LW_SOLVER(chunk), JOB(a), OPERANDS(result, f),
                                                 LW_SCRATCH(chunk), result.reported + f));
}

static void mirror_lower(lw_chunk *chunk, lw_stack a) {
    lw_move_numbers(chunk, (lw_move){lw_adjoint(a), a, LW_ABOVE, .keeps_rest = true});
}

/* Overwrites a with the vectors. Returns how to store the values in order. */
static lw_move diagonalise(lw_chunk *chunk, lw_stack a) {
    int64_t n = a.rows, count = chunk->count;
    lw_spectrum result = {a, lw_take_stack(chunk, lw_real_dtype(chunk->dtype), n, 1), a,
                          lw_take_each(chunk, 1, sizeof(int32_t))};
    if (lw_decomposes_for_vendor(chunk->call->device, chunk->problem)) {
        lw_decompose(chunk, (lw_decomposition){a, lw_block(a, 0, 0, n, chunk->problem->sizes.k),
                                               .s = result.s});
        return (lw_move){.from = result.s};
    }
    lw_stack original = lw_load(chunk, (lw_move){.from = a});
    mirror_lower(chunk, original);
    if (lw_finds_values_alone(chunk, original, true, result.s)) return (lw_move){.from = result.s};
    int64_t rows_each = result.s.dtype == LW_FLOAT32 ? LW_VENDOR_BATCHED_SINGLE_EIGEN_ROWS
                                                     : LW_VENDOR_BATCHED_DOUBLE_EIGEN_ROWS;
    bool is_batched = n <= count * rows_each && n * n <= INT32_MAX / count;
    (is_batched ? by_batched_reduction : by_reduction)(chunk, a, result);
    lw_verify_spectrum(chunk, original, result, n * n <= LW_MOST_JACOBI_ENTRIES ? by_jacobi : NULL);
    lw_ranking ranking = {result.s, lw_take_each(chunk, n, sizeof(int32_t))};
    lw_launch_helper(chunk, &ranker, chunk->dtype, count * lw_ceil_div(n, LW_HELPER_THREADS),
                     &ranking);
    return (lw_move){result.s, .to_rows = ranking.ranks};
}

/* Stores what a move delivers from this row and column on. */
static void store_from(lw_chunk *chunk, lw_slot slot, lw_move move, int64_t row, int64_t col) {
    /* A permutation needs room for every pair. */
    if (lw_has_option(chunk, LW_OPTION_SUBSET) && (move.to_rows || move.to_cols)) {
        move.to = lw_take_stack(chunk, move.from.dtype, move.from.rows, move.from.cols);
        lw_move_numbers(chunk, move);
        move = (lw_move){.from = move.to};
    }
    move.from = lw_lower_right(move.from, row, col);
    lw_store(chunk, slot, move);
}

static void store_pairs(lw_chunk *chunk, lw_move values, lw_stack v, lw_scaling of_vectors) {
    int64_t first = lw_first_wanted(chunk->problem);
    store_from(chunk, LW_SLOT_D, values, first, 0);
    if (!chunk->problem->sizes.k) return;
    lw_fix_signs(chunk, v, (lw_stack){0});
    lw_move vectors = {v, .to_cols = values.to_rows, .scalings = {of_vectors}};
    store_from(chunk, LW_SLOT_U, vectors, 0, first);
}

static void solve_standard(lw_chunk *chunk, lw_move load) {
    lw_scaling scaling = lw_add_scaling(chunk, &load, LW_BY_MATRIX, LW_TO_ONE);
    lw_stack a = lw_load_screened(chunk, load);
    lw_move values = diagonalise(chunk, a);
    values.scalings[0] = lw_undone(scaling);
    store_pairs(chunk, values, a, (lw_scaling){0});
}

void lw_queue_syevd(lw_chunk *chunk) {
    solve_standard(chunk, lw_hermitian_input(chunk, LW_SLOT_A));
}

/* cuSOLVER has no tridiagonal solver of its own to call. */
void lw_queue_stevd(lw_chunk *chunk) {
    lw_stack a =
        lw_take_stack(chunk, chunk->dtype, chunk->problem->sizes.n, chunk->problem->sizes.n);
    lw_move_numbers(chunk, (lw_move){.to = a});
    lw_move_numbers(chunk, (lw_move){lw_input_stack(chunk, LW_SLOT_D), .to = lw_diagonal(a, 0)});
    lw_move_numbers(chunk, (lw_move){lw_input_stack(chunk, LW_SLOT_E), .to = lw_diagonal(a, 1)});
    solve_standard(chunk, (lw_move){.from = a});
}

/* With B = L L^H, this is the standard problem for L^-1 A L^-H, whose vectors are L^H v. */
void lw_queue_sygvd(lw_chunk *chunk) {
    lw_move load_a = lw_hermitian_input(chunk, LW_SLOT_A),
            load_b = lw_hermitian_input(chunk, LW_SLOT_V);
    lw_scaling of_a = lw_add_scaling(chunk, &load_a, LW_BY_MATRIX, LW_TO_ONE);
    lw_scaling root_of_b = lw_add_scaling(chunk, &load_b, LW_BY_MATRIX, LW_ROOT_TO_ONE);
    lw_scaling of_b = root_of_b;
    of_b.power = 2; /* the root, twice */
    load_b.scalings[0] = of_b;
    lw_stack a = lw_load_screened(chunk, load_a);
    lw_triangle l = lw_lower_triangle(lw_load_screened(chunk, load_b));
    lw_factor_cholesky(chunk, l.a, (lw_scaling){0}, (int32_t)a.rows);

    mirror_lower(chunk, a);
    lw_divide(chunk, LW_ONE, l, a);
    lw_divide(chunk, LW_ONE, l, lw_adjoint(a));
    /* A failed B leaves NaN here, and has its info already. */
    lw_move reload = {a, .region = LW_LOWER, .has_real_diagonal = true};
    lw_scaling of_reduced = lw_add_scaling(chunk, &reload, LW_BY_MATRIX, LW_TO_ONE);
    lw_stack v = lw_load_screened(chunk, reload);

    lw_move values = diagonalise(chunk, v);
    values.scalings[0] = lw_undone(of_a);
    values.scalings[1] = lw_undone(of_reduced);
    values.scalings[2] = of_b;
    if (chunk->problem->sizes.k) lw_divide(chunk, LW_ONE, lw_adjoint_triangle(l), v);
    store_pairs(chunk, values, v, root_of_b);
}

void lw_tridiagonalize(lw_chunk *chunk, lw_reduction r) {
    int n = (int)r.a.rows;
    int32_t *bad_argument = lw_take_each(chunk, 1, sizeof *bad_argument);
    if (lw_asks_solver(chunk))
        lw_reserve(chunk, lw_cusolver.sytrd_size[chunk->dtype](
                              chunk->handles->solver, LW_CUBLAS_FILL_MODE_LOWER, n,
                              lw_address(r.a, 0), n, lw_address(r.d, 0), lw_address(r.e, 0),
                              lw_address(r.tau, 0), &chunk->asked.elements));
    for (int64_t f = 0; f < chunk->count && lw_is_queueing(chunk); f++)
        lw_check_solver(chunk, lw_cusolver.sytrd[chunk->dtype](
                                   chunk->handles->solver, LW_CUBLAS_FILL_MODE_LOWER, n,
                                   lw_address(r.a, f), n, lw_address(r.d, f), lw_address(r.e, f),
                                   lw_address(r.tau, f), LW_TYPED_SCRATCH(chunk), bad_argument));
}

void lw_queue_sytrd(lw_chunk *chunk) {
    lw_move load = lw_hermitian_input(chunk, LW_SLOT_A);
    lw_scaling undo = lw_undone(lw_add_scaling(chunk, &load, LW_BY_MATRIX, LW_TO_ONE));
    lw_stack a = lw_load_screened(chunk, load);
    int n = (int)a.rows;
    lw_stack d = lw_take_stack(chunk, lw_real_dtype(chunk->dtype), n, 1);
    lw_stack e = lw_take_stack(chunk, d.dtype, n, 1), tau = lw_take_stack(chunk, a.dtype, n, 1);
    lw_reduction r = {load.from, a, tau, load.scalings[0],
                      true,      d, e,   .work = lw_take_stack(chunk, a.dtype, n, 2)};
    lw_tridiagonalize(chunk, r);
    r.tau.rows = tau.rows = n - 1;
    lw_review_reflectors(chunk, r);

    lw_move_numbers(chunk, (lw_move){d, lw_diagonal(a, 0), .scalings = {undo}});
    lw_move_numbers(chunk, (lw_move){e, lw_diagonal(a, 1), .scalings = {undo}});
    lw_store(chunk, LW_SLOT_A, (lw_move){a, .region = LW_LOWER});
    lw_store(chunk, LW_SLOT_D, (lw_move){d, .scalings = {undo}});
    lw_store(chunk, LW_SLOT_E, (lw_move){e, .scalings = {undo}});
    lw_store(chunk, LW_SLOT_TAU, (lw_move){.from = tau});
}
