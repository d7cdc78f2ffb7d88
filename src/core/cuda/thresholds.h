/* Where one method takes over from another on a GPU. */
#pragma once

#include "cuda/batch/tier.h"
#include "plan/problem.h"

static inline int64_t lw_power_of_two_above(int64_t x) {
    int64_t power = 1;
    while (power < x)
        power *= 2;
    return power;
}

/* ---- The vendor path ----
 * From timing the methods on either side of each, on an NVIDIA H200. */

/* Our panels for LU and QR take so many rows for one matrix, and so many more for each other. */
#define LW_VENDOR_LONE_PANEL_ROWS 128
#define LW_VENDOR_FURTHER_PANEL_ROWS 768

/* Working on a batch together beats a call for each matrix while there are at most so many rows
 * for each matrix of the batch. */
#define LW_VENDOR_BATCHED_CHOLESKY_ROWS 256
#define LW_VENDOR_BATCHED_CHOLESKY_COUNT 4 /* and there are at least so many matrices */
#define LW_VENDOR_BATCHED_TRSM_ROWS 512
#define LW_VENDOR_BATCHED_SINGLE_EIGEN_ROWS 64
#define LW_VENDOR_BATCHED_DOUBLE_EIGEN_ROWS 32

/* We substitute without cuBLAS up to so many rows and entries in all right-hand sides, or,
 * with one right-hand side, up to so many rows for each matrix of the batch. */
#define LW_VENDOR_FEW_COLUMNS_ROWS 3072
#define LW_VENDOR_FEW_COLUMNS_ENTRIES (1 << 19)
#define LW_VENDOR_FEW_COLUMNS_VECTOR_ROWS 512

/* Where the Jacobi SVD wins. */
#define LW_VENDOR_JACOBI_SVD_COLS 2048

/* From here on, values alone come from a reduction and bisection. */
#define LW_VENDOR_BISECTION_COLS 256

/* From here on, the SVD of a tall matrix starts with QR. */
#define LW_VENDOR_TALL_SVD_ROWS (1 << 16)

/* From here on, cuSOLVER finds general eigenvalues sooner than 16 cores do. */
#define LW_VENDOR_GEEV_ROWS 256

/* Reflectors applied together, and columns factored together in a batch. */
#define LW_VENDOR_REFLECTOR_BLOCK 256
#define LW_VENDOR_PANEL_COLS 32
#define LW_VENDOR_LEAST_PANEL_COLS 8

/* From here on, a call for each triangle beats one for all the whole products. */
#define LW_VENDOR_TRIANGLE_PRODUCT_ROWS 1536

/* The multiply-adds that make a cuBLAS call worth its launch, and the workspace of a chunk. */
#define LW_VENDOR_WORK_FOR_A_CALL 1e8
#define LW_VENDOR_CHUNK_BYTES (512 << 20)

/* ---- Our kernels for medium orders ---- */

/* clang-format off */
/* The orders from which they beat the batch kernel, for float32, float64, complex64 and complex128. */
static const uint8_t lw_medium_elimination_orders[LW_PRIMITIVE_COUNT][4] = {
    [LW_POTRF] = {50, 56, 52, 49},
    [LW_POSV]  = {51, 55, 52, 49},
    [LW_GESV]  = {47, 45, 49, 45},
    [LW_INV]   = {41, 46, 41, 33},
};

static const uint8_t lw_medium_spectral_orders[LW_PRIMITIVE_COUNT][4] = {
    [LW_SYEVD] = {14, 14, 13, 12},
    [LW_SVD]   = {15, 13, 15, 11},
    [LW_SYGVD] = {70, 66, 60, 52},
    [LW_STEVD] = {40, 40},
    [LW_GELSD] = {20, 20, 20, 20},
};
/* clang-format on */

/* With at least so many matrices for each multiprocessor, values alone come from QR iteration up to
 * this order. */
#define LW_MEDIUM_MANY_VALUES 48
#define LW_MEDIUM_ITERATED_COLS 28

/* An elimination has a thread for each row, and one block is slow at a large matrix. So it takes
 * the first of these rows for one matrix, and the second more for one on each multiprocessor: for
 * Cholesky, LU and the inverse. */
#define LW_MEDIUM_ELIMINATION_ROWS 512
static const int16_t lw_medium_lone_rows[4] = {256, 192, 160, 128};
static const int16_t lw_medium_further_rows[3][4] = {
    {4000, 3200, 1700, 1100}, {4000, 2400, 1800, 500}, {4000, 900, 1050, 300}};

/* Its matrix is in shared memory if so many fit on a multiprocessor. */
#define LW_MEDIUM_STAGED_ABREAST 4

