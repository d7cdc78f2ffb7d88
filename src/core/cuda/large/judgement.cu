/* The kernels' own judgements of a matrix, so that both paths follow one rule. A block for each. */
#include "stacks.cuh"

inline bool is_suspect(const lw_review &r, int64_t f, int64_t k) {
    if (!r.scaling.peaks) return true;
    int power = r.kind == LW_CHOLESKY_FACTOR ? 2 : 1;
    int source = r.scaling.peaks[f * r.scaling.peaks_per_matrix + k] - LW_PEAK_BIAS +
                 power * shift_of(r.scaling, f, k);
    /* Entries grow in an elimination, though seldom by more than this. */
    constexpr int GROWTH = 4;
    return power * exact_exponent(dense_column(r.factors, f, k)[k]) <=
           source + math::exponent_of(math::suspect_ratio()) + (power == 1 ? GROWTH : 0);
}

KERNEL(start_probe, lw_review, r) {
    for (int64_t i = threadIdx.x; i < r.probe.rows; i += LW_HELPER_THREADS)
        own_entries(r.probe)[i] = math::irregular(i);
}

KERNEL(clear_lost_pivot, lw_review, r) {
    if (r.reported && r.reported[blockIdx.x]) return;
    math::matrix factors = own_matrix(r.factors);
    bool has_suspect = false, grows = false;
    for (int64_t k = threadIdx.x; k < min(factors.rows, factors.cols); k += LW_HELPER_THREADS) {
        has_suspect |= is_suspect(r, blockIdx.x, k);
        if (k < r.probe.rows) grows |= math::has_grown(own_entries(r.probe)[k] * AT(factors, k, k));
    }
    grows = __syncthreads_or(grows);
    if (!grows && !__syncthreads_or(has_suspect)) return;
    math::clear_on_diagonal(factors,
                            math::examine_factors(r.kind, factors, own_entries(r.work), grows));
}

KERNEL(balance_rows, lw_balancing, b) {
    int32_t *peaks = b.rows.peaks + blockIdx.x * b.a.rows;
    int highest = 0, lowest = NOWHERE;
    for (int64_t i = threadIdx.x; i < b.a.rows; i += LW_HELPER_THREADS)
        highest = max(highest, peaks[i]), lowest = min(lowest, peaks[i]);
    /* One block is slow at this, and a larger matrix has more of the error bound to spare. */
    bool differ = block::largest(highest) - block::smallest(lowest) >
                  LW_LIKE_ROWS + ilogb(real(b.a.rows) / 2);
    real *factors = own_entries<real>(b.factors);
    bool is_balanced =
        differ && math::balance_rows(own_matrix(b.a), true, factors, factors + b.a.rows);
    for (int64_t i = threadIdx.x; i < b.a.rows; i += LW_HELPER_THREADS)
        peaks[i] = is_balanced ? LW_PEAK_BIAS - math::exponent_of(factors[i]) : 0;
}

KERNEL(find_graded, lw_grading, g) {
    math::matrix a = own_matrix(g.a);
    bool is_graded = g.is_hermitian ? math::has_graded_diagonal(a) : math::has_graded_lines(a);
    if (is_graded && threadIdx.x == 0) g.verdicts[blockIdx.x] = LW_GRADED;
}
