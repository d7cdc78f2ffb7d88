/* A few eigenpairs of a tridiagonal matrix, by bisection and inverse iteration. */
#pragma once

#include "cpu/openblas/work.h"

void ob_measure_few_pairs(ob_work *work, lw_arena *arena);

/* For the diagonals in the two columns of `t`. Leaves the wanted values at their places in D, and
 * their vectors in the wanted columns of `z`. Returns false if finding all would be quicker, or if
 * these are not sound. */
bool ob_finds_few_pairs(ob_work *work, ob_block t, ob_block z);
