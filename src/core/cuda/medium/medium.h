/* Our kernels for matrices of medium order. They go through a batch in chunks, as NVIDIA's routines
 * do, but never wait for the device. */
#pragma once

#include "arguments.h"
#include "cuda/nvidia/chunks/chunk.h"

/* Whether they fit the problem on this device, and are the quickest way for so many matrices. */
bool lw_decomposition_wins(const lw_cuda_device *device, const lw_problem *problem, int64_t count);
bool lw_elimination_wins(const lw_cuda_device *device, const lw_problem *problem, int64_t count);

/* Whether an adapter of NVIDIA's should call lw_decompose in place of cuSOLVER. */
bool lw_decomposes_for_vendor(const lw_cuda_device *device, const lw_problem *problem);

/* Cholesky in place, if that should be ours. It leaves each matrix's info in `reported`. */
bool lw_factors_for_vendor(lw_chunk *chunk, lw_stack a, int32_t *reported);

/* A = U S V^H, or for an eigenproblem U S U^H from the lower triangle, with the signs fixed. Any
 * stacks will do, and vectors that are not wanted have no columns. Without an `info`, failures go
 * to the chunk's. */
typedef struct lw_decomposition {
    lw_stack a, u, s, v, info;
    int64_t first; /* the eigenpairs before this one are not stored */
} lw_decomposition;

void lw_decompose(lw_chunk *chunk, lw_decomposition decomposition);

lw_queue lw_queue_decomposition, lw_queue_elimination;

/* A choice that changes results goes by this, so that all chunks get the same. */
static inline int64_t lw_count_of_call(const lw_chunk *chunk) {
    return lw_count_for_path(chunk->call->context, chunk->problem->count / chunk->run);
}

/* The bytes that `room` in team.cuh takes for an array. */
static inline int64_t lw_room(int64_t length, int64_t itemsize) {
    return lw_ceil_div(length * itemsize, LW_PACKET_BYTES) * LW_PACKET_BYTES;
}

static inline int64_t lw_teams_in_block(int64_t team) {
    return team <= LW_WARP_THREADS ? LW_SMALL_TEAMS_THREADS / team : 1;
}

static inline lw_launch lw_launch_of_teams(int64_t teams, int64_t team, int64_t team_bytes) {
    int64_t abreast = lw_teams_in_block(team);
    return (lw_launch){lw_ceil_div(teams, abreast), abreast * team, abreast * team_bytes};
}

/* The dynamic shared memory that a block may have, beside the little that reductions declare. */
static inline int64_t lw_most_shared_bytes(const lw_cuda_device *device) {
    return device->shared_per_block - 2048;
}
