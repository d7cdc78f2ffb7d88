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

/* A triangular matrix has no limit, and its factors would spread without end. The leeway keeps them
 * in range, and the multipliers too. */
LW_INLINE outline outline_of(matrix a, widths w, const real *start) {
    real below = splat(0), above = splat(0);
    real lowest = splat(1), highest = splat(1), furthest = splat(1);
    EACH (i, 0, a.rows) {
        real smallest = infinity(), largest = splat(0);
        FOR (j, first_in_row(w, i), end_of_row(a, w, i)) {
            real size = largest_part(AT(a, i, j));
            real offset = pick_real(size > 0, splat((number)(j - i)), splat(0));
            below = larger(below, -offset), above = larger(above, offset);
            widen_range(size, &smallest, &largest);
        }
        lowest = smaller(lowest, smallest * start[i]),
        highest = larger(highest, largest * start[i]);
        furthest = larger(furthest, larger(start[i], 1 / start[i]));
    }
    real used = bits_between(-team_max(-lowest), team_max(highest));
    real bits =
        smaller((-MIN_EXPONENT - used) / 2, -MIN_EXPONENT - 1 - rough_log2(team_max(furthest)));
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

/* A diagonal that dominates even after rounding has the pivots, and those suit any units. */
LW_INLINE mask has_dominant_diagonal(matrix a, const real *factors, const real *column_factors) {
    real share = splat(1);
    EACH (j, 0, a.cols)
        share = smaller(share, size_of(AT(a, j, j)) * factors[j] * column_factors[j]);
    return -team_max(-share) * 3 >= 2;
}

/* A sparse matrix could need n squared steps, but for Nesterov's momentum. `work` has the factors
 * on trial, the result of the last step, and room for 2 n. Returns where the trial has moved. */
LW_INLINE mask take_fast_step(matrix a, widths w, outline shape, mask is_moving, const real *start,
                              real *work) {
    extent n = a.rows;
    real *trial = work, *last = work + n, *next = work + 2 * n, *spare = work + 3 * n;
    real width = larger(larger(shape.below, shape.above), splat(1));
    sinkhorn_step(a, w, trial, next, spare);
    is_moving = is_moving & inverted(has_dominant_diagonal(a, trial, spare));
    real gain = (number)0.7 / (width * width); /* with more, the drift would swing */
    undo_drift(n, trial, next, gain, bits_left(n, trial, start, shape.leeway) / 2, spare);

    real agreement = splat(0), rise = -infinity(), fall = -infinity();
    EACH (i, 0, n) {
        next[i] = confine(next[i], start[i], shape.leeway);
        real pull = rough_log2(next[i] / trial[i]);
        agreement = fused(pull, rough_log2(next[i] / last[i]), agreement);
        rise = larger(rise, pull), fall = larger(fall, -pull);
    }
    /* Small pulls add up across the width. A lower triangle gains nothing from waiting for them. */
    real tolerance = 1 / (pick_real(shape.above > 0, width, splat(1)) + 1);
    is_moving = is_moving & (team_max(rise) + team_max(fall) > tolerance);
    mask keeps_momentum = team_sum(agreement) > 0;
    EACH (i, 0, n) {
        real momentum = pick_real(keeps_momentum, next[i] / last[i], splat(1));
        real ahead = confine(next[i] * momentum, start[i], shape.leeway);
        trial[i] = pick_real(is_moving, ahead, trial[i]);
        last[i] = next[i];
    }
    team_sync();
    return is_moving;
}

/* Goes from `start` to the limit where that is wanted, and leaves it first in the 4 n of `work`. */
LW_INLINE void find_limit(matrix a, widths w, mask is_wanted, const real *start, real *work) {
    enum { MOST_STEPS = 128 };
    extent n = a.rows;
    outline shape = outline_of(a, w, start);
    w = make_widths(highest_lane(to_integer(shape.below)), highest_lane(to_integer(shape.above)));
    mask is_moving = is_wanted & (shape.below > 0); /* an upper triangle has no choice of pivots */
    EACH (i, 0, n)
        work[i] = work[n + i] = start[i];
    team_sync();
    ROLLED (step, 0, MOST_STEPS) {
        if (!any(is_moving)) break;
        is_moving = take_fast_step(a, w, shape, is_moving, start, work);
    }
}
