#include "handles.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/error.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static lw_handles *idle[LW_MAX_CUDA_DEVICES];

/* cuSOLVER keeps device memory in its handle, so that work on two streams must not overlap. */
static bool would_delay(const lw_handles *handles, lw_cu_stream stream) {
    if (!handles->solver_done || handles->solver_stream == stream) return false;
    unsigned mode = lw_cuda_relax_capture();
    bool is_busy = lw_driver.cuEventQuery(handles->solver_done) == LW_CUDA_ERROR_NOT_READY;
    lw_cuda_restore_capture(mode);
    return is_busy;
}

int lw_borrow_handles(const lw_cuda_call *call, lw_handles **handles) {
    pthread_mutex_lock(&lock);
    lw_handles **link = &idle[call->device->index];
    while (*link && would_delay(*link, call->stream))
        link = &(*link)->next;
    if ((*handles = *link)) *link = (*link)->next;
    pthread_mutex_unlock(&lock);
    if (*handles || (*handles = calloc(1, sizeof **handles))) return 0;
    return lw_fail(LW_ERROR_MEMORY, call->name, "no memory for library handles");
}

void lw_return_handles(const lw_cuda_call *call, lw_handles *handles) {
    if (handles->solver_is_open) lw_driver.cuEventRecord(handles->solver_done, call->stream);
    handles->blas_is_open = handles->solver_is_open = false;
    pthread_mutex_lock(&lock);
    handles->next = idle[call->device->index];
    idle[call->device->index] = handles;
    pthread_mutex_unlock(&lock);
}

/* Creating a handle takes device memory, but both libraries blame a lack of it on other things. */
static int check_creation(const lw_cuda_call *call, const lw_library *library, lw_enum status) {
    if (!status) return 0;
    return lw_fail(LW_ERROR_MEMORY, call->name,
                   "%s could not start (status %u), most likely for lack of device memory",
                   library->title, status);
}

static int create_blas(const lw_cuda_call *call, lw_handles *handles) {
    int error = lw_load_library(&lw_cublas_library, call->name);
    if (error) return error;
    lw_blas_handle blas;
    unsigned mode = lw_cuda_relax_capture();
    lw_enum status = lw_cublas.create(&blas);
    lw_cuda_restore_capture(mode);
    if (!status)
        status = lw_cublas.set_math_mode(blas, LW_CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    if (!status) handles->blas = blas;
    return check_creation(call, &lw_cublas_library, status);
}

int lw_open_blas(const lw_cuda_call *call, lw_handles *handles) {
    if (handles->blas_is_open) return 0;
    int error = handles->blas ? 0 : create_blas(call, handles);
    if (error) return error;
    lw_enum status = lw_cublas.set_stream(handles->blas, call->stream);
    handles->blas_is_open = !status;
    return lw_nvidia_check(&lw_cublas_library, status, call->name);
}

static int create_solver(const lw_cuda_call *call, lw_handles *handles) {
    int error = lw_load_library(&lw_cusolver_library, call->name);
    if (!error && !handles->solver_done)
        error = lw_cuda_check(
            lw_driver.cuEventCreate(&handles->solver_done, LW_CU_EVENT_DISABLE_TIMING), call->name,
            "creating an event");
    if (error) return error;
    lw_solver_handle solver;
    lw_enum status = handles->params ? 0 : lw_cusolver.create_params(&handles->params);
    if (!status && !handles->syevj) status = lw_cusolver.create_syevj_params(&handles->syevj);
    if (!status && !handles->gesvdj) status = lw_cusolver.create_gesvdj_params(&handles->gesvdj);
    if (!status && !(status = lw_cusolver.create(&solver))) handles->solver = solver;
    return check_creation(call, &lw_cusolver_library, status);
}

int lw_open_solver(const lw_cuda_call *call, lw_handles *handles) {
    if (handles->solver_is_open) return 0;
    int error = lw_refuse_capture(call, "cuSOLVER");
    if (error || (!handles->solver && (error = create_solver(call, handles)))) return error;
    /* Equal stream handles may still be two streams: per-thread defaults, or one made anew. */
    error = lw_cuda_check(lw_driver.cuStreamWaitEvent(call->stream, handles->solver_done, 0),
                          call->name, "ordering two streams");
    if (error) return error;
    handles->solver_stream = call->stream;
    lw_enum status = lw_cusolver.set_stream(handles->solver, call->stream);
    handles->solver_is_open = !status;
    return lw_nvidia_check(&lw_cusolver_library, status, call->name);
}

int lw_open_sparse(const lw_cuda_call *call, lw_handles *handles) {
    int error = lw_refuse_capture(call, "cuSPARSE");
    if (error || (error = lw_load_library(&lw_cusparse_library, call->name))) return error;
    lw_sparse_handle sparse;
    lw_enum status = 0;
    if (!handles->sparse && !(status = lw_cusparse.create(&sparse))) handles->sparse = sparse;
    if (!status) status = lw_cusparse.set_stream(handles->sparse, call->stream);
    return check_creation(call, &lw_cusparse_library, status);
}

int lw_open_sparse_solver(const lw_cuda_call *call, lw_handles *handles) {
    int error = lw_refuse_capture(call, "cuSOLVER");
    if (error || (error = lw_load_library(&lw_cusolver_library, call->name)) ||
        (error = lw_load_library(&lw_cusparse_library, call->name)))
        return error;
    if (!lw_cusolver.create_sparse || !lw_cusolver.csrlsvqr[LW_FLOAT64])
        return lw_fail(LW_ERROR_LIBRARY, call->name, "%s no longer has the sparse QR solver",
                       lw_library_path(&lw_cusolver_library));
    lw_sparse_solver_handle solver;
    lw_enum status = handles->layout ? 0 : lw_cusparse.create_layout(&handles->layout);
    if (!status && !handles->sparse_solver && !(status = lw_cusolver.create_sparse(&solver)))
        handles->sparse_solver = solver;
    if (!status) status = lw_cusolver.set_sparse_stream(handles->sparse_solver, call->stream);
    return check_creation(call, &lw_cusolver_library, status);
}

int lw_reserve_host_scratch(const lw_cuda_call *call, lw_handles *handles, size_t bytes) {
    if (bytes <= handles->host_scratch_bytes) return 0;
    int error = handles->host_scratch ? lw_cuda_synchronize(call) : 0;
    if (error) return error;
    free(handles->host_scratch);
    handles->host_scratch = malloc(bytes);
    handles->host_scratch_bytes = handles->host_scratch ? bytes : 0;
    if (handles->host_scratch) return 0;
    return lw_fail(LW_ERROR_MEMORY, call->name, "cannot allocate %zu bytes on the host", bytes);
}

int lw_refuse_capture(const lw_cuda_call *call, const char *obstacle) {
    if (!lw_cuda_is_capturing(call)) return 0;
    return lw_fail(LW_ERROR_UNSUPPORTED, call->name,
                   "this call needs %s, which cannot be captured in a CUDA graph", obstacle);
}
