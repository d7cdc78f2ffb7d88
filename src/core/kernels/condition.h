/* Reciprocal condition numbers in the 1-norm, from LU or Cholesky factors and the norm in D. A
 * permutation changes no norm, so LU's pivots are not needed. */

LW_INLINE void divide_by_factors(matrix a, bool is_cholesky, bool by_adjoint, matrix x) {
    bool turns = !is_cholesky && by_adjoint, is_plain = !is_cholesky && !by_adjoint;
    solve_lower(turns ? transposed(a) : a, x, is_plain ? AS_UNIT : BY_RECIPROCALS, turns);
    solve_upper(is_plain ? a : transposed(a), x, turns ? AS_UNIT : BY_RECIPROCALS, !is_plain);
}

/* NaN comes from a zero pivot or from overflow, and so counts as infinity. */
LW_INLINE real sum_of_moduli(matrix x) {
    real sum = splat(0);
    EACH (i, 0, x.rows)
        sum += modulus(AT(x, i, 0));
    sum = team_sum(sum);
    team_sync();
    return pick_real(sum < infinity(), sum, infinity());
}

/* Hager's search for the largest column of the inverse, from the image x of a flat vector. */
LW_INLINE real climb_to_largest_column(matrix a, bool is_cholesky, bool of_adjoint, matrix x) {
    real best = sum_of_moduli(x);
    integer last = splat_integer(-1);
    mask is_rising = best < infinity();
    ROLLED (step, 0, 4) {
        EACH (i, 0, x.rows)
            AT(x, i, 0) = phase_of(pick(is_zero(AT(x, i, 0)), one(), AT(x, i, 0)));
        team_sync();
        divide_by_factors(a, is_cholesky, !of_adjoint, x);
        EACH (i, 0, x.rows)
            AT(x, i, 0) = from_real(modulus(AT(x, i, 0)));
        team_sync();
        integer chosen = choose_pivot(x, 0);
        is_rising = is_rising & (chosen != last);
        if (!any(is_rising)) break;

        EACH (i, 0, x.rows)
            AT(x, i, 0) = pick(chosen == splat_integer(i), one(), zero());
        team_sync();
        divide_by_factors(a, is_cholesky, of_adjoint, x);
        real sum = sum_of_moduli(x);
        is_rising = is_rising & (sum > best);
        best = pick_real(is_rising, sum, best), last = chosen;
        if (!any(is_rising)) break;
    }
    return best;
}

/* Exact if x has room for the whole inverse. Otherwise it has two columns, for LAPACK's estimate:
 * the search, and a vector of alternating signs that catches what fools it. */
LW_FUNCTION real norm_of_inverse(matrix a, bool is_cholesky, bool of_adjoint, matrix x) {
    extent n = a.rows;
    if (x.cols == n) {
        set_diagonal_matrix(x, one());
    } else {
        EACH (i, 0, n) {
            number ramp = (1 + (number)i / (number)(n - 1)) * 2 / (3 * (number)n);
            AT(x, i, 0) = from_real(splat(1 / (number)n));
            AT(x, i, 1) = from_real(splat(i % 2 ? -ramp : ramp));
        }
        team_sync();
    }
    divide_by_factors(a, is_cholesky, of_adjoint, x);
    real largest = splat(0);
    FOR (j, 0, x.cols)
        largest = larger(largest, sum_of_moduli(column(x, 0, j)));
    if (x.cols == n) return largest;
    return larger(largest, climb_to_largest_column(a, is_cholesky, of_adjoint, column(x, 0, 0)));
}

/* Leaves the result in E. A singular matrix has 0, and only a negative norm fails. */
LW_INLINE integer estimate_condition(const slots *s, bool is_cholesky) {
    matrix a = s->a;
    part which = is_cholesky ? LOWER_PART : WHOLE;
    real norm = s->d[0], poison = norm * 0, least_row = infinity();
    if (__builtin_expect(any(inverted(sum_of_squares(a, which, &least_row) < infinity())), 0)) {
        extremes none = {splat(0), splat(0), splat(0)};
        poison += team_sum(SELDOM(widen_extremes)(none, a, which).poison);
    }

    /* With a norm near 1, the inverse overflows only if the condition number all but does. */
    integer shift = clamp_exponent(-exponent_of(absolute(norm))) & ~1;
    shift = pick_integer((shift > 16) | (shift < -16), shift, splat_integer(0));
    if (is_cholesky)
        scale_all(a, shift / 2);
    else
        scale_upper(a, shift);
    real product = norm * power_of_two(shift) *
                   norm_of_inverse(a, is_cholesky, s->options & LW_OPTION_TRANSPOSE, s->u);
    if (team_leads())
        s->e[0] = a.rows == 0 ? splat(1) : pick_real(product > 0, 1 / product, splat(0));
    team_sync();
    return pick_integer(poison != 0, splat_integer(LW_INFO_NONFINITE),
                        pick_integer(norm < 0, splat_integer(1), splat_integer(0)));
}

LW_FUNCTION integer gecon_factor(const slots *s) { return estimate_condition(s, false); }
LW_FUNCTION integer pocon_factor(const slots *s) { return estimate_condition(s, true); }
