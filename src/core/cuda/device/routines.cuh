/* Each public routine as the kernels' stages on suitable views, as lower.c has it for batches. */
#pragma once

#include "call.cuh"

namespace lapackwrap::detail {

template <class Execution, unsigned options, unsigned known_options, class Lead,
          int entries = Lead::rows * Lead::cols>
struct routines : call<Execution, Lead, entries> {
    static_assert(!(options & ~known_options), "this routine does not take one of these options");
    static_assert(!(options & device::trans) || !(options & device::conj_trans),
                  "trans and conj_trans exclude each other");

    using base = call<Execution, Lead, entries>;
    using base::copy, base::for_entries, base::input, base::result, base::scalars, base::vector,
        base::void_entries;
    using typename base::element, typename base::matrix, typename base::real, typename base::scalar,
        typename base::scale_scratch, typename base::slots;
    using math = typename base::math;

    static constexpr int m = Lead::rows, n = Lead::cols, steps = m < n ? m : n;
    static constexpr bool is_upper = options & device::upper, is_right = options & device::right;
    static constexpr bool conjugates = options & device::conj_trans;
    static constexpr bool transposes = options & (device::trans | device::conj_trans);
    static constexpr bool pivots = !(options & device::no_pivot);
    static constexpr bool has_vectors = !(options & device::no_vectors);

    /* Right-hand sides of the given length, which are rows if the matrix stands on their right. */
    template <void apply(const slots *), int length, class B>
    LW_DEVICE int solve(int info, slots s, B b, bool conjugates_b = false) {
        static_assert((is_right ? B::cols : B::rows) == length, "the operands' sizes do not agree");
        return base::template solve<apply, is_right ? B::rows : B::cols>(
            info, s, result(b, is_right), conjugates_b);
    }

    LW_DEVICE slots slots_of(matrix a, const int *piv = nullptr, const element *tau = nullptr) {
        slots s = {};
        s.options = pivots ? 0 : LW_OPTION_NO_PIVOT;
        s.a = a, s.piv = const_cast<int *>(piv), s.tau = scalars(tau),
        s.scalars[LW_ALPHA] = math::one();
        return s;
    }

    LW_DEVICE matrix square(matrix a) {
        static_assert(m == n, "the matrix must be square");
        return a;
    }

    /* Shared memory is the user's, so the probe borrows the column under the first pivot. */
    LW_DEVICE bool may_hide_dependence(lw_factors kind, matrix factors) {
        if constexpr (math::IN_REGISTERS) return math::may_hide_dependence(kind, factors, nullptr);
        constexpr int width = base::place::width;
        matrix x = math::block(factors, 1, 0, steps - 1, 1);
        scalar kept[steps / width + 1];
        int row;
        for_entries(x, [&](int i, int) { kept[i / width] = AT(x, i, 0); });
        real growth = math::probe_upper(math::block(factors, 1, 1, x.rows, x.rows), x, &row);
        for_entries(x, [&](int i, int) {
            scalar in_first_row = math::mul(AT(factors, 0, i + 1), AT(x, i, 0));
            growth = math::larger(growth, math::size_of(in_first_row));
            AT(x, i, 0) = kept[i / width];
        });
        return math::team_max(growth) > math::huge_growth();
    }

    /* For the same reason, each thread judges suspect factors in memory of its own. */
    LW_DEVICE int reviewed(lw_factors kind, matrix factors, int info) {
        bool grows = LW_IS_PROBED(kind, steps) && may_hide_dependence(kind, factors);
        if (info != LW_INFO_SUSPECT && !(info == 0 && grows)) return info;
        using alone =
            typename either<math::IN_REGISTERS, math,
                            lw::algorithms<real, base::is_complex, lw::warp_team<1>>>::type;
        typename alone::scalar work[2 * steps];
        info = alone::examine_factors(kind,
                                      alone::make_matrix((typename alone::scalar *)factors.data,
                                                         factors.rows, factors.cols,
                                                         factors.row_step, factors.col_step),
                                      work, grows);
        math::team_sync();
        return info;
    }

    /* ---- Cholesky. The transpose of an upper triangle is the lower one of conj(a). ---- */

