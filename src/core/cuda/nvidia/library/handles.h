/* Our own handles of NVIDIA's libraries, because a framework's may allow TF32. A set serves one
 * call at a time and lasts as long as the process. */
#pragma once

#include "cuda/runtime/device.h"
#include "nvidia.h"

typedef struct lw_handles lw_handles;
struct lw_handles {
    /* Each is null until it is first opened. */
    lw_blas_handle blas;
    lw_solver_handle solver;
    lw_solver_params params;
    lw_syevj_params syevj;
    lw_gesvdj_params gesvdj;
    lw_sparse_handle sparse;
    lw_sparse_solver_handle sparse_solver;
    lw_sparse_layout layout;

    void *host_scratch;
    size_t host_scratch_bytes;

    bool blas_is_open, solver_is_open; /* bound to the stream of the present call */
    lw_cu_stream solver_stream;
    lw_cu_event solver_done; /* after the latest work that cuSOLVER was given */
    lw_handles *next;
};

int lw_borrow_handles(const lw_cuda_call *call, lw_handles **handles);
void lw_return_handles(const lw_cuda_call *call, lw_handles *handles);

/* Each loads its library and creates its handles if need be. All but cuBLAS refuse a stream that is
 * being captured, which they leave untouched. */
int lw_open_blas(const lw_cuda_call *call, lw_handles *handles);
int lw_open_solver(const lw_cuda_call *call, lw_handles *handles);
int lw_open_sparse(const lw_cuda_call *call, lw_handles *handles);
int lw_open_sparse_solver(const lw_cuda_call *call, lw_handles *handles);

/* Queued work may still use the host's scratch, which is why it stays with the handles. */
int lw_reserve_host_scratch(const lw_cuda_call *call, lw_handles *handles, size_t bytes);

/* LW_ERROR_UNSUPPORTED, with the reason, if the stream is being captured. */
int lw_refuse_capture(const lw_cuda_call *call, const char *obstacle);
