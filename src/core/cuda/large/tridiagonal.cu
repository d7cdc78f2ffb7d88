/* Around cuSPARSE's parallel tridiagonal solver, which reports no failure and pivots only within
 * its partitions. Residuals tell which systems to solve again, by plain elimination. A singular
 * matrix can leave them small, if the right-hand side is in its range, so we add one of our own. */
#include "stacks.cuh"

constexpr int NOT_FINITE_PEAK = 2 * LW_PEAK_BIAS;

inline int peak_of(scalar a) {
    return !is_finite(a) ? NOT_FINITE_PEAK : is_zero(a) ? 0 : LW_PEAK_BIAS + exact_exponent(a);
}

inline void record_peak(int32_t *recorded, int peak) {
    peak = block::largest(peak);
    if (threadIdx.x == 0 && peak) atomicMax(recorded, peak);
}

/* Zero beyond either end. */
inline scalar entry(const lw_stack &a, int64_t f, int64_t row, int64_t col = 0) {
    return row >= 0 && row < a.rows ? get(a, column_of(a, f, col), row) : zero();
}

inline int64_t first_row(const lw_tridiagonal &t) {
    return (int64_t)(blockIdx.x % t.stretches) * LW_STRETCH_ROWS + threadIdx.x;
}

KERNEL(load_bands, lw_tridiagonal, t) {
    int64_t f = blockIdx.x / t.stretches;
    int peak = 0;
#pragma unroll
    for (int turn = 0; turn < LW_STRETCH_ROWS; turn += LW_HELPER_THREADS) {
        int64_t row = first_row(t) + turn;
        if (row >= t.bands.rows) break;
        scalar in_row[3] = {entry(t.below, f, row - 1), entry(t.diagonal, f, row),
                            entry(t.above, f, row)};
        /* Only a dominant diagonal promises that elimination without pivoting meets no zero. */
        if (!t.pivots && modulus(in_row[1]) < modulus(in_row[0]) + modulus(in_row[2]))
            t.needs_elimination[f] = 1;
        real size = 0;
        for (int band = 0; band < 3; band++) {
            bool is_sound = is_finite(in_row[band]);
            if (!is_sound) t.info[f] = LW_NONFINITE;
            put(t.bands, column_of(t.bands, f, band), row, is_sound ? in_row[band] : one());
            peak = max(peak, peak_of(in_row[band]));
            size = fmax(size, is_sound ? math::largest_part(in_row[band]) : 1);
        }
        put(t.probe, column_of(t.probe, f, 0), row, math::from_real(size * LW_IRREGULAR(row)));
    }
    record_peak(t.peaks + f, peak);
}

KERNEL(measure_residuals, lw_tridiagonal, t) {
    int64_t column = blockIdx.x / t.stretches, f = column / t.x.cols, col = column % t.x.cols;
    int of_b = 0, of_x = 0, of_residual = 0, of_probe = 0;
#pragma unroll
    for (int turn = 0; turn < LW_STRETCH_ROWS; turn += LW_HELPER_THREADS) {
        int64_t row = first_row(t) + turn;
        if (row >= t.bands.rows) break;
        scalar residual = entry(t.b, f, row, col);
        of_b = max(of_b, peak_of(residual));
        of_x = max(of_x, peak_of(entry(t.x, f, row, col)));
        for (int band = 0; band < 3; band++)
            residual = residual - entry(t.bands, f, row, band) * entry(t.x, f, row + band - 1, col);
        of_residual = max(of_residual, peak_of(residual));
        if (col == 0) of_probe = max(of_probe, peak_of(entry(t.probe, f, row)));
    }
    if (col == 0) record_peak(t.probe_peaks + f, of_probe);
    record_peak(t.b_peaks + column, of_b);
    record_peak(t.x_peaks + column, of_x);
    record_peak(t.residual_peaks + column, of_residual);
}

inline bool is_trusted(const lw_tridiagonal &t, int64_t f, int64_t col) {
    int64_t column = f * t.x.cols + col;
    int of_x = t.x_peaks[column], of_residual = t.residual_peaks[column];
    if (t.needs_elimination[f] || of_residual == NOT_FINITE_PEAK || t.x.rows < 3) return false;
    if (!of_x) return !of_residual;
    int of_products = t.peaks[f] + of_x - 2 * LW_PEAK_BIAS;
    /* A solution that so dwarfs its right-hand side may be that of a singular matrix. */
    if (t.b_peaks[column] - LW_PEAK_BIAS < of_products - (DIGITS - 6)) return false;
    int digits_kept = max(DIGITS - 2 - ilogb(real(t.x.rows)), DIGITS / 2);
    return of_products > 2 * DIGITS - MAX_EXPONENT &&
           of_residual - LW_PEAK_BIAS <= of_products - digits_kept;
}

/* Solves for every column with the kernels' elimination, in the five columns of `factors`. */
inline int eliminate(const lw_tridiagonal &t, int64_t f) {
    int64_t n = t.bands.rows;
    math::matrix factors = own_matrix(t.factors);
    math::slots s = {t.pivots ? 0 : LW_OPTION_NO_PIVOT};
    s.v = math::column(factors, 0, 0), s.a = math::column(factors, 0, 1),
    s.u = math::column(factors, 0, 2);
    s.work = &AT(factors, 0, 3), s.piv = (int *)&AT(factors, 0, 4);
    s.b = own_matrix(t.x), s.scale = own_entries<real>(t.scales), s.e = s.scale + 1;
    for (int64_t row = threadIdx.x; row < n; row += LW_HELPER_THREADS) {
        for (int band = 0; band < 3; band++)
            AT(factors, row, band) = entry(t.bands, f, row + (band == 0), band);
        for (int64_t col = 0; col < t.x.cols; col++)
            AT(s.b, row, col) = entry(t.b, f, row, col);
    }
    __syncthreads();
    int info = math::gtsv_factor(&s);
    if (info == 0) math::gtsv_apply(&s);
    return info;
}

/* A block for each matrix. With no right-hand side, only elimination can find its info. */
KERNEL(review_columns, lw_tridiagonal, t) {
    int64_t f = blockIdx.x;
    bool has_doubt =
        t.x.cols == 0 || t.probe_peaks[f] - LW_PEAK_BIAS > LW_HUGE_GROWTH_BITS(!IS_DOUBLE);
    for (int64_t col = threadIdx.x; col < t.x.cols; col += LW_HELPER_THREADS)
        has_doubt |= !is_trusted(t, f, col);
    if (!__syncthreads_or(has_doubt) || t.info[f]) return;
    int info = eliminate(t, f);
    if (threadIdx.x == 0) t.info[f] = info;
}
