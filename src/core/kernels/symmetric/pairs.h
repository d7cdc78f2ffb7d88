/* The factors of A = L D L^H as LAPACK stores them: D has blocks of order 1 and 2, and L is a
 * product of interchanges and unit triangles, one of each for a block.
 *
 * Lanes meet their blocks of order 2, the pairs, at different columns, so everything here goes a
 * column at a time. Within the kernels the second column of a pair has pivot 0. LAPACK's upper
 * factors are the lower ones with every index running backwards. */

LW_INLINE mask starts_pair(integer pivot) { return pivot < 0; }
LW_INLINE mask ends_pair(integer pivot) { return pivot == 0; }

LW_FUNCTION void turn_square_around(matrix a) {
    EACH (i, 0, a.rows)
        FOR (j, 0, i + (i < a.rows / 2))
            exchange(splat(0) == 0, &AT(a, i, j), &AT(a, a.rows - 1 - i, a.rows - 1 - j));
    team_sync();
}

LW_FUNCTION void turn_columns_around(matrix b) {
    EACH (i, 0, b.rows / 2)
        FOR (j, 0, b.cols)
            exchange(splat(0) == 0, &AT(b, i, j), &AT(b, b.rows - 1 - i, j));
    team_sync();
}

/* A position that counts from the other end and keeps its sign, or 0 if it is out of range. */
LW_INLINE integer from_other_end(integer position, extent n) {
    integer end = splat_integer(n + 1), none = splat_integer(0);
    end = pick_integer(position < 0, -end, end);
    mask is_inside =
        (position != 0) & (position >= splat_integer(-n)) & (position <= splat_integer(n));
    return pick_integer(is_inside, end - position, none);
}

LW_FUNCTION void turn_pivots_around(integer *piv, extent n) {
    EACH (k, 0, (n + 1) / 2) {
        integer first = from_other_end(piv[k], n), last = from_other_end(piv[n - 1 - k], n);
        piv[k] = last, piv[n - 1 - k] = first;
    }
    team_sync();
}

/* Takes LAPACK's pivots to ours. Returns where they were none of LAPACK's, and so are replaced. */
LW_FUNCTION mask admit_pivots(integer *piv, extent n, int options) {
    if (options & LW_OPTION_UPPER) turn_pivots_around(piv, n);
    integer awaited = splat_integer(0);
    mask is_bad = awaited != 0;
    FOR (k, 0, n) {
        integer p = piv[k];
        mask is_single = (p > splat_integer(k)) & (p <= splat_integer(n));
        mask is_pair = (p < splat_integer(-k - 1)) & (p >= splat_integer(-n));
        is_bad = is_bad | ((awaited != 0) & (p != awaited)) |
                 ((awaited == 0) & inverted(is_single | is_pair));
        awaited = pick_integer(is_pair & (awaited == 0), p, splat_integer(0));
    }
    team_sync();
    if (team_leads()) {
        FOR (k, 0, n) {
            if (k > 0) piv[k] = pick_integer(starts_pair(piv[k - 1]), splat_integer(0), piv[k]);
            piv[k] = pick_integer(is_bad, splat_integer(k + 1), piv[k]);
        }
    }
    team_sync();
    return is_bad;
}

/* The interchange of the block that starts in column k. */
LW_FUNCTION void interchange(matrix b, extent k, integer pivot) {
    integer single = pick_integer(pivot > 0, pivot - 1, splat_integer(k));
    integer second = pick_integer(starts_pair(pivot), -pivot - 1, splat_integer(k + 1));
    if (k + 1 < b.rows) swap_rows(b, k, single, k + 1);
    if (k + 2 < b.rows) swap_rows(b, k + 1, second, k + 2);
}

/* Entry (i, k) of a unit triangle, with i > k. */
LW_INLINE scalar multiplier_at(matrix a, extent i, extent k, integer pivot) {
    return i == k + 1 ? pick(starts_pair(pivot), zero(), AT(a, i, k)) : AT(a, i, k);
}

/* The entry of column k's block that is divided by: for a pair, the one off the diagonal. */
LW_INLINE scalar pivot_entry(matrix a, extent k, integer pivot) {
    scalar x = AT(a, k, k);
    if (k + 1 < a.rows) x = pick(starts_pair(pivot), AT(a, k + 1, k), x);
    return k > 0 ? pick(ends_pair(pivot), AT(a, k, k - 1), x) : x;
}

/* A block over its pivot entry. Then a pair's determinant is near 1 in size, whatever its scale. */
typedef struct pivot_block {
    mask is_pair;
    divisor lead;
    scalar first, last, per_determinant;
} pivot_block;

LW_INLINE pivot_block factor_block(mask is_pair, scalar first, scalar below, scalar above,
                                   scalar last) {
    scalar entry = pick(is_pair, below, first);
    /* Below a zero pivot there are only zeros, which must stay so. */
    divisor lead = make_divisor(pick(is_zero(entry), one(), entry));
    first = divide(first, lead), last = divide(last, lead);
    scalar rest = mul_sub(first, last, LW_COMPLEX ? divide(above, lead) : one());
    pivot_block block = {is_pair, lead, first, last, divide(one(), make_divisor(rest))};
    return block;
}

/* Only a pair has a use for y. */
LW_INLINE void solve_block(pivot_block block, scalar *x, scalar *y) {
    scalar upper = divide(*x, block.lead), lower = divide(*y, block.lead);
    *y = mul(mul_sub(block.first, lower, upper), block.per_determinant);
    *x = pick(block.is_pair, mul_sub(block.last, *y, lower), upper);
}

