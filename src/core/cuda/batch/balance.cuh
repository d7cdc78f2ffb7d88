/* The rarest step of kernels/common/balance.h. Unrolled, it would cost every matrix that is held by
 * one thread up to half as many registers again, so there it runs on a copy. */
#pragma once

#include "design.cuh"

namespace lw {

template <class Matrix>
LW_DEVICE void search_factors_in_memory(Matrix a, math::widths w, bool is_needed, real *factors,
                                        real *work) {
    if constexpr (!team::in_registers) {
        math::search_factors(a, w, is_needed, factors, work);
    } else {
        using rolled = algorithms<real, stored<design.dtype>::is_complex, warp_team<1>>;
        constexpr int n = team::in_registers ? design.layout.n : 1;
        rolled::scalar entries[n * n];
        real found[5 * n];
        TILE (i, n) {
            found[i] = factors[i];
            TILE (j, n)
                if (j >= math::first_in_row(w, i) && j < math::end_of_row(a, w, i))
                    entries[i * n + j] =
                        rolled::make_scalar(math::re(AT(a, i, j)), math::im(AT(a, i, j)));
        }
        rolled::search_factors(rolled::make_matrix(entries, n, n, n, 1),
                               rolled::make_widths(w.below, w.above), is_needed, found, found + n);
        TILE (i, n)
            factors[i] = found[i];
    }
}

} // namespace lw
