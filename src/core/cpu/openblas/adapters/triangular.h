#pragma once

#include "cpu/openblas/work.h"

/* Overwrites the lower triangle with its Cholesky factor, and returns info. `a` has zeros above
 * the diagonal, and is column-major unless it is too large for narrow_panels.h. Needs
 * ob_take_review. */
int ob_cholesky(const ob_work *work, ob_block a);
