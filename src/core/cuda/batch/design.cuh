/* The types and constants that follow from SETTINGS, the design of this kernel. */
#pragma once

#include "batch.h"
#include "cuda/team/algorithms.cuh"
#include "element.cuh"

namespace lw {

constexpr lw_design design = {SETTINGS};
constexpr bool is_global = design.tier == LW_TIER_GLOBAL;
constexpr int group_size = design.group;

template <bool condition, class Then, class Else> struct choice {
    using type = Then;
};
template <class Then, class Else> struct choice<false, Then, Else> {
    using type = Else;
};
template <bool condition, class Then, class Else>
using either = typename choice<condition, Then, Else>::type;

using on_chip_team = either<design.team <= 32, warp_team<design.team>, block_team<design.team>>;
using global_team = block_team<0, either<design.has_long_indices != 0, int64_t, int>>;

using team =
    either<is_global, unblocked<global_team>,
           either<design.tier == LW_TIER_REGISTERS, unrolled_thread,
                  either<design.tier == LW_TIER_ROWS, unblocked<on_chip_team>, on_chip_team>>>;
using math = algorithms<stored<design.dtype>::part, stored<design.dtype>::is_complex, team>;
using extent = math::extent;
using real = math::real;
using scalar = math::scalar;

template <int slot>
using entry = either<slot >= LW_SLOT_PIV, int, either<slot >= LW_SLOT_D, real, scalar>>;

template <int value> struct constant {
    constexpr operator int() const { return value; }
};

/* Calls `visit` with each index below `count`, as a constant. */
template <int count, class Visit> LW_DEVICE void for_each_constant(Visit visit) {
    if constexpr (count > 0) {
        for_each_constant<count - 1>(visit);
        visit(constant<count - 1>());
    }
}

/* Calls `visit` with the index of each input or result that is, or is not, cut into panels. */
template <bool is_result, bool is_panel, class Visit> LW_DEVICE void for_each_operand(Visit visit) {
    for_each_constant<design.operand_count>([&](auto index) {
        constexpr lw_role role = design.roles[decltype(index)()];
        constexpr bool has_panels = role.slot == LW_SLOT_B || role.slot == LW_SLOT_C;
        if constexpr (role.is_result == is_result && has_panels == is_panel) visit(index);
    });
}

template <int slot> struct slot_memory {
    entry<slot> *data;
    extent rows, cols, row_step, matrix_step;
};

/* The shared or global memory that holds the slots of a block. */
struct block_memory {
    char *start;
    const lw_block_layout *layout; /* only in the global tier */

    template <int slot> __forceinline__ slot_memory<slot> of(int matrix) const {
        constexpr lw_slot_region fixed = design.layout.regions[slot];
        lw_slot_region region = is_global ? layout->regions[slot] : fixed;
        extent step = region.matrix_step;
        return {(entry<slot> *)(start + region.offset) + matrix * step, extent(region.rows),
                extent(region.cols), extent(region.row_step), step};
    }
};

} // namespace lw
