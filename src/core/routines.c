/* Every routine, described once. */
#include <string.h>

#include "lower.h"
#include "routine.h"

/* clang-format off */
#define IN(name, shape, slot, traits)        {#name, #shape, LW_SLOT_##slot, traits, -1}
#define OVER(input, name, shape, slot, traits) {#name, #shape, LW_SLOT_##slot, LW_IS_RESULT | (traits), input}
#define OUT(name, shape, slot, traits)       OVER(-1, name, shape, slot, traits)
#define INFO                                 OUT(info, , INFO, OPTIONAL)
/* The right-hand side at `position`, and the solution that may replace it. */
#define B_TO_X(position)                     IN(b, nr, B, VECTOR), OVER(position, x, nr, B, VECTOR)

enum {
    OPTIONAL = LW_IS_OPTIONAL, COMPLEX = LW_IS_COMPLEX, VECTOR = LW_MAY_BE_VECTOR,
    TRIANGLE = LW_IS_TRIANGLE, ADJOINT = LW_OP_ADJOINT, SIDE = LW_OP_SIDE,

    TRANS = LW_TRANS | LW_CONJ_TRANS,
    TRIANGULAR = LW_UPPER | TRANS | LW_UNIT_DIAGONAL,
    SORT = LW_SORT_LHP | LW_SORT_RHP | LW_SORT_IUC | LW_SORT_OUC,
};