#define LW_MEDIUM_LEAST_CREW_ROWS 32 /* for each block */
#define LW_MEDIUM_FUSED_MERGE 96     /* the largest whose product needs no launch of its own */

/* ---- Our GPU kernels ---- */

/* From `tools/tune_gpu` on an H200. One thread to a matrix, and rows in registers, end where they
 * take too long to compile. */

/* clang-format off */
/* The tier and team for matrices up to an order; the last step, with order 0, takes the rest. */
typedef struct lw_gpu_step {
    uint8_t up_to, tier;
    uint16_t team;
} lw_gpu_step;

#define ONE_(order) {order, LW_TIER_REGISTERS, 1}
#define ROWS_(order, team) {order, LW_TIER_ROWS, team}
#define TEAM_(order, team) {order, LW_TIER_SHARED, team}
#define VECTOR_ {ONE_(3), TEAM_(6, 4), TEAM_(24, 32), TEAM_(0, 256)}
#define SYMMETRIC_(order) {ONE_(order), TEAM_(12, 4), TEAM_(24, 8), TEAM_(48, 32), TEAM_(0, 128)}
#define STEP_ {TEAM_(4, 4), TEAM_(8, 8), TEAM_(16, 16), TEAM_(32, 32), TEAM_(0, 128)}

/* For float32, float64, complex64 and complex128. */
static const lw_gpu_step lw_gpu_steps[LW_FAMILY_COUNT][4][12] = {
    [LW_FAMILY_ELIMINATION] = {
        {ONE_(10), TEAM_(16, 4), TEAM_(24, 8), TEAM_(32, 16), TEAM_(48, 32), TEAM_(80, 64), TEAM_(0, 128)},
        {ONE_(8), TEAM_(14, 4), TEAM_(24, 8), TEAM_(48, 32), TEAM_(80, 64), TEAM_(0, 128)},
        {ONE_(8), TEAM_(14, 4), TEAM_(24, 8), TEAM_(32, 16), TEAM_(48, 32), TEAM_(0, 128)},
        {ONE_(6), TEAM_(12, 4), TEAM_(16, 8), TEAM_(24, 16), TEAM_(48, 32), TEAM_(0, 256)},
    },
    [LW_FAMILY_CHOLESKY] = {
        {ONE_(5), ROWS_(8, 4), ROWS_(32, 8), ROWS_(40, 16), TEAM_(48, 32), TEAM_(80, 64), TEAM_(0, 128)},
        {ONE_(4), ROWS_(8, 4), ROWS_(24, 8), ROWS_(32, 16), TEAM_(48, 32), TEAM_(80, 64), TEAM_(0, 128)},
        {ONE_(3), ROWS_(8, 4), ROWS_(24, 8), ROWS_(32, 16), TEAM_(48, 32), TEAM_(0, 128)},
        {ONE_(3), ROWS_(6, 4), ROWS_(16, 8), ROWS_(24, 32), TEAM_(48, 32), TEAM_(0, 64)},
    },
    [LW_FAMILY_SOLVE] = {
        {ONE_(10), ROWS_(12, 4), ROWS_(20, 8), ROWS_(40, 32), TEAM_(48, 32), TEAM_(80, 64), TEAM_(0, 128)},
        {ONE_(7), ROWS_(12, 4), ROWS_(16, 16), ROWS_(40, 32), TEAM_(48, 32), TEAM_(80, 64), TEAM_(0, 128)},
        {ONE_(7), ROWS_(12, 4), ROWS_(16, 8), ROWS_(32, 32), TEAM_(48, 32), TEAM_(0, 128)},
        {ONE_(6), ROWS_(12, 4), ROWS_(16, 16), ROWS_(24, 32), TEAM_(48, 32), TEAM_(0, 256)},
    },
    [LW_FAMILY_INVERSE] = {
        {ONE_(6), ROWS_(12, 4), ROWS_(24, 8), ROWS_(32, 16), ROWS_(40, 32), TEAM_(48, 32), TEAM_(96, 64), TEAM_(0, 128)},
        {ONE_(5), ROWS_(12, 4), ROWS_(24, 8), ROWS_(40, 32), TEAM_(48, 32), TEAM_(80, 64), TEAM_(0, 128)},
        {ONE_(6), ROWS_(12, 4), ROWS_(16, 16), ROWS_(32, 32), TEAM_(48, 32), TEAM_(0, 64)},
        {ONE_(4), ROWS_(8, 4), ROWS_(16, 16), TEAM_(48, 32), TEAM_(0, 64)},
    },
    [LW_FAMILY_PRODUCT] = {
        {ONE_(4), ROWS_(8, 4), ROWS_(12, 8), ROWS_(20, 16), ROWS_(36, 32), ROWS_(0, 256)},
        {ONE_(4), ROWS_(8, 4), ROWS_(12, 8), ROWS_(16, 16), ROWS_(24, 32), ROWS_(36, 64), ROWS_(0, 256)},
        {ONE_(4), ROWS_(8, 4), ROWS_(16, 16), ROWS_(32, 64), ROWS_(0, 256)},
        {ONE_(3), ROWS_(8, 4), ROWS_(12, 16), ROWS_(32, 64), ROWS_(0, 256)},
    },
    [LW_FAMILY_TRIDIAGONAL] = {
        {TEAM_(0, 1)},
        {TEAM_(0, 1)},
        {TEAM_(0, 1)},
        {TEAM_(0, 1)},
    },
    /* Timed at orders 4 and 16 alone. */
    [LW_FAMILY_SYMMETRIC] = {SYMMETRIC_(6), SYMMETRIC_(6), SYMMETRIC_(4), SYMMETRIC_(4)},
    [LW_FAMILY_QR] = {
        {ONE_(10), TEAM_(12, 4), TEAM_(16, 8), TEAM_(20, 16), TEAM_(32, 32), TEAM_(0, 128)},
        {ONE_(8), TEAM_(10, 4), TEAM_(14, 8), TEAM_(20, 16), TEAM_(32, 32), TEAM_(0, 128)},
        {ONE_(8), TEAM_(10, 4), TEAM_(12, 8), TEAM_(20, 16), TEAM_(32, 32), TEAM_(0, 128)},
        {ONE_(6), TEAM_(10, 4), TEAM_(16, 16), TEAM_(32, 32), TEAM_(0, 128)},
    },
    [LW_FAMILY_EIGEN] = {
        {ONE_(10), TEAM_(12, 4), TEAM_(24, 8), TEAM_(32, 16), TEAM_(48, 32), TEAM_(0, 128)},
        {ONE_(8), TEAM_(12, 4), TEAM_(20, 8), TEAM_(32, 16), TEAM_(48, 32), TEAM_(0, 128)},
        {ONE_(7), TEAM_(12, 4), TEAM_(24, 8), TEAM_(32, 16), TEAM_(48, 32), TEAM_(0, 128)},
        {ONE_(5), TEAM_(10, 4), TEAM_(12, 8), TEAM_(32, 16), TEAM_(0, 128)},
    },
    [LW_FAMILY_SVD] = {
        {ONE_(8), TEAM_(16, 4), TEAM_(20, 8), TEAM_(28, 16), TEAM_(32, 32), TEAM_(0, 128)},
        {ONE_(7), TEAM_(10, 4), TEAM_(12, 8), TEAM_(24, 16), TEAM_(32, 32), TEAM_(0, 256)},
        {ONE_(4), TEAM_(10, 4), TEAM_(12, 8), TEAM_(24, 16), TEAM_(32, 32), TEAM_(0, 256)},
        {ONE_(3), TEAM_(7, 4), TEAM_(12, 8), TEAM_(24, 16), TEAM_(32, 32), TEAM_(0, 256)},
    },
    [LW_FAMILY_SCHUR] = {
        {ONE_(8), TEAM_(12, 4), TEAM_(16, 8), TEAM_(24, 16), TEAM_(48, 32), TEAM_(0, 128)},
        {ONE_(6), TEAM_(10, 4), TEAM_(16, 8), TEAM_(20, 16), TEAM_(48, 32), TEAM_(0, 128)},
        {ONE_(4), TEAM_(10, 4), TEAM_(16, 8), TEAM_(24, 16), TEAM_(48, 32), TEAM_(0, 128)},
        {ONE_(3), TEAM_(8, 4), TEAM_(12, 8), TEAM_(20, 16), TEAM_(48, 32), TEAM_(0, 128)},
    },
    /* By the root of their length. */
    [LW_FAMILY_VECTOR] = {VECTOR_, VECTOR_, VECTOR_, VECTOR_},
    [LW_FAMILY_EXPONENTIAL] = {
        {ONE_(5), TEAM_(8, 4), TEAM_(12, 8), TEAM_(20, 16), TEAM_(28, 32), TEAM_(44, 64), TEAM_(0, 128)},
        {ONE_(4), TEAM_(8, 4), TEAM_(12, 8), TEAM_(20, 16), TEAM_(28, 32), TEAM_(44, 64), TEAM_(0, 128)},
        {ONE_(3), TEAM_(4, 4), TEAM_(6, 8), TEAM_(10, 16), TEAM_(14, 32), TEAM_(22, 64), TEAM_(0, 128)},
        {ONE_(3), TEAM_(4, 4), TEAM_(6, 8), TEAM_(10, 16), TEAM_(14, 32), TEAM_(22, 64), TEAM_(0, 128)},
    },
    [LW_FAMILY_MATRIX_STEP] = {STEP_, STEP_, STEP_, STEP_},
};

