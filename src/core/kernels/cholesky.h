/* A = L L^H, left-looking. The upper triangle is used as scratch. */

/* Finishes `width` columns from k on. Every thread factors their diagonal block for itself. */
LW_INLINE integer cholesky_columns(matrix a, extent k, int width, integer info) {
    matrix panel = block(a, k, k, a.rows - k, width);
    subtract_product(panel, block(a, k, 0, a.rows - k, k), false,
                     transposed(block(a, k, 0, width, k)), true);

    scalar l[BLOCK][BLOCK];
    real inverse[BLOCK];
    TILE (j, width) {
        TILE (i, width) {
            if (i < j) continue;
            l[i][j] = AT(panel, i, j);
            TILE (p, j)
                l[i][j] = mul_sub(l[i][p], conjugate(l[j][p]), l[i][j]);
            if (i > j) {
                l[i][j] = times(l[i][j], inverse[j]);
                continue;
            }
            real pivot = re(l[j][j]);
            info = pick_integer(inverted(pivot > 0) & (info == 0), splat_integer(k + j + 1), info);
            l[j][j] = from_real(square_root(pivot));
            inverse[j] = 1 / re(l[j][j]);
        }
    }
    team_sync();

    if (team_leads())
        TILE (i, width)
            TILE (j, i + 1)
                AT(panel, i, j) = l[i][j];
    EACH (i, width, panel.rows) {
        scalar x[BLOCK];
        TILE (j, width) {
            x[j] = AT(panel, i, j);
            TILE (p, j)
                x[j] = mul_sub(x[p], conjugate(l[j][p]), x[j]);
            AT(panel, i, j) = x[j] = times(x[j], inverse[j]);
        }
    }
    team_sync();
    return info;
}

/* Returns the order of the first minor that is not positive, or 0. */
LW_FUNCTION integer cholesky(matrix a) {
    integer info = splat_integer(0);
    extent blocks = a.rows / BLOCK;
    FOR (i, 0, blocks)
        info = cholesky_columns(a, i * BLOCK, BLOCK, info);
    FOR (k, blocks * BLOCK, a.rows)
        info = cholesky_columns(a, k, 1, info);
    return info;
}

LW_INLINE screening screen_hermitian(matrix a, int ceiling) {
    make_diagonal_real(a);
    return screen(a, LOWER_PART, ceiling);
}

LW_INLINE void cholesky_solve(const slots *s, real matrix_factor) {
    scale_columns(s->b, s->e);
    solve_lower(s->a, s->b, false, false);
    solve_upper(transposed(s->a), s->b, false, true);
    unscale_columns(s->b, s->e, matrix_factor);
}

LW_FUNCTION integer potrf_factor(const slots *s) {
    screening screened = screen_hermitian(s->a, NO_CEILING);
    integer info = cholesky(s->a);
    clear_above_diagonal(s->a);
    scale_all(s->a, -(screened.shift / 2));
    return info_after(screened, info);
}

LW_FUNCTION integer potrs_factor(const slots *s) { return first_zero_on_diagonal(s->a); }
LW_FUNCTION void potrs_apply(const slots *s) { cholesky_solve(s, splat(1)); }

LW_FUNCTION integer posv_factor(const slots *s) {
    screening screened = screen_hermitian(s->a, NO_CEILING);
    remember_shift(s, screened.shift);
    return info_after(screened, cholesky(s->a));
}

LW_FUNCTION void posv_apply(const slots *s) { cholesky_solve(s, s->scale[0]); }
