/* Included once per type, with SCALAR, REAL and TYPED(name) defined. */

#define AT(a, i, j) (*(SCALAR *)ob_at(a, i, j))

/* A real factor multiplies the parts apart, so that an infinite part does not spoil the other. */
static inline void TYPED(scale_column)(ob_block a, int64_t j, SCALAR factor) {
    if (cimag(factor) == 0)
        for (int64_t i = 0; i < a.rows; i++)
            AT(a, i, j) *= (REAL)factor;
    else
        for (int64_t i = 0; i < a.rows; i++)
            AT(a, i, j) *= factor;
}

static void TYPED(scale)(ob_block a, lw_scalar factor) {
    if (!ob_ld(a) || a.rows == 1) a = ob_transposed(a);
    for (int64_t j = 0; j < a.cols; j++)
        TYPED(scale_column)(a, j, (SCALAR)CMPLX(factor.re, factor.im));
}

static void TYPED(add)(ob_block to, ob_block from) {
    if (!ob_ld(to)) {
        to = ob_transposed(to);
        from = ob_transposed(from);
    }
    for (int64_t j = 0; j < to.cols; j++)
        for (int64_t i = 0; i < to.rows; i++)
            AT(to, i, j) += AT(from, i, j);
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

static void TYPED(fix_signs)(ob_block leader, ob_block follower, int64_t order) {
    double epsilon = sizeof(REAL) == sizeof(float) ? FLT_EPSILON : DBL_EPSILON;
    double nearly = fmax(1 - 16 * (double)order * epsilon, 0);
    for (int64_t j = 0; j < leader.cols; j++) {
        /* Two running maxima, to halve the chain of comparisons. */
        REAL even = TYPED(square)(AT(leader, leader.rows - 1, j)), odd = 0;
        for (int64_t i = 0; i + 1 < leader.rows; i += 2) {
            REAL upper = TYPED(square)(AT(leader, i, j));
            REAL lower = TYPED(square)(AT(leader, i + 1, j));
            even = upper > even ? upper : even;
            odd = lower > odd ? lower : odd;
        }
        double enough = (even > odd ? even : odd) * (nearly * nearly);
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

static const ob_arithmetic TYPED(table) = {TYPED(scale), TYPED(add), TYPED(swap_rows),
                                           TYPED(fix_signs), TYPED(merge_reflectors)};

#undef AT
#undef TYPED
#undef SCALAR
#undef REAL
