/* Interleaved views of one buffer share bounds but no elements, so comparing bounds would refuse
 * valid calls. Two arrays overlap when some sum of their strides falls in a short interval. */
#include <stdlib.h>

#include "array.h"
#include "numbers.h"

#define MAX_TERMS (2 * LW_MAX_DIMS)
#define SEARCH_STEPS 1000000

/* Sums of stride * i, with each i in [0, limit]. Strides are positive, distinct and descending. */
typedef struct sums {
    int count;
    struct {
        int64_t stride, limit;
    } terms[MAX_TERMS];
} sums;

static void add_term(sums *set, int64_t stride, int64_t limit) {
    if (stride == 0 || limit == 0) return;
    int place = 0;
    while (place < set->count && set->terms[place].stride > stride)
        place++;
    if (place < set->count && set->terms[place].stride == stride) {
        set->terms[place].limit += limit;
        return;
    }
    for (int i = set->count++; i > place; i--)
        set->terms[i] = set->terms[i - 1];
    set->terms[place].stride = stride;
    set->terms[place].limit = limit;
}

static int64_t gcd(int64_t a, int64_t b) { return b ? gcd(b, a % b) : a; }

/* Whether the terms from `first` on can add up to something in [low, high]. */
static bool reaches(const sums *set, int first, int64_t low, int64_t high, int *steps) {
    if (high < 0) return false;
    if (low <= 0) return true;
    if (first == set->count) return false;

    int64_t stride = set->terms[first].stride, divisor = stride, rest = 0;
    for (int i = first + 1; i < set->count; i++) {
        divisor = gcd(divisor, set->terms[i].stride);
        rest += set->terms[i].stride * set->terms[i].limit;
    }
    if (high / divisor * divisor < low) return false;

    int64_t last = lw_min(set->terms[first].limit, high / stride);
    for (int64_t i = lw_ceil_div(lw_max(low - rest, 0), stride); i <= last; i++)
        if (--*steps < 0 || reaches(set, first + 1, low - i * stride, high - i * stride, steps))
            return true;
    return false;
}

/* The addresses of an array's first and last bytes. */
static void find_bounds(const lw_array *array, uintptr_t *first, uintptr_t *last) {
    *first = (uintptr_t)array->data;
    *last = *first + (uintptr_t)lw_itemsize(array->dtype) - 1;
    for (int axis = 0; axis < array->ndim; axis++) {
        int64_t reach = array->strides[axis] * (array->shape[axis] - 1);
        *(reach < 0 ? first : last) += (uintptr_t)reach;
    }
}

static void add_axes(sums *set, const lw_array *array) {
    for (int axis = 0; axis < array->ndim; axis++)
        if (array->shape[axis] > 1)
            add_term(set, llabs(array->strides[axis]), array->shape[axis] - 1);
}

bool lw_arrays_overlap(const lw_array *a, const lw_array *b) {
    if (lw_is_empty(a) || lw_is_empty(b)) return false;
    uintptr_t a_first, a_last, b_first, b_last;
    find_bounds(a, &a_first, &a_last);
    find_bounds(b, &b_first, &b_last);
    if (a_last < b_first || b_last < a_first) return false;

    /* Walking up a from its first byte and down b from its last, the two must meet. */
    sums set = {0};
    add_axes(&set, a);
    add_axes(&set, b);
    int64_t distance = (int64_t)(b_last - a_first);
    int64_t within_elements = lw_itemsize(a->dtype) + lw_itemsize(b->dtype) - 2;
    return reaches(&set, 0, distance - within_elements, distance, &(int){SEARCH_STEPS});
}

static bool is_nested(const lw_array *array) {
    int64_t span = lw_itemsize(array->dtype);
    for (int axis = array->ndim - 1; axis >= 0; axis--) {
        if (array->shape[axis] == 1) continue;
        if (array->strides[axis] < span) return false;
        span += array->strides[axis] * (array->shape[axis] - 1);
    }
    return true;
}

bool lw_overlaps_itself(const lw_array *array) {
    if (lw_is_empty(array) || is_nested(array)) return false;
    /* Two indices first differ at `axis`, by 1 or more, and by any amount after it. */
    int64_t slack = lw_itemsize(array->dtype) - 1;
    for (int axis = 0; axis < array->ndim; axis++) {
        if (array->shape[axis] == 1) continue;
        sums set = {0};
        int64_t target = -llabs(array->strides[axis]);
        add_term(&set, -target, array->shape[axis] - 2);
        for (int later = axis + 1; later < array->ndim; later++) {
            int64_t limit = array->shape[later] - 1;
            if (limit == 0) continue;
            add_term(&set, llabs(array->strides[later]), 2 * limit);
            target += llabs(array->strides[later]) * limit;
        }
        if (reaches(&set, 0, target - slack, target + slack, &(int){SEARCH_STEPS})) return true;
    }
    return false;
}
