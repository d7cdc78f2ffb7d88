/* Iterative refinement, where balance.h has scaled the rows and so changed the pivots.
 *
 * Those pivots suit a solution whose entries are in the units of the columns. For another they can
 * leave a residual that is large in the given units, and no scaling suits all. So the solution is
 * corrected until the residual is small in every row, which means in any units.
 *
 * A correction is accurate beside its largest entry in the scaled system. Rows that pass are left
 * out of it, or their rounding errors would swamp the rows that the scaling has made small. Each
 * step then reaches down by as many digits as the scaled matrix keeps.
 *
 * This stage follows the others, and the engine fetches the operands again for it. The CPU loads
 * them into other slots. A GPU has no room for that, and passes an object that reads them. */

#ifdef __cplusplus
#define LW_WITH_GIVEN template <class operands>
#define GIVEN(slot, i, j) given.slot(i, j)
#else
typedef const slots *operands;
#define LW_WITH_GIVEN
#define GIVEN(slot, i, j) AT(given->slot, i, j)
#endif

/* An entry of A, which LW_OPTION_MIRROR takes from the lower triangle. */
LW_WITH_GIVEN LW_INLINE scalar given_entry(operands given, int options, extent i, extent j) {
    if (!(options & LW_OPTION_MIRROR)) return GIVEN(a, i, j);
    scalar x = GIVEN(a, i < j ? j : i, least(i, j));
    if (!is_hermitian_under(options)) return x;
    return i == j ? from_real(re(x)) : conjugate_if(i < j, x);
}

/* Slots without a B stand for an inverse. */
LW_WITH_GIVEN LW_INLINE scalar given_side(const slots *s, operands given, extent i, extent col) {
    return s->b.rows ? GIVEN(b, i, col) : i == col ? one() : zero();
}

typedef struct solution {
    matrix x;
    extent col;
    integer drop; /* for now x is that of a right-hand side so many bits smaller */
    real unit;    /* by which both are multiplied for the residual */
    real side_bits;
    mask has_overflowed; /* though a smaller right-hand side might not */
} solution;

/* Lifts the scaled system halfway to overflow, or its small rows could underflow and so pass. */
LW_WITH_GIVEN LW_INLINE solution measure_solution(const slots *s, operands given, matrix x,
                                                  extent col, integer drop) {
    real x_bits = splat(MIN_EXPONENT), side_bits = x_bits;
    FOR (i, 0, x.rows) {
        real side = size_of(given_side(s, given, i, col));
        real bits =
            to_real(exponent_of(side) + exponent_of(s->scale[0]) + exponent_of(s->reals[i]) - drop);
        bits = pick_real(side < infinity(), bits, infinity());
        side_bits = pick_real(side == 0, side_bits, larger(side_bits, bits));
        x_bits = larger(x_bits, to_real(exponent_of(size_of(AT(x, i, 0)))));
    }
    real peak = smaller(larger(x_bits, side_bits), splat(4 * MAX_EXPONENT));
    real lift = clamp(splat(0), MAX_EXPONENT / 2 - peak, REFLECTING_CEILING - peak);
    mask has_overflowed =
        (x_bits > MAX_EXPONENT) & (side_bits >= MAX_EXPONENT / 4 + 1) & (side_bits < infinity());
    solution found = {
        x, col, drop, power_of_two(clamp_exponent(to_integer(lift))), side_bits, has_overflowed};
    return found;
}

/* The residual in row i of the scaled system, or zero if its terms explain it as rounding error. */
LW_WITH_GIVEN LW_INLINE scalar large_residual(const slots *s, operands given, bool is_band,
                                              solution found, extent i) {
    extent n = found.x.rows;
    widths w = is_band ? general_widths(s) : make_widths(-1, -1);
    integer bits = exponent_of(found.unit) + exponent_of(s->scale[0]) + exponent_of(s->reals[i]);
    scalar rest = times_power_of_two(given_side(s, given, i, found.col), bits - found.drop);
    real terms = size_of(rest) + two_to(MIN_EXPONENT + DIGITS);
    /* No correction can mend an entry of x that underflows as it is stored. */
    real least_known = two_to(MIN_EXPONENT) * found.unit;
    INNER (j, first_in_row(w, i), end_of_row(transposed(found.x), w, i)) {
        scalar entry =
            is_band ? GIVEN(a, j, w.below + j - i) : given_entry(given, s->options, i, j);
        entry = times(times(entry, s->scale[0]), s->reals[i]);
        scalar known = times(AT(found.x, j, 0), found.unit);
        rest = mul_sub(entry, known, rest);
        terms = fused(size_of(entry), size_of(known) + least_known, terms);
    }
    real tolerance = epsilon() * (number)LW_SMALL_RESIDUAL(is_band ? w.below + w.above : n);
    return pick(size_of(rest) > tolerance * terms, rest, zero());
}

