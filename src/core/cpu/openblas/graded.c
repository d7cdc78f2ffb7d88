#include "graded.h"

#include <math.h>
#include <string.h>

#include "judgement.h"

bool ob_spans_many_scales(ob_block diagonal) {
    ob_span sizes = ob_find_span(diagonal);
    return sizes.largest >
           sizes.smallest * (double)LW_GRADED_RATIO(ob_is_single(diagonal.dtype), diagonal.rows);
}

static bool is_graded(ob_block a) {
    if (!ob_spans_many_scales(ob_diagonal(a))) return false;
    ob_mirror_lower(a, true);
    /* The judgement takes squares, so at an extreme scale the diagonal's word must do. */
    return ob_find_shift(a, ob_narrow_range(a.dtype)) != 0 || ob_has_graded_diagonal(a);
}

static void swap_rows(ob_block a, int64_t i, int64_t other) {
    size_t size = (size_t)lw_itemsize(a.dtype);
    for (int64_t j = 0; j < a.cols && i != other; j++) {
        lw_scalar held;
        memcpy(&held, ob_at(a, i, j), size);
        memcpy(ob_at(a, i, j), ob_at(a, other, j), size);
        memcpy(ob_at(a, other, j), &held, size);
    }
}

/* The largest of the variables from k on, but first those that are coupled to an earlier one. That
 * keeps independent blocks apart, which a reflector would otherwise mix. */
static int64_t next_variable(ob_block a, int64_t k, ob_int *is_coupled) {
    int64_t best = k;
    for (int64_t i = k; i < a.rows; i++) {
        is_coupled[i] = k > 0 && (is_coupled[i] || !ob_equals(ob_get(a, i, k - 1), ob_zero));
        bool is_larger = fabs(ob_get(a, i, i).re) > fabs(ob_get(a, best, best).re);
        if (is_coupled[i] == is_coupled[best] ? is_larger : is_coupled[i]) best = i;
    }
    return best;
}

bool ob_order_if_graded(ob_work *work) {
    ob_block a = work->a;
    if (!is_graded(a)) return false;
    /* Past k, the pivots hold the marks of next_variable. */
    for (int64_t k = 0; k < a.rows; k++) {
        int64_t next = next_variable(a, k, work->pivots);
        swap_rows(a, k, next);
        swap_rows(ob_transposed(a), k, next);
        work->pivots[next] = work->pivots[k];
        work->pivots[k] = (ob_int)next + 1;
    }
    return true;
}
