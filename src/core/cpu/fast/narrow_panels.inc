/* Included once per real type, with REAL, BITS (an integer as wide) and TYPED(name) defined.
 * The loops over a panel's columns are unrolled, so that those over its rows can be vectorised. */

OB_INLINE BITS TYPED(magnitude)(REAL x) {
    BITS bits;
    x = fabs(x);
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* Updates column j from the diagonal down with the columns before it, whose weights are u, and
 * returns the row of its first largest entry. */
OB_INLINE int64_t TYPED(find_pivot)(REAL *panel, int64_t ld, int64_t height, int j, const REAL *u) {
    REAL *column = panel + j * ld;
    BITS largest = 0;
    OB_INDEPENDENT
    for (int64_t i = j; i < height; i++) {
        REAL sum = column[i];
        for (int k = 0; k < j; k++)
            sum -= panel[i + k * ld] * u[k];
        BITS size = TYPED(magnitude)(column[i] = sum);
        largest = size > largest ? size : largest;
    }
    int64_t row = j;
    while (TYPED(magnitude)(column[row]) != largest)
        row++;
    return row;
}

/* Exchanges columns [begin, end) of two rows. */
OB_INLINE void TYPED(swap)(REAL *row, REAL *other, int64_t ld, int64_t begin, int64_t end) {
#pragma GCC unroll 4
    for (int64_t j = begin; j < end; j++) {
        REAL held = other[j * ld];
        other[j * ld] = row[j * ld];
        row[j * ld] = held;
    }
}

/* Solves the top of a column with the panel's unit triangle, leaving a copy in u. */
OB_INLINE void TYPED(substitute)(const REAL *panel, int64_t ld, int count, REAL *column, REAL *u) {
#pragma GCC unroll 8
    for (int i = 0; i < count; i++) {
        u[i] = column[i];
        for (int k = 0; k < i; k++)
            u[i] -= panel[i + k * ld] * u[k];
        column[i] = u[i];
    }
}

/* Factors the panel at (first, first), and completes its rows of L and U. */
OB_CLONED static void TYPED(eliminate_panel)(REAL *a, int64_t ld, int64_t n, int64_t first,
                                             ob_int *pivots) {
    REAL *top = a + first, *panel = top + first * ld, u[WIDTH];
    int64_t height = n - first, rows[WIDTH];
#pragma GCC unroll 8
    for (int j = 0; j < WIDTH; j++) {
        if (j == height) break;
        REAL *column = panel + j * ld;
        TYPED(substitute)(panel, ld, j, column, u);
        rows[j] = TYPED(find_pivot)(panel, ld, height, j, u);
        pivots[first + j] = (ob_int)(first + rows[j] + 1);
        TYPED(swap)(panel + j, panel + rows[j], ld, 0, lw_min(height, WIDTH));
        REAL reciprocal = column[j] == 0 ? 0 : 1 / column[j];
        for (int64_t i = j + 1; i < height; i++)
            column[i] *= reciprocal;
    }
    for (int k = 0; k < WIDTH && k < height; k++) {
        if (rows[k] == k) continue;
        TYPED(swap)(top + k, top + rows[k], ld, 0, first);
        TYPED(swap)(top + k, top + rows[k], ld, first + WIDTH, n);
    }
    for (int64_t j = first + WIDTH; j < n; j++)
        TYPED(substitute)(panel, ld, WIDTH, top + j * ld, u);
}

/* Factors the block on the diagonal, then solves the rows below with it in one pass. */
OB_CLONED static int TYPED(cholesky_panel)(REAL *panel, int64_t ld, int64_t height) {
    REAL l[WIDTH][WIDTH] = {{0}}, reciprocals[WIDTH];
#pragma GCC unroll 8
    for (int j = 0; j < WIDTH; j++) {
        if (j == height) return 0;
#pragma GCC unroll 8
        for (int i = 0; i < WIDTH; i++) {
            if (i == height) break;
            if (i >= j) l[i][j] = panel[i + j * ld];
            for (int k = 0; k < j && i >= j; k++)
                l[i][j] -= l[i][k] * l[j][k];
            if (i == j && !(l[j][j] > 0)) return j + 1;
            if (i == j) reciprocals[j] = 1 / (l[j][j] = sqrt(l[j][j]));
            if (i > j) l[i][j] *= reciprocals[j];
            panel[i + j * ld] = l[i][j];
        }
    }
    OB_INDEPENDENT
    for (int64_t i = WIDTH; i < height; i++) {
        REAL row[WIDTH];
#pragma GCC unroll 8
        for (int j = 0; j < WIDTH; j++) {
            row[j] = panel[i + j * ld];
            for (int k = 0; k < j; k++)
                row[j] -= row[k] * l[j][k];
            panel[i + j * ld] = row[j] *= reciprocals[j];
        }
    }
    return 0;
}

#undef TYPED
#undef REAL
#undef BITS
