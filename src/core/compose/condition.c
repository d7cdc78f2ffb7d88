/* Condition numbers. */
#include <inttypes.h>

#include "base/error.h"
#include "composition.h"

static lw_array singular_values(lw_composition *c, lw_array a, uint32_t flags,
                                const lw_array *info) {
    lw_array s = lw_take_vector(c, c->real_dtype, lw_min(c->m, c->n));
    LW_STEP(c, gesdd, flags | LW_REDUCED | lw_in_double(c), NULL, &a, NULL, &s, NULL, info);
    return s;
}

static lw_array measure_twice(lw_composition *c, lw_array a, lw_measure of_rows, lw_measure then) {
    return lw_measure_each(c, then, lw_measure_each(c, of_rows, a, NULL), NULL);
}

static lw_array find_norm(lw_composition *c, lw_array a, int64_t norm) {
    switch (norm) {
    case LW_NORM_1: return measure_twice(c, lw_swap_last_axes(a), LW_SUM, LW_LARGEST);
    case LW_NORM_MINUS_1: return measure_twice(c, lw_swap_last_axes(a), LW_SUM, LW_SMALLEST);
    case LW_NORM_INF: return measure_twice(c, a, LW_SUM, LW_LARGEST);
    case LW_NORM_MINUS_INF: return measure_twice(c, a, LW_SUM, LW_SMALLEST);
    case LW_NORM_FROBENIUS: return measure_twice(c, a, LW_LENGTH, LW_LENGTH);
    default: return lw_measure_each(c, LW_SUM, singular_values(c, a, 0, NULL), NULL);
    }
}

void lw_compose_cond(lw_composition *c, const lw_array *a, const lw_array *cond,
                     const lw_array *info) {
    int64_t norm = c->parameters->integers[0], last = lw_min(c->m, c->n) - 1;
    if (norm < LW_NORM_2 || norm > LW_NORM_NUCLEAR)
        c->status = lw_fail(LW_ERROR_ARGUMENT, c->name, "%" PRId64 " is not an lw_norm", norm);
    if (last < 0) c->status = lw_fail(LW_ERROR_SHAPE, c->name, "a is empty");

    /* Near 1, a matrix has an inverse and norms that stay in range. */
    lw_array unit = measure_twice(c, *a, LW_LARGEST, LW_UNIT), units = lw_append_axis(unit);
    lw_array scaled = lw_take_matrix(c, c->m, c->n), first, second;
    LW_STEP(c, divide, 0, NULL, a, &units, &scaled);

    bool is_spectral = norm == LW_NORM_2 || norm == LW_NORM_MINUS_2;
    if (is_spectral) {
        lw_array s = singular_values(c, scaled, LW_MAIN_STEP, info);
        first = lw_entry(s, norm == LW_NORM_2 ? 0 : last);
        second = lw_entry(s, norm == LW_NORM_2 ? last : 0);
    } else {
        lw_array inverse = lw_take_matrix(c, c->m, c->n);
        LW_STEP(c, inv, LW_MAIN_STEP | lw_in_double(c), NULL, &scaled, &inverse, info);
        first = find_norm(c, scaled, norm);
        second = find_norm(c, inverse, norm);
    }
    LW_STEP(c, condition, 0, LW_WITH(.integers = {is_spectral}), &first, &second, &unit, cond);
}
