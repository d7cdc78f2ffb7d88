/* Bands with one or two diagonals on either side, which are the commonest. A step has so little
 * work that it would mostly wait for memory, so one thread slides a window of registers down the
 * matrix. The views and factors are those of band.h, and every width here is a constant. */

enum { NARROW = 2 };

/* The window runs past the end of the matrix. */
LW_INLINE scalar entry_or_zero(matrix a, extent i, extent j) {
    return i < a.rows && j < a.cols ? AT(a, i, j) : zero();
}

LW_INLINE void eliminate_narrow_band(matrix a, int width, integer *distances) {
    int cols = 2 * width + 1;
    scalar window[NARROW + 1][2 * NARROW + 1], top[2 * NARROW + 1];
    TILE (i, width)
        TILE (j, cols)
            window[i][j] = j <= i + width ? entry_or_zero(a, i, j) : zero();
    INNER (k, 0, a.rows) {
        TILE (j, cols)
            window[width][j] = entry_or_zero(a, k + width, k + j);
        integer row = splat_integer(0);
        real best = size_of(window[0][0]);
        TILE (i, width) {
            real size = size_of(window[i + 1][0]);
            row = pick_integer(size > best, splat_integer(i + 1), row);
            best = pick_real(size > best, size, best);
        }
        distances[k] = row;
        TILE (j, cols) {
            top[j] = window[0][j];
            TILE (i, width)
                exchange(row == splat_integer(i + 1), &top[j], &window[i + 1][j]);
            if (k + j < a.rows) AT(a, k, k + j) = top[j];
        }
        divisor pivot = make_divisor(top[0]);
        TILE (i, width) {
            scalar multiplier = divide(window[i + 1][0], pivot);
            if (k + i + 1 < a.rows) AT(a, k + i + 1, k) = multiplier;
            TILE (j, cols - 1)
                window[i][j] = cancel(multiplier, top[j + 1], window[i + 1][j + 1]);
            window[i][cols - 1] = zero();
        }
    }
}

LW_INLINE void eliminate_narrow_hermitian_band(matrix a, int width) {
    scalar window[NARROW + 1][NARROW + 1], first[NARROW];
    TILE (i, width)
        TILE (j, i + 1)
            window[i][j] = entry_or_zero(a, i, j);
    INNER (k, 0, a.rows) {
        TILE (j, width + 1)
            window[width][j] = entry_or_zero(a, k + width, k + j);
        real pivot = re(AT(a, k, k) = window[0][0]);
        TILE (i, width) {
            first[i] = window[i + 1][0];
            scalar multiplier = over(first[i], pivot);
            if (k + i + 1 < a.rows) AT(a, k + i + 1, k) = multiplier;
            TILE (j, i + 1)
                window[i][j] = mul_sub(multiplier, conjugate(first[j]), window[i + 1][j + 1]);
        }
    }
}

/* Solves with the factors of LU, or else with those of L D L^H. */
LW_INLINE void solve_narrow_band(matrix a, int width, bool is_lu, const integer *distances,
                                 matrix x) {
    scalar window[2 * NARROW + 1];
    TILE (i, width)
        window[i] = entry_or_zero(x, i, 0);
    INNER (k, 0, a.rows) {
        window[width] = entry_or_zero(x, k + width, 0);
        scalar top = window[0];
        TILE (i, width)
            if (is_lu) exchange(distances[k] == splat_integer(i + 1), &top, &window[i + 1]);
        TILE (i, width)
            window[i] = mul_sub(entry_or_zero(a, k + i + 1, k), top, window[i + 1]);
        AT(x, k, 0) = top;
    }

    /* The latest entry of the solution comes last in each sum, since it is waited for. */
    int reach = is_lu ? 2 * width : width;
    TILE (j, reach + 1)
        window[j] = zero();
    INNER (done, 0, a.rows) {
        extent k = a.rows - 1 - done;
        scalar sum = is_lu ? AT(x, k, 0) : over(AT(x, k, 0), re(AT(a, k, k)));
        TILE (j, reach) {
            extent i = k + reach - j;
            sum = mul_sub(is_lu ? entry_or_zero(a, k, i) : conjugate(entry_or_zero(a, i, k)),
                          window[j], sum);
            window[j] = window[j + 1];
        }
        window[reach - 1] = AT(x, k, 0) = is_lu ? divide(sum, make_divisor(AT(a, k, k))) : sum;
    }
}
