/* Substitution by one block for each right-hand side. cuBLAS leaves the device mostly idle
 * when there are few of those. It also multiplies by reciprocals, which overflow for a tiny
 * diagonal, and lets a tiny right-hand side lose its digits; so after cuBLAS this solves such
 * columns again. */
#include "stacks.cuh"

constexpr int SAFE_EXPONENT = MAX_EXPONENT - DIGITS - 2;
constexpr int ROWS_PER_WARP = WARP / LW_HELPER_WARPS;
/* Loads that a thread has under way together. */
constexpr int ABREAST = IS_COMPLEX && IS_DOUBLE ? 8 : 16;

/* An upper triangle is a lower one with its indices, and those of x, running backwards. */
struct lower_system {
    const char *a;
    int64_t row_stride, col_stride;
    scalar *x;
    int n, direction;
    real imaginary_sign;

    lower_system(const lw_triangle &t, int64_t f, scalar *given)
        : a(column_of(t.a, f, 0)), row_stride(t.a.row_stride), col_stride(t.a.col_stride), x(given),
          n((int)t.a.rows), direction(1), imaginary_sign(t.a.conjugated ? -1 : 1) {
        if (!t.is_upper) return;
        a += (n - 1) * (row_stride + col_stride);
        row_stride = -row_stride, col_stride = -col_stride;
        x = x + (n - 1);
        direction = -1;
    }

    scalar entry(int row, int col, bool exists) const {
        scalar value = exists ? *(scalar *)(a + row * row_stride + col * col_stride) : zero();
        return make_scalar(re(value), im(value) * imaginary_sign);
    }

    scalar known(int row, bool exists) const { return exists ? x[row * direction] : zero(); }
    bool is_row_major() const { return llabs(col_stride) < llabs(row_stride); }
};

/* What the unknowns before `first` add to each of the next 32 rows, in a part for each warp. */
inline void sum_along_rows(const lower_system &s, int first, scalar (*parts)[WARP]) {
    constexpr int TURNS = ABREAST / ROWS_PER_WARP;
    int top = warp_index() * ROWS_PER_WARP;
    scalar sums[ROWS_PER_WARP] = {}, own = zero();
    for (int col = lane_index(); col < first; col += TURNS * WARP) {
        scalar values[ABREAST];
#pragma unroll
        for (int i = 0; i < ABREAST; i++) {
            int row = first + top + i / TURNS, at = col + i % TURNS * WARP;
            values[i] = s.entry(row, at, row < s.n && at < first);
        }
#pragma unroll
        for (int i = 0; i < ABREAST; i++) {
            int at = col + i % TURNS * WARP;
            sums[i / TURNS] = sums[i / TURNS] + values[i] * s.known(at, at < first);
        }
    }
#pragma unroll
    for (int i = 0; i < ROWS_PER_WARP; i++) {
        scalar total = warp::sum(sums[i]);
        if (lane_index() == top + i) own = total;
    }
    parts[warp_index()][lane_index()] = own;
}

inline void sum_down_columns(const lower_system &s, int first, scalar (*parts)[WARP]) {
    int row = first + lane_index();
    scalar sum = zero();
    for (int col = warp_index(); col < first; col += ABREAST * LW_HELPER_WARPS) {
        scalar values[ABREAST];
#pragma unroll
        for (int i = 0; i < ABREAST; i++) {
            int at = col + i * LW_HELPER_WARPS;
            values[i] = s.entry(row, at, row < s.n && at < first);
        }
#pragma unroll
        for (int i = 0; i < ABREAST; i++) {
            int at = col + i * LW_HELPER_WARPS;
            sum = sum + values[i] * s.known(at, at < first);
        }
    }
    parts[warp_index()][lane_index()] = sum;
}

/* One warp, with a row of the corner in each lane. */
inline scalar solve_corner(scalar rest, const scalar *row, int size, bool is_unit,
                           bool is_extreme) {
    int lane = lane_index();
    scalar pivot = is_unit || lane >= size ? one() : row[lane];
    if (is_extreme && !is_unit) {
        for (int k = 0; k < size; k++) {
            scalar solved = broadcast(rest / pivot, k);
            rest = lane > k ? rest - row[k] * solved : lane == k ? solved : rest;
        }
        return rest;
    }
    scalar reciprocal = one() / pivot;
#pragma unroll
    for (int k = 0; k < WARP - 1; k++) {
        scalar factor = row[k], solved = broadcast(is_unit ? rest : rest * reciprocal, k);
        if (lane > k) rest = rest - factor * solved;
    }
    return is_unit ? rest : rest * reciprocal;
}

