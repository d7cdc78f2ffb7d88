/* The public functions. Each hands its operands on, in order. */
#include <string.h>

#include "context.h"
#include "cpu/shortcut.h"
#include "routine_table.h"
#include "shelter.h"

typedef struct arguments {
    const lw_routine *routine;
    lw_context *context;
    const lw_array *const *operands;
    const lw_scalars *scalars;
    uint32_t flags;
} arguments;

static int plan_and_run(void *argument) {
    const arguments *given = argument;
    return lw_plan_and_run(given->routine, given->context, given->operands, given->scalars,
                           given->flags);
}

static inline __attribute__((always_inline)) int call(const lw_routine *routine,
                                                      lw_context *context,
                                                      const lw_array *const *operands,
                                                      const lw_scalars *scalars, uint32_t flags) {
    int status;
    if ((routine->traits & LW_HAS_SHORTCUT) && (!context || context->device == LW_CPU) &&
        lw_take_shortcut(routine, operands, flags, &status)) {
        if (context) lw_record_plan(context, LW_KERNEL, 1, 0);
        return status;
    }
    return lw_run_sheltered(routine->name, context, plan_and_run,
                            &(arguments){routine, context, operands, scalars, flags});
}

int lw_private_call(const lw_routine *routine, lw_context *context, const lw_array *const *operands,
                    const lw_scalars *scalars, uint32_t flags) {
    return call(routine, context, operands, scalars, flags);
}

const lw_routine *lw_private_routine(const char *name) {
    for (int i = 0; i < LW_ROUTINE_COUNT; i++)
        if (strcmp(lw_routines[i].name, name) == 0) return &lw_routines[i];
    return NULL;
}

uint32_t lw_private_suspend_flushing(void) { return lw_suspend_flushing(); }

void lw_private_resume_flushing(uint32_t suspended) { lw_resume_flushing(suspended); }