/* Row k's step in a solve with the adjoint of L, without its interchange. */
LW_INLINE void solve_adjoint_row(matrix a, extent k, integer pivot, matrix b, bool is_hermitian) {
    FOR (j, 0, b.cols) {
        scalar sum = zero();
        EACH (i, k + 1, a.rows)
            sum = mul_add(conjugate_if(is_hermitian, multiplier_at(a, i, k, pivot)), AT(b, i, j),
                          sum);
        sum = make_scalar(team_sum(re(sum)), LW_COMPLEX ? team_sum(im(sum)) : splat(0));
        if (team_leads()) AT(b, k, j) = add(AT(b, k, j), negated(sum));
    }
    team_sync();
}

/* The position of the first pivot that is zero, or that must be finite and is not; or 0. */
LW_FUNCTION integer first_void_block(matrix a, const integer *piv, bool must_be_finite) {
    integer position = splat_integer(0);
    FOR_DOWN (k, 0, a.rows) {
        real size = size_of(pivot_entry(a, k, piv[k]));
        mask is_void = must_be_finite ? inverted((size > 0) & (size < infinity())) : size == 0;
        position = pick_integer(is_void, splat_integer(k + 1), position);
    }
    team_sync();
    return position;
}

/* ---- The rule of common/singular.h for these factors ---- */

typedef struct weak_block {
    integer position; /* of its first column, from 1, or 0 for none */
    integer partner;  /* of its last */
    real size;
    mask may_clear; /* a zero in its place keeps the factors within the error bound */
} weak_block;

/* The block that is smallest beside the terms that were subtracted from it, if it is suspect. */
LW_INLINE weak_block find_weak_block(matrix a, const integer *piv, matrix terms) {
    weak_block found = {splat_integer(0), splat_integer(0), splat(1), splat(0) != 0};
    real worst = 1 / suspect_ratio(), largest = splat(0), change = infinity();
    EACH (i, 0, a.rows)
        AT(terms, i, 0) = zero();
    team_sync();
    FOR (k, 0, a.rows) {
        interchange(terms, k, piv[k]);
        real size = size_of(pivot_entry(a, k, piv[k])), weight = larger(size, size_of(AT(a, k, k)));
        real loss = re(AT(terms, k, 0)) / size, peak = splat(1), sum = splat(0);
        EACH (i, k + 1, a.rows) {
            real l = size_of(multiplier_at(a, i, k, piv[k]));
            AT(terms, i, 0) = from_real(fused(l * weight, l, re(AT(terms, i, 0))));
            peak = larger(peak, l), sum += l;
        }
        real own_change = size * team_max(peak) * (1 + team_sum(sum));
        team_sync();
        mask is_worse = loss > worst;
        integer first = pick_integer(ends_pair(piv[k]), splat_integer(k), splat_integer(k + 1));
        found.position = pick_integer(is_worse, first, found.position);
        found.partner =
            pick_integer(is_worse, pick_integer(piv[k] > 0, first, first + 1), found.partner);
        found.size = pick_real(is_worse, size, found.size);
        change = pick_real(is_worse, pick_real(piv[k] > 0, own_change, infinity()), change);
        worst = pick_real(is_worse, loss, worst), largest = larger(largest, size);
    }
    found.may_clear = change <= ratio_to_examine(LW_RETURNED_LU_FACTORS, a.rows) * largest;
    return found;
}

/* How strongly an error in column k of the factors reaches the pivot, by way of z. */
LW_INLINE real reach_of_column(matrix a, extent k, integer pivot, matrix z) {
    real sum = splat(0);
    EACH (i, k + 1, a.rows)
        sum = add_square(mul(multiplier_at(a, i, k, pivot), AT(z, i, 0)), sum);
    return square_root(add_square(AT(z, k, 0), team_sum(sum)));
}

/* The position of a block that is no larger than its own rounding error, or 0. It is negated where
 * the block may not be cleared. No block is void, and `work` holds two numbers for each row. */
LW_FUNCTION integer find_lost_block(matrix a, const integer *piv, scalar *work, bool is_hermitian) {
    matrix z = make_matrix(work, a.rows, 2, 1, a.rows), x = column(z, 0, 0), y = column(z, 0, 1);
    weak_block weak = find_weak_block(a, piv, x);
    if (!any(weak.position != 0)) return weak.position;

    EACH (i, 0, a.rows) {
        AT(x, i, 0) = pick(weak.position == splat_integer(i + 1), one(), zero());
        AT(y, i, 0) = pick(weak.partner == splat_integer(i + 1), one(), zero());
    }
    team_sync();
    real variance = splat(0), later_x = splat(0), later_y = splat(0);
    FOR_DOWN (k, 0, a.rows) {
        solve_adjoint_row(a, k, piv[k], z, is_hermitian);
        real by_x = reach_of_column(a, k, piv[k], x), by_y = reach_of_column(a, k, piv[k], y);
        team_sync();
        interchange(z, k, piv[k]);
        scalar beside = pick(starts_pair(piv[k]), pivot_entry(a, k, piv[k]), zero());
        scalar terms[3] = {times(times(AT(a, k, k), by_x), by_y),
                           times(times(beside, by_x), later_y),
                           times(times(beside, by_y), later_x)};
        TILE (i, 3)
            variance = add_square(over(terms[i], weak.size), variance);
        later_x = by_x, later_y = by_y;
    }
    team_sync();
    return pick_integer(square_root(variance) * rounding_of(LW_LU_FACTORS, a.rows) >= 1,
                        pick_integer(weak.may_clear, weak.position, -weak.position),
                        splat_integer(0));
}

/* Clears the block that find_lost_block named, where it may. Returns its position. */
LW_INLINE integer clear_lost_block(matrix a, integer lost) {
    clear_on_diagonal(a, lost);
    return pick_integer(lost < 0, -lost, lost);
}
