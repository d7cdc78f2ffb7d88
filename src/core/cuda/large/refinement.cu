/* kernels/refinement.h for the solutions of matrices whose rows were balanced, with a block for
 * each column. Other matrices are left at once. */
#include "stacks.cuh"

struct given_system {
    const lw_refinement &r;
    const char *start_of_a, *column_of_b;

    scalar a(int64_t i, int64_t j) const { return get(r.a, start_of_a + j * r.a.col_stride, i); }
    scalar b(int64_t i, int64_t) const { return get(r.b, column_of_b, i); }
};

/* Overwrites `residual`. The factors are those of a matrix whose columns were scaled too. */
inline void solve_residual(const lw_refinement &r, int64_t f, scalar *residual, scalar *spare) {
    int64_t n = r.lu.rows;
    math::matrix lu = math::make_matrix(dense_column(r.lu, f), n, n, 1, n), y = as_column(spare, n);
    for (int64_t i = threadIdx.x; i < n; i += LW_HELPER_THREADS)
        spare[i] = residual[r.order ? r.order[f * n + i] : i];
    __syncthreads();
    math::solve_triangles(lu, y);
    for (int64_t i = threadIdx.x; i < n; i += LW_HELPER_THREADS)
        residual[i] = shifted(spare[i], shift_of(r.columns, f, i));
    __syncthreads();
}

KERNEL(refine_columns, lw_refinement, r) {
    int64_t f = blockIdx.x / r.blocks_per_matrix, part = blockIdx.x % r.blocks_per_matrix,
            n = r.lu.rows;
    if (!r.balancing.rows.peaks[f * n]) return;
    real no_shift = 1;
    math::slots s = {r.options};
    s.b.rows = r.b.rows, s.scale = &no_shift, s.reals = dense_column<real>(r.balancing.factors, f);
    s.work = dense_column(r.work, f, 3 * part);
    scalar *own = s.work + n, *spare = own + n;
    for (int64_t col = part; col < r.x.cols; col += r.blocks_per_matrix) {
        given_system given = {r, column_of(r.a, f, 0), column_of(r.b, f, col)};
        char *x = column_of(r.x, f, col);
        for (int64_t i = threadIdx.x; i < n; i += LW_HELPER_THREADS)
            own[i] = get(r.x, x, i);
        __syncthreads();
        int lift = r.b.rows ? lift_of(r.b, r.balancing.rows, f, given.column_of_b, one())
                            : -math::exponent_of(s.reals[r.first_one + col]);
        lift = math::clamp_exponent(lift);
        math::solution found = {as_column(own, n), r.first_one + col, lift, math::two_to(lift)};
        for (int step = 0; step < LW_MOST_CORRECTIONS; step++) {
            if (!math::has_large_residual(&s, given, false, found)) break;
            solve_residual(r, f, s.work, spare);
            math::correct(&s, found, true);
            for (int64_t i = threadIdx.x; i < n; i += LW_HELPER_THREADS)
                put(r.x, x, i, own[i]);
        }
        __syncthreads();
    }
}
