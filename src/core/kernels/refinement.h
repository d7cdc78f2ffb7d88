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

/* One solution. Slots without a B stand for an inverse, whose right-hand sides are the identity. */
typedef struct solution {
    matrix x;
    extent col;
    /* In the scaled system the right-hand side is 2^lift times as large, and x `unit` times. */
    integer lift;
    real unit;
} solution;

/* For the results of gesv, inv or gbsv, as their stages left them. */
LW_INLINE solution solution_in(const slots *s, extent col) {
    integer shift = exponent_of(s->scale[0]);
    integer lift = s->b.rows ? exponent_of(s->e[col]) : -exponent_of(s->reals[col]);
    lift = clamp_exponent(lift - shift);
    solution found = {column(s->b.rows ? s->b : s->u, 0, col), col, lift + shift,
                      power_of_two(lift)};
    return found;
}

/* The residual in row i of the scaled system, or zero if its terms explain it as rounding error. */
LW_WITH_GIVEN LW_INLINE scalar large_residual(const slots *s, operands given, bool is_band,
                                              solution found, extent i) {
    extent n = found.x.rows;
    widths w = is_band ? general_widths(s) : make_widths(-1, -1);
    scalar rest = s->b.rows ? GIVEN(b, i, found.col) : i == found.col ? one() : zero();
    rest = times_power_of_two(rest, found.lift + exponent_of(s->reals[i]));
    real terms = size_of(rest) + two_to(MIN_EXPONENT + DIGITS);
    INNER (j, first_in_row(w, i), end_of_row(transposed(found.x), w, i)) {
        scalar entry =
            is_band ? GIVEN(a, j, w.below + j - i) : given_entry(given, s->options, i, j);
        entry = times(times(entry, s->scale[0]), s->reals[i]);
        scalar known = times(AT(found.x, j, 0), found.unit);
        rest = mul_sub(entry, known, rest);
        terms = fused(size_of(entry), size_of(known), terms);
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

/* Adds the correction in WORK, unless that has overflowed. */
LW_INLINE void correct(const slots *s, solution found, mask where) {
    EACH (i, 0, found.x.rows) {
        scalar sum = add(AT(found.x, i, 0), over(s->work[i], found.unit));
        mask is_finite = is_zero(times(sum, splat(0)));
        AT(found.x, i, 0) = pick(where & is_finite, sum, AT(found.x, i, 0));
    }
    team_sync();
}

LW_INLINE void solve_triangles(matrix factors, matrix x) {
    solve_column(mirrored(upside_down(factors)), upside_down(x), true);
    solve_column(factors, x, false);
}

LW_INLINE void solve_residual(const slots *s, bool is_band) {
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

LW_WITH_GIVEN LW_INLINE void refine_solution(const slots *s, operands given, bool is_band,
                                             solution found, mask is_wanted) {
    ROLLED (step, 0, LW_MOST_CORRECTIONS) {
        is_wanted = is_wanted & has_large_residual(s, given, is_band, found);
        if (!any(is_wanted)) break;
        solve_residual(s, is_band);
        correct(s, found, is_wanted);
    }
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

/* Most solutions need no correction. Where there are many, a team finds the others far sooner with
 * a thread for each, since all then read the same entry of A. */
LW_WITH_GIVEN LW_FUNCTION void refine(const slots *s, operands given, bool is_band) {
    mask is_balanced = needs_refinement(s, is_band);
    extent cols = s->b.rows ? s->b.cols : s->u.cols;
    bool screens = HAS_TEAMS && team_size() > 1 && 4 * cols > team_size();
    real doubt = splat(1);
    ROLLED (col, 0, cols) {
        extent turn = col % team_size(), own = col + team_rank();
        if (screens && turn == 0) {
            doubt = splat(0);
            FOR (i, 0, own < cols ? s->a.rows : 0)
                doubt += size_of(large_residual(s, given, is_band, solution_in(s, own), i));
        }
        mask is_doubted = team_max(turn == team_rank() ? doubt : splat(0)) > 0;
        if (any(is_doubted)) refine_solution(s, given, is_band, solution_in(s, col), is_balanced);
    }
}
