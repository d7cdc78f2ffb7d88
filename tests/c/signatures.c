#include "signatures.h"

typedef const lw_array *array;

/* Adapters choose the scalars of the routines that have some. */

static lw_scalar any_scalar(void) { return (lw_scalar){random_below(3), 0}; }

static lw_scalar any_beta(array addend) { return addend ? any_scalar() : (lw_scalar){0, 0}; }

static int gelsd(lw_context *context, array a, array b, array x, array s, array rank, array info,
                 uint32_t flags) {
    return lw_gelsd(context, a, b, random_signed(), x, s, rank, info, flags);
}

static int lstsq(lw_context *context, array a, array b, array x, array residuals, array rank,
                 array s, array info, uint32_t flags) {
    return lw_lstsq(context, a, b, random_signed(), x, residuals, rank, s, info, flags);
}

static int pinv(lw_context *context, array a, array tolerances, array x, array info,
                uint32_t flags) {
    return lw_pinv(context, a, tolerances, random_signed(), x, info, flags);
}

static int matrix_rank(lw_context *context, array a, array tolerances, array rank, array info,
                       uint32_t flags) {
    return lw_matrix_rank(context, a, tolerances, random_signed(), rank, info, flags);
}

static int cond(lw_context *context, array a, array result, array info, uint32_t flags) {
    return lw_cond(context, a, random_below(LW_NORM_NUCLEAR + 1), result, info, flags);
}

static int powm(lw_context *context, array a, array f, array info, uint32_t flags) {
    return lw_powm(context, a, (random_below(9) - 4) / 4.0, f, info, flags);
}

static int pstrf(lw_context *context, array a, array c, array piv, array rank, array info,
                 uint32_t flags) {
    return lw_pstrf(context, a, random_signed(), c, piv, rank, info, flags);
}

static int gehrd(lw_context *context, array a, array factors, array tau, array info,
                 uint32_t flags) {
    return lw_gehrd(context, a, 1, -1, factors, tau, info, flags);
}

static int orghr(lw_context *context, array factors, array tau, array q, array info,
                 uint32_t flags) {
    return lw_orghr(context, factors, tau, 1, -1, q, info, flags);
}

static int64_t from_end(array a, int back) {
    return a && back <= a->ndim && a->ndim <= LW_MAX_DIMS ? a->shape[a->ndim - back] : 1;
}

static int gbsv(lw_context *context, array ab, array b, array x, array info, uint32_t flags) {
    int64_t rows = from_end(ab, 2), kl = rows > 0 ? random_below(99) % rows : 0;
    return lw_gbsv(context, ab, b, kl, rows > 0 ? rows - 1 - kl : 0, x, info, flags);
}

static int syevx(lw_context *context, array a, array w, array v, array info, uint32_t flags) {
    int64_t n = from_end(a, 1), count = from_end(w, 1);
    int64_t before = 0 < count && count < n ? random_below(99) % (n - count + 1) : 0;
    return lw_syevx(context, a, before + 1, before + count, w, v, info, flags);
}

static int gemv(lw_context *context, array a, array x, array y, array out, uint32_t flags) {
    return lw_gemv(context, a, x, y, any_scalar(), any_beta(y), out, flags);
}

static int ger(lw_context *context, array x, array y, array a, array out, uint32_t flags) {
    return lw_ger(context, x, y, a, any_scalar(), out, flags);
}

static int gemm(lw_context *context, array a, array b, array c, array out, uint32_t flags) {
    return lw_gemm(context, a, b, c, any_scalar(), any_beta(c), out, flags);
}

static int syrk(lw_context *context, array a, array c, array out, uint32_t flags) {
    return lw_syrk(context, a, c, any_scalar(), any_beta(c), out, flags);
}

static int herk(lw_context *context, array a, array c, array out, uint32_t flags) {
    return lw_herk(context, a, c, any_scalar(), any_beta(c), out, flags);
}

static int trsm(lw_context *context, array a, array b, array x, uint32_t flags) {
    return lw_trsm(context, a, b, any_scalar(), x, flags);
}

