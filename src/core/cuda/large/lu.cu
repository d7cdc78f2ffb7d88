/* The steps of LU that are ours. */
#include "panel.cuh"

inline int exchanged(int row, int a, int b) { return row == a ? b : row == b ? a : row; }

/* Each thread traces one row back through the exchanges, so none waits for another. */
KERNEL(order_rows, lw_ordering, ordering) {
    __shared__ int partners[LW_HELPER_THREADS];
    int n = (int)ordering.pivots.rows, stretches = (n - 1) / LW_HELPER_THREADS + 1;
    int64_t f = blockIdx.x / stretches;
    int own = blockIdx.x % stretches * LW_HELPER_THREADS + threadIdx.x, row = own;
    const char *pivots = column_of(ordering.pivots, f, 0);
    for (int first = (stretches - 1) * LW_HELPER_THREADS; first >= 0; first -= LW_HELPER_THREADS) {
        int step = first + threadIdx.x;
        int64_t partner =
            step < n ? get_integer(ordering.pivots, pivots, step) - ordering.bias - 1 : step;
        if (step < n && (partner < 0 || partner >= n)) {
            ordering.info[f] = LW_BAD_INDEX;
            partner = step;
        }
        partners[threadIdx.x] = (int)partner;
        __syncthreads();
#pragma unroll 16
        for (int i = min(n - first, (int)LW_HELPER_THREADS) - 1; i >= 0; i--)
            row = exchanged(row, first + i, partners[i]);
        __syncthreads();
    }
    if (own < n) ordering.order[f * n + own] = row;
}

/* A warp for each matrix. */
KERNEL(multiply_diagonal, lw_determinant, d) {
    int64_t f = warp_in_grid();
    if (f >= d.count) return;
    const char *diagonal = column_of(d.diagonal, f, 0), *pivots = column_of(d.pivots, f, 0);
    math::determinant det = {one(), 0};
    for (int64_t i = lane_index(); i < d.diagonal.rows; i += WARP) {
        if (get_integer(d.pivots, pivots, i) != i + 1) det.fraction = math::negated(det.fraction);
        det.exponent -= shift_of(d.scaling, f, i) + shift_of(d.balancing, f, i);
        math::multiply_by_pivot(&det, get(d.diagonal, diagonal, i));
    }
    det = lw::warp_team<WARP>::reduce(det, [](math::determinant a, math::determinant b) {
        math::multiply_by_pivot(&a, b.fraction);
        return math::determinant{a.fraction, a.exponent + b.exponent};
    });
    if (lane_index() != 0) return;

    if (is_zero(det.fraction)) det.fraction = zero();
    real logarithm;
    scalar value = math::finish_determinant(det, d.logarithm.rows ? &logarithm : nullptr);
    if (d.info[f]) value = void_scalar(), logarithm = not_a_number();
    put(d.value, column_of(d.value, f, 0), 0, value);
    if (d.logarithm.rows) put(d.logarithm, column_of(d.logarithm, f, 0), 0, from_real(logarithm));
}

/* ---- Factoring a batch. cuBLAS's routine picks wrong pivots and spoils singular matrices. ---- */

/* A thread keeps to its own rows throughout, so it need not wait to search what it just updated. */
inline int find_pivot(scalar *column, int k, int rows) {
    lw::candidate<real> best = {-1, k};
    for (int row = threadIdx.x; row < rows; row += LW_HELPER_THREADS)
        if (row >= k && size_of(column[row]) > best.value) best = {size_of(column[row]), row};
    return math::Team::reduce(best, lw::keep_first_largest()).index;
}

inline void eliminate_row(const panel &p, int k, int row, scalar pivot) {
    constexpr int ABREAST = 4;
    scalar multiplier = p.column(k)[row] / pivot;
    p.column(k)[row] = multiplier;
    for (int first = k + 1; first < p.cols; first += ABREAST) {
        scalar values[ABREAST];
#pragma unroll
        for (int i = 0; i < ABREAST; i++)
            if (first + i < p.cols)
                values[i] = p.column(first + i)[row] - multiplier * p.column(first + i)[k];
#pragma unroll
        for (int i = 0; i < ABREAST; i++)
            if (first + i < p.cols) p.column(first + i)[row] = values[i];
    }
}

KERNEL(factor_lu_panel, lw_panel, given) {
    const panel p(given);
    for (int k = 0; k < p.cols; k++) {
        if (given.companions.rows) {
            int chosen = find_pivot(p.column(k), k, p.rows);
            if (threadIdx.x == 0)
                ((int32_t *)column_of(given.companions, blockIdx.x, 0))[given.first + k] =
                    (int)given.first + chosen + 1;
            if ((int)threadIdx.x < p.cols) {
                scalar *column = p.column(threadIdx.x);
                scalar kept = column[k];
                column[k] = column[chosen];
                column[chosen] = kept;
            }
        }
        __syncthreads();
        scalar pivot = p.column(k)[k];
        for (int row = threadIdx.x; row < p.rows && !is_zero(pivot); row += LW_HELPER_THREADS)
            if (row > k) eliminate_row(p, k, row, pivot);
    }
    p.write_back();
}

/* Brings the panel's exchanges to the other columns, and solves for its rows of U in those to its
 * right. A warp takes a column, and a lane one row of the panel and its partner. */
KERNEL(spread_lu_panel, lw_panel, p) {
    __shared__ scalar lower[WARP][WARP];
    int64_t others = p.a.cols - p.width, stretches = (others - 1) / LW_SPREAD_COLS + 1,
            f = blockIdx.x / stretches;
    int lane = lane_index(), own = (int)p.first + lane, partner = own;
    bool is_active = lane < p.width;
    if (is_active && p.companions.rows)
        partner = ((const int32_t *)column_of(p.companions, f, 0))[own] - 1;
    for (int k = warp_index(); k < p.width; k += LW_HELPER_WARPS)
        lower[k][lane] = is_active ? dense_column(p.a, f, p.first + k)[own] : zero();
    int for_own = own, for_partner = partner;
    for (int k = p.width - 1; k >= 0; k--) {
        int other = __shfl_sync(ALL_LANES, partner, k);
        for_own = exchanged(for_own, (int)p.first + k, other);
        for_partner = exchanged(for_partner, (int)p.first + k, other);
    }
    __syncthreads();

    int64_t start = blockIdx.x % stretches * LW_SPREAD_COLS;
    for (int64_t i = start + warp_index(); i < min(start + LW_SPREAD_COLS, others);
         i += LW_HELPER_WARPS) {
        scalar *column = dense_column(p.a, f, i < p.first ? i : i + p.width);
        scalar value = zero(), displaced = zero();
        if (is_active) value = column[for_own], displaced = column[for_partner];
        __syncwarp();
        for (int k = 0; k + 1 < p.width && i >= p.first; k++) {
            scalar solved = broadcast(value, k);
            if (lane > k) value = value - lower[k][lane] * solved;
        }
        if (is_active) column[own] = value;
        if (is_active && partner >= p.first + p.width) column[partner] = displaced;
    }
}
