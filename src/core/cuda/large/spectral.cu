/* Checks on eigenvectors and singular values, and the last touches to them. */
#include "stacks.cuh"

/* The rows of a column that a lane of a warp takes. */
inline math::matrix own_rows(const lw_stack &a, int64_t f, int64_t col) {
    return math::make_matrix(dense_column(a, f, col) + lane_index(),
                             (a.rows - lane_index() + WARP - 1) / WARP, 1, WARP, 0);
}

/* A warp for each column. */
KERNEL(fix_signs, lw_signs, signs) {
    int64_t f = warp_in_grid() / signs.leaders.cols, col = warp_in_grid() % signs.leaders.cols;
    if (f >= signs.count) return;
    math::matrix x = own_rows(signs.leaders, f, col);
    math::anchor own =
        math::find_anchor(x, warp::largest(math::largest_modulus(x)), signs.largest_side);
    int row = own.row * WARP + lane_index(), first = warp::smallest(row);
    own.entry = broadcast(own.entry, first % WARP);
    math::turn_by_anchor(x, own, row == first);
    if (col < signs.followers.cols)
        math::turn_by_anchor(own_rows(signs.followers, f, col), own, false);
}

KERNEL(truncate_values, lw_truncation, t) {
    int64_t f = warp_in_grid();
    if (f >= t.count) return;
    const char *values = column_of(t.values, f, 0);
    double cutoff = t.rcond * re(get(t.values, values, 0));
    int rank = 0;
    for (int64_t i = lane_index(); i < t.values.rows; i += WARP) {
        real value = re(get(t.values, values, i));
        bool counts = value > cutoff && isfinite(1 / value);
        put(t.reciprocals, column_of(t.reciprocals, f, 0), i, from_real(counts ? 1 / value : 0));
        rank += counts;
    }
    rank = warp::sum(rank);
    if (lane_index() == 0) t.ranks[f] = rank;
}

/* Of a pair, the eigenvalue with the positive imaginary part comes first. */
KERNEL(pair_vectors, lw_pairing, p) {
    int64_t n = p.vectors.cols, f = warp_in_grid() / n, col = warp_in_grid() % n;
    if (f >= p.count) return;
    real side = im(get(p.values, column_of(p.values, f, 0), col));
    bool opens_pair = side > 0 && col + 1 < n, closes_pair = side < 0 && col > 0;
    const char *first = column_of(p.columns, f, col - closes_pair);
    const char *second = column_of(p.columns, f, col + opens_pair);
    for (int64_t row = lane_index(); row < n; row += WARP)
        put(p.vectors, column_of(p.vectors, f, col), row,
            make_scalar(re(get(p.columns, first, row)),
                        (opens_pair - closes_pair) * re(get(p.columns, second, row))));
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
    scalar entry = get(a, column, index % a.rows);
    auto kept = [](real part) { return fabs(part) < epsilon() / 4 ? 0 : part; };
    put(a, column, index % a.rows, make_scalar(kept(re(entry)), kept(im(entry))));
}

/* A warp for each column. */
KERNEL(compare_columns, lw_comparison, c) {
    int64_t f = warp_in_grid() / c.got.cols, col = warp_in_grid() % c.got.cols;
    if (f >= c.count) return;
    const char *got = column_of(c.got, f, col), *wanted = column_of(c.wanted, f, col);
    real error = 0, size = 0;
    for (int64_t row = lane_index(); row < c.got.rows; row += WARP) {
        scalar entry = c.wanted.rows ? get(c.wanted, wanted, row) : from_real(row == col);
        error += modulus(get(c.got, got, row) - entry);
        size += modulus(entry);
    }
    error = warp::sum(error), size = warp::sum(size);
    if (lane_index() < 2)
        put(c.sums, column_of(c.sums, f, lane_index()), col,
            from_real(lane_index() ? size : error));
}

/* In the 1-norm, over this thread's share of the columns. NaN is not close. */
inline bool is_close(const lw_stack &sums, int64_t f, real tolerance) {
    const char *errors = column_of(sums, f, 0), *sizes = column_of(sums, f, 1);
    real norm = 0;
    for (int64_t i = threadIdx.x; i < sums.rows; i += LW_HELPER_THREADS)
        norm = fmax(norm, re(get(sums, sizes, i)));
    real allowed = tolerance * block::largest(norm);
    bool is_within = true;
    for (int64_t i = threadIdx.x; i < sums.rows; i += LW_HELPER_THREADS)
        is_within &= re(get(sums, errors, i)) <= allowed;
    return is_within;
}

KERNEL(judge_spectrum, lw_evidence, e) {
    int64_t f = blockIdx.x;
    real tolerance = (real)e.tolerance * epsilon();
    bool is_sound = true;
    for (const lw_stack &sums : e.sums)
        if (sums.rows) is_sound &= is_close(sums, f, tolerance);
    bool has_flaw = __syncthreads_or(!is_sound);
    if (threadIdx.x == 0) e.reported[f] = has_flaw || e.reported[f] ? LW_UNSOUND : LW_SOUND;
}
