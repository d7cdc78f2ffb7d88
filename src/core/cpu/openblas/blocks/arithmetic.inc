/* Included once per type, with SCALAR, REAL and TYPED(name) defined. */

#define AT(a, i, j) (*(SCALAR *)ob_at(a, i, j))

/* A real factor multiplies the parts apart, so that an infinite part does not spoil the other. */
static inline void TYPED(scale_column)(ob_block a, int64_t j, SCALAR factor) {
    if (cimag(factor) != 0)
        for (int64_t i = 0; i < a.rows; i++)
            AT(a, i, j) *= factor;
    else if (a.row_stride == sizeof factor)
        for (int64_t i = 0; i < a.rows; i++)
            (&AT(a, 0, j))[i] *= (REAL)factor;
    else
        for (int64_t i = 0; i < a.rows; i++)
            AT(a, i, j) *= (REAL)factor;
}

static void TYPED(scale)(ob_block a, lw_scalar factor) {
    if (!ob_ld(a) || a.rows == 1) a = ob_transposed(a);
    for (int64_t j = 0; j < a.cols; j++)
        TYPED(scale_column)(a, j, (SCALAR)CMPLX(factor.re, factor.im));
}

static void TYPED(add)(ob_block to, ob_block from) {
    for (int64_t j = 0; j < to.cols; j++)
        for (int64_t i = 0; i < to.rows; i++)
            (&AT(to, 0, j))[i] += (&AT(from, 0, j))[i];
}

static void TYPED(swap_rows)(ob_block a, const ob_int *pivots, bool backward) {
    int64_t first = backward ? a.rows - 1 : 0, step = backward ? -1 : 1;
    for (int64_t j = 0; j < a.cols; j++) {
        SCALAR *column = &AT(a, 0, j);
        for (int64_t i = first, left = a.rows; left > 0; i += step, left--) {
            SCALAR held = column[pivots[i] - 1];
            column[pivots[i] - 1] = column[i];
            column[i] = held;
        }
    }
}

static inline REAL TYPED(square)(SCALAR x) {
    REAL re = (REAL)x, im = (REAL)cimag(x);
    return sizeof(SCALAR) == sizeof(REAL) ? re * re : re * re + im * im;
}

static inline REAL TYPED(larger)(REAL a, REAL b) { return a > b ? a : b; }

/* Several running maxima let a contiguous column be vectorised. */
static inline REAL TYPED(largest_square)(ob_block a, int64_t j) {
    REAL maxima[8] = {0}, largest = 0;
    int64_t i = 0;
    for (; a.row_stride == sizeof(SCALAR) && i + 8 <= a.rows; i += 8) {
#pragma GCC unroll 1
        for (int lane = 0; lane < 8; lane++)
            maxima[lane] = TYPED(larger)(maxima[lane], TYPED(square)((&AT(a, i, j))[lane]));
    }
    for (; i < a.rows; i++)
        largest = TYPED(larger)(largest, TYPED(square)(AT(a, i, j)));
    for (int lane = 0; lane < 8; lane++)
        largest = TYPED(larger)(largest, maxima[lane]);
    return largest;
}

static void TYPED(fix_signs)(ob_block leader, ob_block follower, int64_t order) {
    double nearly = fmax(1 - 16 * (double)order * lw_epsilon(leader.dtype), 0);
    for (int64_t j = 0; j < leader.cols; j++) {
        double enough = TYPED(largest_square)(leader, j) * (nearly * nearly);
        int64_t first = 0;
        while (first + 1 < leader.rows && TYPED(square)(AT(leader, first, j)) < enough)
            first++;

        SCALAR entry = AT(leader, first, j);
        double size = cimag(entry) == 0 ? fabs(creal(entry)) : hypot(creal(entry), cimag(entry));
        if (entry == size) continue;
        SCALAR turn = (SCALAR)(conj(entry) / size);
        TYPED(scale_column)(leader, j, turn);
        AT(leader, first, j) = (REAL)size;
        if (leader.conjugated != follower.conjugated) turn = (SCALAR)conj(turn);
        if (j < follower.cols) TYPED(scale_column)(follower, j, turn);
    }
}

OB_CLONED static void TYPED(find_row_peaks)(ob_block a, void *reals) {
    enum { PARTS = sizeof(SCALAR) / sizeof(REAL) };
    REAL *restrict peaks = reals;
    for (int64_t i = 0; i < a.rows; i++)
        peaks[i] = 0;
    for (int64_t j = 0; j < a.cols; j++) {
        const REAL *restrict column = (const REAL *)ob_at(a, 0, j);
        for (int64_t i = 0; i < a.rows; i++)
            for (int part = 0; part < PARTS; part++)
                peaks[i] = TYPED(larger)(peaks[i], fabs(column[PARTS * i + part]));
    }
}

static void TYPED(scale_rows)(ob_block a, const void *factors) {
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < a.rows; i++)
            AT(a, i, j) *= ((const REAL *)factors)[i];
}

static void TYPED(take_sizes)(ob_block a) {
    for (int64_t j = 0; j < a.cols; j++) {
        SCALAR *column = &AT(a, 0, j);
        for (int64_t i = 0; i < a.rows; i++)
            column[i] = (REAL)fabs(creal(column[i])) + (REAL)fabs(cimag(column[i]));
    }
}

static void TYPED(merge_reflectors)(ob_block t, const void *scalars) {
    const SCALAR *tau = scalars;
    for (int64_t j = 0; j < t.cols; j++) {
        /* Column j becomes -tau[j] T column, with the T of the reflectors before it. */
        SCALAR *restrict column = &AT(t, 0, j);
        for (int64_t k = 0; k < j; k++) {
            const SCALAR *restrict earlier = &AT(t, 0, k);
            SCALAR weight = -tau[j] * column[k];
            for (int64_t i = 0; i < k; i++)
                column[i] += earlier[i] * weight;
            column[k] = earlier[k] * weight;
        }
        column[j] = tau[j];
        for (int64_t i = j + 1; i < t.rows; i++)
            column[i] = 0;
    }
}

static void TYPED(gather_hermitian)(ob_block to, ob_block from, const ob_int *order) {
    for (int64_t i = 0; i < to.rows; i++) {
        for (int64_t j = 0, row = order[i] - 1; j <= i; j++) {
            int64_t col = order[j] - 1;
            SCALAR x = AT(from, lw_max(row, col), lw_min(row, col));
            AT(to, i, j) = (row < col) != from.conjugated ? (SCALAR)conj(x) : x;
        }
        AT(to, i, i) = (REAL)AT(to, i, i);
    }
}

static const ob_arithmetic TYPED(table) = {TYPED(scale), TYPED(add), TYPED(swap_rows),
                                           TYPED(fix_signs), TYPED(find_row_peaks), TYPED(scale_rows),
                                           TYPED(take_sizes), TYPED(merge_reflectors),
                                           TYPED(gather_hermitian)};

#undef AT
#undef TYPED
#undef SCALAR
#undef REAL
