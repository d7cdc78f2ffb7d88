/* Householder reflectors, applied in blocks by three matrix products.
 *
 * LAPACK's routines do not block at all below 128 columns, and some write to the reflectors while
 * they apply them. These read them from any strides. `tau` is a contiguous column. */
#pragma once

#include "work.h"

/* Room to apply up to work->p reflectors of length work->m to this many columns. */
void ob_take_reflectors(ob_work *work, lw_arena *arena, int64_t cols);

/* As geqrf, for a column-major block. */
void ob_factor_qr(ob_work *work, ob_block a, ob_block tau);

/* c = Q c or Q^H c, with a reflector for each row of tau. */
void ob_apply_q(ob_work *work, ob_block factors, ob_block tau, bool adjoint, ob_block c);

/* Turns the first columns of the identity into those of Q. */
void ob_form_q(ob_work *work, ob_block factors, ob_block tau, ob_block q);
