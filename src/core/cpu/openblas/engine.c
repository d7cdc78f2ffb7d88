#include <inttypes.h>

#include "adapters.h"
#include "cpu/engines.h"
#include "error.h"
#include "product.h"

static const ob_adapter *const adapters[LW_PRIMITIVE_COUNT] = {
    [LW_GETRF] = &ob_getrf, [LW_GETRS] = &ob_getrs, [LW_GESV] = &ob_gesv,   [LW_GETRI] = &ob_getri,
    [LW_INV] = &ob_inv,     [LW_DET] = &ob_det,     [LW_SLOGDET] = &ob_det, [LW_POTRF] = &ob_potrf,
    [LW_POTRS] = &ob_potrs, [LW_POSV] = &ob_posv,   [LW_TRSM] = &ob_trsm,   [LW_GTSV] = &ob_gtsv,
    [LW_GEQRF] = &ob_geqrf, [LW_GEQP3] = &ob_geqp3, [LW_ORGQR] = &ob_orgqr, [LW_ORMQR] = &ob_ormqr,
    [LW_QR] = &ob_qr,       [LW_GELS] = &ob_gels,   [LW_GELSD] = &ob_gelsd, [LW_SYEVD] = &ob_syevd,
    [LW_SYGVD] = &ob_sygvd, [LW_STEVD] = &ob_stevd, [LW_SYTRD] = &ob_sytrd, [LW_GEHRD] = &ob_gehrd,
    [LW_ORGHR] = &ob_orghr, [LW_SVD] = &ob_svd,     [LW_GEEV] = &ob_geev,   [LW_GEES] = &ob_gees,
};

static bool eliminates_without_pivots(const lw_problem *problem) {
    return (problem->options & LW_OPTION_NO_PIVOT) && problem->primitive != LW_GETRS &&
           problem->primitive != LW_GETRI;
}

int lw_run_openblas(lw_context *context, const lw_problem *problem) {
    if (eliminates_without_pivots(problem)) return lw_run_one_lane(context, problem, LW_VENDOR);

    int64_t largest = lw_max(lw_max(problem->sizes.m, problem->sizes.n), problem->sizes.nrhs);
    if (largest > OB_INT_MAX)
        return lw_fail(LW_ERROR_SHAPE, problem->name,
                       "a size of %" PRId64 " overflows this OpenBLAS's 32-bit integers", largest);
    int error = ob_load_library(problem->name);
    if (error) return error;

    const ob_adapter *adapter = adapters[problem->primitive];
    return adapter ? ob_drive(context, problem, adapter) : ob_run_product(context, problem);
}
