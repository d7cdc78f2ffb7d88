/* The Hessenberg reduction. */
#include "cpu/openblas/adapters.h"
#include "cpu/openblas/reflectors.h"

static int call_gehrd(ob_work *work) {
    const int64_t *range = work->problem->parameters.integers;
    return OB_CALL(work->dtype, OB_GEHRD, OB_INT(work->n), OB_INT(range[LW_ILO]),
                   OB_INT(range[LW_IHI]), OB_MATRIX(work->a), work->tau.data, OB_SPACE(work));
}

static void carve_gehrd(ob_work *work, lw_arena *arena) {
    work->a = ob_take(arena, work->dtype, work->n, work->n);
    work->tau = ob_take(arena, work->dtype, work->n - 1, 1);
    ob_query_space(work, arena, call_gehrd);
    work->space_length = lw_max(work->space_length, work->n); /* its query can ask for too little */
    ob_take_space(work, arena);
}

static int factor_gehrd(ob_work *work) {
    if (ob_load_and_screen(work)) return LW_NONFINITE;
    int info = call_gehrd(work);
    /* Everything but the reflectors has the scale of the matrix. */
    int64_t ilo = work->problem->parameters.integers[LW_ILO],
            ihi = work->problem->parameters.integers[LW_IHI];
    for (int64_t j = 0; work->shift != 0 && j < work->n; j++) {
        int64_t end = j + 1 >= ilo && j + 1 < ihi ? j + 2 : ihi;
        ob_shift(ob_part(work->a, 0, j, end, 1), -work->shift);
        ob_shift(ob_part(work->a, ihi, j, work->n - ihi, 1), -work->shift);
    }
    return info;
}

static void carve_orghr(ob_work *work, lw_arena *arena) {
    work->tau = ob_take(arena, work->dtype, work->n - 1, 1);
    ob_place_in_result(work, arena, LW_SLOT_U, work->n, work->n, OB_EITHER_WAY);
    ob_take_reflectors(work, arena, work->n);
}

static int factor_orghr(ob_work *work) {
    int64_t ilo = work->problem->parameters.integers[LW_ILO],
            order = work->problem->parameters.integers[LW_IHI] - ilo;
    ob_load(work, LW_SLOT_TAU);
    ob_set_identity(work->u);
    ob_form_q(work, ob_from(ob_input(work, LW_SLOT_A), ilo, ilo - 1),
              ob_part(work->tau, ilo - 1, 0, order, 1), ob_part(work->u, ilo, ilo, order, order));
    return 0;
}

const ob_adapter ob_gehrd = {carve_gehrd, factor_gehrd, .parallel_share = OB_HALF_SERIAL};
const ob_adapter ob_orghr = {carve_orghr, factor_orghr, .parallel_share = OB_PARTLY_SERIAL};
