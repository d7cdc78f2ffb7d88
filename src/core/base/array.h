/* Checks on one descriptor, or two, that need no knowledge of the routine. */
#pragma once

#include <stdbool.h>

#include "lapackwrap.h"

/* Refuses a null, malformed or unaligned descriptor, and one whose size overflows. */
int lw_check_array(const char *routine, const char *name, const lw_array *array);

/* Refuses an array that is not on the context's device, or has no memory though `flags` lack
 * LW_PLAN_ONLY. */
int lw_check_placement(const char *routine, const char *name, const lw_array *array,
                       const lw_context *context, uint32_t flags);

/* Refuses a result that is read-only or shares elements with itself. */
int lw_check_writable(const char *routine, const char *name, const lw_array *array);

/* Refuses unknown bits, and two flags that exclude each other. */
int lw_check_flags(const char *routine, uint32_t flags, uint32_t accepted);

/* The same memory in the same arrangement. */
bool lw_is_same_array(const lw_array *a, const lw_array *b);

/* These are exact, but for strides so entangled that a bounded search gives up and says yes. */
bool lw_arrays_overlap(const lw_array *a, const lw_array *b);
bool lw_overlaps_itself(const lw_array *array);

static inline bool lw_is_empty(const lw_array *array) {
    for (int axis = 0; axis < array->ndim; axis++)
        if (array->shape[axis] == 0) return true;
    return false;
}
