/* Jacobi's methods, for the graded matrices whose small values LAPACK's reductions lose. No order
 * of the variables saves those: beside many large variables, even one small one is mixed in. */
#pragma once

#include "cpu/openblas/work.h"

/* What the two methods return for a matrix that is left as it was, for the usual ones. */
enum { OB_DECLINED = INT32_MIN };

/* The time of LAPACK's Jacobi routines is bearable up to the first order, and that of our two-sided
 * one up to the second. Past them, single precision falls back on double, as NumPy's is computed.
 */
enum { OB_MOST_JACOBI_COLUMNS = 1024, OB_MOST_INDEFINITE_ORDER = 128 };

/* Whether the entries that are not zero do. */
bool ob_spans_many_scales(ob_block diagonal);

/* For the lower triangle in A, with n pivots. Leaves the values in D and the vectors in U. */
void ob_measure_graded_eigen(ob_work *work);
int ob_solve_graded_eigen(ob_work *work);

/* For the input A, once loaded and screened. Fills D, U and V. */
void ob_measure_graded_svd(ob_work *work, lw_arena *arena);
int ob_solve_graded_svd(ob_work *work);
