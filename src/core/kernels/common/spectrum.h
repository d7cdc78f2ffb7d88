/* The order and signs in which eigenvectors and singular vectors are returned. */

/* Sorts d, and with it the columns of u and of v; either may have none. */
LW_INLINE void sort_spectrum(real *d, extent n, bool descends, matrix u, matrix v) {
    FOR (k, 0, n - 1) {
        real displaced = d[k], best = displaced;
        integer source = splat_integer(k);
        INNER (i, k + 1, n) {
            mask is_better = descends ? d[i] > best : d[i] < best;
            best = pick_real(is_better, d[i], best);
            source = pick_integer(is_better, splat_integer(i), source);
        }
        team_sync();
        EACH (i, k + 1, n)
            set_where(source == splat_integer(i), &d[i], displaced);
        if (team_leads()) d[k] = best;
        if (u.cols > 0) swap_rows(transposed(u), k, source, k + 1);
        if (v.cols > 0) swap_rows(transposed(v), k, source, k + 1);
        team_sync();
    }
}

/* Adding zero turns -0 into +0, the one trace that other lanes' rotations leave. */
LW_INLINE scalar rephased(scalar x, scalar phase) { return mul_add(x, phase, zero()); }

/* Makes the first nearly largest entry in each column of z real and positive. The columns that
 * `follower` has are given the same phases. `order` is the larger size of the problem. */
LW_FUNCTION void fix_signs(matrix z, matrix follower, extent order) {
    real nearly = 1 - epsilon() * (number)(16 * order);
    EACH (j, 0, z.cols) {
        real peak = splat(0);
        INNER (i, 0, z.rows)
            peak = larger(peak, modulus(AT(z, i, j)));
        scalar anchor = one();
        integer anchor_row = splat_integer(0);
        FOR_DOWN (i, 0, z.rows) {
            mask qualifies = modulus(AT(z, i, j)) >= nearly * peak;
            anchor = pick(qualifies, AT(z, i, j), anchor);
            anchor_row = pick_integer(qualifies, splat_integer(i), anchor_row);
        }
        scalar phase = conjugate(phase_of(anchor));
        INNER (i, 0, z.rows) {
            scalar x = rephased(AT(z, i, j), phase);
            AT(z, i, j) =
                make_scalar(re(x), pick_real(anchor_row == splat_integer(i), splat(0), im(x)));
        }
        if (j < follower.cols)
            FOR (i, 0, follower.rows)
                AT(follower, i, j) = rephased(AT(follower, i, j), phase);
    }
    team_sync();
}

LW_INLINE matrix no_columns(matrix a) { return block(a, 0, 0, a.rows, 0); }
