/* LAPACK's reduction keeps the small eigenvalues of a graded matrix only if the large variables
 * come first. Jacobi's method, which needs no order, is too slow at the sizes of this path. */
#pragma once

#include "work.h"

/* Whether the entries that are not zero do. */
bool ob_spans_many_scales(ob_block diagonal);

/* If the lower triangle in A is graded, reorders its variables, leaves the exchanges in the n
 * pivots and returns true. The upper triangle is scratch. */
bool ob_order_if_graded(ob_work *work);
