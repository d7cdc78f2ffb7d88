/* LAPACK's estimate of an inverse's norm, with BLAS's solves on the factors where they lie.
 * Whatever is not ordinary goes to the kernels, and so do the orders at which those are exact. */
#include "cpu/openblas/adapters.h"

static void carve(ob_work *work, lw_arena *arena) {
    ob_place_in_input(work, arena, LW_SLOT_A);
    work->u = ob_take(arena, work->dtype, work->n, 1);
    work->v = ob_take(arena, work->dtype, work->n, 1);
    work->e = ob_take(arena, work->real_dtype, 1, 1);
    work->pivots = lw_take(arena, (size_t)work->n, 1, sizeof(ob_int));
}

/* Of the matrix `first` times `second`. */
static int estimate(ob_work *work, ob_triangle first, ob_triangle second) {
    ob_copy(work->e, ob_input(work, LW_SLOT_D));
    double norm = ob_get(work->e, 0, 0).re;
    if (work->k == work->n || !(norm > 0) || ob_find_shift(work->e, ob_narrow_range(work->dtype)) ||
        ob_inspect_diagonal(work->a).is_extreme)
        return OB_NEEDS_KERNEL;
    for (ob_int request = 0, state[3];;) {
        OB_CALL(work->dtype, OB_LACN2, OB_INT(work->n), work->v.data, work->u.data,
                OB_IF(!work->is_complex, work->pivots), work->e.data, &request, state);
        if (request == 0) break;
        bool by_adjoint = (request == 2) != ob_has_option(work, LW_OPTION_TRANSPOSE);
        ob_solve(by_adjoint ? ob_adjoint_triangle(second) : first, work->u);
        ob_solve(by_adjoint ? ob_adjoint_triangle(first) : second, work->u);
        /* NaN or Inf in the factors ends here too. */
        if (ob_demand_ordinary(work->u)) return OB_NEEDS_KERNEL;
    }
    double product = norm * ob_get(work->e, 0, 0).re;
    ob_set(work->e, 0, 0, (lw_scalar){product > 0 ? 1 / product : 0, 0});
    return 0;
}

static int estimate_from_lu(ob_work *work) {
    ob_load(work, LW_SLOT_A);
    return estimate(work, (ob_triangle){work->a, .is_unit = true},
                    (ob_triangle){work->a, .is_upper = true});
}

static int estimate_from_cholesky(ob_work *work) {
    ob_load(work, LW_SLOT_A);
    ob_triangle l = {.entries = work->a};
    return estimate(work, l, ob_adjoint_triangle(l));
}

const ob_adapter ob_gecon = {carve, estimate_from_lu, .may_need_kernel = true};
const ob_adapter ob_pocon = {carve, estimate_from_cholesky, .may_need_kernel = true};
