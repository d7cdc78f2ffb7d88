/* The kernels' own judgements of a matrix, so that both paths follow one rule. They read it an
 * entry at a time, so adapters make a quicker test first. */
#pragma once

#include "work.h"

/* The position of a pivot that is only rounding error, or 0. No pivot is zero. */
void ob_take_review(ob_work *work, lw_arena *arena);
int ob_find_lost_pivot(const ob_work *work, lw_factors kind, ob_block factors);

/* Balances the rows of A, with their factors in E, which has room for 2 n. Returns whether it
 * scaled. */
bool ob_balance_rows(const ob_work *work);

/* Leaves in TAU the product of A's diagonal and of sign 2^exponent, or its sign if D takes the
 * logarithm. */
void ob_multiply_pivots(const ob_work *work, int sign, int64_t exponent);

/* For a tall matrix, or a Hermitian one stored whole. */
bool ob_is_graded(ob_block a, bool is_hermitian);

/* Jacobi's method on such a Hermitian A, with room for 2 n in the space. Leaves the values in D and
 * the vectors in U, and returns the info. */
int ob_diagonalize(const ob_work *work);
