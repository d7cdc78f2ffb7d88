/* A range of eigenpairs on a GPU, whose engines find them all. */
#include "composition.h"
#include "cuda/engines.h"

static void copy_range(lw_composition *c, lw_array all, const lw_array *wanted) {
    if (!wanted || c->pass != LW_RUNNING || c->status < 0) return;
    int last = all.ndim - 1;
    all = lw_slice(all, last, c->parameters->integers[LW_IL] - 1, wanted->shape[last]);
    int error = lw_cuda_copy_array(&c->context, c->name, &all, wanted);
    if (error) c->status = error;
}

/* `second` is null for a routine with one input. */
static void find_range(lw_composition *c, const lw_routine *routine, const lw_array *first,
                       const lw_array *second, const lw_array *w, const lw_array *v,
                       const lw_array *info) {
    lw_array values = lw_take_vector(c, c->real_dtype, c->n);
    lw_array vectors = lw_take_matrix(c, c->n, v ? c->n : 0);
    const lw_array *operands[] = {first, second ? second : first, &values, v ? &vectors : NULL,
                                  info};
    lw_run_step(c, routine, LW_MAIN_STEP | (c->flags & LW_UPPER), NULL, operands + !second);
    copy_range(c, values, w);
    copy_range(c, vectors, v);
}

void lw_compose_syevx(lw_composition *c, const lw_array *a, const lw_array *w, const lw_array *v,
                      const lw_array *info) {
    find_range(c, &lw_syevd_routine, a, NULL, w, v, info);
}

void lw_compose_sygvx(lw_composition *c, const lw_array *a, const lw_array *b, const lw_array *w,
                      const lw_array *v, const lw_array *info) {
    find_range(c, &lw_sygvd_routine, a, b, w, v, info);
}

void lw_compose_stevx(lw_composition *c, const lw_array *d, const lw_array *e, const lw_array *w,
                      const lw_array *v, const lw_array *info) {
    find_range(c, &lw_stevd_routine, d, e, w, v, info);
}
