/* Cholesky factors with pivoting, and the factors of a matrix after a change of low rank. */

/* The largest entry of the diagonal from k on, or 0 if none is positive. */
LW_INLINE real choose_on_diagonal(matrix a, extent k, integer *line) {
    real best = splat(0);
    *line = splat_integer(k);
    EACH (i, k, a.rows) {
        mask is_better = re(AT(a, i, i)) > best;
        best = pick_real(is_better, re(AT(a, i, i)), best);
        *line = pick_integer(is_better, splat_integer(i), *line);
    }
    team_argmax(&best, line);
    team_sync();
    return best;
}

LW_INLINE void swap_labels(integer *labels, extent n, extent k, integer other) {
    if (team_leads()) {
        integer displaced = labels[k];
        FOR (i, k + 1, n) {
            mask is_chosen = other == splat_integer(i);
            labels[k] = pick_integer(is_chosen, labels[i], labels[k]);
            labels[i] = pick_integer(is_chosen, displaced, labels[i]);
        }
    }
    team_sync();
}

/* Left-looking, but for the diagonal. Past its rank a matrix goes on computing the columns of what
 * is left over, only to see that they are small. */
LW_FUNCTION integer pstrf_factor(const slots *s) {
    matrix a = s->a;
    extent n = a.rows, depth = 0;
    screening screened = screen_hermitian(a, NO_CEILING);
    integer line, failure = splat_integer(1);
    real peak = choose_on_diagonal(a, 0, &line), has_excess = splat(0);
    real tolerance = re(times_power_of_two(from_real(s->numbers[0]), screened.shift));
    tolerance = pick_real(s->numbers[0] < 0, epsilon() * (number)n * peak, tolerance);
    real allowed = fused(square_root(epsilon()), peak, tolerance);
    mask is_active = splat(0) == 0;
    EACH (i, 0, n)
        s->piv[i] = splat_integer(i + 1);
    team_sync();

    FOR (k, 0, n) {
        real pivot = choose_on_diagonal(a, k, &line);
        is_active = is_active & (pivot > tolerance);
        line = pick_integer(is_active, line, splat_integer(k));
        if (any(line != splat_integer(k)))
            swap_lines(a, k, line, true), swap_labels(s->piv, n, k, line);
        subtract_product(column(a, k + 1, k), block(a, k + 1, 0, n - k - 1, depth), false,
                         transposed(block(a, k, 0, 1, depth)), true);
        if (IN_REGISTERS || any(is_active)) depth = k + 1;
        real root = square_root(pick_real(is_active, pivot, splat(1))), inverse = 1 / root;
        EACH (i, k, n) {
            scalar x = AT(a, i, k);
            has_excess = pick_real(is_active | (largest_part(x) <= allowed), has_excess, splat(1));
            AT(a, i, k) = x = pick(is_active, i == k ? from_real(root) : times(x, inverse), zero());
            if (i > k) AT(a, i, i) = from_real(re(mul_sub(x, conjugate(x), AT(a, i, i))));
        }
        team_sync();
        failure = pick_integer(is_active, splat_integer(k + 2), failure);
    }
    clear_above_diagonal(a);
    scale_all(a, -(screened.shift / 2));
    return info_after(screened, pick_integer(team_max(has_excess) > 0, failure, splat_integer(0)));
}

/* ---- Updates ----
 * For each column j of the factor, one reflection of [A U] clears row j of U. A downdate's is
 * hyperbolic, and is stable because U is changed by way of the new column. */

typedef struct update {
    real scale, root; /* the new pivot is their quotient */
    real cosine, weight;
    scalar turn; /* makes the old pivot positive */
    mask is_lost;
} update;

/* `x` is the row to be cleared. */
LW_INLINE update plan_update(scalar diagonal, matrix x, bool subtracts) {
    real peak = largest_part(diagonal), squares = splat(0);
    INNER (p, 0, x.cols)
        peak = larger(peak, largest_part(AT(x, 0, p)));
    real scale = scale_for_inverting(peak);
    INNER (p, 0, x.cols)
        squares = add_square(times(AT(x, 0, p), scale), squares);
    real old = modulus(times(diagonal, scale));
    real pivot = fused(old, old, subtracts ? -squares : squares);
    /* What remains of a cancellation to the last digits is rounding error. */
    mask is_lost = inverted(pivot > 4 * epsilon() * old * old);
    real root = square_root(pick_real(is_lost, splat(1), pivot));
    real cosine = pick_real(is_lost, splat(1), old / root);
    diagonal = times(diagonal, scale_for_inverting(largest_part(diagonal)));
    scalar turn = conjugate(phase_of(pick(is_zero(diagonal), one(), diagonal)));
    update u = {scale, root, cosine, 1 / (1 + cosine), turn, is_lost};
    return u;
}

LW_INLINE scalar sine_of(update u, scalar x) { return over(times(x, u.scale), u.root); }

LW_INLINE scalar updated_pivot(update u) {
    return from_real(pick_real(u.is_lost, splat(0), u.root / u.scale));
}

/* Reflects an entry of the column, which it returns, with the row `x` beside it. */
LW_INLINE scalar apply_update(update u, scalar entry, matrix x, matrix sines, bool subtracts) {
    scalar before = mul(entry, u.turn), sum = zero();
    INNER (p, 0, x.cols)
        sum = mul_add(AT(x, 0, p), conjugate(AT(sines, 0, p)), sum);
    scalar after = times_add(before, u.cosine, subtracts ? negated(sum) : sum);
    scalar both = times(add(before, after), u.weight);
    INNER (p, 0, x.cols)
        AT(x, 0, p) = mul_sub(both, AT(sines, 0, p), AT(x, 0, p));
    return after;
}

LW_FUNCTION integer chud_factor(const slots *s) {
    matrix a = s->a, x = s->u;
    bool subtracts = s->options & LW_OPTION_DOWNDATE;
    screening screened = screen_together(a, &x, 1, LOWER_PART, REFLECTING_CEILING);
    integer info = splat_integer(0);
    FOR (j, 0, a.rows) {
        matrix sines = block(x, j, 0, 1, x.cols);
        update u = plan_update(AT(a, j, j), sines, subtracts);
        if (subtracts) info = pick_integer(u.is_lost & (info == 0), splat_integer(j + 1), info);
        team_sync();
        EACH (p, 0, x.cols)
            AT(sines, 0, p) = sine_of(u, AT(sines, 0, p));
        if (team_leads()) AT(a, j, j) = updated_pivot(u);
        team_sync();
        EACH (i, j + 1, a.rows)
            AT(a, i, j) = apply_update(u, AT(a, i, j), block(x, i, 0, 1, x.cols), sines, subtracts);
        team_sync();
    }
    clear_above_diagonal(a);
    scale_all(a, -screened.shift);
    return info_after(screened, info);
}
