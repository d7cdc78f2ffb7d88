/* Bunch and Kaufman's factors. LAPACK multiplies by reciprocals of the pivots and leaves a zero
 * column stale, so whatever has an extreme pivot goes to the kernels. */
#include <math.h>
#include <stdlib.h>

#include "cpu/openblas/adapters.h"
#include "cpu/openblas/judgement.h"

/* From here on it pays to rearrange the factors for triangular solves. */
enum { MANY_COLUMNS = 8 };

static bool is_upper(const ob_work *work) { return ob_has_option(work, LW_OPTION_UPPER); }
static bool is_symmetric(const ob_work *work) { return ob_has_option(work, LW_OPTION_SYMMETRIC); }

#define TRIANGLE(work) is_upper(work) ? "U" : "L", OB_INT((work)->n)

static void load_triangle(ob_work *work) {
    ob_block given = ob_input(work, LW_SLOT_A);
    ob_copy_lower(is_upper(work) ? ob_transposed(work->a) : work->a,
                  is_upper(work) ? ob_transposed(given) : given);
    if (work->is_complex && !is_symmetric(work)) ob_clear(ob_component(ob_diagonal(work->a), 1));
}

/* Whether the pivots are such as LAPACK gives, and the blocks of ordinary size. Notes the least. */
static bool has_ordinary_blocks(ob_work *work) {
    int64_t n = work->n, step = is_upper(work) ? -1 : 1;
    work->smallest_pivot = INFINITY;
    for (int64_t done = 0; done < n; done++) {
        int64_t k = step > 0 ? done : n - 1 - done, pivot = work->pivots[k], is_pair = pivot < 0;
        int64_t reach = step > 0 ? llabs(pivot) : n + 1 - llabs(pivot);
        done += is_pair;
        if (reach <= done || reach > n || work->pivots[k + is_pair * step] != pivot) return false;
        ob_diagonal_report entry =
            ob_inspect_diagonal(ob_part(work->a, k + is_pair * step, k, 1, 1));
        if (entry.is_extreme) return false;
        work->smallest_pivot = fmin(work->smallest_pivot, entry.smallest);
    }
    return true;
}

static int call_sytrf(ob_work *work) {
    return OB_CALL(work->dtype, is_symmetric(work) ? OB_SYTRF : OB_HETRF, TRIANGLE(work),
                   OB_MATRIX(work->a), work->pivots, OB_SPACE(work));
}

static void carve_sytrs(ob_work *work, lw_arena *arena) {
    ob_place_in_result(work, arena, LW_SLOT_A, work->n, work->n, OB_BY_COLUMNS);
    work->pivots = lw_take(arena, (size_t)work->n, 1, sizeof(ob_int));
    work->spare = ob_take(arena, work->dtype, work->n, 1);
}

static void carve_sytrf(ob_work *work, lw_arena *arena) {
    carve_sytrs(work, arena);
    ob_take_review(work, arena);
    work->e = ob_take(arena, work->real_dtype, work->n, 1);
    ob_query_space(work, arena, call_sytrf);
    ob_take_space(work, arena);
}

static int factor(ob_work *work) {
    load_triangle(work);
    int info = ob_demand_ordinary(work->a);
    if (info) return info;
    work->arithmetic->find_row_peaks(work->a, work->e.data);
    double largest = ob_find_span(work->e).largest;
    if (call_sytrf(work) || !has_ordinary_blocks(work)) return OB_NEEDS_KERNEL;
    double suspect = LW_SUSPECT_RATIO(ob_is_single(work->dtype)) * sqrt((double)work->n);
    return work->smallest_pivot > suspect * largest ? 0 : ob_clear_lost_block(work);
}

static int load_factors(ob_work *work) {
    load_triangle(work);
    (void)ob_load_pivots(work); /* which knows only LU's range */
    return has_ordinary_blocks(work) ? 0 : OB_NEEDS_KERNEL;
}

static int solve(ob_work *work, ob_block b) {
    bool has_many = b.cols >= MANY_COLUMNS;
    ob_routine routine = has_many ? (is_symmetric(work) ? OB_SYTRS2 : OB_HETRS2)
                                  : (is_symmetric(work) ? OB_SYTRS : OB_HETRS);
    return OB_CALL(work->dtype, routine, TRIANGLE(work), OB_INT(b.cols), OB_MATRIX(work->a),
                   work->pivots, OB_MATRIX(b), OB_IF(has_many, work->spare.data));
}

const ob_adapter ob_sytrf = {carve_sytrf, factor, .parallel_share = OB_PARTLY_SERIAL,
                             .may_need_kernel = true};
const ob_adapter ob_sytrs = {carve_sytrs, load_factors, solve, .parallel_share = OB_PARTLY_SERIAL,
                             .may_need_kernel = true};
