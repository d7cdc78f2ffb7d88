/* Runs a kernel's stage on each group of a tile. */
#pragma once

#include "group.h"
#include "target.h"

LW_INLINE scalar splat_scalar(lw_scalar x) {
    return make_scalar(splat((number)x.re), splat((number)x.im));
}

LW_INLINE matrix slot_matrix(lw_primitive_id id, lw_slot slot, lw_sizes sizes,
                             const lw_layout *layout, real *cells) {
    const char *shape = lw_primitives[id].slots[slot];
    return make_matrix((scalar *)(cells + layout->offsets[slot]),
                       shape[0] ? lw_extent(shape[0], sizes) : 0,
                       shape[0] ? lw_extent(shape[1], sizes) : 0, layout->row_steps[slot], 1);
}

LW_INLINE slots find_slots(const lw_problem *problem, lw_primitive_id id, lw_sizes sizes,
                           const lw_layout *layout, real *cells) {
    const int64_t *at = layout->offsets;
    return (slots){
        .options = (int)problem->options,
        .a = slot_matrix(id, LW_SLOT_A, sizes, layout, cells),
        .b = slot_matrix(id, LW_SLOT_B, sizes, layout, cells),
        .c = slot_matrix(id, LW_SLOT_C, sizes, layout, cells),
        .u = slot_matrix(id, LW_SLOT_U, sizes, layout, cells),
        .v = slot_matrix(id, LW_SLOT_V, sizes, layout, cells),
        .tau = (scalar *)(cells + at[LW_SLOT_TAU]),
        .work = (scalar *)(cells + at[LW_SLOT_WORK]),
        .d = cells + at[LW_SLOT_D],
        .e = cells + at[LW_SLOT_E],
        .reals = cells + at[LW_SLOT_REALS],
        .scale = cells + at[LW_SLOT_SCALE],
        .piv = (integer *)(cells + at[LW_SLOT_PIV]),
        .n = sizes.n,
        .ilo = problem->scalars.ilo,
        .ihi = problem->scalars.ihi,
        .alpha = splat_scalar(problem->scalars.alpha),
        .beta = splat_scalar(problem->scalars.beta),
        .rcond = splat((number)problem->scalars.rcond),
    };
}

LW_INLINE real *group_cells(const lw_tile *tile, int group) {
    return (real *)tile->cells + group * tile->layout->cells;
}

LW_INLINE bool factor_groups(const lw_tile *tile, lw_primitive_id id, lw_sizes sizes,
                             const lw_layout *layout, integer (*factor)(const slots *)) {
    mask has_failed = splat(0) != 0;
    for (int group = 0; group < tile->groups; group++) {
        real *cells = group_cells(tile, group);
        slots s = find_slots(tile->problem, id, sizes, layout, cells);
        integer info = *(integer *)(cells + layout->offsets[LW_SLOT_INFO]) = factor(&s);
        has_failed |= info != 0;
    }
    return any(has_failed);
}
