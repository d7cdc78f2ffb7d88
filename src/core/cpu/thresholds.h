/* Where one method takes over from another on the CPU. */
#pragma once

#include "plan/problem.h"

/* ---- The CPU's use of memory, from timing both ways on an Ice Lake Xeon ---- */

/* The sizes of matrix for which lanes gain by prefetching. */
#define LW_CPU_PREFETCH_RESULT_BYTES 144
#define LW_CPU_PREFETCH_INPUT_BYTES 256
#define LW_CPU_PREFETCH_MOST_BYTES 3072

/* Kernels of fixed size ask for the memory this far ahead, if a group takes no more than that. */
#define LW_CPU_PREFETCH_DISTANCE 1024

/* Products run along rows up to the first order. In long batches they do so up to the second for
 * each lane of float32, or half of that if they are complex. */
#define LW_CPU_ROW_PRODUCT_ORDER 64
#define LW_CPU_ROW_PRODUCT_ORDER_PER_LANE 16
#define LW_CPU_ROW_SYRK_ORDER 32 /* from which computing one triangle is faster */

/* So do those with one long side, if the other two are within the first order, or if one of them
 * is under 4, the second. OpenBLAS shares the longest vectors among threads. */
#define LW_CPU_LONG_PRODUCT_ORDER 16
#define LW_CPU_THIN_PRODUCT_ORDER 128
#define LW_CPU_MOST_ROW_TERMS 2048

/* From so many right-hand sides of one matrix, up to this order, they are what fills the lanes. */
#define LW_CPU_MANY_COLUMNS 64
#define LW_CPU_MANY_COLUMNS_ORDER 40

/* The steps of composed routines go through lanes up to so many entries. */
#define LW_CPU_STEP_ENTRIES 1024

/* A function of a matrix takes one kernel up to this order. */
#define LW_CPU_FUSED_ORDER 32

/* Past this a group outgrows every cache, and the kernels are not offered. */
#define LW_CPU_MAX_KERNEL_ORDER 160

/* ---- The largest orders at which our CPU kernels beat OpenBLAS, from `tools/tune_cpu` ---- */

typedef struct lw_cpu_threshold {
    int16_t lanes[4]; /* for full groups of float32, float64, complex64 and complex128 */
    int16_t one_lane; /* for a lone real matrix; half of it for a complex one */
} lw_cpu_threshold;

/* clang-format off */
/* For a primitive that has no row. */
static const lw_cpu_threshold lw_cpu_usual_threshold = {{128, 128, 128, 96}, 24};

static const lw_cpu_threshold lw_cpu_thresholds[LW_PRIMITIVE_COUNT] = {
    [LW_GETRF]   = {{128, 128, 128,  80},  8},
    [LW_GETRS]   = {{128,  96, 128,  64}, 24},
    [LW_GESV]    = {{128, 128, 128,  80}, 22},
    [LW_GETRI]   = {{ 48,  80,  48,  32}, 12},
    [LW_INV]     = {{128, 128,  96,  64}, 16},
    [LW_DET]     = {{128, 128, 128,  80}, 12},
    [LW_SLOGDET] = {{128, 128, 128,  64}, 16},
    [LW_POTRF]   = {{128, 128, 128, 128}, 32},
    [LW_POTRS]   = {{128, 128, 128,  96}, 16},
    [LW_POSV]    = {{128, 128, 128,  96}, 32},
    [LW_SYTRF]   = {{128, 128,  96,  64}, 32},
    [LW_SYTRS]   = {{128, 128, 128,  96}, 64},
    [LW_CHUD]    = {{128, 128, 128, 128}, 96},
    [LW_GECON]   = {{128, 128, 128,  96}, 64},
    [LW_POCON]   = {{128, 128, 128,  96}, 64},
    [LW_TRSM]    = {{128,  80, 128,  64}, 16},
    [LW_GEQRF]   = {{128, 128, 128, 128}, 32},
    [LW_GEQP3]   = {{128,  96, 128,  96}, 24},
    [LW_ORGQR]   = {{ 96,  80, 128, 128}, 24},
    [LW_ORMQR]   = {{128, 128, 128, 128}, 80},
    [LW_QR]      = {{128,  96, 128, 128}, 24},
    [LW_GELS]    = {{128, 128, 128, 128}, 32},
    [LW_GELSD]   = {{128,  96, 128,  96}, 28},
    [LW_SYEVD]   = {{128, 128, 128, 128}, 40},
    [LW_SYGVD]   = {{128, 128, 128, 128}, 40},
    [LW_STEVD]   = {{128, 128,   0,   0}, 48},
    [LW_SYTRD]   = {{128,  96, 128, 128}, 24},
    [LW_GEHRD]   = {{128, 128, 128, 128}, 24},
    [LW_ORGHR]   = {{ 96,  96, 128, 128}, 24},
    [LW_SVD]     = {{128, 128, 128, 128}, 32},
    [LW_GEEV]    = {{128, 128, 128,  96}, 96},
    [LW_GEES]    = {{128, 128, 128,  96}, 96},
    [LW_TRSEN]   = {{ 96,  96,  96,  96}, 48},
    [LW_GTSV]    = {{160, 160, 160, 160},  8}, /* for lengths up to the squares of these */
    [LW_GBSV]    = {{128,  80,  96,  56}, 28}, /* these two count the diagonals stored */
    [LW_PBSV]    = {{ 60,  56,  60,  56}, 22},
    [LW_GEMM]    = {{ 24,  24,  40,  16},  8},
    [LW_SYRK]    = {{ 48,  24,  32,  16}, 12},
};
/* clang-format on */

static inline const lw_cpu_threshold *lw_threshold_of(lw_primitive_id primitive) {
    const lw_cpu_threshold *row = &lw_cpu_thresholds[primitive];
    return row->lanes[0] ? row : &lw_cpu_usual_threshold;
}

static inline int lw_lanes_limit(lw_primitive_id primitive, lw_dtype dtype) {
    return lw_threshold_of(primitive)->lanes[dtype - LW_FLOAT32];
}

static inline int lw_one_lane_limit(lw_primitive_id primitive, lw_dtype dtype) {
    return lw_threshold_of(primitive)->one_lane >> lw_is_complex(dtype);
}
