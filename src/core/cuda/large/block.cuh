/* The algorithms of kernels/, for a block that has one matrix of the workspace to itself. */
#pragma once

#pragma nv_diag_suppress 128 /* a loop that a real type never reaches */
#include "cuda/team/algorithms.cuh"
#include "numbers.cuh"

using math = lw::algorithms<real, IS_COMPLEX, lw::block_team<LW_HELPER_THREADS, int64_t>>;

template <typename entry = math::scalar> inline entry *own_entries(const lw_stack &a) {
    return (entry *)column_of(a, blockIdx.x, 0);
}

/* For workspace, which is dense. */
inline math::matrix own_matrix(const lw_stack &a) {
    return math::make_matrix(own_entries(a), a.rows, a.cols, 1, a.rows);
}
