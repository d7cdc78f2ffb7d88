/* A team's work on its matrix, from the inputs in its slots to the results in its slots. */
#pragma once

#include "balanced.cuh"
#include "design.cuh"
#include "rows.cuh"
#include "staging.cuh"

namespace lw {

/* clang-format off */
#define LW_SKIP(id, name)
#define LW_CALL_FACTOR(id, name) if constexpr (primitive == LW_##id) return Math::name##_factor(s);
#define LW_CALL_APPLY(id, name) if constexpr (primitive == LW_##id) Math::name##_apply(s);
#define LW_OR_IS(id, name) || design.primitive == LW_##id

template <int primitive, class Math = math> LW_DEVICE int factor_stage(const typename Math::slots *s) {
    LW_STAGES(LW_CALL_FACTOR, LW_CALL_FACTOR)
}

template <int primitive, class Math = math> LW_DEVICE void apply_stage(const typename Math::slots *s) {
    LW_STAGES(LW_SKIP, LW_CALL_APPLY)
}

constexpr bool has_panels = false LW_STAGES(LW_SKIP, LW_OR_IS);
/* clang-format on */

constexpr bool is_refined = design.traits & LW_IS_REFINED;

template <int slot> struct slot_registers {
    static constexpr lw_slot_region region = design.layout.regions[slot];
    static constexpr int size = team::in_registers ? region.rows * region.cols : 0;
    entry<slot> values[size ? size : 1];
};

template <int count> struct all_registers : all_registers<count - 1>, slot_registers<count - 1> {};
template <> struct all_registers<0> {};

class worker {
    const lw_batch_arguments &batch;
    block_memory memory;
    int matrix; /* within the group */
    bool has_matrix;
    all_registers<LW_SLOT_COUNT> &registers;
    local_slots &locals;
    bool is_in_memory = false; /* see balances_in_memory */
    int info;

    template <int slot> __forceinline__ entry<slot> *data() const {
        return team::in_registers ? registers.slot_registers<slot>::values
                                  : memory.of<slot>(matrix).data;
    }

    template <int slot> __forceinline__ math::matrix view() const {
        slot_memory<slot> region = memory.of<slot>(matrix);
        return {data<slot>(), region.rows, region.cols, region.row_step, 1};
    }

    __forceinline__ math::slots slots() const {
        math::slots s = {design.options};
        s.a = view<LW_SLOT_A>(), s.b = view<LW_SLOT_B>(), s.c = view<LW_SLOT_C>();
        s.u = view<LW_SLOT_U>(), s.v = view<LW_SLOT_V>();
        s.tau = data<LW_SLOT_TAU>(), s.work = data<LW_SLOT_WORK>();
        s.d = data<LW_SLOT_D>(), s.e = data<LW_SLOT_E>(),
        s.reals = balances_in_memory ? nullptr : data<LW_SLOT_REALS>();
        s.scale = data<LW_SLOT_SCALE>(), s.piv = data<LW_SLOT_PIV>();
        s.n = is_global ? memory.layout->n : design.layout.n;
        const lw_parameters &given = batch.parameters;
        /* A loop would keep s in memory until the kernels' own loops had missed being unrolled. */
        for_each_constant<LW_MAX_SCALARS>([&](auto i) {
            s.scalars[i] = math::make_scalar(given.scalars[i].re, given.scalars[i].im);
        });
        for_each_constant<LW_MAX_REALS>([&](auto i) { s.numbers[i] = given.reals[i]; });
        for_each_constant<LW_MAX_INTEGERS>([&](auto i) { s.integers[i] = given.integers[i]; });
        /* The register tier is chosen only for the whole range. */
        if (team::in_registers && (design.traits & LW_TAKES_RANGE))
            s.integers[LW_ILO] = 1, s.integers[LW_IHI] = s.n;
        return s;
    }

    /* Inputs move from shared memory to registers, and results back. */
    template <int slot, bool is_result> __forceinline__ void move_slot() const {
        entry<slot> *shared = memory.of<slot>(matrix).data, *held = data<slot>();
#pragma unroll
        for (int i = 0; i < slot_registers<slot>::size; i++)
            (is_result ? shared : held)[i] = (is_result ? held : shared)[i];
    }

    template <bool is_result, bool is_panel> __forceinline__ void move_registers() const {
        for_each_operand<is_result, is_panel>([&](auto index) {
            constexpr int slot = design.roles[decltype(index)()].slot;
            if constexpr (slot != LW_SLOT_INFO) move_slot<slot, is_result>();
        });
        if constexpr (is_result && (design.traits & LW_HAS_PAIRS)) move_slot<LW_SLOT_E, true>();
    }

    /* A part at a time, since CUDA 13.0 can store a pair of equal constants before it has set the
     * second. */
    template <int slot> __forceinline__ void void_slot() const {
        slot_memory<slot> region = memory.of<slot>(matrix);
        extent count = region.rows * region.row_step;
        if constexpr (slot < LW_SLOT_D) count *= sizeof(scalar) / sizeof(real);
#pragma unroll 1
        for (extent i = team::rank(); i < count; i += team::size()) {
            if constexpr (slot == LW_SLOT_PIV)
                region.data[i] = design.traits & LW_COUNTS_IN_PIV ? 0 : i + 1;
            else
                ((real *)region.data)[i] = __int_as_float(0x7fc00000);
        }
    }

