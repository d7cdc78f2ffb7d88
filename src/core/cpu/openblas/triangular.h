#pragma once

#include "block.h"

/* Overwrites the lower triangle of a usable block with its Cholesky factor. Returns info. */
int ob_cholesky(ob_block a);
