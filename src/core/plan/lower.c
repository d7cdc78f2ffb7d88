/* Options become views here, so that engines meet few cases and nothing is copied. */
#include <inttypes.h>

#include "base/error.h"
#include "routines.h"

static void take_adjoint(lw_view *view) {
    lw_transpose(view);
    lw_conjugate(view);
}

static void drop_input(lw_problem *problem, lw_slot slot) {
    lw_view *kept = problem->views;
    FOR_VIEWS (view, problem)
        if (view->is_result || view->slot != slot) *kept++ = *view;
    problem->view_count = (int)(kept - problem->views);
}

static bool is_zero(lw_scalar x) { return x.re == 0 && x.im == 0; }

static int check_real(const lw_problem *problem, const char *name, lw_scalar x) {
    if (x.im == 0) return 0;
    return lw_fail(LW_ERROR_TYPE, problem->name, "%s must be real, and is %g%+gi", name, x.re,
                   x.im);
}

/* ---- LU, Cholesky and triangular systems ---- */

int lw_lower_getrf(lw_problem *problem) {
    bool pivots = !(problem->flags & LW_NO_PIVOT);
    if (pivots == (lw_result(problem, LW_SLOT_PIV) != NULL)) return 0;
    return lw_fail(LW_ERROR_ARGUMENT, problem->name,
                   pivots ? "piv is required" : "piv must be absent without pivoting");
}

int lw_lower_given_lu(lw_problem *problem) {
    if (!lw_input(problem, LW_SLOT_PIV)) problem->options |= LW_OPTION_NO_PIVOT;
    if (problem->flags & (LW_TRANS | LW_CONJ_TRANS)) problem->options |= LW_OPTION_TRANSPOSE;
    /* A^H x = b is A^T conj(x) = conj(b). */
    FOR_VIEWS (view, problem)
        if (view->slot == LW_SLOT_B && (problem->flags & LW_CONJ_TRANS)) lw_conjugate(view);
    return 0;
}

/* The upper triangle of a Hermitian matrix, and its factor U, are the adjoints of the lower ones.
 */
int lw_lower_hermitian(lw_problem *problem) {
    if (!(problem->flags & LW_UPPER)) return 0;
    /* With the factor as the only result, the two conjugations cancel. */
    bool conjugates = problem->primitive != LW_POTRF;
    FOR_VIEWS (view, problem)
        if (view->part == LW_PART_UPPER || view->slot == LW_SLOT_A)
            (conjugates ? take_adjoint : lw_transpose)(view);
    return 0;
}

/* Which triangle holds the factors decides their order of pivots, so that is left to the engines.
 */
int lw_lower_indefinite(lw_problem *problem) {
    if (problem->flags & LW_UPPER) problem->options |= LW_OPTION_UPPER;
    if ((problem->flags & LW_SYMMETRIC) && lw_is_complex(problem->dtype))
        problem->options |= LW_OPTION_SYMMETRIC;
    return 0;
}

int lw_lower_sysv(lw_problem *problem) {
    lw_lower_indefinite(problem);
    if (problem->options & LW_OPTION_UPPER)
        (problem->options & LW_OPTION_SYMMETRIC ? lw_transpose : take_adjoint)(&problem->views[0]);
    problem->options = (problem->options & ~LW_OPTION_UPPER) | LW_OPTION_MIRROR;
    return 0;
}

int lw_lower_chud(lw_problem *problem) {
    if (problem->flags & LW_DOWNDATE) problem->options |= LW_OPTION_DOWNDATE;
    return lw_lower_hermitian(problem);
}

int lw_lower_condition(lw_problem *problem) {
    /* Up to here the whole inverse takes no longer than the solves of an estimate. */
    enum { EXACT_ORDER = 12 };
    problem->sizes.k = problem->sizes.n <= EXACT_ORDER ? problem->sizes.n : 2;
    if (problem->flags & LW_TRANS) problem->options |= LW_OPTION_TRANSPOSE;
    return lw_lower_hermitian(problem);
}

int lw_lower_trsm(lw_problem *problem) {
    if (problem->views[0].part == LW_PART_UPPER) problem->options |= LW_OPTION_UPPER;
    if (problem->flags & LW_UNIT_DIAGONAL) problem->options |= LW_OPTION_UNIT;
    return lw_is_complex(problem->dtype)
               ? 0
               : check_real(problem, "alpha", problem->parameters.scalars[LW_ALPHA]);
}

