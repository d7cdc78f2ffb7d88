/* Tridiagonal elimination with partial pivoting. The multipliers replace the subdiagonal V, a row
 * exchange fills a second superdiagonal in WORK, and PIV notes where one was made. */

/* c - a b. What remains of a cancellation to the last digits is rounding error, which later steps
 * down a band could magnify. */
LW_INLINE scalar cancel(scalar a, scalar b, scalar c) {
    scalar rest = mul_sub(a, b, c);
    return pick(size_of(rest) < 2 * epsilon() * size_of(c), zero(), rest);
}

LW_INLINE void eliminate_tridiagonal(const slots *s) {
    extent n = s->a.rows;
    FOR (i, 0, n - 1) {
        scalar upper[3] = {AT(s->a, i, 0), AT(s->u, i, 0), zero()};
        scalar lower[3] = {AT(s->v, i, 0), AT(s->a, i + 1, 0),
                           i + 2 < n ? AT(s->u, i + 1, 0) : zero()};
        mask swaps = (size_of(lower[0]) > size_of(upper[0])) & (splat_integer(has_pivots(s)) != 0);
        TILE (j, 3)
            exchange(swaps, &upper[j], &lower[j]);
        scalar multiplier = divide(lower[0], make_divisor(upper[0]));

        s->piv[i] = pick_integer(swaps, splat_integer(1), splat_integer(0));
        AT(s->v, i, 0) = multiplier;
        AT(s->a, i, 0) = upper[0];
        AT(s->u, i, 0) = upper[1];
        s->work[i] = upper[2];
        AT(s->a, i + 1, 0) = cancel(multiplier, upper[1], lower[1]);
        AT(s->u, i + 1, 0) = mul_sub(multiplier, upper[2], lower[2]);
    }
}

LW_FUNCTION integer gtsv_factor(const slots *s) {
    extent n = s->a.rows;
    if (n == 0) return splat_integer(0);
    matrix off_diagonals[2] = {block(s->u, 0, 0, n - 1, 1), block(s->v, 0, 0, n - 1, 1)};
    screening screened = screen_together(s->a, off_diagonals, 2, WHOLE, ELIMINATING_CEILING);
    if (team_leads()) eliminate_tridiagonal(s);
    remember_shift(s, screened.shift);
    return info_after(screened,
                      first_zero_on_diagonal(make_matrix(s->a.data, n, n, s->a.row_step, 0)));
}

LW_FUNCTION void gtsv_apply(const slots *s) {
    matrix b = s->b;
    extent n = b.rows;
    if (n == 0) return;
    scale_columns(b, s->e);
    EACH (j, 0, b.cols) {
        scalar upper = AT(b, 0, j);
        FOR (i, 0, n - 1) {
            scalar lower = AT(b, i + 1, j);
            exchange(s->piv[i] != 0, &upper, &lower);
            AT(b, i, j) = upper;
            upper = mul_sub(AT(s->v, i, 0), upper, lower);
        }
        scalar next = AT(b, n - 1, j) = divide(upper, make_divisor(AT(s->a, n - 1, 0)));
        scalar after_next = zero();
        FOR_DOWN (i, 0, n - 1) {
            scalar x = mul_sub(AT(s->u, i, 0), next, mul_sub(s->work[i], after_next, AT(b, i, j)));
            after_next = next;
            next = AT(b, i, j) = divide(x, make_divisor(AT(s->a, i, 0)));
        }
    }
    team_sync();
    unscale_columns(b, s->e, s->scale[0]);
}
