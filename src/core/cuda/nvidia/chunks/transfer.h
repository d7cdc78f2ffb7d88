/* The passes between the caller's arrays and the workspace. A move lacks `to` where the function
 * provides it. */
#pragma once

#include "chunk.h"

void lw_move_numbers(lw_chunk *chunk, lw_move move);
void lw_move_integers(lw_chunk *chunk, lw_move move);

/* Finds the scaling that suits what `move` would deliver, by matrix or by column, and appends it to
 * the move's own. */
lw_scaling lw_add_scaling(lw_chunk *chunk, lw_move *move, lw_scope scope, lw_aim aim);

static inline lw_scaling lw_undone(lw_scaling scaling) {
    scaling.power = (int8_t)-scaling.power;
    return scaling;
}

/* What scaled the columns of a matrix scales the rows of a solution. */
static inline lw_scaling lw_on_rows(lw_scaling scaling) {
    if (scaling.scope == LW_BY_COLUMN) scaling.scope = LW_BY_ROW;
    return scaling;
}

/* Moves into new workspace of the source's shape, and of the type of the arithmetic. */
lw_stack lw_load(lw_chunk *chunk, lw_move move);

/* The same for a matrix to be factored. NaN and Inf make it fail, and never reach NVIDIA. */
lw_stack lw_load_screened(lw_chunk *chunk, lw_move move);

/* Moves into a result, if it is wanted, and voids the matrices that failed. Nothing may fail
 * afterwards. */
void lw_store(lw_chunk *chunk, lw_slot slot, lw_move move);
void lw_store_panel(lw_chunk *chunk, lw_slot slot, lw_move move);
void lw_store_info(lw_chunk *chunk);

/* A device array of the addresses of a's matrices, followed by those of b's if it has rows. */
void **lw_list_addresses(lw_chunk *chunk, lw_stack a, lw_stack b);

/* See lw_inspection, whose `info` this provides. */
void lw_inspect(lw_chunk *chunk, lw_inspection inspection);