int lw_lower_trtrs(lw_problem *problem) {
    problem->parameters.scalars[LW_ALPHA] = (lw_scalar){1, 0};
    if (!(problem->flags & LW_UNIT_DIAGONAL)) problem->options |= LW_OPTION_CHECK_DIAGONAL;
    return lw_lower_trsm(problem);
}

/* ---- Bands ---- */

/* Turns diagonals in rows into `count` columns, from diagonal `first` on or back. Those that lie
 * wholly outside the matrix are so left out. */
static void take_diagonals(lw_view *ab, int64_t first, int64_t count, bool goes_back) {
    if (ab->data) ab->data += first * ab->row_stride;
    ab->rows = count;
    ab->row_stride = count == 1 ? 0 : goes_back ? -ab->row_stride : ab->row_stride;
    lw_transpose(ab);
}

int lw_lower_gbsv(lw_problem *problem) {
    int64_t *widths = problem->parameters.integers, kl = widths[LW_KL], ku = widths[LW_KU];
    if (kl < 0 || ku < 0)
        return lw_fail(LW_ERROR_ARGUMENT, problem->name,
                       "kl and ku must be 0 or more, but are %" PRId64 " and %" PRId64, kl, ku);
    int64_t most = lw_max(problem->sizes.n - 1, 0);
    int64_t below = widths[LW_KL] = lw_min(kl, most), above = widths[LW_KU] = lw_min(ku, most);
    take_diagonals(&problem->views[0], ku + below, below + above + 1, true);
    problem->sizes.k = 2 * below + above + 1;
    return 0;
}

int lw_lower_pbsv(lw_problem *problem) {
    lw_view *ab = &problem->views[0];
    if (ab->rows == 0)
        return lw_fail(LW_ERROR_SHAPE, problem->name, "ab has 0 rows, and so no main diagonal");
    bool is_upper = problem->flags & LW_UPPER;
    problem->sizes.k = lw_min(ab->rows, lw_max(problem->sizes.n, 1));
    take_diagonals(ab, is_upper ? ab->rows - 1 : 0, problem->sizes.k, is_upper);
    if (is_upper) lw_conjugate(ab), problem->options |= LW_OPTION_UPPER;
    return 0;
}

/* ---- QR, least squares and the SVD ---- */

int lw_lower_geqp3(lw_problem *problem) {
    if (lw_input(problem, LW_SLOT_PIV)) problem->options |= LW_OPTION_FIXED_COLUMNS;
    return 0;
}

int lw_lower_orgqr(lw_problem *problem) {
    if (problem->sizes.m >= problem->sizes.n) return 0;
    return lw_fail(LW_ERROR_SHAPE, problem->name,
                   "factors has room for %" PRId64
                   " orthonormal vectors, but their length is %" PRId64,
                   problem->sizes.n, problem->sizes.m);
}

/* Engines apply Q or Q^H from the left; a remaining conjugation moves to the other operand. */
static int lower_multiply(lw_problem *problem, bool is_lq) {
    bool transposed =
        !!(problem->flags & (LW_TRANS | LW_CONJ_TRANS)) ^ !!(problem->flags & LW_RIGHT) ^ is_lq;
    bool conjugated = !!(problem->flags & LW_CONJ_TRANS) ^ is_lq;
    if (transposed) problem->options |= LW_OPTION_ADJOINT;
    FOR_VIEWS (view, problem)
        if (view->slot == LW_SLOT_B && transposed != conjugated) lw_conjugate(view);
    return 0;
}

int lw_lower_ormqr(lw_problem *problem) { return lower_multiply(problem, false); }
int lw_lower_ormlq(lw_problem *problem) { return lower_multiply(problem, true); }

int lw_lower_qr(lw_problem *problem) {
    const lw_view *q = lw_result(problem, LW_SLOT_U);
    problem->sizes.k = q ? q->cols : 0;
    return 0;
}

