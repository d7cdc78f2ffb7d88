/* Sinkhorn's iteration: factors for the rows of a square matrix such that, once its columns sum
 * to 1 in size, so do its rows. That limit is the same in any units of rows and columns. */

/* To within 0.01 for a normal number, and finite for any that is not negative. */
LW_INLINE real rough_log2(real x) {
    integer exponent = exponent_of(x);
    real fraction = smaller(x * power_of_two(clamp_exponent(-exponent)), splat(2)) - 1;
    return fused(fraction, (number)1.34 - (number)0.34 * fraction, to_real(exponent));
}

LW_INLINE real clamp(real x, real low, real high) { return smaller(larger(x, low), high); }

/* To within 1%, and a normal number for any x. */
LW_INLINE real rough_exp2(real x) {
    real above_least = clamp(x, splat(MIN_EXPONENT), splat(-MIN_EXPONENT)) - MIN_EXPONENT;
    integer whole = to_integer(above_least);
    real fraction = above_least - to_real(whole);
    return power_of_two(whole + MIN_EXPONENT) *
           fused(fraction, (number)0.66 + (number)0.34 * fraction, splat(1));
}

/* Half a step: the factors that make each weighted row sum to 1. */
LW_INLINE void normalize_rows(matrix a, widths w, const real *weights, real *factors) {
    EACH (i, 0, a.rows) {
        real sum = splat(0);
        INNER (j, first_in_row(w, i), end_of_row(a, w, i))
            sum = fused(size_of(AT(a, i, j)), weights[j], sum);
        factors[i] = 1 / clamp(sum, two_to(MIN_EXPONENT), two_to(-MIN_EXPONENT));
    }
    team_sync();
}

LW_INLINE void sinkhorn_step(matrix a, widths w, const real *from, real *to, real *weights) {
    normalize_rows(transposed(a), of_transpose(w), from, weights);
    normalize_rows(a, w, weights, to);
}

/* One entry is a poor measure of its row. A few steps mend that, though not a bad start. */
LW_INLINE void take_first_steps(matrix a, widths w, real *factors, real *weights) {
    ROLLED (step, 0, 3)
        sinkhorn_step(a, w, factors, factors, weights);
}

typedef struct outline {
    real below, above; /* how far from the diagonal the nonzero entries lie */
    real leeway;       /* the ratio by which a factor may leave its start */
} outline;

/* A triangular matrix has no limit, and its factors would go on to underflow. So they move little
 * further than units can explain, and not so far that they or a multiplier could leave the range.
 */
LW_INLINE outline outline_of(matrix a, widths w, const real *start) {
    real below = splat(0), above = splat(0), least_peak = infinity(), most_peak = splat(0);
    real lowest = splat(1), highest = splat(1), furthest = splat(1);
    EACH (i, 0, a.rows) {
        real smallest = infinity(), peak = splat(0);
        FOR (j, first_in_row(w, i), end_of_row(a, w, i)) {
            real size = largest_part(AT(a, i, j));
            real offset = pick_real(size > 0, splat((number)(j - i)), splat(0));
            below = larger(below, -offset), above = larger(above, offset);
            widen_range(size, &smallest, &peak);
        }
        widen_range(peak, &least_peak, &most_peak);
        lowest = smaller(lowest, smallest * start[i]), highest = larger(highest, peak * start[i]);
        furthest = larger(furthest, larger(start[i], 1 / start[i]));
    }
    real units = to_real(bits_between(least_peak, most_peak)) + MAX_EXPONENT / 2;
    real room = -MIN_EXPONENT - to_real(bits_between(lowest, highest));
    real bits =
        smaller(smaller(units, room) / 2, -MIN_EXPONENT - 1 - rough_log2(team_max(furthest)));
    outline found = {team_max(below), team_max(above), rough_exp2(larger(bits, splat(0)))};
    return found;
}

/* A row may also go back to how it was given. */
LW_INLINE real confine(real factor, real start, real leeway) {
    return clamp(factor, smaller(start / leeway, splat(1)), larger(start * leeway, splat(1)));
}

