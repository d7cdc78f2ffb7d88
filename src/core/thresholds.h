/* Where one method takes over from another. */
#pragma once

/* ---- Among NVIDIA's routines ---- */

/* A batched routine beats a call for each matrix while there are at most so many rows for each
 * matrix of the batch. */
#define LW_VENDOR_BATCHED_LU_ROWS 128
#define LW_VENDOR_BATCHED_CHOLESKY_ROWS 256
#define LW_VENDOR_BATCHED_TRSM_ROWS 64
#define LW_VENDOR_BATCHED_QR_ROWS 64
#define LW_VENDOR_BATCHED_EIGEN_ROWS 1024

/* The largest matrices for Jacobi methods. */
#define LW_VENDOR_JACOBI_EIGEN_ROWS 8
#define LW_VENDOR_JACOBI_SVD_COLS 1024
#define LW_VENDOR_JACOBI_VALUES_COLS 256

/* From here on, cuSOLVER finds general eigenvalues sooner than the CPU does. */
#define LW_VENDOR_GEEV_ROWS 192

/* Reflectors applied together, and columns factored together in a batch. */
#define LW_VENDOR_REFLECTOR_BLOCK 256
#define LW_VENDOR_QR_PANEL 32

/* The multiply-adds that make a cuBLAS call worth its launch, and the workspace of a chunk. */
#define LW_VENDOR_WORK_FOR_A_CALL 2e7
#define LW_VENDOR_CHUNK_BYTES (512 << 20)