int lw_lower_gels(lw_problem *problem) {
    lw_sizes sizes = problem->sizes;
    if (sizes.m >= sizes.n) return 0;
    take_adjoint(&problem->views[0]);
    problem->sizes.m = sizes.n;
    problem->sizes.n = sizes.m;
    problem->options |= LW_OPTION_WIDE;
    return 0;
}

int lw_lower_gelsd(lw_problem *problem) {
    double *rcond = &problem->parameters.reals[LW_RCOND];
    /* A cutoff above the rounding error of single precision would drop real directions. */
    problem->dtype = lw_double_dtype(problem->dtype);
    if (*rcond < 0) *rcond = DBL_EPSILON * (double)lw_max(problem->sizes.m, problem->sizes.n);
    problem->sizes.k = lw_min(problem->sizes.m, problem->sizes.n);
    return lw_lower_gels(problem);
}

int lw_lower_gesdd(lw_problem *problem) {
    lw_lower_gels(problem);
    FOR_VIEWS (view, problem) {
        if (view->slot != LW_SLOT_U && view->slot != LW_SLOT_V) continue;
        problem->sizes.k = problem->flags & LW_REDUCED ? problem->sizes.n : problem->sizes.m;
        if (problem->options & LW_OPTION_WIDE) view->slot = LW_SLOT_U + LW_SLOT_V - view->slot;
    }
    return 0;
}

int lw_lower_gesvd(lw_problem *problem) {
    problem->options |= LW_OPTION_QR_ITERATION;
    return lw_lower_gesdd(problem);
}

/* ---- Eigenproblems ---- */

int lw_lower_eigen(lw_problem *problem) {
    problem->sizes.k = lw_result(problem, LW_SLOT_U) ? problem->sizes.n : 0;
    return lw_lower_hermitian(problem);
}

int lw_lower_subset(lw_problem *problem) {
    int64_t n = problem->sizes.n, *range = problem->parameters.integers;
    int64_t il = range[LW_IL], iu = range[LW_IU];
    if (il < 1 || il > lw_max(n, 1) || iu < lw_min(il, n) || iu > n)
        return lw_fail(LW_ERROR_ARGUMENT, problem->name,
                       "1 <= il <= iu <= n must hold, but they are %" PRId64 ", %" PRId64
                       " and %" PRId64,
                       il, iu, n);
    if (iu - il + 1 < n) problem->options |= LW_OPTION_SUBSET;
    return lw_lower_eigen(problem);
}

int lw_lower_geev(lw_problem *problem) {
    int sets = lw_result(problem, LW_SLOT_U) ? 2 : lw_result(problem, LW_SLOT_V) != NULL;
    problem->sizes.k = sets * problem->sizes.n;
    return 0;
}

int lw_lower_gees(lw_problem *problem) {
    uint32_t flags = problem->flags;
    if (flags & (LW_SORT_LHP | LW_SORT_RHP | LW_SORT_IUC | LW_SORT_OUC))
        problem->options |= LW_OPTION_SORT;
    problem->parameters.integers[LW_REGION] = flags & LW_SORT_LHP   ? LW_LEFT_HALF
                                              : flags & LW_SORT_RHP ? LW_RIGHT_HALF
                                              : flags & LW_SORT_IUC ? LW_INSIDE_CIRCLE
                                                                    : LW_OUTSIDE_CIRCLE;
    return lw_lower_eigen(problem);
}

int lw_lower_trsen(lw_problem *problem) {
    problem->options |= LW_OPTION_SORT;
    return 0;
}

/* LAPACK's upper reduction is its lower one with every index running backwards. */
int lw_lower_tridiagonal(lw_problem *problem) {
    problem->parameters.integers[LW_ILO] = 1;
    problem->parameters.integers[LW_IHI] = problem->sizes.n;
    if (!(problem->flags & LW_UPPER)) return 0;
    FOR_VIEWS (view, problem) {
        if (view->part == LW_PART_UPPER) view->part = LW_PART_LOWER;
        if (view->data && view->rows > 0)
            view->data += (view->rows - 1) * view->row_stride + (view->cols - 1) * view->col_stride;
        view->row_stride = -view->row_stride;
        view->col_stride = -view->col_stride;
    }
    return 0;
}

