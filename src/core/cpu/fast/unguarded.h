/* Real eliminations for ordinary matrices, where precautions would take most of the time.
 *
 * Nothing is screened or scaled here. NaN, Inf, singular matrices and whatever would need scaling
 * show in the pivots or the right-hand side, and the mask of sound lanes then leaves them out. */
#pragma once

#include "cpu/lanes/group.h"
#include "cpu/lanes/target.h"

/* Products of two numbers between 2^-RANGE and 2^RANGE are far from the ends of the type. */
enum { RANGE = sizeof(number) == 4 ? 50 : 480 };

typedef struct pivot_range {
    real least, sum; /* the sum stands for the largest, since it keeps a NaN */
} pivot_range;

LW_INLINE void note_pivot(pivot_range *range, extent k, real size) {
    range->least = k == 0 ? size : smaller(range->least, size);
    range->sum = k == 0 ? size : range->sum + size;
}

LW_INLINE mask has_ordinary_pivots(pivot_range range) {
    return (range.least > two_to(-RANGE)) & (range.sum < two_to(RANGE));
}

LW_INLINE mask is_ordinary_column(const real *b, extent n) {
    real size = absolute(b[0]);
    FOR (i, 1, n)
        size += absolute(b[i]);
    return ((size > two_to(-2 * RANGE)) | (size == 0)) & (size < two_to(2 * RANGE));
}

/* ---- Positive definite matrices ---- */

/* These are also the diagonal blocks of larger ones, in builds where FOR does not unroll. */
#define UNROLLED(i, begin, end) LW_UNROLL_TILE for (extent i = (begin); i < (end); i++)

/* Everything waits for the next pivot, so that is one operation away from the inverse. */
LW_INLINE void eliminate_symmetrically(matrix a, extent j) {
    real inverse = 1 / AT(a, j, j);
    UNROLLED (k, j + 1, a.rows) {
        AT(a, j, k) = AT(a, k, j) * inverse;
        UNROLLED (i, k, a.rows)
            AT(a, i, k) = i == j + 1 ? mul_sub(AT(a, i, j) * AT(a, i, j), inverse, AT(a, i, k))
                                     : mul_sub(AT(a, i, j), AT(a, j, k), AT(a, i, k));
    }
}

LW_INLINE void take_root(matrix a, extent j) {
    AT(a, j, j) = square_root(AT(a, j, j));
    real inverse = 1 / AT(a, j, j);
    UNROLLED (i, j + 1, a.rows) {
        AT(a, i, j) *= inverse;
        AT(a, j, i) = zero();
    }
}

/* A = L D L^T, so that no pivot waits for a square root. Leaves Cholesky's factor if it takes
 * roots, and otherwise D on the diagonal and L^T above it. */
LW_INLINE mask factor_definite(matrix a, bool takes_roots) {
    pivot_range range = {splat(0), splat(0)};
    real diagonal[LW_MAX_FIXED_SIZE];
    UNROLLED (j, 0, a.rows)
        diagonal[j] = AT(a, j, j);
    UNROLLED (j, 0, a.rows) {
        eliminate_symmetrically(a, j);
        note_pivot(&range, j, beyond_suspicion(AT(a, j, j), diagonal[j]));
        if (takes_roots) take_root(a, j);
    }
    return has_ordinary_pivots(range);
}

/* L^T x can overflow where x would not. Returns the lanes in which nothing did. */
LW_INLINE mask solve_without_roots(matrix a, real *b) {
    FOR (i, 0, a.rows)
        FOR (k, 0, i)
            b[i] = mul_sub(AT(a, k, i), b[k], b[i]);
    FOR_DOWN (i, 0, a.rows) {
        b[i] /= AT(a, i, i);
        FOR_DOWN (k, i + 1, a.rows)
            b[i] = mul_sub(AT(a, i, k), b[k], b[i]);
    }
    return absolute(b[0]) < two_to(MAX_EXPONENT);
}

/* ---- General matrices ---- */

/* At step k, row k trades places with the row i that has the pivot. */
typedef struct eliminations {
    mask trades[LW_MAX_FIXED_SIZE][LW_MAX_FIXED_SIZE];
    real multipliers[LW_MAX_FIXED_SIZE][LW_MAX_FIXED_SIZE];
} eliminations;