const lw_routine lw_routines[LW_ROUTINE_COUNT] = {
    [LW_ROUTINE_GETRF] = {"getrf", LW_GETRF, LW_NO_PIVOT | LW_PIVOTS_FROM_ZERO, lw_lower_getrf,
        .operands = {IN(a, mn, A, 0), OVER(0, lu, mn, A, 0), OUT(piv, p, PIV, OPTIONAL), INFO}},
    [LW_ROUTINE_GETRS] = {"getrs", LW_GETRS, TRANS | LW_PIVOTS_FROM_ZERO, lw_lower_given_lu,
        .operands = {IN(lu, nn, A, 0), IN(piv, n, PIV, OPTIONAL), B_TO_X(2), INFO}},
    [LW_ROUTINE_GESV] = {"gesv", LW_GESV, LW_NO_PIVOT, NULL,
        .operands = {IN(a, nn, A, 0), B_TO_X(1), INFO}},
    [LW_ROUTINE_GETRI] = {"getri", LW_GETRI, LW_PIVOTS_FROM_ZERO, lw_lower_given_lu,
        .operands = {IN(lu, nn, A, 0), IN(piv, n, PIV, OPTIONAL), OVER(0, inv, nn, U, 0), INFO}},
    [LW_ROUTINE_INV] = {"inv", LW_INV, 0, NULL,
        .operands = {IN(a, nn, A, 0), OVER(0, inv, nn, U, 0), INFO}},
    [LW_ROUTINE_DET] = {"det", LW_DET, 0, NULL,
        .operands = {IN(a, nn, A, 0), OUT(det, , TAU, 0), INFO}},
    [LW_ROUTINE_SLOGDET] = {"slogdet", LW_SLOGDET, 0, NULL,
        .operands = {IN(a, nn, A, 0), OUT(sign, , TAU, 0), OUT(logabsdet, , D, 0), INFO}},

    [LW_ROUTINE_POTRF] = {"potrf", LW_POTRF, LW_UPPER, lw_lower_hermitian,
        .operands = {IN(a, nn, A, TRIANGLE), OVER(0, c, nn, A, 0), INFO}},
    [LW_ROUTINE_POTRS] = {"potrs", LW_POTRS, LW_UPPER, lw_lower_hermitian,
        .operands = {IN(c, nn, A, TRIANGLE), B_TO_X(1), INFO}},
    [LW_ROUTINE_POSV] = {"posv", LW_POSV, LW_UPPER, lw_lower_hermitian,
        .operands = {IN(a, nn, A, TRIANGLE), B_TO_X(1), INFO}},
    [LW_ROUTINE_TRTRS] = {"trtrs", LW_TRSM, TRIANGULAR, lw_lower_trtrs,
        .operands = {IN(a, nn, A, TRIANGLE | LW_OP_A), B_TO_X(1), INFO}},
    [LW_ROUTINE_GTSV] = {"gtsv", LW_GTSV, LW_NO_PIVOT, NULL,
        .operands = {IN(dl, e, V, 0), IN(d, n, A, 0), IN(du, e, U, 0), B_TO_X(3), INFO}},

    [LW_ROUTINE_GEQRF] = {"geqrf", LW_GEQRF, 0, NULL,
        .operands = {IN(a, mn, A, 0), OVER(0, factors, mn, A, 0), OUT(tau, p, TAU, 0), INFO}},
    [LW_ROUTINE_GELQF] = {"gelqf", LW_GEQRF, 0, NULL,
        .operands = {IN(a, mn, A, ADJOINT), OVER(0, factors, mn, A, ADJOINT), OUT(tau, p, TAU, 0),
                     INFO}},
    [LW_ROUTINE_GEQP3] = {"geqp3", LW_GEQP3, 0, lw_lower_geqp3,
        .operands = {IN(a, mn, A, 0), IN(jpvt, n, PIV, OPTIONAL), OVER(0, factors, mn, A, 0),
                     OUT(jpvt, n, PIV, 0), OUT(tau, p, TAU, 0), INFO}},
    [LW_ROUTINE_ORGQR] = {"orgqr", LW_ORGQR, 0, lw_lower_orgqr,
        .operands = {IN(factors, mn, A, 0), IN(tau, p, TAU, 0), OVER(0, q, mn, U, 0), INFO}},
    [LW_ROUTINE_ORGLQ] = {"orglq", LW_ORGQR, 0, lw_lower_orgqr,
        .operands = {IN(factors, mn, A, ADJOINT), IN(tau, p, TAU, 0), OVER(0, q, mn, U, ADJOINT),
                     INFO}},
    [LW_ROUTINE_ORMQR] = {"ormqr", LW_ORMQR, TRANS | LW_RIGHT, lw_lower_ormqr,
        .operands = {IN(factors, mn, A, 0), IN(tau, p, TAU, 0), IN(c, mr, B, VECTOR | SIDE),
                     OVER(2, product, mr, B, VECTOR | SIDE), INFO}},
    [LW_ROUTINE_ORMLQ] = {"ormlq", LW_ORMQR, TRANS | LW_RIGHT, lw_lower_ormlq,
        .operands = {IN(factors, mn, A, ADJOINT), IN(tau, p, TAU, 0), IN(c, mr, B, VECTOR | SIDE),
                     OVER(2, product, mr, B, VECTOR | SIDE), INFO}},
    [LW_ROUTINE_QR] = {"qr", LW_QR, LW_REDUCED, lw_lower_qr,
        .operands = {IN(a, mn, A, 0), OVER(0, q, mM, U, OPTIONAL), OVER(0, r, Mn, A, 0), INFO}},
    [LW_ROUTINE_GELS] = {"gels", LW_GELS, TRANS, lw_lower_gels,
        .operands = {IN(a, mn, A, LW_OP_A), IN(b, mr, B, VECTOR), OVER(1, x, nr, B, VECTOR), INFO}},
    [LW_ROUTINE_GELSD] = {"gelsd", LW_GELSD, 0, lw_lower_gelsd,
        .operands = {IN(a, mn, A, 0), IN(b, mr, B, VECTOR), OVER(1, x, nr, B, VECTOR),
                     OUT(s, p, D, OPTIONAL), OUT(rank, , PIV, OPTIONAL), INFO}},

    [LW_ROUTINE_SYEVD] = {"syevd", LW_SYEVD, LW_UPPER, lw_lower_eigen,
        .operands = {IN(a, nn, A, TRIANGLE), OUT(w, n, D, 0), OVER(0, v, nn, U, OPTIONAL), INFO}},
    [LW_ROUTINE_SYGVD] = {"sygvd", LW_SYGVD, LW_UPPER, lw_lower_eigen,
        .operands = {IN(a, nn, A, TRIANGLE), IN(b, nn, V, TRIANGLE), OUT(w, n, D, 0),
                     OVER(0, v, nn, U, OPTIONAL), INFO}},
    [LW_ROUTINE_STEVD] = {"stevd", LW_STEVD, 0, lw_lower_eigen, .traits = LW_REAL_ONLY,
        .operands = {IN(d, n, D, 0), IN(e, e, E, 0), OUT(w, n, D, 0), OUT(v, nn, U, OPTIONAL),
                     INFO}},
    [LW_ROUTINE_SYTRD] = {"sytrd", LW_SYTRD, LW_UPPER, lw_lower_tridiagonal,
        .operands = {IN(a, nn, A, TRIANGLE), OVER(0, factors, nn, A, 0), OUT(d, n, D, 0),
                     OUT(e, e, E, 0), OUT(tau, e, TAU, 0), INFO}},
    [LW_ROUTINE_ORGTR] = {"orgtr", LW_ORGHR, LW_UPPER, lw_lower_tridiagonal,
        .operands = {IN(factors, nn, A, TRIANGLE), IN(tau, e, TAU, 0), OVER(0, q, nn, U, 0), INFO}},
    [LW_ROUTINE_GEHRD] = {"gehrd", LW_GEHRD, 0, lw_lower_hessenberg,
        .operands = {IN(a, nn, A, 0), OVER(0, factors, nn, A, 0), OUT(tau, e, TAU, 0), INFO}},
    [LW_ROUTINE_ORGHR] = {"orghr", LW_ORGHR, 0, lw_lower_hessenberg,
        .operands = {IN(factors, nn, A, 0), IN(tau, e, TAU, 0), OVER(0, q, nn, U, 0), INFO}},
    [LW_ROUTINE_GEEV] = {"geev", LW_GEEV, 0, NULL,
        .operands = {IN(a, nn, A, 0), OUT(w, n, TAU, COMPLEX), OUT(vl, nn, U, COMPLEX | OPTIONAL),
                     OUT(vr, nn, V, COMPLEX | OPTIONAL), INFO}},
    [LW_ROUTINE_GEES] = {"gees", LW_GEES, SORT, NULL,
        .operands = {IN(a, nn, A, 0), OVER(0, t, nn, A, 0), OUT(z, nn, U, OPTIONAL),
                     OUT(w, n, TAU, COMPLEX | OPTIONAL), OUT(sdim, , PIV, OPTIONAL), INFO}},
    [LW_ROUTINE_GESDD] = {"gesdd", LW_SVD, LW_REDUCED, lw_lower_gesdd,
        .operands = {IN(a, mn, A, 0), OUT(u, mM, U, OPTIONAL), OUT(s, p, D, 0),
                     OUT(vh, nN, V, ADJOINT | OPTIONAL), INFO}},
    [LW_ROUTINE_GESVD] = {"gesvd", LW_SVD, LW_REDUCED, lw_lower_gesvd,
        .operands = {IN(a, mn, A, 0), OUT(u, mM, U, OPTIONAL), OUT(s, p, D, 0),
                     OUT(vh, nN, V, ADJOINT | OPTIONAL), INFO}},

    [LW_ROUTINE_DOT] = {"dot", LW_GEMM, LW_CONJ, lw_lower_dot, .traits = LW_TAKES_HALF,
        .operands = {IN(x, n, A, LW_IS_ROW), IN(y, n, B, 0), OUT(out, , C, 0)}},
    [LW_ROUTINE_GEMV] = {"gemv", LW_GEMM, TRANS, lw_lower_gemm, .traits = LW_TAKES_HALF,
        .operands = {IN(a, mn, A, LW_OP_A), IN(x, n, B, 0), IN(y, m, C, OPTIONAL),
                     OVER(2, out, m, C, 0)}},
    [LW_ROUTINE_GER] = {"ger", LW_GEMM, LW_CONJ, lw_lower_ger, .traits = LW_TAKES_HALF,
        .operands = {IN(x, m, A, 0), IN(y, r, B, LW_IS_ROW), IN(a, mr, C, OPTIONAL),
                     OVER(2, out, mr, C, 0)}},
    [LW_ROUTINE_GEMM] = {"gemm", LW_GEMM, TRANS | LW_TRANS_B | LW_CONJ_TRANS_B, lw_lower_gemm,
        .traits = LW_TAKES_HALF,
        .operands = {IN(a, mn, A, LW_OP_A), IN(b, nr, B, LW_OP_B), IN(c, mr, C, OPTIONAL),
                     OVER(2, out, mr, C, 0)}},
    [LW_ROUTINE_SYRK] = {"syrk", LW_SYRK, TRANS, lw_lower_syrk,
        .operands = {IN(a, mn, A, LW_OP_A), IN(c, mm, U, OPTIONAL), OVER(1, out, mm, U, 0)}},
    [LW_ROUTINE_HERK] = {"herk", LW_SYRK, TRANS, lw_lower_herk,
        .operands = {IN(a, mn, A, LW_OP_A), IN(c, mm, U, OPTIONAL), OVER(1, out, mm, U, 0)}},
    [LW_ROUTINE_TRSM] = {"trsm", LW_TRSM, TRIANGULAR | LW_RIGHT, lw_lower_trsm,
        .operands = {IN(a, nn, A, TRIANGLE | LW_OP_A | SIDE), IN(b, nr, B, VECTOR | SIDE),
                     OVER(1, x, nr, B, VECTOR | SIDE)}},
};
/* clang-format on */

const lw_routine *lw_private_routine(const char *name) {
    for (int i = 0; i < LW_ROUTINE_COUNT; i++)
        if (strcmp(lw_routines[i].name, name) == 0) return &lw_routines[i];
    return NULL;
}
