/* kernels/refinement.h for the solutions of matrices whose rows were balanced, with a block for
 * each column. Other matrices, and those that failed, are left at once. */
#include "stacks.cuh"

struct given_system {
    const lw_refinement &r;
    int64_t f;
    const char *start_of_a, *column_of_b;

    scalar a(int64_t i, int64_t j) const { return get(r.a, start_of_a + j * r.a.col_stride, i); }
    scalar b(int64_t i, int64_t) const { return get(r.b, column_of_b, i); }
};

inline math::matrix factors_of(const lw_refinement &r, int64_t f) {
    return math::make_matrix(dense_column(r.lu, f), r.lu.rows, r.lu.rows, 1, r.lu.rows);
}

/* The rows of these factors are in `order`, and their columns were scaled too. */
template <> void math::solve_residual(const math::slots *s, given_system given, bool) {
    const lw_refinement &r = given.r;
    int64_t f = given.f, n = r.lu.rows;
    scalar *residual = s->work, *spare = s->work + n;
    for (int64_t i = threadIdx.x; i < n; i += LW_HELPER_THREADS)
        spare[i] = residual[r.order ? r.order[f * n + i] : i];
    __syncthreads();
    math::solve_triangles(factors_of(r, f), as_column(spare, n));
    for (int64_t i = threadIdx.x; i < n; i += LW_HELPER_THREADS)
        residual[i] = shifted(spare[i], shift_of(r.columns, f, i));
    __syncthreads();
}

KERNEL(refine_columns, lw_refinement, r) {
    int64_t f = blockIdx.x / r.blocks_per_matrix, part = blockIdx.x % r.blocks_per_matrix,
            n = r.lu.rows;
    if (!r.balancing.rows.peaks[f * n] || r.screened_info[f]) return;
    if (math::first_zero_on_diagonal(factors_of(r, f))) return;
    real no_shift = 1;
    math::slots s = {r.options};
    s.b.rows = r.b.rows, s.scale = &no_shift, s.reals = dense_column<real>(r.balancing.factors, f);
    s.work = dense_column(r.work, f, 3 * part);
    scalar *own = s.work + 2 * n;
    for (int64_t col = part; col < r.x.cols; col += r.blocks_per_matrix) {
        given_system given = {r, f, column_of(r.a, f, 0), column_of(r.b, f, col)};
        char *x = column_of(r.x, f, col);
        for (int64_t i = threadIdx.x; i < n; i += LW_HELPER_THREADS)
            own[i] = get(r.x, x, i);
        __syncthreads();
        math::refine_solution(&s, given, false, as_column(own, n), r.first_one + col, true);
        for (int64_t i = threadIdx.x; i < n; i += LW_HELPER_THREADS)
            put(r.x, x, i, own[i]);
    }
}
