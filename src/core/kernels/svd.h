/* The SVD of a tall matrix, by reduction to bidiagonal form and QR iteration. Unlike Jacobi's
 * method it gives orthonormal vectors whatever the rank. */

/* Diagonalizes what bidiagonalize left in D and REALS, and rotates u and V to match. The values
 * come in no order. */
LW_FUNCTION integer bidiagonal_svd(const slots *s, matrix u) {
    matrix v = s->v;
    extent n = s->a.cols;
    real *d = s->d, *e = s->reals;
    form_bordered_q(transposed(s->a), s->work + n, v);
    integer info = iterate_qr(d, e, n, true, u, v, e + n);

    EACH (j, 0, n) {
        real sign = with_sign_of(splat(1), d[j]);
        d[j] = absolute(d[j]);
        if (v.cols > 0)
            FOR (i, 0, n)
                AT(v, i, j) = times(conjugate(AT(v, i, j)), sign);
    }
    team_sync();
    return info;
}

/* Leaves the scalars of the left reflectors in WORK, and then those of the right ones. */
LW_INLINE screening screen_and_bidiagonalize(const slots *s) {
    screening screened = screen(s->a, WHOLE, SQUARING_CEILING);
    bidiagonalize(s->a, s->d, s->reals, s->work, s->work + s->a.cols);
    return screened;
}

LW_FUNCTION integer svd_factor(const slots *s) {
    matrix a = s->a, u = s->u;
    extent n = a.cols;
    screening screened = screen_and_bidiagonalize(s);
    /* Rotating long columns costs more than reflecting short ones afterwards. */
    bool reflects_last = 2 * a.rows > 3 * n;
    if (reflects_last)
        set_diagonal_matrix(u, one());
    else
        form_q(a, s->work, u);
    matrix rotated = block(u, 0, 0, reflects_last ? n : a.rows, least(u.cols, n));
    integer info = bidiagonal_svd(s, rotated);
    sort_spectrum(s->d, n, true, rotated, s->v);
    if (reflects_last) reflect(a, s->work, BY_Q, u);

    if (s->options & LW_OPTION_WIDE)
        fix_signs(s->v, u, a.rows);
    else
        fix_signs(u, s->v, a.rows);
    scale_reals(s->d, n, -screened.shift);
    return info_after(screened, info);
}

/* A = Q U S V^H, with Q kept as reflectors. Leaves in REALS what to divide by: the scaled singular
 * values, with Inf for those cut off. Only D is sorted, since a solution needs no order. */
LW_FUNCTION integer gelsd_factor(const slots *s) {
    extent n = s->a.cols;
    screening screened = screen_and_bidiagonalize(s);
    set_diagonal_matrix(s->u, one());
    integer info = bidiagonal_svd(s, s->u);
    if (team_leads()) {
        integer rank = splat_integer(0);
        real largest = splat(0);
        FOR (i, 0, n)
            largest = larger(largest, s->d[i]);
        FOR (i, 0, n) {
            mask counts = s->d[i] > s->rcond * largest;
            rank = pick_integer(counts, rank + 1, rank);
            s->reals[i] = pick_real(counts, s->d[i], two_to(MAX_EXPONENT) * 2);
        }
        s->piv[0] = rank;
    }
    remember_shift(s, screened.shift);
    sort_spectrum(s->d, n, true, no_columns(s->u), no_columns(s->v));
    scale_reals(s->d, n, -screened.shift);
    return info_after(screened, info);
}

/* b = to diag(1 / s) from^H b, where the two subtractions cancel. */
LW_INLINE void solve_by_svd(const slots *s, matrix from, matrix to, matrix b) {
    matrix c = s->c;
    set_diagonal_matrix(c, zero());
    subtract_product(c, transposed(from), true, b, false);
    EACH (i, 0, c.rows)
        FOR (j, 0, c.cols)
            AT(c, i, j) = over(AT(c, i, j), s->reals[i]);
    set_diagonal_matrix(b, zero());
    subtract_product(b, to, false, c, false);
}

LW_FUNCTION void gelsd_apply(const slots *s) {
    matrix b = s->b, top = block(b, 0, 0, s->a.cols, b.cols);
    if (s->options & LW_OPTION_WIDE) {
        scale_columns(top, s->e);
        solve_by_svd(s, s->v, s->u, top);
        set_diagonal_matrix(corner(b, top.rows, 0), zero());
        reflect(s->a, s->work, BY_Q, b);
        unscale_columns(b, s->e, s->scale[0]);
    } else {
        scale_columns(b, s->e);
        reflect(s->a, s->work, BY_Q_ADJOINT, b);
        solve_by_svd(s, s->u, s->v, top);
        unscale_columns(top, s->e, s->scale[0]);
    }
}
