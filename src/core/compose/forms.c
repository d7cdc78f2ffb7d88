/* Decompositions that are another one, rearranged. */
#include "composition.h"

void lw_compose_hessenberg(lw_composition *c, const lw_array *a, const lw_array *h,
                           const lw_array *q, const lw_array *info) {
    lw_array tau = lw_take_vector(c, c->dtype, lw_max(c->n - 1, 0));
    LW_STEP(c, gehrd, LW_MAIN_STEP, NULL, a, h, &tau, info);
    if (q) LW_STEP(c, orghr, 0, NULL, h, &tau, q, NULL);
    LW_STEP(c, clear_reflectors, 0, NULL, h, q, h, q);
}

/* The vectors are both wanted, or neither. */
void lw_compose_hermitian_svd(lw_composition *c, const lw_array *a, const lw_array *u,
                              const lw_array *s, const lw_array *vh, const lw_array *info) {
    lw_array no_vectors = lw_take_matrix(c, c->n, 0);
    LW_STEP(c, syevd, LW_MAIN_STEP, NULL, a, s, u, info);
    LW_STEP(c, order_by_size, 0, NULL, u ? u : &no_vectors, s, u, s, vh);
}

void lw_compose_pstrf(lw_composition *c, const lw_array *a, const lw_array *factor,
                      const lw_array *piv, const lw_array *rank, const lw_array *info) {
    LW_STEP(c, pivoted_cholesky, LW_MAIN_STEP | (c->flags & LW_UPPER), c->parameters, a, factor,
            piv, info);
    lw_array diagonal = *factor;
    diagonal.ndim--;
    if (c->n > 1) diagonal.strides[diagonal.ndim - 1] += diagonal.strides[diagonal.ndim];
    LW_STEP(c, truncate, LW_ABSOLUTE, LW_WITH(.reals = {0}), &diagonal, NULL, NULL, NULL, rank);
}

void lw_compose_ldl(lw_composition *c, const lw_array *a, const lw_array *lu, const lw_array *d,
                    const lw_array *perm, const lw_array *info) {
    uint32_t flags = c->flags & (LW_UPPER | LW_SYMMETRIC);
    LW_STEP(c, sytrf, LW_MAIN_STEP | flags, NULL, a, d, perm, info);
    LW_STEP(c, unfold_ldl, flags, NULL, d, perm, lu, d, perm, NULL);
}