int lw_lower_hessenberg(lw_problem *problem) {
    int64_t n = problem->sizes.n, *range = problem->parameters.integers;
    if (range[LW_IHI] < 0) range[LW_IHI] = n;
    int64_t ilo = range[LW_ILO], ihi = range[LW_IHI];
    if (ilo >= 1 && ilo <= lw_max(n, 1) && ihi >= lw_min(ilo, n) && ihi <= n) return 0;
    return lw_fail(LW_ERROR_ARGUMENT, problem->name,
                   "1 <= ilo <= ihi <= n must hold, but they are %" PRId64 ", %" PRId64
                   " and %" PRId64,
                   ilo, ihi, n);
}

int lw_lower_step(lw_problem *problem) {
    if (lw_input(problem, LW_SLOT_D)) problem->options |= LW_OPTION_WEIGHTED;
    if (lw_input(problem, LW_SLOT_PIV)) problem->options |= LW_OPTION_RANKED;
    if (lw_input(problem, LW_SLOT_SCALE)) problem->options |= LW_OPTION_OWN_TOLERANCE;
    if (problem->flags & LW_ABSOLUTE) problem->options |= LW_OPTION_ABSOLUTE;
    return 0;
}

/* The composition has chosen the options. */
int lw_lower_function(lw_problem *problem) {
    problem->options |= (uint32_t)problem->parameters.integers[0];
    /* Only a complex one needs the room that this gives. */
    if (problem->primitive == LW_HERMITIAN_FUNCTION && lw_is_complex(problem->dtype))
        problem->sizes.k = problem->sizes.n;
    return 0;
}

/* ---- Products ---- */

static int lower_scalars(lw_problem *problem, lw_slot addend, bool must_be_real) {
    const lw_scalar *scalars = problem->parameters.scalars;
    if (must_be_real) {
        int error = check_real(problem, "alpha", scalars[LW_ALPHA]);
        if (error || (error = check_real(problem, "beta", scalars[LW_BETA]))) return error;
    }
    if (is_zero(scalars[LW_BETA]))
        drop_input(problem, addend);
    else if (lw_input(problem, addend))
        problem->options |= LW_OPTION_ADDEND;
    else
        return lw_fail(LW_ERROR_ARGUMENT, problem->name,
                       "beta is not 0, but there is no array for it to multiply");

    if (is_zero(scalars[LW_ALPHA])) {
        problem->sizes.n = 0;
        FOR_VIEWS (view, problem) {
            if (view->slot == LW_SLOT_A) view->cols = view->col_stride = 0;
            if (view->slot == LW_SLOT_B) view->rows = view->row_stride = 0;
        }
    }
    return 0;
}

int lw_lower_gemm(lw_problem *problem) {
    for (int i = LW_ALPHA; problem->dtype == LW_INT32 && i <= LW_BETA; i++) {
        double x = problem->parameters.scalars[i].re;
        if (!(x >= INT32_MIN && x <= INT32_MAX && x == (int32_t)x))
            return lw_fail(LW_ERROR_TYPE, problem->name,
                           "%s is %g, but a product of 8-bit integers is int32; scale the result "
                           "instead, or convert a factor",
                           i == LW_ALPHA ? "alpha" : "beta", x);
    }
    return lower_scalars(problem, LW_SLOT_C, !lw_is_complex(problem->dtype));
}

int lw_lower_dot(lw_problem *problem) {
    if (problem->flags & LW_CONJ) lw_conjugate(&problem->views[0]);
    problem->parameters.scalars[LW_ALPHA] = (lw_scalar){1, 0};
    problem->parameters.scalars[LW_BETA] = (lw_scalar){0, 0};
    return lw_lower_gemm(problem);
}

int lw_lower_ger(lw_problem *problem) {
    if (problem->flags & LW_CONJ) lw_conjugate(&problem->views[1]);
    problem->parameters.scalars[LW_BETA] = (lw_scalar){lw_input(problem, LW_SLOT_C) != NULL, 0};
    return lw_lower_gemm(problem);
}

int lw_lower_syrk(lw_problem *problem) {
    return lower_scalars(problem, LW_SLOT_U, !lw_is_complex(problem->dtype));
}

int lw_lower_herk(lw_problem *problem) {
    if (lw_is_complex(problem->dtype)) problem->options |= LW_OPTION_ADJOINT;
    return lower_scalars(problem, LW_SLOT_U, true);
}
