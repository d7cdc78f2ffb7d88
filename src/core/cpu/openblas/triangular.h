#pragma once

#include "block.h"

/* Overwrites the lower triangle with its Cholesky factor, and returns info. `a` has zeros above
 * the diagonal, and is column-major unless it is too large for panels.h. */
int ob_cholesky(ob_block a);
