/* One step of QR with column pivoting, in two launches. */
#include "stacks.cuh"

/* Columns start with a peak of about 1, so only underflow threatens a norm. A sum of squares that
 * is too small to trust is taken from entries lifted by a power of two. */
struct squares {
    static constexpr int LIFT = MAX_EXPONENT * 25 / 32, LEAST_TRUSTED = -MAX_EXPONENT * 5 / 8;
    real plain, lifted;

    void add(scalar a) {
        plain += square(a);
        lifted += square(math::times(a, math::two_to(LIFT)));
    }

    /* Over the block. The norm is the result times 2^-lift. */
    real norm(int &lift) const {
        real sum = block::sum(plain);
        lift = sum < math::two_to(LEAST_TRUSTED) ? LIFT : 0;
        return sqrt(lift ? block::sum(lifted) : sum);
    }
};

/* An integer that orders columns as norm 2^exponent does, which no floating-point type can hold. */
inline int64_t rank_key(real norm, int exponent) {
    if (norm == 0) return 0;
    int own = ilogb(norm);
    return ((int64_t)(LW_PEAK_BIAS + own + exponent - 1) << 48) + (int64_t)scalbn(norm, 48 - own);
}

constexpr int64_t FIXED_KEY = 0x7fffffffffffffff;

/* A block for each later column: applies the step's reflector, and measures what remains. Step -1
 * only measures. */
KERNEL(update_columns, lw_pivoting, p) {
    int64_t later = p.a.cols - p.step - 1, f = blockIdx.x / later;
    int64_t col = p.step + 1 + blockIdx.x % later, at = f * p.a.cols + col;
    scalar *x = dense_column(p.a, f, col) + max(p.step, int64_t(0));
    squares rest = {};
    if (p.step < 0) {
        for (int64_t i = threadIdx.x; i < p.a.rows; i += LW_HELPER_THREADS)
            rest.add(x[i]);
    } else {
        scalar *v = dense_column(p.a, f, p.step) + p.step;
        scalar dot = zero();
        for (int64_t i = threadIdx.x; i < p.a.rows - p.step; i += LW_HELPER_THREADS)
            dot = dot + conjugate(reflector_entry(v, i)) * x[i];
        dot = block::sum(dot) * conjugate(dense_column(p.tau, f, 0)[p.step]);
        for (int64_t i = threadIdx.x; i < p.a.rows - p.step; i += LW_HELPER_THREADS) {
            scalar value = x[i] - reflector_entry(v, i) * dot;
            x[i] = value;
            if (i > 0) rest.add(value);
        }
    }
    int lift;
    real norm = rest.norm(lift);
    if (threadIdx.x != 0) return;
    if (p.step < 0) p.order[at] = (int32_t)col + 1;
    bool is_fixed = p.fixed.rows && get_integer(p.fixed, column_of(p.fixed, f, 0), p.order[at] - 1);
    p.keys[at] = is_fixed ? FIXED_KEY : rank_key(norm, -lift - shift_of(p.scaling, f, col));
}

template <typename value> inline void swap(value &a, value &b) {
    value kept = a;
    a = b, b = kept;
}

/* The first of the best columns. Once the rows have run out, only fixed ones still move. */
inline int64_t choose_column(const lw_pivoting &p, const int64_t *keys) {
    int64_t best = p.step < p.a.rows ? 0 : FIXED_KEY;
    for (int64_t col = p.step + threadIdx.x; col < p.a.cols; col += LW_HELPER_THREADS)
        best = max(best, keys[col]);
    best = block::largest(best);
    int first = NOWHERE;
    for (int64_t col = p.step + threadIdx.x; col < p.a.cols; col += LW_HELPER_THREADS)
        if (keys[col] == best) first = min(first, (int)col);
    first = block::smallest(first);
    return first == NOWHERE ? p.step : first;
}

/* A block for each matrix: brings the best column forward and makes its reflector. */
KERNEL(take_pivot, lw_pivoting, p) {
    int64_t f = blockIdx.x, start = f * p.a.cols, step = p.step;
    int64_t chosen = choose_column(p, p.keys + start);
    if (threadIdx.x == 0) {
        swap(p.keys[start + step], p.keys[start + chosen]);
        swap(p.order[start + step], p.order[start + chosen]);
        swap(p.scaling.peaks[start + step], p.scaling.peaks[start + chosen]);
    }
    scalar *column = dense_column(p.a, f, step), *other = dense_column(p.a, f, chosen);
    for (int64_t row = threadIdx.x; row < p.a.rows; row += LW_HELPER_THREADS) {
        scalar kept = other[row];
        other[row] = column[row];
        column[row] = kept;
    }
    if (step >= p.a.rows) return;
    __syncthreads();
    scalar tau = math::make_reflector(as_column(column + step, p.a.rows - step));
    if (threadIdx.x == 0) dense_column(p.tau, f, 0)[step] = tau;
}
