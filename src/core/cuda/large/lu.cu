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

/* A product that can neither overflow nor underflow. */
struct product {
    number fraction;
    long long exponent;

    void multiply(number factor, long long factor_exponent) {
        int shift = exponent_of(factor);
        fraction = fraction * shifted(factor, -shift);
        int excess = exponent_of(fraction);
        fraction = shifted(fraction, -excess);
        exponent += factor_exponent + shift + excess;
    }
};

/* A warp for each matrix. */
KERNEL(multiply_diagonal, lw_determinant, d) {
    int64_t f = warp_in_grid();
    if (f >= d.count) return;
    const char *diagonal = column_of(d.diagonal, f, 0), *pivots = column_of(d.pivots, f, 0);
    product p = {{1, 0}, 0};
    for (int64_t i = lane_index(); i < d.diagonal.rows; i += WARP) {
        real sign = get_integer(d.pivots, pivots, i) == i + 1 ? 1 : -1;
        p.multiply(get(d.diagonal, diagonal, i) * sign,
                   -shift_of(d.scaling, f, i) - shift_of(d.balancing, f, i));
    }
    for (int mask = WARP / 2; mask; mask /= 2)
        p.multiply(exchange(p.fraction, mask), exchange(p.exponent, mask));
    if (lane_index() != 0) return;

    number value =
        shifted(p.fraction, (int)max(-1ll * LW_PEAK_BIAS, min(p.exponent, 1ll * LW_PEAK_BIAS)));
    if (d.logarithm.rows) {
        const double log_of_two = 0.693147180559945309417;
        real size = magnitude(p.fraction), logarithm = log((double)size) + p.exponent * log_of_two;
        put(d.logarithm, column_of(d.logarithm, f, 0), 0,
            {d.info[f] ? not_a_number() : logarithm, 0});
        value = p.fraction / size;
    }
    if (is_zero(p.fraction)) value = {0, 0};
    put(d.value, column_of(d.value, f, 0), 0, d.info[f] ? void_number() : value);
}

/* ---- Factoring a batch. cuBLAS's routine picks wrong pivots and spoils singular matrices. ---- */

struct candidate {
    real size;
    int row;

    bool operator>(candidate other) const {
        return size > other.size || (size == other.size && row < other.row);
    }
};

inline candidate exchange(candidate a, int mask) {
    return {exchange(a.size, mask), exchange(a.row, mask)};
}

/* A thread keeps to its own rows throughout, so it need not wait to search what it just updated. */
inline int find_pivot(dense column, int k, int rows) {
    candidate best = {-1, k};
    for (int row = threadIdx.x; row < rows; row += LW_HELPER_THREADS)
        if (row >= k && pivot_size(column[row]) > best.size) best = {pivot_size(column[row]), row};
    return block_max(best).row;
}

inline void eliminate_row(const panel &p, int k, int row, number pivot) {
    constexpr int ABREAST = 4;
    number multiplier = p.column(k)[row] / pivot;
    p.column(k).set(row, multiplier);
    for (int first = k + 1; first < p.cols; first += ABREAST) {
        number values[ABREAST];
#pragma unroll
        for (int i = 0; i < ABREAST; i++)
            if (first + i < p.cols)
                values[i] = p.column(first + i)[row] - multiplier * p.column(first + i)[k];
#pragma unroll
        for (int i = 0; i < ABREAST; i++)
            if (first + i < p.cols) p.column(first + i).set(row, values[i]);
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
                dense column = p.column(threadIdx.x);
                number kept = column[k];
                column.set(k, column[chosen]);
                column.set(chosen, kept);
            }
        }
        __syncthreads();
        number pivot = p.column(k)[k];
        for (int row = threadIdx.x; row < p.rows && !is_zero(pivot); row += LW_HELPER_THREADS)
            if (row > k) eliminate_row(p, k, row, pivot);
    }
    p.write_back();
}

/* Brings the panel's exchanges to the other columns, and solves for its rows of U in those to its
 * right. A warp takes a column, and a lane one row of the panel and its partner. */
KERNEL(spread_lu_panel, lw_panel, p) {
    __shared__ number lower[WARP][WARP];
    int64_t others = p.a.cols - p.width, stretches = (others - 1) / LW_SPREAD_COLS + 1,
            f = blockIdx.x / stretches;
    int lane = lane_index(), own = (int)p.first + lane, partner = own;
    bool is_active = lane < p.width;
    if (is_active && p.companions.rows)
        partner = ((const int32_t *)column_of(p.companions, f, 0))[own] - 1;
    for (int k = warp_index(); k < p.width; k += LW_HELPER_WARPS)
        lower[k][lane] = is_active ? dense_column(p.a, f, p.first + k)[own] : number{0, 0};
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
        dense column = dense_column(p.a, f, i < p.first ? i : i + p.width);
        number value = {0, 0}, displaced = {0, 0};
        if (is_active) value = column[for_own], displaced = column[for_partner];
        __syncwarp();
        for (int k = 0; k + 1 < p.width && i >= p.first; k++) {
            number solved = broadcast(value, k);
            if (lane > k) value = value - lower[k][lane] * solved;
        }
        if (is_active) column.set(own, value);
        if (is_active && partner >= p.first + p.width) column.set(partner, displaced);
    }
}
