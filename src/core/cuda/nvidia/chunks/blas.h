/* cuBLAS's products and triangular solves on stacks, which it takes as they are or transposed. */
#pragma once

#include "chunk.h"

/* Whether cuBLAS can address the stack's memory, leaving conjugation aside. */
bool lw_suits_blas(lw_stack a);

/* Whether it can take a as a factor of a product that goes to c, or as a triangle that divides c.
 */
bool lw_suits_operand(lw_stack a, lw_stack c);

/* c = alpha a b + beta c. */
void lw_multiply(lw_chunk *chunk, lw_scalar alpha, lw_stack a, lw_stack b, lw_scalar beta,
                 lw_stack c);

/* The lower triangle of c = alpha a a^T, or of alpha a a^H, with a call for each matrix. Returns
 * false, having done nothing, if cuBLAS cannot take these layouts. */
bool lw_multiply_lower(lw_chunk *chunk, lw_scalar alpha, lw_stack a, bool is_hermitian, lw_stack c);

/* x = alpha t^-1 x. */
void lw_divide(lw_chunk *chunk, lw_scalar alpha, lw_triangle t, lw_stack x);

#define LW_ZERO ((lw_scalar){0, 0})
#define LW_ONE ((lw_scalar){1, 0})
#define LW_MINUS_ONE ((lw_scalar){-1, 0})

static inline lw_triangle lw_lower_triangle(lw_stack a) { return (lw_triangle){a, false, false}; }
static inline lw_triangle lw_upper_triangle(lw_stack a) { return (lw_triangle){a, true, false}; }

static inline lw_triangle lw_transposed_triangle(lw_triangle t) {
    return (lw_triangle){lw_transposed(t.a), !t.is_upper, t.is_unit};
}

static inline lw_triangle lw_adjoint_triangle(lw_triangle t) {
    return (lw_triangle){lw_adjoint(t.a), !t.is_upper, t.is_unit};
}
