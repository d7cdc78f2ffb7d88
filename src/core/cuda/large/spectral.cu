/* Checks on eigenvectors and singular values, and the last touches to them. */
#include "numbers.cuh"

inline void multiply_column(const lw_stack &a, char *column, number factor) {
    for (int64_t row = lane_index(); row < a.rows; row += WARP)
        put(a, column, row, get(a, column, row) * factor);
}

/* The first entry that is about as large as any becomes real and positive. A warp for each column.
 */
KERNEL(fix_signs, lw_signs, signs) {
    const lw_stack &leaders = signs.leaders;
    int64_t f = warp_in_grid() / leaders.cols, col = warp_in_grid() % leaders.cols;
    if (f >= signs.count) return;
    char *column = column_of(leaders, f, col);
    real largest = 0;
    for (int64_t row = lane_index(); row < leaders.rows; row += WARP)
        largest = fmax(largest, magnitude(get(leaders, column, row)));
    real enough = warp_max(largest) * (1 - 16 * signs.largest_side * EPSILON);

    int chosen = NOWHERE;
    for (int64_t row = lane_index(); row < leaders.rows && chosen == NOWHERE; row += WARP) {
        real size = magnitude(get(leaders, column, row));
        if (size >= enough && size > 0) chosen = (int)row;
    }
    chosen = warp_min(chosen);
    if (chosen == NOWHERE) return;
    number entry = get(leaders, column, chosen), factor = conjugate(entry) / magnitude(entry);
    __syncwarp();
    multiply_column(leaders, column, factor);
    if (lane_index() == chosen % WARP) put(leaders, column, chosen, {magnitude(entry), 0});
    if (col < signs.followers.cols)
        multiply_column(signs.followers, column_of(signs.followers, f, col), factor);
}

KERNEL(truncate_values, lw_truncation, t) {
    int64_t f = warp_in_grid();
    if (f >= t.count) return;
    const char *values = column_of(t.values, f, 0);
    double cutoff = t.rcond * get(t.values, values, 0).re;
    int rank = 0;
    for (int64_t i = lane_index(); i < t.values.rows; i += WARP) {
        real value = get(t.values, values, i).re;
        bool counts = value > cutoff && isfinite(1 / value);
        put(t.reciprocals, column_of(t.reciprocals, f, 0), i, {counts ? 1 / value : 0, 0});
        rank += counts;
    }
    rank = warp_sum(rank);
    if (lane_index() == 0) t.ranks[f] = rank;
}

/* Of a pair, the eigenvalue with the positive imaginary part comes first. */
KERNEL(pair_vectors, lw_pairing, p) {
    int64_t n = p.vectors.cols, f = warp_in_grid() / n, col = warp_in_grid() % n;
    if (f >= p.count) return;
    real side = get(p.values, column_of(p.values, f, 0), col).im;
    bool opens_pair = side > 0 && col + 1 < n, closes_pair = side < 0 && col > 0;
    const char *re = column_of(p.columns, f, col - closes_pair);
    const char *im = column_of(p.columns, f, col + opens_pair);
    for (int64_t row = lane_index(); row < n; row += WARP)
        put(p.vectors, column_of(p.vectors, f, col), row,
            {get(p.columns, re, row).re, (opens_pair - closes_pair) * get(p.columns, im, row).re});
}

/* cuSOLVER leaves close eigenvalues out of order. A block for each stretch of them. */
KERNEL(rank_values, lw_ranking, r) {
    int n = (int)r.values.rows, stretches = (n - 1) / LW_HELPER_THREADS + 1;
    int64_t f = blockIdx.x / stretches;
    int own = blockIdx.x % stretches * LW_HELPER_THREADS + threadIdx.x, rank = 0;
    if (own >= n) return;
    const real *values = (const real *)column_of(r.values, f, 0), value = values[own];
#pragma unroll 8
    for (int i = 0; i < n; i++)
        rank += values[i] < value || (values[i] == value && i < own);
    r.ranks[f * n + own] = rank;
}

/* For one matrix whose largest entry is about 1. A thread for each entry. */
KERNEL(drop_tiny_entries, lw_stack, a) {
    int64_t index = (int64_t)blockIdx.x * LW_HELPER_THREADS + threadIdx.x;
    if (index >= a.rows * a.cols) return;
    char *column = column_of(a, 0, index / a.rows);
    number entry = get(a, column, index % a.rows);
    auto kept = [](real part) { return fabs(part) < EPSILON / 4 ? 0 : part; };
    put(a, column, index % a.rows, make_number(kept(entry.re), kept(entry.im)));
}

/* A warp for each column. */
KERNEL(compare_columns, lw_comparison, c) {
    int64_t f = warp_in_grid() / c.got.cols, col = warp_in_grid() % c.got.cols;
    if (f >= c.count) return;
    const char *got = column_of(c.got, f, col), *wanted = column_of(c.wanted, f, col);
    real error = 0, size = 0;
    for (int64_t row = lane_index(); row < c.got.rows; row += WARP) {
        number entry = c.wanted.rows ? get(c.wanted, wanted, row) : number{real(row == col), 0};
        error += magnitude(get(c.got, got, row) - entry);
        size += magnitude(entry);
    }
    error = warp_sum(error), size = warp_sum(size);
    if (lane_index() < 2)
        put(c.sums, column_of(c.sums, f, lane_index()), col, {lane_index() ? size : error, 0});
}

/* In the 1-norm, over this thread's share of the columns. NaN is not close. */
inline bool is_close(const lw_stack &sums, int64_t f, real tolerance) {
    const char *errors = column_of(sums, f, 0), *sizes = column_of(sums, f, 1);
    real norm = 0;
    for (int64_t i = threadIdx.x; i < sums.rows; i += LW_HELPER_THREADS)
        norm = fmax(norm, get(sums, sizes, i).re);
    real allowed = tolerance * block_max(norm);
    bool is_within = true;
    for (int64_t i = threadIdx.x; i < sums.rows; i += LW_HELPER_THREADS)
        is_within &= get(sums, errors, i).re <= allowed;
    return is_within;
}

KERNEL(judge_spectrum, lw_evidence, e) {
    int64_t f = blockIdx.x;
    real tolerance = (real)e.tolerance * EPSILON;
    bool is_sound = true;
    for (const lw_stack &sums : e.sums)
        if (sums.rows) is_sound &= is_close(sums, f, tolerance);
    bool has_flaw = __syncthreads_or(!is_sound);
    if (threadIdx.x == 0) e.reported[f] = has_flaw || e.reported[f] ? LW_UNSOUND : LW_SOUND;
}
