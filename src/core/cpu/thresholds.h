/* The largest orders at which our kernels beat OpenBLAS. */
#pragma once

#include "problem.h"

#define LW_ROW_PRODUCT_LIMIT 64

typedef struct lw_cpu_threshold {
    int16_t lanes[4]; /* for full groups of float32, float64, complex64 and complex128 */
    int16_t one_lane; /* for a lone real matrix; half of it for a complex one */
} lw_cpu_threshold;

/* clang-format off */
static const lw_cpu_threshold lw_cpu_thresholds[LW_PRIMITIVE_COUNT] = {
    [LW_GETRF]   = {{64, 48, 48, 32}, 16},
    [LW_GETRS]   = {{64, 48, 48, 32}, 16},
    [LW_GESV]    = {{64, 48, 48, 32}, 40},
    [LW_GETRI]   = {{64, 48, 48, 32}, 16},
    [LW_INV]     = {{64, 48, 48, 32}, 16},
    [LW_DET]     = {{64, 48, 48, 32}, 16},
    [LW_SLOGDET] = {{64, 48, 48, 32}, 16},
    [LW_POTRF]   = {{64, 48, 48, 32}, 40},
    [LW_POTRS]   = {{64, 48, 48, 32}, 16},
    [LW_POSV]    = {{64, 48, 48, 32}, 40},
    [LW_TRSM]    = {{64, 48, 48, 32}, 16},
    [LW_GEQRF]   = {{64, 48, 48, 32}, 16},
    [LW_GEQP3]   = {{64, 48, 48, 32}, 16},
    [LW_ORGQR]   = {{64, 48, 48, 32}, 16},
    [LW_ORMQR]   = {{64, 48, 48, 32}, 16},
    [LW_QR]      = {{64, 48, 48, 32}, 16},
    [LW_GELS]    = {{64, 48, 48, 32}, 16},
    [LW_GELSD]   = {{64, 48, 48, 32}, 16},
    [LW_SYEVD]   = {{64, 48, 48, 32}, 16},
    [LW_SYGVD]   = {{64, 48, 48, 32}, 16},
    [LW_STEVD]   = {{64, 48, 48, 32}, 16},
    [LW_SYTRD]   = {{64, 48, 48, 32}, 16},
    [LW_GEHRD]   = {{64, 48, 48, 32}, 16},
    [LW_ORGHR]   = {{64, 48, 48, 32}, 16},
    [LW_SVD]     = {{64, 48, 48, 32}, 16},
    [LW_GTSV]    = {{160, 160, 160, 160}, 8}, /* for lengths up to the squares of these */
    [LW_GEMM]    = {{12, 12, 12, 12}, 4},
    [LW_SYRK]    = {{12, 12, 12, 12}, 4},
};
/* clang-format on */

static inline int lw_lanes_limit(lw_primitive_id primitive, lw_dtype dtype) {
    return lw_cpu_thresholds[primitive].lanes[dtype - LW_FLOAT32];
}

static inline int lw_one_lane_limit(lw_primitive_id primitive, lw_dtype dtype) {
    return lw_cpu_thresholds[primitive].one_lane >> lw_is_complex(dtype);
}
