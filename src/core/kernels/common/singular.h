/* Telling a singular matrix from an ill-conditioned one, by its factors.
 *
 * Rounding seldom leaves an exact zero where a singular matrix should have one. So a pivot that is
 * small beside its column is set against the error that rounding has put into it. That comparison
 * does not depend on how rows and columns are scaled, and costs two triangular solves. */

LW_INLINE real suspect_ratio(void) { return splat((number)LW_SUSPECT_RATIO(sizeof(number) == 4)); }

/* About three standard deviations of the relative error in one term of the factors' product.
 * Cholesky's is under a root, as its pivots are. */
LW_INLINE real rounding_of(lw_factors kind, extent rows) {
    if (kind == LW_CHOLESKY_FACTOR) return square_root(2 * epsilon());
    if (kind == LW_QR_FACTORS) return epsilon() * (4 + 2 * square_root(splat((number)rows)));
    return 3 * epsilon();
}

/* How small beside its column a pivot must be to be examined. */
LW_INLINE real ratio_to_examine(lw_factors kind, extent rows) {
    /* Zeroing a larger one would take the factors past the error bound. */
    if (kind == LW_RETURNED_LU_FACTORS) return epsilon() * (number)(8 * rows);
    if (kind == LW_QR_FACTORS) return larger(suspect_ratio(), 16 * rounding_of(kind, rows));
    return kind == LW_CHOLESKY_FACTOR ? splat(1) : suspect_ratio();
}

/* The position of the pivot that is smallest beside its column, or 0 if none is under the ratio. */
LW_INLINE integer smallest_pivot(matrix u, real ratio) {
    real worst = splat(-1);
    integer position = splat_integer(0);
    EACH (k, 1, u.cols) {
        real above = splat(0);
        INNER (i, 0, k)
            above = larger(above, size_of(AT(u, i, k)));
        real loss = above / size_of(AT(u, k, k));
        position = pick_integer(loss > worst, splat_integer(k + 1), position);
        worst = pick_real(loss > worst, loss, worst);
    }
    team_argmax(&worst, &position);
    return pick_integer(worst * ratio > 1, position, splat_integer(0));
}

/* Solves with an upper triangle for one column. A team's general solve is many times the code, and
 * a GPU compiles these steps at a first call. */
LW_INLINE void solve_column(matrix u, matrix x, bool is_unit) {
    if (!HAS_TEAMS) {
        solve_upper(u, x, is_unit, false);
        return;
    }
    scalar known = zero();
    FOR_DOWN (k, 0, u.rows) {
        /* An entry is stored a step late, when no thread still reads it. */
        if (team_leads() && k + 1 < u.rows) AT(x, k + 1, 0) = known;
        known = is_unit ? AT(x, k, 0) : divide(AT(x, k, 0), make_divisor(AT(u, k, k)));
        EACH (i, 0, k)
            AT(x, i, 0) = mul_sub(AT(u, i, k), known, AT(x, i, 0));
        team_sync();
    }
    if (team_leads()) AT(x, 0, 0) = known;
    team_sync();
}

/* A reflector spreads its error over the rows below, and later ones carry it on from there. Turns
 * the weights in y into the squares of the shares that arrive. */
LW_INLINE void follow_reflectors(matrix factors, matrix y) {
    real most = splat(0);
    EACH (p, 0, y.rows)
        most = larger(most, add_square(AT(y, p, 0), splat(0)));
    most = team_max(most);
    team_sync();
    FOR_DOWN (p, 0, y.rows) {
        real sum = splat(0);
        EACH (i, p + 1, factors.rows) {
            real onward = i < y.rows ? re(AT(y, i, 0)) : most;
            sum = fused(add_square(AT(factors, i, p), splat(0)), onward, sum);
        }
        sum = team_sum(sum);
        if (team_leads()) AT(y, p, 0) = from_real(smaller(add_square(AT(y, p, 0), sum), most));
        team_sync();
    }
}