static int dot_general(lw_context *context, array a, array b, array out, uint32_t flags) {
    int batch = a && a->ndim > 2 ? a->ndim - 2 : 0;
    lw_dot_axes axes = {1, batch, {batch + 1}, {batch}, {0, 1, 2, 3, 4, 5}, {0, 1, 2, 3, 4, 5}};
    return lw_dot_general(context, a, b, &axes, out, flags);
}

/* clang-format off */
#define DIRECT(name)                #name, (void (*)(void))lw_##name
#define ADAPTED(name)               #name, (void (*)(void))name
#define IN(shape, traits)           {#shape, traits, 0}
#define OVER(input, shape, traits)  {#shape, RESULT | (traits), input}
#define OUT(shape, traits)          OVER(0, shape, traits)
#define INFO                        OUT(, INTEGER | OPTIONAL)

enum {
    TRANS = LW_TRANS | LW_CONJ_TRANS,
    TRIANGULAR = LW_UPPER | TRANS | LW_UNIT_DIAGONAL,
    SORT = LW_SORT_LHP | LW_SORT_RHP | LW_SORT_IUC | LW_SORT_OUC,
};

const signature signatures[] = {
    {DIRECT(getrf), LW_PIVOTS_FROM_ZERO, 0, {IN(mn, 0), OVER(1, mn, 0), OUT(p, INTEGER), INFO}},
    {DIRECT(getrs), TRANS | LW_PIVOTS_FROM_ZERO, 0,
        {IN(nn, 0), IN(n, INTEGER | OPTIONAL), IN(nr, 0), OVER(3, nr, 0), INFO}},
    {DIRECT(gesv), LW_NO_PIVOT, 0, {IN(nn, 0), IN(nr, 0), OVER(2, nr, 0), INFO}},
    {DIRECT(getri), LW_PIVOTS_FROM_ZERO, 0,
        {IN(nn, 0), IN(n, INTEGER | OPTIONAL), OVER(1, nn, 0), INFO}},
    {DIRECT(inv), 0, 0, {IN(nn, 0), OVER(1, nn, 0), INFO}},
    {DIRECT(det), 0, 0, {IN(nn, 0), OUT(, 0), INFO}},
    {DIRECT(slogdet), 0, 0, {IN(nn, 0), OUT(, 0), OUT(, REAL), INFO}},
    {DIRECT(potrf), LW_UPPER, 0, {IN(nn, 0), OVER(1, nn, 0), INFO}},
    {DIRECT(potrs), LW_UPPER, 0, {IN(nn, 0), IN(nr, 0), OVER(2, nr, 0), INFO}},
    {DIRECT(posv), LW_UPPER, 0, {IN(nn, 0), IN(nr, 0), OVER(2, nr, 0), INFO}},
    {DIRECT(sytrf), LW_UPPER | LW_SYMMETRIC, 0, {IN(nn, 0), OVER(1, nn, 0), OUT(n, INTEGER), INFO}},
    {DIRECT(sytrs), LW_UPPER | LW_SYMMETRIC, 0,
        {IN(nn, 0), IN(n, INTEGER), IN(nr, 0), OVER(3, nr, 0), INFO}},
    {DIRECT(sysv), LW_UPPER | LW_SYMMETRIC, 0, {IN(nn, 0), IN(nr, 0), OVER(2, nr, 0), INFO}},
    {ADAPTED(pstrf), LW_UPPER, 0,
        {IN(nn, 0), OVER(1, nn, 0), OUT(n, INTEGER), OUT(, INTEGER), INFO}},
    {DIRECT(chud), LW_UPPER | LW_DOWNDATE, 0, {IN(nn, 0), IN(nr, 0), OVER(1, nn, 0), INFO}},
    {DIRECT(gecon), LW_TRANS, 0, {IN(nn, 0), IN(, REAL), OUT(, REAL), INFO}},
    {DIRECT(pocon), LW_UPPER, 0, {IN(nn, 0), IN(, REAL), OUT(, REAL), INFO}},
    {DIRECT(trtrs), TRIANGULAR, 0, {IN(nn, 0), IN(nr, 0), OVER(2, nr, 0), INFO}},
    {DIRECT(gtsv), LW_NO_PIVOT, 0, {IN(e, 0), IN(n, 0), IN(e, 0), IN(nr, 0), OVER(4, nr, 0), INFO}},
    {ADAPTED(gbsv), 0, NOT_EMPTY, {IN(mn, 0), IN(nr, 0), OVER(2, nr, 0), INFO}},
    {DIRECT(pbsv), LW_UPPER, NOT_EMPTY, {IN(mn, 0), IN(nr, 0), OVER(2, nr, 0), INFO}},
    {DIRECT(geqrf), 0, 0, {IN(mn, 0), OVER(1, mn, 0), OUT(p, 0), INFO}},
    {DIRECT(gelqf), 0, 0, {IN(mn, 0), OVER(1, mn, 0), OUT(p, 0), INFO}},
    {DIRECT(geqp3), 0, 0,
        {IN(mn, 0), IN(n, INTEGER | OPTIONAL), OVER(1, mn, 0), OUT(n, INTEGER), OUT(p, 0), INFO}},
    {DIRECT(orgqr), 0, TALL, {IN(mn, 0), IN(p, 0), OVER(1, mn, 0), INFO}},
    {DIRECT(orglq), 0, WIDE, {IN(mn, 0), IN(p, 0), OVER(1, mn, 0), INFO}},
    {DIRECT(ormqr), TRANS | LW_RIGHT, 0,
        {IN(mn, 0), IN(p, 0), IN(mr, SIDE), OVER(3, mr, SIDE), INFO}},
    {DIRECT(ormlq), TRANS | LW_RIGHT, 0,
        {IN(mn, 0), IN(p, 0), IN(nr, SIDE), OVER(3, nr, SIDE), INFO}},
    {DIRECT(qr), LW_REDUCED, 0, {IN(mn, 0), OVER(1, mM, OPTIONAL), OVER(1, Mn, 0), INFO}},
    {DIRECT(gels), TRANS, 0, {IN(mn, OP_A), IN(mr, 0), OVER(2, nr, 0), INFO}},
    {ADAPTED(gelsd), 0, 0, {IN(mn, 0), IN(mr, 0), OVER(2, nr, 0), OUT(p, REAL | OPTIONAL),
        OUT(, INTEGER | OPTIONAL), INFO}},
    {DIRECT(syevd), LW_UPPER, 0, {IN(nn, 0), OUT(n, REAL), OVER(1, nn, OPTIONAL), INFO}},
    {DIRECT(sygvd), LW_UPPER, 0, {IN(nn, 0), IN(nn, 0), OUT(n, REAL), OVER(1, nn, OPTIONAL), INFO}},
    {ADAPTED(syevx), LW_UPPER, NOT_EMPTY, {IN(nn, 0), OUT(p, REAL), OUT(np, OPTIONAL), INFO}},
    {DIRECT(stevd), 0, REAL_ONLY, {IN(n, 0), IN(e, 0), OUT(n, 0), OUT(nn, OPTIONAL), INFO}},
    {DIRECT(sytrd), LW_UPPER, 0,
        {IN(nn, 0), OVER(1, nn, 0), OUT(n, REAL), OUT(e, REAL), OUT(e, 0), INFO}},
    {DIRECT(orgtr), LW_UPPER, 0, {IN(nn, 0), IN(e, 0), OVER(1, nn, 0), INFO}},
    {ADAPTED(gehrd), 0, 0, {IN(nn, 0), OVER(1, nn, 0), OUT(e, 0), INFO}},
    {ADAPTED(orghr), 0, 0, {IN(nn, 0), IN(e, 0), OVER(1, nn, 0), INFO}},
    {DIRECT(geev), 0, 0, {IN(nn, 0), OUT(n, COMPLEX), OUT(nn, COMPLEX | OPTIONAL),
        OUT(nn, COMPLEX | OPTIONAL), INFO}},
    {DIRECT(gees), SORT, 0, {IN(nn, 0), OVER(1, nn, 0), OUT(nn, OPTIONAL),
        OUT(n, COMPLEX | OPTIONAL), OUT(, INTEGER | OPTIONAL), INFO}},
    {DIRECT(gesdd), LW_REDUCED, 0,
        {IN(mn, 0), OUT(mM, OPTIONAL), OUT(p, REAL), OUT(Nn, OPTIONAL), INFO}},
    {DIRECT(gesvd), LW_REDUCED, 0,
        {IN(mn, 0), OUT(mM, OPTIONAL), OUT(p, REAL), OUT(Nn, OPTIONAL), INFO}},
    {DIRECT(trsen), 0, 0, {IN(nn, 0), IN(nn, 0), IN(n, INTEGER), OVER(1, nn, 0), OVER(2, nn, 0),
        OUT(, INTEGER | OPTIONAL), INFO}},
    {ADAPTED(lstsq), 0, 0, {IN(mn, 0), IN(mr, 0), OUT(nr, 0), OUT(r, REAL), OUT(, INTEGER),
        OUT(p, REAL | OPTIONAL), INFO}},
    {ADAPTED(pinv), 0, 0, {IN(mn, 0), IN(, REAL | OPTIONAL), OVER(1, nm, 0), INFO}},
    {ADAPTED(matrix_rank), LW_ABSOLUTE, 0, {IN(mn, 0), IN(, REAL | OPTIONAL), OUT(, INTEGER), INFO}},
    {ADAPTED(cond), 0, NOT_EMPTY, {IN(nn, 0), OUT(, REAL), INFO}},
    {DIRECT(hessenberg), 0, 0, {IN(nn, 0), OVER(1, nn, 0), OUT(nn, OPTIONAL), INFO}},
    {DIRECT(expm), LW_HERMITIAN, 0, {IN(nn, 0), OVER(1, nn, 0), INFO}},
    {DIRECT(logm), LW_HERMITIAN, 0, {IN(nn, 0), OVER(1, nn, 0), INFO}},
    {DIRECT(sqrtm), LW_HERMITIAN, 0, {IN(nn, 0), OVER(1, nn, 0), INFO}},
    {ADAPTED(powm), 0, 0, {IN(nn, 0), OVER(1, nn, 0), INFO}},
    {DIRECT(polar), 0, 0, {IN(mn, 0), OVER(1, mn, 0), OUT(nn, 0), INFO}},
    {DIRECT(dot), LW_CONJ, TAKES_HALF, {IN(n, 0), IN(n, 0), OUT(, 0)}},
    {ADAPTED(gemv), TRANS, TAKES_HALF, {IN(mn, OP_A), IN(n, 0), IN(m, OPTIONAL), OVER(3, m, 0)}},
    {ADAPTED(ger), LW_CONJ, TAKES_HALF, {IN(m, 0), IN(n, 0), IN(mn, OPTIONAL), OVER(3, mn, 0)}},
    {ADAPTED(gemm), TRANS | LW_TRANS_B | LW_CONJ_TRANS_B, TAKES_HALF | TAKES_BYTES,
        {IN(mn, OP_A), IN(nr, OP_B), IN(mr, OPTIONAL), OVER(3, mr, 0)}},
    {ADAPTED(syrk), TRANS, 0, {IN(mn, OP_A), IN(mm, OPTIONAL), OVER(2, mm, 0)}},
    {ADAPTED(herk), TRANS, 0, {IN(mn, OP_A), IN(mm, OPTIONAL), OVER(2, mm, 0)}},
    {ADAPTED(trsm), TRIANGULAR | LW_RIGHT, 0, {IN(nn, 0), IN(nr, SIDE), OVER(2, nr, SIDE)}},
    {ADAPTED(dot_general), 0, TAKES_HALF | TAKES_BYTES | NO_BROADCAST,
        {IN(mn, 0), IN(nr, 0), OUT(mr, 0)}},
};
/* clang-format on */

const int signature_count = LENGTH(signatures);

int operand_count(const signature *routine) {
    int count = 0;
    while (routine->operands[count].shape)
        count++;
    return count;
}

#define CALL_AS(type, ...) ((__typeof__(type) *)routine->function)(context, __VA_ARGS__, flags)

int call(const signature *routine, lw_context *context, const array *x, uint32_t flags) {
    switch (operand_count(routine)) {
    case 3: return CALL_AS(lw_inv, x[0], x[1], x[2]);
    case 4: return CALL_AS(lw_gesv, x[0], x[1], x[2], x[3]);
    case 5: return CALL_AS(lw_getrs, x[0], x[1], x[2], x[3], x[4]);
    case 6: return CALL_AS(lw_gtsv, x[0], x[1], x[2], x[3], x[4], x[5]);
    default: return CALL_AS(lw_trsen, x[0], x[1], x[2], x[3], x[4], x[5], x[6]);
    }
}