/* Leaves all of those in WORK. */
LW_WITH_GIVEN LW_INLINE mask has_large_residual(const slots *s, operands given, bool is_band,
                                                solution found) {
    real largest = splat(0);
    EACH (i, 0, found.x.rows) {
        s->work[i] = large_residual(s, given, is_band, found, i);
        largest = larger(largest, size_of(s->work[i]));
    }
    team_sync();
    return team_max(largest) > 0;
}

/* Adds the correction in WORK. One that has overflowed is left out, unless it is all there is. */
LW_INLINE void correct(const slots *s, solution found, mask where) {
    EACH (i, 0, found.x.rows) {
        scalar sum = times_add(s->work[i], 1 / found.unit, AT(found.x, i, 0));
        mask is_finite = is_zero(times(s->work[i], splat(0)));
        AT(found.x, i, 0) = pick(where & (is_finite | (found.drop != 0)), sum, AT(found.x, i, 0));
    }
    team_sync();
}

LW_INLINE void solve_triangles(matrix factors, matrix x) {
    solve_column(mirrored(upside_down(factors)), upside_down(x), true);
    solve_column(factors, x, false);
}

/* An engine whose factors are in another form specializes this for its operands. */
LW_WITH_GIVEN LW_INLINE void solve_residual(const slots *s, operands given, bool is_band) {
    (void)given;
    matrix r = make_matrix(s->work, s->a.rows, 1, 1, 0);
    if (is_band) {
        widths w = general_widths(s);
        if (team_leads()) solve_general_band(general_band(s, w), w, s->piv, r);
        team_sync();
        return;
    }
    FOR (k, 0, has_pivots(s) ? r.rows - 1 : 0)
        swap_rows(r, k, s->piv[k] - 1, k + 1);
    solve_triangles(s->a, r);
}

/* The error of a first solution can overflow where the right one would not. Then it starts again
 * from zero, for a smaller right-hand side. */
LW_WITH_GIVEN LW_INLINE void refine_solution(const slots *s, operands given, bool is_band, matrix x,
                                             extent col, mask is_wanted) {
    integer drop = splat_integer(0);
    ROLLED (step, 0, LW_MOST_CORRECTIONS) {
        solution found = measure_solution(s, given, x, col, drop);
        mask restarts = is_wanted & found.has_overflowed;
        if (step == 0 && any(restarts)) {
            drop = to_integer(pick_real(restarts, found.side_bits - MAX_EXPONENT / 4, splat(0)));
            team_sync();
            EACH (i, 0, x.rows)
                AT(x, i, 0) = pick(restarts, zero(), AT(x, i, 0));
            team_sync();
            found = measure_solution(s, given, x, col, drop);
        }
        is_wanted = is_wanted & has_large_residual(s, given, is_band, found);
        if (!any(is_wanted)) break;
        solve_residual(s, given, is_band);
        correct(s, found, is_wanted);
    }
    EACH (i, 0, any(drop != 0) ? x.rows : 0)
        AT(x, i, 0) = times_power_of_two(AT(x, i, 0), drop);
    team_sync();
}

/* A band has factors for its rows only if it says so. */
LW_INLINE mask needs_refinement(const slots *s, bool is_band) {
    if (s->a.rows <= LW_SHORT_ORDER) return splat(0) != 0;
    if (is_band) return s->scale[1] != 0;
    real is_scaled = splat(0);
    EACH (i, 0, s->a.rows)
        is_scaled = pick_real(s->reals[i] != 1, splat(1), is_scaled);
    return team_max(is_scaled) > 0;
}

/* For the results of gesv, inv or gbsv. Most need no correction. Where there are many, a team finds
 * the others far sooner with a thread for each, since all then read the same entry of A. */
LW_WITH_GIVEN LW_FUNCTION void refine(const slots *s, operands given, bool is_band) {
    mask is_balanced = needs_refinement(s, is_band);
    matrix x = s->b.rows ? s->b : s->u;
    bool screens = HAS_TEAMS && team_size() > 1 && 4 * x.cols > team_size();
    real doubt = splat(1);
    ROLLED (col, 0, x.cols) {
        extent turn = col % team_size(), own = col + team_rank();
        if (screens && turn == 0 && own < x.cols) {
            solution found = measure_solution(s, given, column(x, 0, own), own, splat_integer(0));
            doubt = pick_real(found.has_overflowed, splat(1), splat(0));
            FOR (i, 0, x.rows)
                doubt += size_of(large_residual(s, given, is_band, found, i));
        }
        if (any(team_max(turn == team_rank() ? doubt : splat(0)) > 0))
            refine_solution(s, given, is_band, column(x, 0, col), col, is_balanced);
    }
}