    LW_DEVICE int potrf(Lead a) {
        slots s = slots_of(square(result(a, is_upper)));
        int info = reviewed(LW_CHOLESKY_FACTOR, s.a, math::potrf_factor(&s));
        if (info != 0) void_entries(s.a);
        return info;
    }

    template <class B> LW_DEVICE int potrs(Lead a, B b) {
        slots s = slots_of(square(input(a, is_upper)));
        return solve<math::potrs_apply, n>(math::potrs_factor(&s), s, b, is_upper);
    }

    template <class B> LW_DEVICE int posv(Lead a, B b) {
        return solve<math::potrs_apply, n>(potrf(a), slots_of(input(a, is_upper)), b, is_upper);
    }

    /* ---- LU ---- */

    LW_DEVICE int finish_lu(int info, slots s) {
        if (pivots ? info >= 0 : info == 0) return info;
        void_entries(s.a);
        if (pivots) for_entries(vector(nullptr, steps), [=](int i, int) { s.piv[i] = i + 1; });
        return info;
    }

    LW_DEVICE int getrf(Lead a, int *piv) {
        slots s = slots_of(result(a), piv);
        int info = reviewed(LW_RETURNED_LU_FACTORS, s.a, math::getrf_factor(&s));
        math::clear_on_diagonal(s.a, info);
        return finish_lu(info, s);
    }

    template <class B> LW_DEVICE int getrs(Lead a, const int *piv, B b) {
        slots s = slots_of(square(input(a)), piv);
        if (transposes) s.options |= LW_OPTION_TRANSPOSE;
        int info = pivots && math::has_bad_pivot(&s) ? device::bad_index
                                                     : math::first_zero_on_diagonal(s.a);
        return solve<math::getrs_apply, n>(info, s, b, conjugates);
    }

    /* The factors are scaled back last, since that can round them. */
    LW_DEVICE void unscale_factors(slots s) {
        math::scale_upper(s.a, -math::exponent_of(s.scale[0]));
    }

    template <class B> LW_DEVICE int gesv(Lead a, int *piv, B b) {
        slots s = slots_of(square(result(a)), piv);
        scale_scratch scale;
        s.scale = scale.data();
        int info = reviewed(LW_LU_FACTORS, s.a, math::gesv_factor(&s));
        solve<math::gesv_apply, n>(info, s, b);
        unscale_factors(s);
        return finish_lu(info, s);
    }

    /* ---- Triangular and tridiagonal ---- */

    template <class B> LW_DEVICE int trsm(Lead a, B b) {
        constexpr bool flips = transposes != is_right;
        slots s = slots_of(square(input(a, flips)));
        s.options = (is_upper != flips ? LW_OPTION_UPPER : 0) |
                    (options & device::unit_diagonal ? LW_OPTION_UNIT : LW_OPTION_CHECK_DIAGONAL);
        return solve<math::trsm_apply, n>(math::trsm_factor(&s), s, b, conjugates);
    }

    LW_DEVICE int gtsv(const element *dl, const element *d, const element *du, Lead b,
                       element *work) {
        scalar *space = scalars(work);
        slots s = slots_of(copy(vector(scalars(d), m), vector(space, m)));
        s.u = copy(vector(scalars(du), m - 1), vector(space + m, m - 1));
        s.v = copy(vector(scalars(dl), m - 1), vector(space + 2 * m, m - 1));
        s.work = space + 3 * m;
        s.piv = reinterpret_cast<int *>(space + 4 * m);
        scale_scratch scale;
        s.scale = scale.data();
        return solve<math::gtsv_apply, m>(math::gtsv_factor(&s), s, b);
    }

    /* ---- QR. LQ is QR of the transpose, which conjugates tau and Q. ---- */

    LW_DEVICE int finish_qr(int info, slots s, bool is_lq) {
        if (is_lq) math::conjugate_entries(vector(s.tau, steps));
        if (info == 0) return 0;
        void_entries(s.a);
        void_entries(vector(s.tau, steps));
        return info;
    }

    LW_DEVICE int geqrf(Lead a, element *tau, bool is_lq = false) {
        slots s = slots_of(result(a, is_lq), nullptr, tau);
        return finish_qr(math::geqrf_factor(&s), s, is_lq);
    }

    LW_DEVICE int gelqf(Lead a, element *tau) { return geqrf(a, tau, true); }

