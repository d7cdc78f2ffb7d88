/* The kernels' own judgements of a matrix, so that both paths follow one rule. They read it an
 * entry at a time, so adapters make a quicker test first. */
#pragma once

#include "work.h"

/* The position of a pivot that is only rounding error, or 0. No pivot is zero. */
void ob_take_review(ob_work *work, lw_arena *arena);
int ob_find_lost_pivot(const ob_work *work, lw_factors kind, ob_block factors);

/* The probe of kernels/common/hidden.h, solved by BLAS, for the factors in A. `lu` is their square
 * view. U has `above` more diagonals if it is a band, and otherwise that is negative. */
bool ob_may_hide_dependence(const ob_work *work, ob_block lu, int64_t above);

/* Finds a lost pivot in sytrf's factors in A, where it leaves a zero if that does no harm. E has
 * room for a number in each row. */
int ob_clear_lost_block(const ob_work *work);

/* Balances the rows of A, with their factors in E. Returns whether it scaled. */
bool ob_balance_rows(const ob_work *work);

/* Applies those factors to one right-hand side, and returns the shift that kept it in range. */
int ob_balance_column(const ob_work *work, ob_block b);

/* Leaves in TAU the product of A's diagonal and of sign 2^exponent, or its sign if D takes the
 * logarithm. */
void ob_multiply_pivots(const ob_work *work, int sign, int64_t exponent);

/* Three judgements of a band, which is given as a square matrix. The first leaves its
 * factors in E. The last finds the matrix's diagonal in TAU, and needs no other room. */
void ob_take_band_review(ob_work *work, lw_arena *arena);
bool ob_balance_band(const ob_work *work, ob_block a, int64_t below, int64_t above);
int ob_find_singular_band_pivot(const ob_work *work, ob_block lu, int64_t below, int64_t above);
int ob_find_indefinite_minor(const ob_work *work, ob_block l, int64_t width);

/* For a tall matrix, or a Hermitian one stored whole. */
bool ob_is_graded(ob_block a, bool is_hermitian);

/* Jacobi's method on such a Hermitian A, with room for 2 n in the space. Leaves the values in D and
 * the vectors in U, and returns the info. */
int ob_diagonalize(const ob_work *work);