/* The kernels beat NVIDIA's batched routines while enough matrices fit on a multiprocessor: while one
 * takes at most this percentage of its shared memory, or else the usual one. */
#define LW_GPU_USUAL_KERNEL_SHARE 35
static const uint8_t lw_gpu_kernel_shares[LW_PRIMITIVE_COUNT] = {
    [LW_GETRF] = 58, [LW_GESV] = 55, [LW_DET] = 55, [LW_SLOGDET] = 55, [LW_POTRF] = 50, [LW_POSV] = 42,
    [LW_TRSM] = 37, [LW_GETRI] = 30, [LW_INV] = 30,
    [LW_GEQRF] = 40, [LW_QR] = 20, [LW_GELS] = 29, [LW_ORGQR] = 19, [LW_ORGHR] = 19, [LW_ORMQR] = 16,
    [LW_SYEVD] = 37, [LW_STEVD] = 37, [LW_SYGVD] = 27, [LW_SVD] = 28, [LW_GELSD] = 28,
    [LW_GEQP3] = 100, [LW_SYTRD] = 100,
    [LW_GEEV] = 100, [LW_GEES] = 100, [LW_TRSEN] = 100,
};

/* A primitive that suits the host goes there if there are more than so many rows for each matrix of
 * the batch. */
#define LW_GPU_HOST_ROWS 128
#define LW_GPU_HOST_BAND_ROWS 512