    /* With an odd step, a team that goes down a column meets in no bank of shared memory. */
    LW_DEVICE matrix padded_like(matrix a, scalar *data) {
        return math::make_matrix(data, a.rows, a.cols, a.cols | 1, 1);
    }

    LW_DEVICE int form_q(Lead a, const element *tau, element *work, bool is_lq) {
        matrix q = result(a, is_lq);
        slots s = slots_of(copy(q, padded_like(q, scalars(work + steps))), nullptr, work);
        copy(vector(scalars(tau), steps), vector(s.tau, steps), is_lq);
        s.u = q;
        return math::orgqr_factor(&s);
    }

    LW_DEVICE int orgqr(Lead a, const element *tau, element *work) {
        static_assert(m >= n, "orgqr needs at least as many rows as columns");
        return form_q(a, tau, work, false);
    }

    LW_DEVICE int orglq(Lead a, const element *tau, element *work) {
        static_assert(m <= n, "orglq needs at least as many columns as rows");
        return form_q(a, tau, work, true);
    }

    template <bool is_lq, class C> LW_DEVICE int multiply(Lead a, const scalar *tau, C c) {
        constexpr bool is_adjoint = (transposes != is_right) != is_lq;
        slots s = slots_of(input(a, is_lq));
        s.tau = const_cast<scalar *>(tau);
        s.options = is_adjoint ? LW_OPTION_ADJOINT : 0;
        return solve<math::ormqr_apply, is_lq ? n : m>(0, s, c, is_adjoint != conjugates);
    }

    template <class C> LW_DEVICE int ormqr(Lead a, const element *tau, C c) {
        return multiply<false>(a, scalars(tau), c);
    }

    template <class C> LW_DEVICE int ormlq(Lead a, const element *tau, C c) {
        if constexpr (base::is_complex) {
            typename base::place::template scratch<scalar, steps> conjugated;
            copy(vector(scalars(tau), steps), vector(conjugated.data(), steps), true);
            return multiply<true>(a, conjugated.data(), c);
        } else {
            return multiply<true>(a, tau, c);
        }
    }

    template <class B> LW_DEVICE int gels(Lead a, element *tau, B b) {
        constexpr bool is_lq = m < n, is_adjoint = transposes != is_lq;
        slots s = slots_of(result(a, is_lq), nullptr, tau);
        s.options = is_adjoint ? LW_OPTION_WIDE : 0;
        scale_scratch scale;
        s.scale = scale.data();
        int info = reviewed(LW_QR_FACTORS, s.a, math::gels_factor(&s));
        solve<math::gels_apply, is_lq ? n : m>(info, s, b, is_adjoint != conjugates);
        unscale_factors(s);
        return finish_qr(info, s, is_lq);
    }

    /* ---- Eigenproblems ---- */

    LW_DEVICE int finish_spectrum(int info, slots s) {
        if (info == 0) return 0;
        void_entries(s.u);
        for_entries(vector(nullptr, m), [=](int i, int) { s.d[i] = base::not_a_number(); });
        return info;
    }

    LW_DEVICE int syevd(Lead a, real *w, element *work) {
        matrix lower = square(input(a, is_upper));
        scalar *space = scalars(work);
        slots s = slots_of(copy(lower, padded_like(lower, space + 6 * n), is_upper, true));
        s.tau = space, s.work = space + n, s.d = w;
        s.reals = reinterpret_cast<real *>(space + 3 * n);
        if constexpr (has_vectors)
            s.u = result(a);
        else
            s.u = math::no_columns(s.a);
        return finish_spectrum(math::syevd_factor(&s), s);
    }

    template <class V> LW_DEVICE int stevd(Lead d, const element *e, V v, element *work) {
        static_assert(!base::is_complex, "stevd takes real types only");
        static_assert(n == 1 && V::rows == m && V::cols == (has_vectors ? m : 0),
                      "d must be a column, and v a square of its length");
        slots s = {};
        s.n = m, s.u = result(v), s.reals = work + 2 * m;
        s.d = copy(input(d), vector(work, m)).data;
        s.e = copy(vector(e, m - 1), vector(work + m, m - 1)).data;
        int info = finish_spectrum(math::stevd_factor(&s), s);
        copy(vector(s.d, m), result(d));
        return info;
    }
};

} // namespace lapackwrap::detail
