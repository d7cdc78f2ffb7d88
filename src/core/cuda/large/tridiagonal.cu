/* Around cuSPARSE's parallel tridiagonal solver, which reports no failure and pivots only within
 * its partitions. Residuals tell which columns to solve for again, by plain elimination. */
#include "numbers.cuh"

constexpr int NOT_FINITE_PEAK = 2 * LW_PEAK_BIAS;

inline int peak_of(number a) {
    return !is_finite(a) ? NOT_FINITE_PEAK : is_zero(a) ? 0 : LW_PEAK_BIAS + exponent_of(a);
}

inline void record_peak(int32_t *recorded, int peak) {
    peak = block_max(peak);
    if (threadIdx.x == 0 && peak) atomicMax(recorded, peak);
}

/* Zero beyond either end. */
inline number entry(const lw_stack &a, int64_t f, int64_t row, int64_t col = 0) {
    return row >= 0 && row < a.rows ? get(a, column_of(a, f, col), row) : number{0, 0};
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
        number in_row[3] = {entry(t.below, f, row - 1), entry(t.diagonal, f, row),
                            entry(t.above, f, row)};
        /* Only a dominant diagonal promises that elimination without pivoting meets no zero. */
        if (!t.pivots && magnitude(in_row[1]) < magnitude(in_row[0]) + magnitude(in_row[2]))
            t.needs_elimination[f] = 1;
        for (int band = 0; band < 3; band++) {
            bool is_sound = is_finite(in_row[band]);
            if (!is_sound) t.info[f] = LW_NONFINITE;
            put(t.bands, column_of(t.bands, f, band), row, is_sound ? in_row[band] : number{1, 0});
            peak = max(peak, peak_of(in_row[band]));
        }
    }
    record_peak(t.scaling.peaks + f, peak);
}

KERNEL(measure_residuals, lw_tridiagonal, t) {
    int64_t column = blockIdx.x / t.stretches, f = column / t.x.cols, col = column % t.x.cols;
    int of_b = 0, of_x = 0, of_residual = 0;
#pragma unroll
    for (int turn = 0; turn < LW_STRETCH_ROWS; turn += LW_HELPER_THREADS) {
        int64_t row = first_row(t) + turn;
        if (row >= t.bands.rows) break;
        number residual = entry(t.b, f, row, col);
        of_b = max(of_b, peak_of(residual));
        of_x = max(of_x, peak_of(entry(t.x, f, row, col)));
        for (int band = 0; band < 3; band++)
            residual = residual - entry(t.bands, f, row, band) * entry(t.x, f, row + band - 1, col);
        of_residual = max(of_residual, peak_of(residual));
    }
    record_peak(t.b_scaling.peaks + column, of_b);
    record_peak(t.x_peaks + column, of_x);
    record_peak(t.residual_peaks + column, of_residual);
}

inline bool is_trusted(const lw_tridiagonal &t, int64_t f, int64_t col) {
    int64_t column = f * t.x.cols + col;
    int of_x = t.x_peaks[column], of_residual = t.residual_peaks[column];
    if (t.needs_elimination[f] || of_residual == NOT_FINITE_PEAK || t.x.rows < 3) return false;
    if (!of_x) return !of_residual;
    int of_products = t.scaling.peaks[f] + of_x - 2 * LW_PEAK_BIAS;
    /* A solution that so dwarfs its right-hand side may be that of a singular matrix. */
    if (t.b_scaling.peaks[column] - LW_PEAK_BIAS < of_products - (DIGITS - 6)) return false;
    int digits_kept = max(DIGITS - 2 - ilogb(real(t.x.rows)), DIGITS / 2);
    return of_products > 2 * DIGITS - MOST_EXPONENT &&
           of_residual - LW_PEAK_BIAS <= of_products - digits_kept;
}

/* The columns of `factors`. */
enum { MULTIPLIER, SWAPPED, PIVOT, NEXT, AFTER_NEXT };

/* Returns the info. */
inline int eliminate(const lw_tridiagonal &t, int64_t f) {
    int shift = shift_of(t.scaling, f, 0);
    auto band = [&](int64_t row, int which) {
        return shifted(entry(t.bands, f, row, which), shift);
    };
    number held[3] = {band(0, 1), band(0, 2), {0, 0}};
    for (int64_t row = 0; row < t.bands.rows; row++) {
        number next[3] = {band(row + 1, 0), band(row + 1, 1), band(row + 1, 2)}, upper[3];
        bool swaps = t.pivots && pivot_size(next[0]) > pivot_size(held[0]);
        for (int i = 0; i < 3; i++) {
            upper[i] = swaps ? next[i] : held[i];
            if (swaps) next[i] = held[i];
            put(t.factors, column_of(t.factors, f, PIVOT + i), row, upper[i]);
        }
        if (is_zero(upper[0])) return (int)row + 1;
        number multiplier = next[0] / upper[0];
        put(t.factors, column_of(t.factors, f, MULTIPLIER), row, multiplier);
        put(t.factors, column_of(t.factors, f, SWAPPED), row, {real(swaps), 0});
        held[0] = next[1] - multiplier * upper[1];
        /* What remains of a cancellation to the last digits is rounding error. */
        if (pivot_size(held[0]) < 2 * EPSILON * pivot_size(next[1])) held[0] = {0, 0};
        held[1] = next[2] - multiplier * upper[2];
    }
    return 0;
}

inline void solve_again(const lw_tridiagonal &t, int64_t f, int64_t col) {
    bool is_sound = t.b_scaling.peaks[f * t.x.cols + col] != NOT_FINITE_PEAK;
    int shift = is_sound ? shift_of(t.b_scaling, f, col) : 0;
    char *x = column_of(t.x, f, col);
    number held = shifted(entry(t.b, f, 0, col), shift);
    for (int64_t row = 0; row < t.x.rows; row++) {
        number next = shifted(entry(t.b, f, row + 1, col), shift);
        bool swaps = !is_zero(entry(t.factors, f, row, SWAPPED));
        number upper = swaps ? next : held;
        put(t.x, x, row, upper);
        held = (swaps ? held : next) - entry(t.factors, f, row, MULTIPLIER) * upper;
    }
    number next = {0, 0}, after_next = {0, 0};
    for (int64_t row = t.x.rows - 1; row >= 0; row--) {
        number rest = get(t.x, x, row) - entry(t.factors, f, row, NEXT) * next -
                      entry(t.factors, f, row, AFTER_NEXT) * after_next;
        after_next = next;
        next = rest / entry(t.factors, f, row, PIVOT);
        put(t.x, x, row, shifted(next, shift_of(t.scaling, f, 0) - shift));
    }
}

/* A block for each matrix. With no right-hand side, only elimination can find its info. */
KERNEL(review_columns, lw_tridiagonal, t) {
    int64_t f = blockIdx.x;
    bool has_doubt = t.x.cols == 0;
    for (int64_t col = threadIdx.x; col < t.x.cols; col += LW_HELPER_THREADS)
        has_doubt |= !is_trusted(t, f, col);
    if (!__syncthreads_or(has_doubt)) return;
    if (threadIdx.x == 0 && !t.info[f]) t.info[f] = eliminate(t, f);
    __syncthreads();
    for (int64_t col = threadIdx.x; col < t.x.cols && !t.info[f]; col += LW_HELPER_THREADS)
        if (!is_trusted(t, f, col)) solve_again(t, f, col);
}
