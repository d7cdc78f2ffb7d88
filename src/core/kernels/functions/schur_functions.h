/* The logarithm or a power of a matrix, from its Schur form T in A, the vectors in U and the
 * eigenvalues in TAU. All is complex, so that lanes do not differ in where they have 2 x 2 blocks.
 */

/* Multiplies two columns by the unitary matrix whose first column is (c, s). */
LW_FUNCTION void mix_columns(matrix pair, mask m, scalar c, scalar s) {
    EACH (i, 0, pair.rows) {
        scalar left = AT(pair, i, 0), right = AT(pair, i, 1);
        AT(pair, i, 0) = pick(m, mul_add(left, c, mul(right, s)), left);
        AT(pair, i, 1) = pick(m, mul_sub(left, conjugate(s), mul(right, conjugate(c))), right);
    }
    team_sync();
}

/* Makes the 2 x 2 block at k triangular, with the eigenvalue of the vector (x, y) first. */
LW_FUNCTION void turn_block(const slots *s, extent k, mask m, scalar x, scalar y, scalar first,
                            scalar second) {
    matrix t = s->a;
    team_sync();
    if (!any(m)) return;
    real length = modulus(make_scalar(modulus(x), modulus(y)));
    x = over(x, length), y = over(y, length);
    /* What the two on the diagonal have in common would only blur the entry above them. */
    if (team_leads()) {
        scalar common = AT(t, k + 1, k + 1);
        AT(t, k, k) = pick(m, add(AT(t, k, k), negated(common)), AT(t, k, k));
        AT(t, k + 1, k + 1) = pick(m, zero(), AT(t, k + 1, k + 1));
    }
    mix_columns(block(s->u, 0, k, t.rows, 2), m, x, y);
    mix_columns(block(t, 0, k, k + 2, 2), m, x, y);
    mix_columns(transposed(block(t, k, k, 2, t.cols - k)), m, conjugate(x), conjugate(y));
    if (team_leads()) {
        AT(t, k, k) = pick(m, first, AT(t, k, k));
        AT(t, k + 1, k + 1) = pick(m, second, AT(t, k + 1, k + 1));
    }
    team_sync();
}

LW_INLINE void drop_imaginary_parts(const slots *s) {
    matrix t = s->a;
    EACH (i, 0, t.rows) {
        FOR (j, 0, t.cols) {
            AT(t, i, j) = from_real(re(AT(t, i, j)));
            AT(s->u, i, j) = from_real(re(AT(s->u, i, j)));
        }
    }
    team_sync();
}

LW_INLINE void split_blocks(const slots *s) {
    matrix t = s->a;
    FOR (k, 0, t.rows - 1) {
        scalar w = s->tau[k], below = AT(t, k + 1, k);
        turn_block(s, k, inverted(is_zero(below)), add(w, negated(AT(t, k + 1, k + 1))), below, w,
                   conjugate(w));
    }
}

/* Vectors that only permute show a matrix that was triangular, whose eigenvalues are exact. */
LW_INLINE mask only_permutes(matrix z) {
    mask mixes = splat(0) != 0;
    EACH (i, 0, z.rows)
        FOR (j, 0, z.cols)
            mixes = mixes | ((size_of(AT(z, i, j)) != 0) & (size_of(AT(z, i, j)) != 1));
    return inverted(anywhere_in_team(mixes));
}

/* Does not leave it to rounding on which side of the cut an eigenvalue is. Tells where one is on
 * it, and returns where one is zero. */
LW_INLINE mask settle_eigenvalues(const slots *s, real noise, mask *is_negative) {
    mask has_zero = splat(0) != 0, has_negative = has_zero;
    EACH (k, 0, s->a.rows) {
        scalar w = AT(s->a, k, k);
        if (s->options & LW_OPTION_FROM_REAL)
            w = pick((im(w) == 0) & (re(w) < 0) & (re(w) >= -noise), zero(), w);
        else
            w = pick(absolute(im(w)) < smaller(noise, -re(w) * square_root(epsilon())),
                     from_real(re(w)), w);
        AT(s->a, k, k) = w;
        has_zero = has_zero | is_zero(w);
        has_negative = has_negative | ((im(w) == 0) & (re(w) < -noise));
    }
    *is_negative = anywhere_in_team(has_negative);
    has_zero = anywhere_in_team(has_zero);
    team_sync();
    return has_zero;
}

/* Brings the eigenvalues of a singular matrix that are only noise to the front, and clears their
 * block. Returns the largest entry that it held. */