    template <bool is_panel> __forceinline__ void finish_results() const {
        constexpr bool keeps_factors =
            (design.traits & LW_KEEPS_FACTORS) && !(design.options & LW_OPTION_NO_PIVOT);
        if (!is_in_memory) move_registers<true, is_panel>();
        if (keeps_factors ? info >= 0 : info == 0) return;
        team::sync();
        for_each_operand<true, is_panel>([&](auto index) {
            constexpr int slot = design.roles[decltype(index)()].slot;
            if constexpr (slot != LW_SLOT_INFO) void_slot<slot>();
        });
    }

    /* Registers that held them from the start would be lost to every ordinary matrix. */
    template <int role = design.outside>
    __forceinline__ math::matrix room_for_vectors(window at) const {
        if constexpr (role == LW_ROOM_IN_WORKSPACE)
            return workspace_as_room(batch, matrix);
        else if constexpr (role >= 0)
            return result_as_room<role>(batch, at, matrix);
        slot_memory<design.vectors> staged = memory.of<design.vectors>(matrix);
        if (!team::in_registers || !design.vectors || !staged.matrix_step) return {};
        return {staged.data, staged.rows, staged.cols, staged.row_step, 1};
    }

    /* Some rows of any long batch differ a little by chance, and all the other matrices would wait
     * for them. They are balanced only if that might prove a singular matrix regular. */
    template <class Slots> __forceinline__ void factor_in_registers(const Slots &s, window at) {
        real least_row = math::infinity(),
             squares = math::sum_of_squares(s.a, math::WHOLE, &least_row);
        info = factor_stage<design.primitive>(&s);
        bool is_singular = design.layout.regions[LW_SLOT_TAU].rows ? math::is_zero(*s.tau) : info;
        is_in_memory = !math::has_like_rows(s.n, squares, least_row,
                                            is_singular ? LW_LIKE_ROWS : LW_DISTANT_ROWS);
        if (!__builtin_expect(is_in_memory, 0)) return;
        rolled::slots again = locals.beside(memory, matrix);
        info = factor_stage<design.primitive, rolled>(&again);
        if constexpr (is_refined && !has_panels) refine<rolled>(again, batch, at, matrix);
        registers = {}; /* which frees them meanwhile */
    }

    template <class Math>
    __forceinline__ void apply_with(const typename Math::slots &s, window at) {
        apply_stage<design.primitive, Math>(&s);
        if constexpr (is_refined)
            if (s.reals) refine<Math>(s, batch, at, matrix);
    }

  public:
    __forceinline__ worker(const lw_batch_arguments &batch, block_memory memory, int count,
                           all_registers<LW_SLOT_COUNT> &registers, local_slots &locals)
        : batch(batch), memory(memory), registers(registers), locals(locals), info(0) {
        int place = is_global ? 0 : threadIdx.x / design.team;
        has_matrix = place < count;
        matrix = min(place, group_size - 1);
    }

    /* The first panel is in its slot already. Returns whether it has been dealt with too. */
    __forceinline__ bool factor(window at) {
        math::slots s = slots();
        s.outside = room_for_vectors(at);
        if constexpr (design.options & LW_OPTION_MIRROR) {
            math::matrix staged = s.a;
            staged.data = memory.of<LW_SLOT_A>(matrix).data;
            if (has_matrix) math::mirror_lower(staged, math::is_hermitian_under(design.options));
        }
        info = left_undone;
        if constexpr (design.tier == LW_TIER_ROWS) info = run_in_rows(&s, has_matrix);
        if (!has_matrix) return true;
        /* One examination serves both eliminations, since it takes long to compile. */
        constexpr bool examines = design.tier == LW_TIER_ROWS &&
                                  (design.primitive == LW_GESV || design.primitive == LW_INV);
        if (examines) s.options |= LW_OPTION_UNEXAMINED;
        bool is_done = info != left_undone;
        if (!is_done) {
            move_registers<false, false>();
            if constexpr (balances_in_memory)
                factor_in_registers(s, at);
            else
                info = factor_stage<design.primitive>(&s);
        }
        if (examines && (info == LW_INFO_SUSPECT || (info == 0 && !is_done)))
            info = math::examine_factors(LW_LU_FACTORS, s.a, s.work, true);
        if constexpr (is_refined && !has_panels && !balances_in_memory)
            if (!is_done) refine<math>(s, batch, at, matrix);
        if (is_done) finish_results<true>();
        finish_results<false>();
        if (team::rank() == 0) *memory.of<LW_SLOT_INFO>(matrix).data = info;
        return is_done;
    }

    __forceinline__ void apply(window at) {
        if (__builtin_expect(is_in_memory, 0)) {
            if constexpr (balances_in_memory) apply_with<rolled>(locals.beside(memory, matrix), at);
            registers = {};
        } else {
            move_registers<false, true>();
            apply_with<math>(slots(), at);
        }
        finish_results<true>();
    }

    __forceinline__ bool is_among(int count) const { return has_matrix && matrix < count; }
};

} // namespace lw