/* How strongly an error in row p of the triangular factor reaches the pivot. */
LW_INLINE real reach_of_row(lw_factors kind, matrix factors, extent p, matrix y) {
    if (kind == LW_CHOLESKY_FACTOR) return splat(1);
    if (kind == LW_QR_FACTORS) return square_root(re(AT(y, p, 0)));
    real sum = splat(0);
    INNER (i, p, y.rows)
        sum = add_square(mul(i == p ? one() : AT(factors, i, p), AT(y, i, 0)), sum);
    return square_root(sum);
}

/* That of y^T F^-1 E x, where F is the first factor and each term of the factors' product adds its
 * own rounding to E. Overwrites y. */
LW_INLINE real rounding_variance(lw_factors kind, matrix factors, matrix u, matrix x, matrix y) {
    if (kind == LW_QR_FACTORS)
        follow_reflectors(factors, y);
    else if (kind != LW_CHOLESKY_FACTOR)
        solve_column(transposed(u), y, true);
    real variance = splat(0);
    EACH (p, 0, u.rows) {
        real reach = reach_of_row(kind, factors, p, y);
        INNER (j, p, u.rows)
            variance = add_square(times(mul(AT(u, p, j), AT(x, j, 0)), reach), variance);
    }
    variance = team_sum(variance);
    team_sync();
    return variance;
}

/* The position of a pivot that is no larger than its own rounding error, or 0. No pivot is zero,
 * and `work` holds two numbers for each.
 *
 * With U x = e_k, an error E in the matrix changes pivot k by the fraction e_k^T L^-1 E x. */
LW_FUNCTION integer find_lost_pivot(lw_factors kind, matrix factors, scalar *work) {
    extent n = least(factors.rows, factors.cols);
    matrix square = block(factors, 0, 0, n, n);
    matrix u = kind == LW_CHOLESKY_FACTOR ? transposed(square) : square;
    integer position = smallest_pivot(u, ratio_to_examine(kind, factors.rows));
    if (!any(position != 0)) return position;

    matrix x = make_matrix(work, n, 1, 1, 0), y = make_matrix(work + n, n, 1, 1, 0);
    EACH (i, 0, n) {
        mask is_pivot = position == splat_integer(i + 1);
        AT(x, i, 0) = pick(is_pivot, from_real(rounding_of(kind, factors.rows)), zero());
        /* A pivot of QR is the length of all the rows from its own on. */
        mask counts = kind == LW_QR_FACTORS ? position <= splat_integer(i + 1) : is_pivot;
        AT(y, i, 0) = pick(counts, one(), zero());
    }
    team_sync();
    solve_column(u, x, false);
    real variance = rounding_variance(kind, factors, u, x, y);
    return pick_integer(variance >= 1, position, splat_integer(0));
}

/* The info of a factorization, given the one that its exact tests found. A caller that has no WORK
 * to offer is told that it should call find_lost_pivot. */
LW_INLINE integer review_pivots(lw_factors kind, matrix factors, scalar *work, mask is_suspect,
                                integer info) {
    is_suspect = is_suspect & (info == 0);
    if (!__builtin_expect(any(is_suspect), 0)) return info;
    integer lost =
        work ? SELDOM(find_lost_pivot)(kind, factors, work) : splat_integer(LW_INFO_SUSPECT);
    return pick_integer(is_suspect, lost, info);
}

/* A quick test, which also holds for a zero pivot and wherever the screening was not plain. */
LW_INLINE mask has_small_pivot(lw_factors kind, matrix factors, screening screened) {
    real ratio = ratio_to_examine(kind, factors.rows), limit = ratio * ratio * screened.squares;
    mask is_small = limit < 0;
    INNER (k, 0, least(factors.rows, factors.cols))
        is_small = is_small | inverted(add_square(AT(factors, k, k), splat(0)) > limit);
    team_sync();
    return is_small;
}

/* The position of a pivot of LU or QR that is zero, or no more than rounding error; or 0. */
LW_INLINE integer find_singular_pivot(lw_factors kind, matrix factors, scalar *work,
                                      screening screened) {
    mask is_suspect = has_small_pivot(kind, factors, screened);
    if (!__builtin_expect(any(is_suspect), 0)) return splat_integer(0);
    return review_pivots(kind, factors, work, is_suspect, first_zero_on_diagonal(factors));
}