LW_INLINE void replay(const eliminations *done, extent steps, matrix x) {
    FOR (k, 0, steps) {
        FOR (i, k + 1, x.rows)
            exchange(done->trades[k][i], &AT(x, k, 0), &AT(x, i, 0));
        FOR (i, k + 1, x.rows)
            AT(x, i, 0) = mul_sub(done->multipliers[k][i], AT(x, k, 0), AT(x, i, 0));
    }
}

/* The first of the largest, as in LAPACK, so that the same matrices turn out exactly singular. */
LW_INLINE void choose_trade(matrix a, extent k, mask *trades) {
    real best = absolute(AT(a, k, k));
    FOR (i, k + 1, a.rows) {
        trades[i] = absolute(AT(a, i, k)) > best;
        best = larger(absolute(AT(a, i, k)), best);
    }
    mask is_taken = trades[a.rows - 1];
    FOR_DOWN (i, k + 1, a.rows - 1) {
        trades[i] &= inverted(is_taken);
        is_taken |= trades[i];
    }
}

/* Leaves U in a. Going a column at a time takes the fewest registers. */
LW_INLINE void eliminate_by_columns(matrix a, eliminations *done) {
    FOR (k, 0, a.rows) {
        replay(done, k, column(a, 0, k));
        if (k + 1 < a.rows) choose_trade(a, k, done->trades[k]);
        FOR (i, k + 1, a.rows)
            exchange(done->trades[k][i], &AT(a, k, k), &AT(a, i, k));
        /* True divisions, so that equal rows cancel exactly. */
        FOR (i, k + 1, a.rows)
            done->multipliers[k][i] = AT(a, i, k) / AT(a, k, k);
    }
}

LW_INLINE void replay_on_identity(const eliminations *done, matrix x) {
    set_diagonal_matrix(x, one());
    FOR (j, 0, x.cols)
        replay(done, x.rows, column(x, 0, j));
}

LW_INLINE real sign_of_trades(const eliminations *done, extent n) {
    mask is_odd = splat(0) != 0;
    FOR (k, 0, n)
        FOR (i, k + 1, n)
            is_odd ^= done->trades[k][i];
    return pick_real(is_odd, splat(-1), splat(1));
}

/* Rows that differ less are common in real data. They matter only beside a suspect pivot, which
 * goes to the general kernel anyway. */
LW_INLINE mask needs_no_balance(matrix a) {
    real least_row = infinity(), squares = sum_of_squares(a, WHOLE, &least_row);
    return has_like_rows(a.rows, squares, least_row, LW_DISTANT_ROWS);
}

LW_INLINE mask has_ordinary_diagonal(matrix u) {
    pivot_range range = {splat(0), splat(0)};
    FOR (k, 0, u.rows) {
        real above = absolute(AT(u, 0, k)), pivot = absolute(AT(u, k, k));
        FOR (i, 1, k)
            above = larger(above, absolute(AT(u, i, k)));
        note_pivot(&range, k, k == 0 ? pivot : beyond_suspicion(pivot, above));
    }
    return has_ordinary_pivots(range) & inverted(may_hide_dependence(LW_LU_FACTORS, u, 0));
}

/* Ordinary pivots have reciprocals, which are far cheaper than a division for each column. */
LW_INLINE void solve_by_reciprocals(matrix u, matrix b) {
    FOR (i, 0, u.rows)
        AT(u, i, i) = 1 / AT(u, i, i);
    FOR (j, 0, b.cols) {
        FOR_DOWN (i, 0, u.rows) {
            FOR_DOWN (k, i + 1, u.rows)
                AT(b, i, j) = mul_sub(AT(u, i, k), AT(b, k, j), AT(b, i, j));
            AT(b, i, j) *= AT(u, i, i);
        }
    }
}

/* Returns the lanes in which no partial product came near the ends of the type. */
LW_INLINE mask multiply_diagonal(matrix u, real *product) {
    real least = splat(1);
    FOR (k, 0, u.rows)
        least = smaller(least, absolute(*product *= AT(u, k, k)));
    return (least > two_to(-2 * RANGE)) & (absolute(*product) < two_to(2 * RANGE));
}
