/* The steps that the routines have in common. */
#pragma once

#include "execution.cuh"

namespace lapackwrap::detail {

/* Above this a thread runs out of registers, and unrolling would only slow the compiler. */
constexpr int register_bytes = 576;

template <class View> LW_DEVICE constexpr int rows_of(const View &) { return View::rows; }
template <class View> LW_DEVICE constexpr int cols_of(const View &) { return View::cols; }

/* `Lead` is the view that sets the type, and the routine works on about `entries` elements. */
template <class Execution, class Lead, int entries> struct call {
    using element = element_of<Lead>;
    using real = real_of<Lead>;
    static constexpr bool is_complex = number_kind<element>::is_complex;
    using place = execution<Execution, entries * sizeof(element) <= register_bytes>;
    using math = lw::algorithms<real, is_complex, typename place::team>;
    using scalar = typename math::scalar;
    using matrix = typename math::matrix;
    using slots = typename math::slots;

    LW_DEVICE bool enter() {
        if (!place::is_launched()) return false;
        place::sync();
        return true;
    }

    LW_DEVICE int leave(int info) {
        place::sync();
        return info;
    }

    /* The kernels know no const, and are given such operands only where they read. */
    LW_DEVICE scalar *scalars(const element *data) { return (scalar *)data; }

    template <class View> LW_DEVICE matrix input(View view, bool transposes = false) {
        static_assert(is_same<element_of<View>, element>, "operands must have the same type");
        matrix a = math::make_matrix(scalars(view.data), rows_of(view), cols_of(view),
                                     view.row_step, view.col_step);
        return transposes ? math::transposed(a) : a;
    }

    template <class View> LW_DEVICE matrix result(View view, bool transposes = false) {
        static_assert(is_same<typename View::element, element_of<View>>,
                      "an operand that is overwritten must not be const");
        return input(view, transposes);
    }

    LW_DEVICE matrix vector(const scalar *data, int length) {
        return math::make_matrix(const_cast<scalar *>(data), length, 1, 1, 0);
    }

    /* Calls visit(i, j) once for each entry of a, shared out over the team. */
    template <class Visit> LW_DEVICE void for_entries(matrix a, Visit visit) {
#pragma unroll(math::IN_REGISTERS ? 1024 : 1)
        for (int i = math::team_rank(); i < a.rows; i += math::team_size())
#pragma unroll(math::IN_REGISTERS ? 1024 : 1)
            for (int j = 0; j < a.cols; j++)
                visit(i, j);
        math::team_sync();
    }

    LW_DEVICE matrix copy(matrix from, matrix to, bool conjugates = false, bool is_lower = false) {
        for_entries(to, [=](int i, int j) {
            if (!is_lower || j <= i) AT(to, i, j) = math::conjugate_if(conjugates, AT(from, i, j));
        });
        return to;
    }

    LW_DEVICE real not_a_number() { return __int_as_float(0x7fc00000); }

    LW_DEVICE void void_entries(matrix a) {
        math::team_sync();
        for_entries(a, [=](int i, int j) {
            AT(a, i, j) = math::make_scalar(not_a_number(), not_a_number());
        });
    }

    /* Where a factor stage that scales the matrix says by how much. */
    using scale_scratch = typename place::template scratch<real, 1>;

    /* Runs an apply stage on each panel of b, which has `count` columns. The kernels have no
     * conjugated views, so b is conjugated there and back instead of the matrix. */
    template <void apply(const slots *), int count>
    LW_DEVICE int solve(int info, slots s, matrix b, bool conjugates = false) {
        constexpr int width = place::template panel<count>;
        typename place::template scratch<real, width + 1> column_factors;
        s.e = column_factors.data();
#pragma unroll 1
        for (int first = 0; first < b.cols; first += width) {
            int cols = math::team_size() == 1 ? width : math::least(width, b.cols - first);
            s.b = math::block(b, 0, first, b.rows, cols);
            if (info != 0) {
                void_entries(s.b);
                continue;
            }
            if (conjugates) math::conjugate_entries(s.b);
            apply(&s);
            if (conjugates) math::conjugate_entries(s.b);
        }
        return info;
    }
};

} // namespace lapackwrap::detail
