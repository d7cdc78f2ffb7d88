/* BLAS on blocks that are column-major or row-major, conjugated or not. */
#pragma once

#include "block.h"

static inline bool ob_is_usable(ob_block a) { return ob_ld(a) || ob_ld(ob_transposed(a)); }

/* Whether BLAS can work on every matrix of this operand where it lies. */
bool ob_can_borrow(const lw_problem *problem, const lw_view *view);

/* a *= factor, for any strides. A factor of zero does not read `a`. */
void ob_scale(ob_block a, lw_scalar factor);

/* c = alpha a b + beta c. A beta of zero does not read c. */
void ob_multiply_at(lw_scalar alpha, const ob_block *a, const ob_block *b, lw_scalar beta,
                    const ob_block *c);
static inline void ob_multiply(lw_scalar alpha, ob_block a, ob_block b, lw_scalar beta,
                               ob_block c) {
    ob_multiply_at(alpha, &a, &b, beta, &c);
}

/* The lower triangle of c = alpha a a^T, or of alpha a a^H with a real alpha. */
void ob_multiply_by_self(lw_scalar alpha, ob_block a, bool is_hermitian, ob_block c);

typedef struct ob_triangle {
    ob_block entries;
    bool is_upper, is_unit;
} ob_triangle;

static inline ob_triangle ob_transposed_triangle(ob_triangle t) {
    return (ob_triangle){ob_transposed(t.entries), !t.is_upper, t.is_unit};
}

static inline ob_triangle ob_adjoint_triangle(ob_triangle t) {
    return (ob_triangle){ob_adjoint(t.entries), !t.is_upper, t.is_unit};
}

/* b = t^-1 b. OpenBLAS multiplies by the diagonal's reciprocals, which must not overflow. */
void ob_solve(ob_triangle t, ob_block b);