LW_FUNCTION real gather_zeros(const slots *s, mask is_singular, real noise) {
    matrix t = s->a;
    EACH (k, 0, t.rows)
        AT(t, k, k) = pick(is_singular & (modulus(AT(t, k, k)) <= noise), zero(), AT(t, k, k));
    team_sync();
    FOR (last, 1, t.rows) {
        FOR_DOWN (k, 0, last) {
            scalar w = AT(t, k, k);
            mask rises = is_zero(AT(t, k + 1, k + 1)) & inverted(is_zero(w));
            turn_block(s, k, rises, AT(t, k, k + 1), negated(w), zero(), w);
        }
    }
    real dropped = splat(0);
    EACH (j, 0, t.cols) {
        mask is_inside = is_zero(AT(t, j, j));
        FOR (i, 0, j) {
            dropped = pick_real(is_inside, larger(dropped, largest_part(AT(t, i, j))), dropped);
            AT(t, i, j) = pick(is_inside, zero(), AT(t, i, j));
        }
    }
    dropped = team_max(dropped);
    team_sync();
    return dropped;
}

/* The diagonal of f is known directly. Also takes out the scaling of the matrix. Adding zero turns
 * -0 into +0, which is above the cut. */
LW_INLINE void finish_triangle(const slots *s, matrix f, integer shift) {
    real p = s->numbers[0];
    bool is_log = s->options & LW_OPTION_LOG;
    real unit = is_log || !any(shift != 0) ? splat(1) : raised(power_of_two(-shift), p);
    EACH (i, 0, f.rows) {
        scalar w = s->tau[i];
        if (is_log)
            AT(f, i, i) =
                make_scalar(shifted_logarithm(modulus(w), shift), angle_of(re(w), im(w) + 0));
        else if (!(s->options & LW_OPTION_ROOT))
            AT(f, i, i) =
                pick((im(w) == 0) & (re(w) > 0), from_real(raised(re(w), p)), AT(f, i, i));
        FOR (j, i, f.cols)
            AT(f, i, j) = times(AT(f, i, j), unit);
    }
    team_sync();
}

/* Leaves the function of T at the top of V, and in U the vectors that go with it. */
LW_FUNCTION integer schur_function_factor(const slots *s) {
    if (!LW_COMPLEX) return splat_integer(0); /* never called, and so not worth its code */
    matrix t = s->a, f = layer(s->v, 0);
    bool is_log = s->options & LW_OPTION_LOG;
    if (s->options & LW_OPTION_FROM_REAL) drop_imaginary_parts(s);
    mask is_exact = only_permutes(s->u), is_negative;
    real peak = find_peak(t), unused = peak;
    real rounding = square_root(sum_of_squares(t, WHOLE, &unused)) * epsilon() *
                    (8 + 2 * square_root(splat((number)t.rows)));
    real noise = pick_real(is_exact, splat(0), rounding);
    if (s->options & LW_OPTION_FROM_REAL) split_blocks(s);

    mask is_singular = settle_eigenvalues(s, noise, &is_negative) | (s->piv[LW_NOTE_PIVOT] > 0);
    bool has_pole = is_log || any(s->numbers[0] < 0);
    real dropped = !has_pole && any(is_singular) ? gather_zeros(s, is_singular, noise) : splat(0);
    EACH (k, 0, t.rows)
        s->tau[k] = AT(t, k, k);
    mirror_upper_triangle(t);

    mask has_none = is_singular, overflows = splat(0) != 0;
    if (is_log) {
        overflows = triangular_logarithm(f, t, layer(s->v, 1), inverted(is_singular));
    } else {
        /* A nilpotent block shows in more being dropped than squaring the root would blur. Or
         * rounding has split it into eigenvalues near the root of epsilon, and the root is huge:
         * less so if the block is weak, which leaving no eigenvalue at zero gives away. */
        real root = triangular_power(f, t, s->numbers[0]), growth = root * root / peak;
        real margin = pick_real(is_zero(s->tau[0]), splat(8), splat(512));
        mask is_nilpotent = (dropped > rounding * pick_real(growth > 2, growth, splat(2))) |
                            (inverted(is_exact) & (margin * square_root(epsilon()) * growth > 1));
        if (!has_pole) has_none = is_singular & is_nilpotent;
    }
    finish_triangle(s, f, s->piv[LW_NOTE_SHIFT]);
    integer info = fail_where(has_none, LW_INFO_SINGULAR, splat_integer(0));
    if (s->options & LW_OPTION_TO_REAL) info = fail_where(is_negative, LW_INFO_NOT_REAL, info);
    if (team_leads()) s->piv[LW_NOTE_PIVOT] = splat_integer(0); /* which has been judged now */
    note_failure(s, fail_where(overflows, LW_INFO_OVERFLOW, info));
    return splat_integer(0);
}