/* Substitution alone has too little work to hide its chain of steps beyond this order. */
#define LW_GPU_SUBSTITUTION_ORDER 112

/* Products end at an order instead: gemm, and then syrk. */
static const uint8_t lw_gpu_product_orders[2][4] = {{68, 68, 48, 48}, {40, 36, 32, 28}};
/* clang-format on */

#undef ONE_
#undef ROWS_
#undef TEAM_
#undef VECTOR_
#undef SYMMETRIC_
#undef STEP_

/* A function of a matrix takes one kernel up to this order. A larger exponential has cuBLAS queued
 * for so many squarings, which serve norms up to 2 to that power. */
#define LW_GPU_FUSED_ORDER 64
#define LW_GPU_FUSED_SPECTRAL_ORDER 18 /* through eigenvalues or singular values */
#define LW_GPU_QUEUED_SQUARINGS 16

/* Where NVIDIA needs a call for each matrix, the kernels take orders up to the first of these if
 * there is a matrix for every so many rows. */
#define LW_GPU_LOOPED_VENDOR_ORDER 512
#define LW_GPU_LOOPED_VENDOR_ROWS 24

/* The most terms in the sums of a product, and rows of a tridiagonal system for each system. */
#define LW_GPU_LONGEST_SUM 256
#define LW_GPU_TRIDIAGONAL_ROWS 512

/* A band that is stored in up to so many diagonals has a thread for every so many bytes, up to this
 * team. Any other has that team or more, with a thread for every two diagonals. */
#define LW_GPU_LONE_DIAGONALS 8
#define LW_GPU_BAND_BYTES_PER_THREAD 400
#define LW_GPU_BAND_TEAM 8

/* cuBLAS wins on products with no side under so many, unless they reach only so far into its next
 * tile. */
#define LW_GPU_CUBLAS_SIDE 27
#define LW_GPU_CUBLAS_TILE 32
#define LW_GPU_CUBLAS_REAL_EDGE 4
#define LW_GPU_CUBLAS_COMPLEX_EDGE 16

/* A product with a vector in it is short up to so many terms in a sum, and multiply-adds for a
 * multiprocessor. For any other, the work is a multiprocessor's steps times the bytes of a number.
 */
#define LW_GPU_SHORT_THIN_TERMS 16384
#define LW_GPU_SHORT_THIN_WORK 16384
#define LW_GPU_SHORT_TILED_WORK 100

/* Right-hand sides held at once in registers, and in shared memory. */
#define LW_GPU_NARROW_PANEL 4
#define LW_GPU_WIDE_PANEL 64
#define LW_GPU_WHOLE_PANEL 80 /* the columns of a product that are not worth splitting */

/* Threads in a block, and blocks on a multiprocessor: the fewest wanted, and enough to fill it. */
#define LW_GPU_THREADS 128
#define LW_GPU_BLOCKS_ABREAST 6
#define LW_GPU_BLOCKS_TO_FILL 16

/* The same for matrices in global memory, and the most workspace taken for several of them. */
#define LW_GPU_GLOBAL_THREADS 512
#define LW_GPU_GLOBAL_BLOCKS 4
#define LW_GPU_WORKSPACE_BYTES (256 << 20)
