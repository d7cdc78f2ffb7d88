/* Matrix views, and the slots that a kernel works on. */

#include "loops.h"
#include "options.h"

typedef struct matrix {
    scalar *data;
    extent rows, cols;
    extent row_step, col_step;
} matrix;

/* See primitives.h for what each primitive keeps where. A factor stage returns the info; an apply
 * stage works on the b.cols columns of one panel, and leaves the factors as they are. */
typedef struct slots {
    int options;
    matrix a, b, c, u, v;
    matrix outside; /* room for vectors, where their own shares A's memory or is scarce */
    scalar *tau, *work;
    real *d, *e, *reals, *scale;
    integer *piv;
    extent n; /* for the primitives that have no matrix A to tell it */
    scalar scalars[LW_MAX_SCALARS];
    real numbers[LW_MAX_REALS];
    extent integers[LW_MAX_INTEGERS];
} slots;

LW_INLINE extent least(extent a, extent b) { return a < b ? a : b; }
LW_INLINE bool team_leads(void) { return team_rank() == 0; }

LW_INLINE matrix make_matrix(scalar *data, extent rows, extent cols, extent row_step,
                             extent col_step) {
    matrix a = {data, rows, cols, row_step, col_step};
    return a;
}

LW_INLINE matrix block(matrix a, extent i, extent j, extent rows, extent cols) {
    return make_matrix(&AT(a, i, j), rows, cols, a.row_step, a.col_step);
}

/* From (i, j) to the far corner. */
LW_INLINE matrix corner(matrix a, extent i, extent j) {
    return block(a, i, j, a.rows - i, a.cols - j);
}

/* Column j from row i down. */
LW_INLINE matrix column(matrix a, extent i, extent j) { return block(a, i, j, a.rows - i, 1); }

LW_INLINE matrix transposed(matrix a) {
    return make_matrix(a.data, a.cols, a.rows, a.col_step, a.row_step);
}

LW_INLINE matrix upside_down(matrix a) {
    return make_matrix(&AT(a, a.rows - 1, 0), a.rows, a.cols, -a.row_step, a.col_step);
}

LW_INLINE matrix mirrored(matrix a) { return transposed(upside_down(transposed(a))); }

/* How many diagonals a matrix has beside the main one. Those of a dense one are negative. */
typedef struct widths {
    extent below, above;
} widths;

LW_INLINE widths make_widths(extent below, extent above) {
    widths w = {below, above};
    return w;
}

LW_INLINE widths of_transpose(widths w) { return make_widths(w.above, w.below); }
LW_INLINE extent first_in_row(widths w, extent i) {
    return w.below < 0 ? 0 : i - least(w.below, i);
}

LW_INLINE extent end_of_row(matrix a, widths w, extent i) {
    return w.below < 0 ? a.cols : i + 1 + least(w.above, a.cols - 1 - i);
}

/* Whether a team should share out the rows of each column, and not the columns. A sum over the team
 * takes as long as one thread takes over about eight rows. */
LW_INLINE bool has_long_columns(matrix a) { return team_size() > 1 && a.rows / 8 > a.cols; }

LW_FUNCTION void set_diagonal_matrix(matrix a, scalar diagonal) {
    EACH (i, 0, a.rows)
        INNER (j, 0, a.cols)
            AT(a, i, j) = i == j ? diagonal : zero();
    team_sync();
}

LW_FUNCTION void clear_above_diagonal(matrix a) {
    EACH (i, 0, a.rows)
        INNER (j, i + 1, a.cols)
            AT(a, i, j) = zero();
    team_sync();
}

LW_FUNCTION void conjugate_entries(matrix a) {
    if (!LW_COMPLEX) return;
    EACH (i, 0, a.rows)
        FOR (j, 0, a.cols)
            AT(a, i, j) = conjugate(AT(a, i, j));
    team_sync();
}

/* The imaginary part of a Hermitian diagonal is not read, as in LAPACK. */
LW_FUNCTION void make_diagonal_real(matrix a) {
    if (!LW_COMPLEX) return;
    EACH (i, 0, a.rows)
        AT(a, i, i) = from_real(re(AT(a, i, i)));
    team_sync();
}

/* Fills the upper triangle from the lower. */
LW_FUNCTION void complete_hermitian(matrix a) {
    EACH (i, 0, a.rows)
        FOR (j, 0, i)
            AT(a, j, i) = conjugate(AT(a, i, j));
    team_sync();
}

/* What LW_OPTION_MIRROR asks of whoever loads A. */
LW_INLINE void mirror_lower(matrix a, bool is_hermitian) {
    EACH (i, 0, a.rows) {
        FOR (j, 0, i)
            AT(a, j, i) = conjugate_if(is_hermitian, AT(a, i, j));
        if (LW_COMPLEX && is_hermitian) AT(a, i, i) = from_real(re(AT(a, i, i)));
    }
    team_sync();
}

/* Its position counted from 1, or 0 if there is none. */
LW_FUNCTION integer first_zero_on_diagonal(matrix a) {
    integer position = splat_integer(0);
    FOR_DOWN (i, 0, least(a.rows, a.cols))
        position = pick_integer(is_zero(AT(a, i, i)), splat_integer(i + 1), position);
    team_sync();
    return position;
}

/* Zeroes the entry of the diagonal at a position counted from 1, where that is positive. */
LW_INLINE void clear_on_diagonal(matrix a, integer position) {
    if (!any(position > 0)) return;
    EACH (k, 0, least(a.rows, a.cols))
        AT(a, k, k) = pick(position == splat_integer(k + 1), zero(), AT(a, k, k));
    team_sync();
}

LW_INLINE void exchange(mask m, scalar *a, scalar *b) {
    scalar old_a = *a;
    *a = pick(m, *b, old_a);
    *b = pick(m, old_a, *b);
}

LW_INLINE void set_lane(scalar *x, int lane, scalar value) {
#if LW_COMPLEX
    set_real_lane(&x->re, lane, value.re);
    set_real_lane(&x->im, lane, value.im);
#else
    set_real_lane(x, lane, value);
#endif
}

/* Swaps row k with a row that each lane chooses: k itself, or one from `first` on. */
LW_FUNCTION void swap_rows(matrix a, extent k, integer other, extent first) {
    if (IN_REGISTERS || (LANES > 1 && a.rows - first <= LANES / 2)) {
        EACH (j, 0, a.cols) {
            scalar kept = AT(a, k, j);
            FOR (i, first, a.rows)
                if (i != k) exchange(other == splat_integer(i), &kept, &AT(a, i, j));
            AT(a, k, j) = kept;
        }
    } else {
        EACH (j, 0, a.cols) {
            scalar kept = AT(a, k, j), taken = AT(a, lane_of(other, 0), j);
            TILE (lane, LANES)
                if (lane > 0) taken = pick(only_lane(lane), AT(a, lane_of(other, lane), j), taken);
            TILE (lane, LANES)
                set_lane(&AT(a, lane_of(other, lane), j), lane, kept);
            AT(a, k, j) = taken;
        }
    }
    team_sync();
}