/* The leeway that all the factors still have, in bits. */
LW_INLINE real bits_left(extent n, const real *factors, const real *start, real leeway) {
    real used = splat(1);
    EACH (i, 0, n)
        used = larger(used, larger(factors[i] / start[i], start[i] / factors[i]));
    return larger(rough_log2(leeway / team_max(used)), splat(0));
}

/* A step carries news of a row only to its neighbours, so a band would need as many as it has rows.
 * But what its first rows have in excess tells how the factors drift there. This undoes that in the
 * step's result, by no more than `most` bits. `bits` has room for n. */
LW_INLINE void undo_drift(extent n, const real *from, real *to, real gain, real most, real *bits) {
    real excess = splat(0), drift = splat(0), lowest = splat(0), highest = splat(0);
    team_sync();
    FOR (i, 0, team_leads() ? n : 0) {
        bits[i] = drift = fused(excess, gain, drift);
        excess += from[i] / to[i] - 1;
        lowest = smaller(lowest, drift), highest = larger(highest, drift);
    }
    team_sync();
    real middle = team_sum(lowest + highest) / 2, furthest = team_sum(highest) - middle;
    real share = pick_real(furthest > most, most / furthest, splat(1));
    EACH (i, 0, n)
        to[i] *= rough_exp2((bits[i] - middle) * share);
}

/* Whether the pivots will be on the diagonal, even once the factors are rounded to powers of two.
 * Those of a dominant diagonal are right in any units. */
LW_INLINE mask has_dominant_diagonal(matrix a, const real *factors, const real *column_factors) {
    real least_share = splat(1);
    EACH (j, 0, a.cols)
        least_share = smaller(least_share, size_of(AT(a, j, j)) * factors[j] * column_factors[j]);
    return -team_max(-least_share) * 3 > 2;
}

/* Takes the factors to the limit where that is wanted. A dense matrix is there already. A sparse
 * one could need n squared steps, but for Nesterov's momentum. `work` holds 4 n. */
LW_INLINE void approach_limit(matrix a, widths w, mask is_wanted, real *factors, real *work) {
    enum { MOST_STEPS = 256 };
    extent n = a.rows;
    real *last = work, *trial = work + n, *next = work + 2 * n, *spare = work + 3 * n;
    outline shape = outline_of(a, w, factors);
    real width = larger(larger(shape.below, shape.above), splat(1));
    real gain = (number)0.7 / (width * width); /* with more, the drift would swing */
    /* Small pulls add up across the width, unseen by undo_drift. A triangle's never die down. */
    real tolerance = 1 / (pick_real(shape.above > 0, width, splat(1)) + 1);
    mask is_open = is_wanted & (shape.below > 0); /* an upper triangle has no choice of pivots */
    EACH (i, 0, n)
        last[i] = trial[i] = factors[i];
    team_sync();
    ROLLED (step, 0, MOST_STEPS) {
        if (!any(is_open)) break;
        sinkhorn_step(a, w, trial, next, spare);
        mask is_dominant = has_dominant_diagonal(a, trial, spare);
        undo_drift(n, trial, next, gain, bits_left(n, trial, factors, shape.leeway) / 2, spare);
        real agreement = splat(0), rise = -infinity(), fall = -infinity();
        EACH (i, 0, n) {
            next[i] = pick_real(is_dominant, trial[i], confine(next[i], factors[i], shape.leeway));
            real pull = rough_log2(next[i] / trial[i]);
            agreement = fused(pull, rough_log2(next[i] / last[i]), agreement);
            rise = larger(rise, pull), fall = larger(fall, -pull);
        }
        mask keeps_momentum = team_sum(agreement) > 0;
        EACH (i, 0, n) {
            real momentum = pick_real(keeps_momentum, next[i] / last[i], splat(1));
            trial[i] = confine(next[i] * momentum, factors[i], shape.leeway);
            last[i] = pick_real(is_open, next[i], last[i]);
        }
        is_open = is_open & (team_max(rise) + team_max(fall) > tolerance);
        team_sync();
    }
    EACH (i, 0, n)
        factors[i] = last[i];
    team_sync();
}
