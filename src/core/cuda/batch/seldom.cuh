/* The rarest steps of the eliminations. Unrolled, they would cost every matrix that is held by one
 * thread up to half as many registers again, so there they run on copies in memory. */
#pragma once

#include "staging.cuh"

namespace lw {

using rolled = algorithms<real, stored<design.dtype>::is_complex, warp_team<1>>;

/* Each team has a complex type of its own. */
template <class Math, class Scalar> LW_DEVICE auto as(Scalar x) {
    if constexpr (stored<design.dtype>::is_complex)
        return Math::make_scalar(x.re, x.im);
    else
        return x;
}

template <class Matrix>
LW_DEVICE void search_factors_in_memory(Matrix a, math::widths w, bool is_needed, real *factors,
                                        real *work) {
    if constexpr (!team::in_registers) {
        math::search_factors(a, w, is_needed, factors, work);
    } else {
        constexpr int n = team::in_registers ? design.layout.n : 1;
        rolled::scalar entries[n * n];
        real found[5 * n];
        TILE (i, n) {
            found[i] = factors[i];
            TILE (j, n)
                if (j >= math::first_in_row(w, i) && j < math::end_of_row(a, w, i))
                    entries[i * n + j] = as<rolled>(AT(a, i, j));
        }
        rolled::search_factors(rolled::make_matrix(entries, n, n, n, 1),
                               rolled::make_widths(w.below, w.above), is_needed, found, found + n);
        TILE (i, n)
            factors[i] = found[i];
    }
}

/* The operands of kernels/refinement.h. A team has overwritten its slots, and reads the caller's
 * arrays. */
struct callers_system {
    input_matrix<LW_SLOT_A> a;
    input_matrix<LW_SLOT_B> b;
};

/* One thread has worked in registers, and finds them still in shared memory. */
template <class Math> struct staged_system {
    slot_memory<LW_SLOT_A> of_a;
    slot_memory<LW_SLOT_B> of_b;

    __forceinline__ auto a(int i, int j) const {
        return as<Math>(of_a.data[i * of_a.row_step + j]);
    }
    __forceinline__ auto b(int i, int j) const {
        return as<Math>(of_b.data[i * of_b.row_step + j]);
    }
};

template <int slot> struct slot_copy {
    static constexpr lw_slot_region region = design.layout.regions[slot];
    static constexpr int size = region.rows * region.cols;
    rolled::scalar entries[size ? size : 1];

    __forceinline__ rolled::matrix take(math::matrix a) {
        TILE (i, size)
            entries[i] = as<rolled>(a.data[i]);
        return {entries, a.rows, a.cols, a.row_step, 1};
    }

    __forceinline__ void give_back(math::matrix a) {
        TILE (i, size)
            a.data[i] = as<math>(entries[i]);
    }
};

template <class Slots>
LW_DEVICE void refine(Slots s, const lw_batch_arguments &batch, block_memory memory, window at,
                      int matrix) {
    constexpr bool is_band = design.traits & LW_HAS_WIDTH;
    if (!__builtin_expect(math::needs_refinement(&s, is_band), 0)) return;
    auto of_a = memory.of<LW_SLOT_A>(matrix);
    auto of_b = memory.of<LW_SLOT_B>(matrix);
    if constexpr (!team::in_registers) {
        callers_system given = {{batch, at, matrix, 0}, {batch, at, matrix, at.panel * s.b.cols}};
        s.b.cols = min((int64_t)s.b.cols, given.b.cols);
        math::refine(&s, given, is_band);
    } else if constexpr (design.layout.n <= 4) {
        math::refine(&s, staged_system<math>{of_a, of_b}, is_band);
    } else {
        constexpr int n = team::in_registers ? design.layout.n : 1;
        slot_copy<LW_SLOT_A> a;
        slot_copy<LW_SLOT_B> b;
        slot_copy<LW_SLOT_U> u;
        rolled::scalar work[n];
        real factors[n], column_factors[b.region.cols + 1], scale[2] = {s.scale[0], 1};
        int pivots[n];
        TILE (i, n)
            factors[i] = s.reals[i], pivots[i] = s.piv[i];
        TILE (j, s.b.cols)
            column_factors[j] = s.e[j];
        rolled::slots copy = {s.options, a.take(s.a), b.take(s.b), {}, u.take(s.u)};
        copy.work = work, copy.piv = pivots;
        copy.reals = factors, copy.e = column_factors, copy.scale = scale;
        copy.integers[LW_KL] = s.integers[LW_KL], copy.integers[LW_KU] = s.integers[LW_KU];
        rolled::refine(&copy, staged_system<rolled>{of_a, of_b}, is_band);
        b.give_back(s.b), u.give_back(s.u);
    }
}

} // namespace lw
