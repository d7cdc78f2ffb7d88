/* An adapter for each primitive that NVIDIA's libraries serve, and the steps that several share. */
#pragma once

#include "cuda/nvidia/chunks/blas.h"
#include "cuda/nvidia/chunks/judgement.h"
#include "cuda/nvidia/chunks/transfer.h"

#define LW_DECLARE_QUEUE(id, name) lw_queue lw_queue_##name;
LW_GPU_ADAPTERS(LW_DECLARE_QUEUE)

/* Solves the problem on the CPU. */
lw_queue lw_queue_host_visit;

/* These share an adapter, which tells them apart by their operands. */
#define lw_queue_getri lw_queue_getrs
#define lw_queue_inv lw_queue_gesv
#define lw_queue_slogdet lw_queue_det
#define lw_queue_gees lw_queue_host_visit
#define lw_queue_trsen lw_queue_host_visit

/* Takes an LW_GESV problem whose A is the entries, and whose rcond is the tolerance. */
lw_queue lw_queue_csrlsvqr;
#define LW_SLOT_INDICES LW_SLOT_U
#define LW_SLOT_INDPTR LW_SLOT_V

/* The same product with fewer and larger matrices, or a longer last batch axis. */
lw_problem lw_regroup_product(const lw_problem *problem);

/* Whether our kernel alone does the substitutions, and not cuBLAS. */
bool lw_has_few_columns(const lw_chunk *chunk);

/* The input A, which is copied only if it cannot be used where it is. */
lw_stack lw_given_triangles(lw_chunk *chunk, lw_region region);

/* Solves for every panel, or the current one, and stores the info. `solving` is filled in as far as
 * its scalings, which need few columns. */
void lw_substitute(lw_chunk *chunk, lw_substitution solving);
void lw_substitute_panel(lw_chunk *chunk, lw_substitution solving);

/* Whether our panels, on all matrices together, beat a call of cuSOLVER's for each. */
bool lw_factors_by_panels(const lw_chunk *chunk);

/* Moves `panel`, which starts with no width, to the next columns and launches a block to factor
 * them in each matrix. Returns false when none are left. */
bool lw_factor_next_panel(lw_chunk *chunk, const lw_helper *factorer, lw_panel *panel);

typedef struct lw_reflectors {
    lw_stack vectors, tau; /* the vectors lie below the diagonal */
} lw_reflectors;

/* A D = Q R in new workspace, where D is a scaling of the columns. */
lw_reflectors lw_factor_qr(lw_chunk *chunk, lw_stack input, lw_scaling *scaling);
void lw_apply_q(lw_chunk *chunk, lw_reflectors h, lw_stack c);

/* The first notes the matrices whose reflectors are not unitary. The second also does their
 * reduction again, slowly. */
void lw_check_reflectors(lw_chunk *chunk, lw_reduction reduction);
void lw_review_reflectors(lw_chunk *chunk, lw_reduction reduction);

/* Factors the lower triangle of workspace in place. A failure at row i gives info `offset` + i.
 * `diagonal` is how its diagonal was scaled, if that was measured. */
void lw_factor_cholesky(lw_chunk *chunk, lw_stack a, lw_scaling diagonal, int32_t offset);

/* NVIDIA's batched SVD takes nothing taller. */
#define LW_BATCHED_SVD_ROWS 32

/* Solutions go to B, but an inverse to U. */
static inline lw_slot lw_solution_slot(const lw_chunk *chunk) {
    return lw_input(chunk->problem, LW_SLOT_B) ? LW_SLOT_B : LW_SLOT_U;
}

/* The lower triangle of a Hermitian input. */
static inline lw_move lw_hermitian_input(const lw_chunk *chunk, lw_slot slot) {
    return (lw_move){lw_input_stack(chunk, slot), .region = LW_LOWER, .has_real_diagonal = true};
}
