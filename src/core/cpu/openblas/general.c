/* The Hessenberg reduction, and eigenproblems of general matrices. */
#include <math.h>

#include "adapters.h"
#include "reflectors.h"

/* ---- Hessenberg form ---- */

static int call_gehrd(ob_work *work) {
    const lw_scalars *scalars = &work->problem->scalars;
    return OB_CALL(work->dtype, OB_GEHRD, OB_INT(work->n), OB_INT(scalars->ilo),
                   OB_INT(scalars->ihi), OB_MATRIX(work->a), work->tau.data, OB_SPACE(work));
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
    int64_t ilo = work->problem->scalars.ilo, ihi = work->problem->scalars.ihi;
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
    int64_t ilo = work->problem->scalars.ilo, order = work->problem->scalars.ihi - ilo;
    ob_load(work, LW_SLOT_TAU);
    ob_set_identity(work->u);
    ob_form_q(work, ob_from(ob_input(work, LW_SLOT_A), ilo, ilo - 1),
              ob_part(work->tau, ilo - 1, 0, order, 1), ob_part(work->u, ilo, ilo, order, order));
    return 0;
}

/* ---- Eigenvalues. For a real matrix LAPACK gives their parts in D and E. ---- */

#define EIGENVALUES(work)                                                                          \
    (work)->is_complex ? (work)->tau.data : (work)->d.data,                                        \
        OB_IF(!(work)->is_complex, (work)->e.data)

static void take_eigenvalues(ob_work *work, lw_arena *arena) {
    work->a = ob_take(arena, work->dtype, work->n, work->n);
    work->tau = ob_take(arena, lw_complex_dtype(work->dtype), work->n, 1);
    work->d = ob_take(arena, work->real_dtype, work->n, 1);
    work->e = ob_take(arena, work->real_dtype, work->n, 1);
    work->real_space_length = (int64_t)lw_bytes((size_t)work->n, 2);
}

static void collect_eigenvalues(ob_work *work) {
    if (!work->is_complex) {
        ob_copy(ob_component(work->tau, 0), work->d);
        ob_copy(ob_component(work->tau, 1), work->e);
    }
    ob_shift(work->tau, -work->shift);
}

static int64_t wanted_cols(const ob_work *work, lw_slot slot) {
    return lw_result(work->problem, slot) ? work->n : 0;
}

static const char *job_for(ob_block vectors) { return vectors.cols > 0 ? "V" : "N"; }

/* LAPACK's left and right vectors go to C and the spare slot; complex ones need not move. */
static int call_geev(ob_work *work) {
    return OB_CALL(work->dtype, OB_GEEV, job_for(work->u), job_for(work->v), OB_INT(work->n),
                   OB_MATRIX(work->a), EIGENVALUES(work), OB_MATRIX(work->c),
                   OB_MATRIX(work->spare), OB_SPACE(work), OB_REAL_SPACE(work));
}

static void carve_geev(ob_work *work, lw_arena *arena) {
    take_eigenvalues(work, arena);
    work->u = ob_take(arena, work->tau.dtype, work->n, wanted_cols(work, LW_SLOT_U));
    work->v = ob_take(arena, work->tau.dtype, work->n, wanted_cols(work, LW_SLOT_V));
    work->c = work->is_complex ? work->u : ob_take(arena, work->dtype, work->n, work->u.cols);
    work->spare = work->is_complex ? work->v : ob_take(arena, work->dtype, work->n, work->v.cols);
    ob_query_space(work, arena, call_geev);
    ob_take_space(work, arena);
}

/* The vectors of a conjugate pair come as a real and an imaginary part in two columns. */
static void unpack_vectors(const ob_work *work, ob_block vectors, ob_block packed) {
    ob_clear(vectors);
    ob_copy(ob_component(vectors, 0), packed);
    for (int64_t j = 0; j + 1 < vectors.cols; j++) {
        if (ob_get(work->e, j, 0).re == 0) continue;
        ob_block first = ob_columns(vectors, j, 1);
        ob_copy(ob_component(first, 1), ob_columns(packed, j + 1, 1));
        ob_copy(ob_columns(vectors, ++j, 1), ob_conjugate(first));
    }
}

static void collect_vectors(const ob_work *work, ob_block vectors, ob_block packed) {
    if (!work->is_complex) unpack_vectors(work, vectors, packed);
    ob_arithmetic_of(vectors.dtype)->fix_signs(vectors, (ob_block){0}, work->n);
}

static int factor_geev(ob_work *work) {
    if (ob_load_and_screen(work)) return LW_NONFINITE;
    int info = call_geev(work);
    if (info != 0) return info;
    collect_eigenvalues(work);
    collect_vectors(work, work->u, work->c);
    collect_vectors(work, work->v, work->spare);
    return 0;
}

/* ---- Schur form ---- */

enum { SORT_FLAGS = LW_SORT_LHP | LW_SORT_RHP | LW_SORT_IUC | LW_SORT_OUC };

/* LAPACK passes its callback nothing but the eigenvalue. */
static _Thread_local const ob_work *sorting;

static ob_int is_selected(void *first, void *second) {
    ob_block value = {.data = first, .dtype = sorting->dtype};
    lw_scalar w = ob_get(value, 0, 0);
    value.data = second;
    if (!sorting->is_complex) w.im = ob_get(value, 0, 0).re;
    switch (sorting->problem->flags & SORT_FLAGS) {
    case LW_SORT_LHP: return w.re < 0;
    case LW_SORT_RHP: return w.re >= 0;
    case LW_SORT_IUC: return hypot(w.re, w.im) <= ldexp(1, sorting->shift);
    default: return hypot(w.re, w.im) > ldexp(1, sorting->shift);
    }
}

static int call_gees(ob_work *work) {
    sorting = work;
    return OB_CALL(work->dtype, OB_GEES, job_for(work->u),
                   work->problem->flags & SORT_FLAGS ? "S" : "N", (const void *)is_selected,
                   OB_INT(work->n), OB_MATRIX(work->a), work->pivots, EIGENVALUES(work),
                   OB_MATRIX(work->u), OB_SPACE(work), OB_REAL_SPACE(work), work->integer_space);
}

static void carve_gees(ob_work *work, lw_arena *arena) {
    take_eigenvalues(work, arena);
    work->u = ob_take(arena, work->dtype, work->n, wanted_cols(work, LW_SLOT_U));
    work->pivots = lw_take(arena, 1, 1, sizeof(ob_int));
    work->integer_space_length = work->n;
    ob_query_space(work, arena, call_gees);
    ob_take_space(work, arena);
}

static int factor_gees(ob_work *work) {
    if (ob_load_and_screen(work)) return LW_NONFINITE;
    int info = call_gees(work);
    collect_eigenvalues(work);
    ob_shift(work->a, -work->shift);
    return info;
}

const ob_adapter ob_gehrd = {carve_gehrd, factor_gehrd, .parallel_share = OB_HALF_SERIAL};
const ob_adapter ob_orghr = {carve_orghr, factor_orghr, .parallel_share = OB_PARTLY_SERIAL};
const ob_adapter ob_geev = {carve_geev, factor_geev, .parallel_share = OB_HALF_SERIAL};
const ob_adapter ob_gees = {carve_gees, factor_gees, .parallel_share = OB_HALF_SERIAL};
