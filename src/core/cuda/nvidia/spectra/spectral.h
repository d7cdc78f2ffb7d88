/* What the eigenproblems and the SVD share. */
#pragma once

#include "cuda/nvidia/adapters.h"

/* Beyond this many entries in U, the 32-bit scratch size of a Jacobi routine may overflow. */
#define LW_MOST_JACOBI_ENTRIES (1 << 28)

/* A = U S V^H. U and V are one stack for an eigenproblem. */
typedef struct lw_spectrum {
    lw_stack u, s, v;
    int32_t *reported; /* not 0 for a matrix on which the method failed */
} lw_spectrum;

static inline bool lw_is_eigenproblem(lw_spectrum result) { return result.u.data == result.v.data; }

/* Those of the matrices from number f on. */
static inline lw_spectrum lw_spectra_from(lw_spectrum all, int64_t f) {
    return (lw_spectrum){lw_from_matrix(all.u, f), lw_from_matrix(all.s, f),
                         lw_from_matrix(all.v, f), all.reported + f};
}

/* Vectors are computed even if they are not wanted. cuSOLVER's values can be wrong, and no check on
 * them alone is sure to notice. */
#define LW_WITH_VECTORS LW_CUSOLVER_EIG_MODE_VECTOR

/* Of U. */
static inline int64_t lw_computed_cols(const lw_chunk *chunk) {
    return lw_max(chunk->problem->sizes.k, chunk->problem->sizes.n);
}

/* Decomposes workspace, and destroys it. */
typedef void lw_method(lw_chunk *chunk, lw_stack a, lw_spectrum result);

/* cuSOLVER's methods can fail without saying so. This checks a result against `original`, a full
 * copy of A, waits for the verdicts, and gives the failures to a second method if there is one.
 * Those that fail again get their info. Graded matrices go to the host. */
void lw_verify_spectrum(lw_chunk *chunk, lw_stack original, lw_spectrum result, lw_method *second);

/* cuSOLVER leaves the small values of a graded matrix with the error of the largest. This replaces
 * the first `count` results with the CPU's. */
void lw_redo_on_host(lw_chunk *chunk, lw_stack original, lw_spectrum result, int64_t count);

/* By cuSOLVER, which fills in the reduction's d, e and tau. */
void lw_tridiagonalize(lw_chunk *chunk, lw_reduction reduction);

/* If no vectors are wanted, tries to find the values of whole, scaled workspace without them. It
 * waits for the device, and gives up on a chunk that has a graded matrix or a bad reflector. */
bool lw_finds_values_alone(lw_chunk *chunk, lw_stack a, bool is_hermitian, lw_stack values);

/* Gives workspace vectors the sign convention. `followers` may have no columns. */
void lw_fix_signs(lw_chunk *chunk, lw_stack leaders, lw_stack followers);
