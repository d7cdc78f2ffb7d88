/* Finds a kernel's slots in the cells of a group. */
#pragma once

#include "group.h"
#include "target.h"

LW_INLINE scalar splat_scalar(lw_scalar x) {
    return make_scalar(splat((number)x.re), splat((number)x.im));
}

LW_INLINE matrix slot_matrix(const lw_layout *layout, lw_slot slot, real *cells) {
    return make_matrix((scalar *)(cells + layout->offsets[slot]), layout->rows[slot],
                       layout->cols[slot], lw_row_step(layout, slot), 1);
}

LW_INLINE slots find_slots(const lw_problem *problem, const lw_layout *layout, real *cells) {
    const int64_t *at = layout->offsets;
    slots s = {
        .options = (int)problem->options,
        .a = slot_matrix(layout, LW_SLOT_A, cells),
        .b = slot_matrix(layout, LW_SLOT_B, cells),
        .c = slot_matrix(layout, LW_SLOT_C, cells),
        .u = slot_matrix(layout, LW_SLOT_U, cells),
        .v = slot_matrix(layout, LW_SLOT_V, cells),
        .tau = (scalar *)(cells + at[LW_SLOT_TAU]),
        .work = (scalar *)(cells + at[LW_SLOT_WORK]),
        .d = cells + at[LW_SLOT_D],
        .e = cells + at[LW_SLOT_E],
        .reals = cells + at[LW_SLOT_REALS],
        .scale = cells + at[LW_SLOT_SCALE],
        .piv = (integer *)(cells + at[LW_SLOT_PIV]),
        .n = problem->sizes.n,
    };
    TILE (i, LW_MAX_SCALARS)
        s.scalars[i] = splat_scalar(problem->parameters.scalars[i]);
    TILE (i, LW_MAX_REALS)
        s.numbers[i] = splat((number)problem->parameters.reals[i]);
    TILE (i, LW_MAX_INTEGERS)
        s.integers[i] = problem->parameters.integers[i];
    return s;
}

LW_INLINE real *group_cells(const lw_tile *tile, int group) {
    return (real *)tile->cells + group * tile->layout->cells;
}
