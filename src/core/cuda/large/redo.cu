/* Our own reductions, slow at these sizes, for the rare matrix on which the usual one went wrong.
 */
#include "stacks.cuh"

inline scalar scaled_input(const lw_reduction &r, int64_t row, int64_t col) {
    int shift = shift_of(r.scaling, blockIdx.x, r.scaling.scope == LW_BY_COLUMN ? col : 0);
    return shifted(get(r.input, column_of(r.input, blockIdx.x, col), row), shift);
}

inline math::matrix load_again(const lw_reduction &r) {
    for (int64_t col = 0; col < r.a.cols; col++)
        for (int64_t row = threadIdx.x; row < r.a.rows; row += LW_HELPER_THREADS)
            if (!r.is_hermitian || row >= col)
                dense_column(r.a, blockIdx.x, col)[row] = scaled_input(r, row, col);
    __syncthreads();
    return own_matrix(r.a);
}

KERNEL(redo_qr, lw_reduction, r) {
    if (r.is_unsound[blockIdx.x])
        math::householder_qr(load_again(r), own_entries(r.tau), false, nullptr);
}

KERNEL(redo_tridiagonal, lw_reduction, r) {
    if (!r.is_unsound[blockIdx.x]) return;
    math::matrix a = load_again(r);
    math::make_diagonal_real(a);
    math::complete_hermitian(a);
    math::tridiagonalize(a, own_entries<real>(r.d), own_entries<real>(r.e), own_entries(r.tau),
                         own_entries(r.work));
}

/* Whether a reflector's top row was light, in columns whose largest entries are about 1. */
inline bool has_light_top_row(const lw_reduction &r) {
    bool is_light = false;
    for (int64_t row = threadIdx.x; row < r.a.cols; row += LW_HELPER_THREADS) {
        real peak = 0;
        for (int64_t col = 0; col < r.a.cols; col++)
            peak = fmax(peak, size_of(scaled_input(r, row, col)));
        is_light |= peak > 0 && peak * LW_HEAVY_ROW < 1;
    }
    return __syncthreads_or(is_light);
}

/* Such a row is wiped out, and a small pivot shows that it mattered. */
KERNEL(redo_with_row_pivots, lw_reduction, r) {
    int32_t *order = r.order + blockIdx.x * r.a.rows, *piv = own_entries<int32_t>(r.d);
    for (int64_t i = threadIdx.x; i < r.a.rows; i += LW_HELPER_THREADS)
        order[i] = (int32_t)i;
    bool is_small = false;
    for (int64_t k = threadIdx.x; k < r.a.cols; k += LW_HELPER_THREADS)
        is_small |= size_of(dense_column(r.a, blockIdx.x, k)[k]) * LW_HEAVY_ROW < 1;
    if (!__syncthreads_or(is_small) || r.info[blockIdx.x] || !has_light_top_row(r)) return;

    math::householder_qr(load_again(r), own_entries(r.tau), true, piv);
    for (int64_t k = 0; k < r.a.cols && threadIdx.x == 0; k++) {
        int32_t displaced = order[k];
        order[k] = order[piv[k]], order[piv[k]] = displaced;
    }
}
