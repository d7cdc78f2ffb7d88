/* The kernel behind every routine: load a group of matrices, let a team work on each, store. */
#include "stages.cuh"
#include "staging.cuh"

namespace lw {

template <bool is_panel>
LW_DEVICE void start_loading_all(const lw_batch_arguments &batch, block_memory memory, window at) {
    for_each_operand<false, is_panel>(
        [&](auto index) { start_loading<decltype(index){}>(batch, memory, at); });
}

template <bool is_panel>
LW_DEVICE void store_all(const lw_batch_arguments &batch, block_memory memory, window at) {
    for_each_operand<true, is_panel>(
        [&](auto index) { store<decltype(index){}>(batch, memory, at); });
}

LW_DEVICE void move_to_group(const lw_batch_arguments &batch, window *at, int64_t first) {
    at->first = first;
    at->count = min(batch.length - first, (int64_t)group_size);
}

template <class Index>
LW_DEVICE void run_block(const lw_batch_arguments &batch, block_memory memory, Index block) {
    constexpr bool takes_steps = has_panels && !design.is_dense;
    /* Division is slow, and the usual call needs none. */
    window at = {};
    int64_t step = 0, later_groups = 0;
    if (takes_steps && batch.slices > 1) {
        step = block % (Index)batch.slices * batch.steps_per_slice;
        block /= (Index)batch.slices;
        later_groups = step / batch.panels;
        at.panel = step - later_groups * batch.panels;
    }
    if (!design.is_dense && batch.outer_rank > 0) {
        at.outer = block / (Index)batch.groups;
        block %= (Index)batch.groups;
    }
    move_to_group(batch, &at, (block + later_groups) * group_size);
    int64_t end = min(step + batch.steps_per_slice, batch.steps);

    all_registers<LW_SLOT_COUNT> registers;
    local_slots locals;
    worker team(batch, memory, at.count, registers, locals);
    start_loading_all<false>(batch, memory, at);
#pragma unroll 1
    for (bool is_first = true;; is_first = false) {
        start_loading_all<true>(batch, memory, at);
        finish_copies();
        bool is_applied = is_first && team.factor(at);
        if constexpr (has_panels)
            if (!is_applied && team.is_among(at.count)) team.apply(at);
        __syncthreads();
        if (at.panel == 0) store_all<false>(batch, memory, at);
        store_all<true>(batch, memory, at);

        if (!takes_steps || design.tier == LW_TIER_ROWS || ++step == end) return;
        if (++at.panel == batch.panels) {
            at.panel = 0;
            move_to_group(batch, &at, at.first + group_size);
        }
        __syncthreads();
    }
}

template <class Arguments> LW_DEVICE void run(const Arguments &arguments) {
    if constexpr (is_global) {
        block_memory memory = {arguments.batch.workspace + blockIdx.x * arguments.layout.bytes,
                               &arguments.layout};
        for (int64_t block = blockIdx.x; block < arguments.blocks; block += gridDim.x) {
            run_block(arguments.batch, memory, block);
            __syncthreads();
        }
    } else {
        extern __shared__ __align__(16) char shared_memory[];
        run_block(arguments, {shared_memory, nullptr}, (unsigned)blockIdx.x);
    }
}

using arguments = either<is_global, lw_global_arguments, lw_batch_arguments>;

} // namespace lw

extern "C" __global__ void __launch_bounds__(lw::design.threads)
    lw_batch(const __grid_constant__ lw::arguments arguments) {
    lw::run(arguments);
}