inline void substitute(const lower_system &s, bool is_unit, bool is_extreme) {
    __shared__ scalar corner[WARP][WARP + 1], parts[LW_HELPER_WARPS][WARP];
    for (int first = 0; first < s.n; first += WARP) {
        bool is_row_major = s.is_row_major();
        scalar values[ROWS_PER_WARP];
#pragma unroll
        for (int i = 0; i < ROWS_PER_WARP; i++) {
            int line = warp_index() * ROWS_PER_WARP + i;
            int row = is_row_major ? line : lane_index(), col = is_row_major ? lane_index() : line;
            values[i] =
                s.entry(first + row, first + col, first + row < s.n && col + is_unit <= row);
        }
        if (is_row_major)
            sum_along_rows(s, first, parts);
        else
            sum_down_columns(s, first, parts);
#pragma unroll
        for (int i = 0; i < ROWS_PER_WARP; i++) {
            int line = warp_index() * ROWS_PER_WARP + i;
            (is_row_major ? corner[line][lane_index()] : corner[lane_index()][line]) = values[i];
        }
        __syncthreads();
        if (warp_index() == 0) {
            int row = first + lane_index();
            scalar rest = s.known(row, row < s.n);
#pragma unroll
            for (int part = 0; part < LW_HELPER_WARPS; part++)
                rest = rest - parts[part][lane_index()];
            rest = solve_corner(rest, corner[lane_index()], min(s.n - first, WARP), is_unit,
                                is_extreme);
            if (row < s.n) s.x[row * s.direction] = rest;
        }
        __syncthreads();
    }
}

inline int row_shift(const lw_scaling &scaling, int64_t f, int64_t row) {
    return scaling.peaks ? shift_of(scaling, f, row) : 0;
}

/* The power of two that lifts a column of alpha b into the safe range, which one safe entry
 * settles. Balanced rows can spread a column widely, so that goes up to 1, or down if it must. */
inline int lift_of(const lw_substitution &s, int64_t f, const char *b, scalar alpha) {
    int peak = -NOWHERE;
    bool is_balanced = false;
    for (int64_t first = 0; first < s.b.rows && (s.b_scaling.peaks || peak < -SAFE_EXPONENT);
         first += LW_STRETCH_ROWS) {
        for (int64_t row = first + threadIdx.x; row < min(first + LW_STRETCH_ROWS, s.b.rows);
             row += LW_HELPER_THREADS) {
            scalar value = get(s.b, b, row);
            int shift = row_shift(s.b_scaling, f, row);
            is_balanced |= shift != 0;
            if (!is_zero(value))
                peak = max(peak, exact_exponent(value) + shift + min(exact_exponent(alpha), 0));
        }
        peak = block::largest(peak);
    }
    if (peak == -NOWHERE) return 0;
    return __syncthreads_or(is_balanced) ? min(max(-peak, 0), SAFE_EXPONENT - peak)
                                         : max(-SAFE_EXPONENT - peak, 0);
}

/* Returns the info. */
inline int inspect_diagonal(const lw_substitution &s, int64_t f, bool &is_extreme) {
    /* Two triangles share a diagonal, or one of them has ones. */
    const lw_triangle &t = s.triangles[s.triangles[0].is_unit ? s.triangle_count - 1 : 0];
    const char *a = column_of(t.a, f, 0);
    int earlier = s.earlier_info ? s.earlier_info[f] : 0, first_zero = NOWHERE;
    is_extreme = false;
    for (int64_t i = threadIdx.x; i < t.a.rows && !t.is_unit; i += LW_HELPER_THREADS) {
        scalar pivot = get(t.a, a + i * t.a.col_stride, i);
        if (is_zero(pivot) && s.checks_diagonal) first_zero = min(first_zero, (int)i + 1);
        is_extreme |= abs(exact_exponent(pivot)) > SAFE_EXPONENT;
    }
    first_zero = block::smallest(first_zero);
    is_extreme = __syncthreads_or(is_extreme);
    return earlier ? earlier : first_zero == NOWHERE ? 0 : first_zero;
}

KERNEL(solve_columns, lw_substitution, s) {
    int64_t f = blockIdx.x / s.blocks_per_matrix, part = blockIdx.x % s.blocks_per_matrix,
            n = s.x.rows;
    bool is_extreme;
    int info = inspect_diagonal(s, f, is_extreme);
    for (int64_t item = threadIdx.x; item < s.info.cols && part == 0; item += LW_HELPER_THREADS)
        *(int32_t *)column_of(s.info, f, item) = info;

    scalar alpha = from_parameter(s.alpha);
    scalar *work = s.work.rows ? dense_column(s.work, f, part) : shared_numbers();
    for (int64_t col = part; col < s.x.cols; col += s.blocks_per_matrix) {
        const char *b = column_of(s.b, f, col);
        char *x = column_of(s.x, f, col);
        if (info || is_zero(alpha)) {
            for (int64_t row = threadIdx.x; row < n; row += LW_HELPER_THREADS)
                put(s.x, x, row, info ? void_scalar() : alpha);
            continue;
        }
        int lift = lift_of(s, f, b, alpha);
        if (s.follows_cublas && !lift && !is_extreme) continue;

        __syncthreads();
        for (int64_t row = threadIdx.x; row < n; row += LW_HELPER_THREADS) {
            int64_t source = s.b_rows ? s.b_rows[f * n + row] : row;
            scalar value = s.b.rows ? get(s.b, b, source) : from_real(source == col + s.first_one);
            work[row] = shifted(value, lift + row_shift(s.b_scaling, f, source)) * alpha;
        }
        __syncthreads();
#pragma unroll 1
        for (int i = 0; i < s.triangle_count; i++)
            substitute({s.triangles[i], f, work}, s.triangles[i].is_unit, is_extreme);
        for (int64_t row = threadIdx.x; row < n; row += LW_HELPER_THREADS)
            put(s.x, x, s.x_rows ? s.x_rows[f * n + row] : row,
                shifted(work[row], row_shift(s.x_scaling, f, row) - lift));
    }
}