#define CALL(routine, scalars, ...)                                                                \
    call(&lw_routines[LW_ROUTINE_##routine], context, (const lw_array *const[]){__VA_ARGS__},      \
         scalars, flags)

int lw_getrf(lw_context *context, const lw_array *a, const lw_array *lu, const lw_array *piv,
             const lw_array *info, uint32_t flags) {
    return CALL(GETRF, NULL, a, lu, piv, info);
}

int lw_getrs(lw_context *context, const lw_array *lu, const lw_array *piv, const lw_array *b,
             const lw_array *x, const lw_array *info, uint32_t flags) {
    return CALL(GETRS, NULL, lu, piv, b, x, info);
}

int lw_gesv(lw_context *context, const lw_array *a, const lw_array *b, const lw_array *x,
            const lw_array *info, uint32_t flags) {
    return CALL(GESV, NULL, a, b, x, info);
}

int lw_getri(lw_context *context, const lw_array *lu, const lw_array *piv, const lw_array *inv,
             const lw_array *info, uint32_t flags) {
    return CALL(GETRI, NULL, lu, piv, inv, info);
}

int lw_inv(lw_context *context, const lw_array *a, const lw_array *inv, const lw_array *info,
           uint32_t flags) {
    return CALL(INV, NULL, a, inv, info);
}

int lw_det(lw_context *context, const lw_array *a, const lw_array *det, const lw_array *info,
           uint32_t flags) {
    return CALL(DET, NULL, a, det, info);
}

int lw_slogdet(lw_context *context, const lw_array *a, const lw_array *sign,
               const lw_array *logabsdet, const lw_array *info, uint32_t flags) {
    return CALL(SLOGDET, NULL, a, sign, logabsdet, info);
}

int lw_potrf(lw_context *context, const lw_array *a, const lw_array *c, const lw_array *info,
             uint32_t flags) {
    return CALL(POTRF, NULL, a, c, info);
}

int lw_potrs(lw_context *context, const lw_array *c, const lw_array *b, const lw_array *x,
             const lw_array *info, uint32_t flags) {
    return CALL(POTRS, NULL, c, b, x, info);
}

int lw_posv(lw_context *context, const lw_array *a, const lw_array *b, const lw_array *x,
            const lw_array *info, uint32_t flags) {
    return CALL(POSV, NULL, a, b, x, info);
}

int lw_trtrs(lw_context *context, const lw_array *a, const lw_array *b, const lw_array *x,
             const lw_array *info, uint32_t flags) {
    return CALL(TRTRS, NULL, a, b, x, info);
}

int lw_gtsv(lw_context *context, const lw_array *dl, const lw_array *d, const lw_array *du,
            const lw_array *b, const lw_array *x, const lw_array *info, uint32_t flags) {
    return CALL(GTSV, NULL, dl, d, du, b, x, info);
}

int lw_geqrf(lw_context *context, const lw_array *a, const lw_array *factors, const lw_array *tau,
             const lw_array *info, uint32_t flags) {
    return CALL(GEQRF, NULL, a, factors, tau, info);
}

int lw_gelqf(lw_context *context, const lw_array *a, const lw_array *factors, const lw_array *tau,
             const lw_array *info, uint32_t flags) {
    return CALL(GELQF, NULL, a, factors, tau, info);
}

int lw_geqp3(lw_context *context, const lw_array *a, const lw_array *fixed, const lw_array *factors,
             const lw_array *jpvt, const lw_array *tau, const lw_array *info, uint32_t flags) {
    return CALL(GEQP3, NULL, a, fixed, factors, jpvt, tau, info);
}

int lw_orgqr(lw_context *context, const lw_array *factors, const lw_array *tau, const lw_array *q,
             const lw_array *info, uint32_t flags) {
    return CALL(ORGQR, NULL, factors, tau, q, info);
}

int lw_orglq(lw_context *context, const lw_array *factors, const lw_array *tau, const lw_array *q,
             const lw_array *info, uint32_t flags) {
    return CALL(ORGLQ, NULL, factors, tau, q, info);
}

int lw_ormqr(lw_context *context, const lw_array *factors, const lw_array *tau, const lw_array *c,
             const lw_array *product, const lw_array *info, uint32_t flags) {
    return CALL(ORMQR, NULL, factors, tau, c, product, info);
}

int lw_ormlq(lw_context *context, const lw_array *factors, const lw_array *tau, const lw_array *c,
             const lw_array *product, const lw_array *info, uint32_t flags) {
    return CALL(ORMLQ, NULL, factors, tau, c, product, info);
}

int lw_qr(lw_context *context, const lw_array *a, const lw_array *q, const lw_array *r,
          const lw_array *info, uint32_t flags) {
    return CALL(QR, NULL, a, q, r, info);
}

int lw_gels(lw_context *context, const lw_array *a, const lw_array *b, const lw_array *x,
            const lw_array *info, uint32_t flags) {
    return CALL(GELS, NULL, a, b, x, info);
}

int lw_gelsd(lw_context *context, const lw_array *a, const lw_array *b, double rcond,
             const lw_array *x, const lw_array *s, const lw_array *rank, const lw_array *info,
             uint32_t flags) {
    lw_scalars scalars = {.rcond = rcond};
    return CALL(GELSD, &scalars, a, b, x, s, rank, info);
}

int lw_syevd(lw_context *context, const lw_array *a, const lw_array *w, const lw_array *v,
             const lw_array *info, uint32_t flags) {
    return CALL(SYEVD, NULL, a, w, v, info);
}

int lw_sygvd(lw_context *context, const lw_array *a, const lw_array *b, const lw_array *w,
             const lw_array *v, const lw_array *info, uint32_t flags) {
    return CALL(SYGVD, NULL, a, b, w, v, info);
}

int lw_stevd(lw_context *context, const lw_array *d, const lw_array *e, const lw_array *w,
             const lw_array *v, const lw_array *info, uint32_t flags) {
    return CALL(STEVD, NULL, d, e, w, v, info);
}

int lw_sytrd(lw_context *context, const lw_array *a, const lw_array *factors, const lw_array *d,
             const lw_array *e, const lw_array *tau, const lw_array *info, uint32_t flags) {
    return CALL(SYTRD, NULL, a, factors, d, e, tau, info);
}

int lw_orgtr(lw_context *context, const lw_array *factors, const lw_array *tau, const lw_array *q,
             const lw_array *info, uint32_t flags) {
    return CALL(ORGTR, NULL, factors, tau, q, info);
}

int lw_gehrd(lw_context *context, const lw_array *a, int64_t ilo, int64_t ihi,
             const lw_array *factors, const lw_array *tau, const lw_array *info, uint32_t flags) {
    lw_scalars scalars = {.ilo = ilo, .ihi = ihi};
    return CALL(GEHRD, &scalars, a, factors, tau, info);
}

int lw_orghr(lw_context *context, const lw_array *factors, const lw_array *tau, int64_t ilo,
             int64_t ihi, const lw_array *q, const lw_array *info, uint32_t flags) {
    lw_scalars scalars = {.ilo = ilo, .ihi = ihi};
    return CALL(ORGHR, &scalars, factors, tau, q, info);
}

int lw_geev(lw_context *context, const lw_array *a, const lw_array *w, const lw_array *vl,
            const lw_array *vr, const lw_array *info, uint32_t flags) {
    return CALL(GEEV, NULL, a, w, vl, vr, info);
}

int lw_gees(lw_context *context, const lw_array *a, const lw_array *t, const lw_array *z,
            const lw_array *w, const lw_array *sdim, const lw_array *info, uint32_t flags) {
    return CALL(GEES, NULL, a, t, z, w, sdim, info);
}

int lw_gesdd(lw_context *context, const lw_array *a, const lw_array *u, const lw_array *s,
             const lw_array *vh, const lw_array *info, uint32_t flags) {
    return CALL(GESDD, NULL, a, u, s, vh, info);
}

int lw_gesvd(lw_context *context, const lw_array *a, const lw_array *u, const lw_array *s,
             const lw_array *vh, const lw_array *info, uint32_t flags) {
    return CALL(GESVD, NULL, a, u, s, vh, info);
}

int lw_dot(lw_context *context, const lw_array *x, const lw_array *y, const lw_array *out,
           uint32_t flags) {
    return CALL(DOT, NULL, x, y, out);
}

int lw_gemv(lw_context *context, const lw_array *a, const lw_array *x, const lw_array *y,
            lw_scalar alpha, lw_scalar beta, const lw_array *out, uint32_t flags) {
    lw_scalars scalars = {.alpha = alpha, .beta = beta};
    return CALL(GEMV, &scalars, a, x, y, out);
}

int lw_ger(lw_context *context, const lw_array *x, const lw_array *y, const lw_array *a,
           lw_scalar alpha, const lw_array *out, uint32_t flags) {
    lw_scalars scalars = {.alpha = alpha};
    return CALL(GER, &scalars, x, y, a, out);
}

int lw_gemm(lw_context *context, const lw_array *a, const lw_array *b, const lw_array *c,
            lw_scalar alpha, lw_scalar beta, const lw_array *out, uint32_t flags) {
    lw_scalars scalars = {.alpha = alpha, .beta = beta};
    return CALL(GEMM, &scalars, a, b, c, out);
}

int lw_syrk(lw_context *context, const lw_array *a, const lw_array *c, lw_scalar alpha,
            lw_scalar beta, const lw_array *out, uint32_t flags) {
    lw_scalars scalars = {.alpha = alpha, .beta = beta};
    return CALL(SYRK, &scalars, a, c, out);
}

int lw_herk(lw_context *context, const lw_array *a, const lw_array *c, lw_scalar alpha,
            lw_scalar beta, const lw_array *out, uint32_t flags) {
    lw_scalars scalars = {.alpha = alpha, .beta = beta};
    return CALL(HERK, &scalars, a, c, out);
}

int lw_trsm(lw_context *context, const lw_array *a, const lw_array *b, lw_scalar alpha,
            const lw_array *x, uint32_t flags) {
    lw_scalars scalars = {.alpha = alpha};
    return CALL(TRSM, &scalars, a, b, x);
}
