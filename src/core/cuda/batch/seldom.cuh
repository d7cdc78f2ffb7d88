/* The rarest steps of the eliminations. Unrolled, they would cost every matrix that is held by one
 * thread up to half as many registers again, so there they run on copies in memory. */
#pragma once

#include "staging.cuh"

namespace lw {

using rolled = algorithms<real, stored<design.dtype>::is_complex, warp_team<1>>;

/* Each team has a complex type of its own. */
template <class To, class From> LW_DEVICE void copy_scalar(To *to, From from) {
    if constexpr (stored<design.dtype>::is_complex)
        *to = {from.re, from.im};
    else
        *to = from;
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
                    copy_scalar(&entries[i * n + j], AT(a, i, j));
        }
        rolled::search_factors(rolled::make_matrix(entries, n, n, n, 1),
                               rolled::make_widths(w.below, w.above), is_needed, found, found + n);
        TILE (i, n)
            factors[i] = found[i];
    }
}

/* The operands of kernels/refinement.h. */
template <class Math> struct given_system {
    input_matrix<LW_SLOT_A> of_a;
    input_matrix<LW_SLOT_B> of_b;

    __forceinline__ auto a(extent i, extent j) const { return of_a.template read<Math>(i, j); }
    __forceinline__ auto b(extent i, extent j) const { return of_b.template read<Math>(i, j); }
};

template <int slot> struct slot_copy {
    static constexpr lw_slot_region region = design.layout.regions[slot];
    static constexpr int size = region.rows * region.cols;
    rolled::scalar entries[size ? size : 1];

    __forceinline__ rolled::matrix take(math::matrix a) {
        TILE (i, size)
            copy_scalar(&entries[i], a.data[i]);
        return {entries, a.rows, a.cols, a.row_step, 1};
    }

    __forceinline__ void give_back(math::matrix a) {
        TILE (i, size)
            copy_scalar(&a.data[i], entries[i]);
    }
};

template <class Slots>
LW_DEVICE void refine(Slots s, const lw_batch_arguments &batch, window at, int matrix) {
    constexpr bool is_band = design.traits & LW_HAS_WIDTH;
    if (!__builtin_expect(math::needs_refinement(&s, is_band), 0)) return;
    given_system<either<team::in_registers, rolled, math>> given = {
        {batch, at, matrix, 0}, {batch, at, matrix, at.panel * s.b.cols}};
    extent cols = min((int64_t)s.b.cols, given.of_b.cols);
    if constexpr (!team::in_registers) {
        s.b.cols = cols;
        math::refine(&s, given, is_band);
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
        copy.b.cols = cols, copy.work = work, copy.piv = pivots;
        copy.reals = factors, copy.e = column_factors, copy.scale = scale;
        copy.integers[LW_KL] = s.integers[LW_KL], copy.integers[LW_KU] = s.integers[LW_KU];
        rolled::refine(&copy, given, is_band);
        b.give_back(s.b), u.give_back(s.u);
    }
}

} // namespace lw
