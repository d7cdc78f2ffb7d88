/* What the batch kernel needs for a matrix whose rows are balanced. */
#pragma once

#include "staging.cuh"

namespace lw {

/* The stage of kernels/refinement.h. The inputs are still in the caller's arrays. */
template <class Math>
LW_DEVICE void refine(typename Math::slots s, const lw_batch_arguments &batch, window at,
                      int matrix) {
    constexpr bool is_band = design.traits & LW_HAS_WIDTH;
    if (!__builtin_expect(Math::needs_refinement(&s, is_band), 0)) return;
    struct {
        input_matrix<LW_SLOT_A, Math> a;
        input_matrix<LW_SLOT_B, Math> b;
    } given = {{batch, at, matrix, 0}, {batch, at, matrix, at.panel * s.b.cols}};
    s.b.cols = min((int64_t)s.b.cols, given.b.cols);
    Math::refine(&s, given, is_band);
}

/* Balancing and refinement would cost every matrix that one thread holds in registers up to half as
 * many again. So the thread eliminates without them, and if the rows turn out to need them, starts
 * again with rolled loops in shared memory. */
constexpr bool balances_in_memory = team::in_registers && (design.traits & LW_ELIMINATES) &&
                                    design.layout.regions[LW_SLOT_REALS].rows > LW_SHORT_ORDER;

using rolled = algorithms<real, stored<design.dtype>::is_complex, unblocked<warp_team<1>>>;

/* The slots that such a thread does not find in shared memory. */
class local_slots {
    static constexpr int n = balances_in_memory ? design.layout.n : 1;
    static constexpr int cols = balances_in_memory ? design.layout.regions[LW_SLOT_B].cols : 0;
    rolled::scalar work[4 * n];
    real reals[n], e[cols + 1], scale[1];
    int piv[n];

    template <int slot> LW_DEVICE rolled::matrix view(block_memory memory, int matrix) {
        slot_memory<slot> region = memory.of<slot>(matrix);
        return {(rolled::scalar *)region.data, region.rows, region.cols, region.row_step, 1};
    }

  public:
    __forceinline__ rolled::slots beside(block_memory memory, int matrix) {
        rolled::slots s = {design.options};
        s.a = view<LW_SLOT_A>(memory, matrix), s.b = view<LW_SLOT_B>(memory, matrix);
        s.u = view<LW_SLOT_U>(memory, matrix), s.tau = view<LW_SLOT_TAU>(memory, matrix).data;
        s.d = memory.of<LW_SLOT_D>(matrix).data;
        s.work = work, s.reals = reals, s.e = e, s.scale = scale, s.piv = piv;
        return s;
    }
};

} // namespace lw
