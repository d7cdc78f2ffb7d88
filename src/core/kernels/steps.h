/* The steps between the primitives of a composed routine. Most take one vector, in A, so that the
 * lines of a large matrix can be a batch. NaN passes through them all. */

LW_INLINE real weighted_size(const slots *s, extent i) {
    real size = modulus(AT(s->a, i, 0));
    return s->options & LW_OPTION_WEIGHTED ? size * absolute(s->d[i]) : size;
}

/* Leaves in E one lw_measure of the entries, each times its weight in D if there are such. Given a
 * rank in PIV that is not the full one, it leaves NaN. */
LW_FUNCTION integer measure_factor(const slots *s) {
    extent how = s->integers[0];
    real sum = splat(0), largest = splat(0), smallest = infinity(), squares = splat(0);
    EACH (i, 0, s->a.rows) {
        real size = weighted_size(s, i);
        sum += size, largest = larger(largest, size), smallest = smaller(smallest, size);
    }
    sum = team_sum(sum), largest = team_max(largest), smallest = -team_max(-smallest);
    integer exponent = clamp_exponent(exponent_of(pick_real(largest > 0, largest, splat(1))));
    if (how == LW_LENGTH || how == LW_SQUARED_LENGTH) {
        EACH (i, 0, s->a.rows)
            squares = add_square(from_real(weighted_size(s, i) * power_of_two(-exponent)), squares);
        squares = team_sum(squares);
    }
    real unit = power_of_two(exponent);
    real size = how == LW_SUM        ? sum
                : how == LW_LARGEST  ? largest
                : how == LW_SMALLEST ? smallest
                : how == LW_UNIT     ? unit
                : how == LW_LENGTH   ? square_root(squares) * unit
                                     : squares * unit * unit;
    mask is_void = sum != sum;
    if (s->options & LW_OPTION_RANKED)
        is_void = is_void | (s->piv[0] != splat_integer(s->integers[1]));
    if (team_leads()) s->e[0] = pick_real(is_void, not_a_number(), size);
    team_sync();
    return splat_integer(0);
}

/* Divides A by the number in D. */
LW_FUNCTION integer divide_factor(const slots *s) {
    EACH (i, 0, s->a.rows)
        AT(s->a, i, 0) = over(AT(s->a, i, 0), s->d[0]);
    team_sync();
    return splat_integer(0);
}

/* Of the singular values or eigenvalues in A, counts in PIV those above the cutoff, and turns the
 * others into Inf. The tolerance is the parameter or is in SCALE. With sizes in D, a value must
 * also exceed the rounding error of a sum of so many terms of its size. */
LW_FUNCTION integer truncate_factor(const slots *s) {
    real largest = splat(0), rank = splat(0);
    EACH (i, 0, s->a.rows)
        largest = larger(largest, size_of(AT(s->a, i, 0)));
    real cutoff = s->options & LW_OPTION_OWN_TOLERANCE ? s->scale[0] : s->numbers[0];
    if (!(s->options & LW_OPTION_ABSOLUTE)) cutoff *= team_max(largest);
    EACH (i, 0, s->a.rows) {
        mask counts = size_of(AT(s->a, i, 0)) > cutoff;
        if (s->options & LW_OPTION_WEIGHTED)
            counts =
                counts & (size_of(AT(s->a, i, 0)) > epsilon() * (number)s->integers[0] * s->d[i]);
        AT(s->a, i, 0) = pick(counts, AT(s->a, i, 0), from_real(infinity()));
        rank += pick_real(counts, splat(1), splat(0));
    }
    rank = team_sum(rank);
    if (team_leads()) s->piv[0] = to_integer(rank);
    team_sync();
    return splat_integer(0);
}

/* A times D, or over it. A singular or infinite matrix has left NaN there, and is told from one
 * that holds NaN by its unit in E. */
LW_FUNCTION integer condition_factor(const slots *s) {
    if (team_leads()) {
        real first = re(AT(s->a, 0, 0)), value = s->integers[0] ? first / s->d[0] : first * s->d[0];
        AT(s->a, 0, 0) = from_real(pick_real(value != value, s->e[0] * infinity(), value));
    }
    team_sync();
    return splat_integer(0);
}

/* Zeroes A below its subdiagonal. If it is NaN, as after a failure, all of it and of U ends so. */
LW_FUNCTION integer clear_reflectors_factor(const slots *s) {
    if (s->a.rows == 0) return splat_integer(0);
    scalar corner_entry = AT(s->a, 0, 0);
    mask has_failed = re(corner_entry) != re(corner_entry);
    team_sync();
    EACH (i, 0, s->a.rows) {
        FOR (j, 0, i - 1)
            AT(s->a, i, j) = pick(has_failed, corner_entry, zero());
        FOR (j, 0, s->u.cols)
            AT(s->u, i, j) = pick(has_failed, corner_entry, AT(s->u, i, j));
    }
    team_sync();
    return splat_integer(0);
}

/* Turns the eigenpairs in D and U into singular values and vectors, the right ones in V. */
LW_FUNCTION integer order_by_size_factor(const slots *s) {
    EACH (j, 0, s->n) {
        real sign = pick_real(s->d[j] < 0, splat(-1), splat(1));
        s->d[j] = absolute(s->d[j]);
        FOR (i, 0, j < s->u.cols ? s->n : 0)
            AT(s->v, i, j) = times(AT(s->u, i, j), sign);
    }
    team_sync();
    sort_spectrum(s->d, s->n, true, s->u, s->v);
    return splat_integer(0);
}
