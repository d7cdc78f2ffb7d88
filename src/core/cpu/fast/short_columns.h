/* gesv for real matrices whose columns fit in registers. Swapping whole rows in memory takes a
 * store for each lane, so here each column goes through the earlier swaps and eliminations by
 * itself, and the multipliers stay where they were computed. The results are those of lu.h, to the
 * bit. */
#pragma once

#include "cpu/lanes/group.h"
#include "cpu/lanes/target.h"

enum { TALLEST = LW_SHORT_COLUMN_ROWS };

/* 1, 2, 3 and so on. Comparing with these in memory is cheaper than making each where it is needed.
 */
typedef struct row_numbers {
    integer of[TALLEST];
} row_numbers;

LW_INLINE void number_rows(row_numbers *numbers) {
    TILE (i, TALLEST)
        numbers->of[i] = splat_integer(i + 1);
}

/* Takes a column through the first `steps` steps, whose pivots count from the diagonal. It sits at
 * the end of the registers, so that every loop ends together. */
__attribute__((noinline)) static void replay_steps(const slots *s, const row_numbers *numbers,
                                                   extent steps, matrix outside) {
    extent skipped = TALLEST - s->a.rows;
    real x[TALLEST];
    TILE (i, TALLEST)
        x[i] = i < skipped ? zero() : AT(outside, i - skipped, 0);
    TILE (top, TALLEST - 1) {
        extent k = top - skipped;
        if (k < 0 || k >= steps) continue;
        real displaced = x[top];
        TILE (i, TALLEST) {
            if (i <= top) continue;
            x[top] = pick_if_equal(s->piv[k], numbers->of[i - top], x[i], x[top]);
            x[i] = pick_if_equal(s->piv[k], numbers->of[i - top], displaced, x[i]);
        }
        const real *multiplier = &AT(s->a, k, k);
        TILE (i, TALLEST)
            if (i > top) x[i] = mul_sub(*(multiplier += s->a.row_step), x[top], x[i]);
    }
    TILE (i, TALLEST)
        if (i >= skipped) AT(outside, i - skipped, 0) = x[i];
}

LW_INLINE void swap_earlier_multipliers(const slots *s, extent k) {
    swap_rows(block(s->a, 0, 0, s->a.rows, k), k, s->piv[k] + splat_integer(k - 1), k + 1);
}

/* Judging the pivots takes L as lu.h leaves it, so the multipliers go there and back. */
LW_FUNCTION integer find_singular_step(const slots *s, screening screened) {
    FOR (k, 1, s->a.rows)
        swap_earlier_multipliers(s, k);
    integer info = find_dependence(LW_LU_FACTORS, s->a, s->work, screened);
    FOR_DOWN (k, 1, s->a.rows)
        swap_earlier_multipliers(s, k);
    return info;
}

LW_FUNCTION integer short_gesv_factor(const slots *s) {
    matrix a = s->a;
    row_numbers numbers;
    number_rows(&numbers);
    screening screened = screen_and_balance(s);
    remember_shift(s, screened.shift);
    /* Refinement takes the factors of lu.h. */
    if (any(needs_refinement(s, false))) return info_after(screened, eliminate(s, true, screened));
    FOR (k, 0, a.rows) {
        if (k > 0) replay_steps(s, &numbers, k, column(a, 0, k));
        lu_step(column(a, k, k), s->piv + k, true, 0, 1);
    }
    bool is_plain = !any(has_small_pivot(LW_LU_FACTORS, a, screened) |
                         may_hide_dependence(LW_LU_FACTORS, a, s->work));
    return info_after(screened, is_plain ? splat_integer(0) : find_singular_step(s, screened));
}

LW_FUNCTION void short_gesv_apply(const slots *s) {
    if (any(needs_refinement(s, false))) {
        gesv_apply(s);
        return;
    }
    row_numbers numbers;
    number_rows(&numbers);
    scale_rows_and_columns(s->b, s->reals, s->e);
    replay_steps(s, &numbers, s->a.rows, s->b);
    solve_upper(s->a, s->b, false, false);
    unscale_columns(s->b, s->e, s->scale[0]);
}
