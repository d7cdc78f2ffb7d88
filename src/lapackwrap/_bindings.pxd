# What the Python call path uses of the core, private headers included.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t


cdef extern from "lapackwrap.h" nogil:
    enum:
        LW_MAX_DIMS
        LW_ERROR_TYPE, LW_ERROR_COPY, LW_ERROR_UNSUPPORTED, LW_ERROR_MEMORY
        LW_ERROR_LIBRARY, LW_ERROR_DEVICE
        LW_FLOAT32, LW_FLOAT64, LW_COMPLEX64, LW_COMPLEX128, LW_INT32, LW_FLOAT16, LW_BFLOAT16
        LW_INT8, LW_UINT8
        LW_CPU, LW_CUDA
        LW_ARRAY_READONLY, LW_ARRAY_CONJUGATED
        LW_PATH_VENDOR, LW_PATH_KERNEL, LW_NO_COPY, LW_PLAN_ONLY
        LW_KERNEL, LW_VENDOR, LW_HOST

    ctypedef struct lw_array:
        void *data
        int32_t dtype, device, device_index, ndim
        uint32_t flags
        uint32_t reserved[3]
        int64_t shape[LW_MAX_DIMS]
        int64_t strides[LW_MAX_DIMS]

    ctypedef struct lw_scalar:
        double re, im

    ctypedef struct lw_dot_axes:
        int32_t contracted_count, batch_count
        int32_t a_contracted[LW_MAX_DIMS]
        int32_t b_contracted[LW_MAX_DIMS]
        int32_t a_batch[LW_MAX_DIMS]
        int32_t b_batch[LW_MAX_DIMS]

    int32_t lw_version()
    const char *lw_last_error()
    int64_t lw_itemsize(int32_t dtype)
    int lw_set_num_threads(int32_t threads)
    int32_t lw_get_num_threads()


cdef extern from "base/context.h" nogil:
    ctypedef struct lw_context:
        int32_t threads, device, device_index
        void *stream
        void *(*allocate)(void *user, size_t size) noexcept nogil
        void (*release)(void *user, void *memory, size_t size) noexcept nogil
        void *allocator_user
        int (*cancel)(void *user) noexcept nogil
        void *cancel_user
        unsigned copied "plan.copied"

    int32_t lw_planned_path(const lw_context *context)
    int32_t lw_planned_threads(const lw_context *context)
    size_t lw_planned_workspace(const lw_context *context)

    int lw_dot_general(lw_context *context, const lw_array *a, const lw_array *b,
                       const lw_dot_axes *axes, const lw_array *out, uint32_t flags)
    int lw_csrlsvqr(lw_context *context, const lw_array *data, const lw_array *indices,
                    const lw_array *indptr, const lw_array *b, double tol, const lw_array *x,
                    const lw_array *info, uint32_t flags)


cdef extern from "plan/routine.h" nogil:
    enum:
        LW_MAX_OPERANDS
        LW_SLOT_INFO
        LW_IS_OPTIONAL
        LW_TYPE_INT32, LW_TYPE_REAL
        LW_KIND_SCALAR, LW_KIND_REAL
        LW_TAKES_HALF, LW_TAKES_BYTES, LW_SKIPS_PLANNER
        LW_SYRK, LW_GEMM

    ctypedef struct lw_parameters:
        lw_scalar *scalars
        double *reals
        int64_t *integers

    ctypedef struct lw_parameter:
        const char *name
        uint8_t kind, position

    ctypedef struct lw_operand:
        const char *name
        uint8_t rank, type, slot
        uint16_t traits
        int over
        const char *formula

    ctypedef struct lw_routine:
        int primitive
        uint8_t traits, input_count, operand_count, parameter_count
        const lw_operand *operands
        const lw_parameter *parameters
        lw_parameters defaults

    bint lw_is_byte(int dtype)
    bint lw_is_integer(int dtype)
    bint lw_is_half(int dtype)
    int lw_real_dtype(int dtype)

    const lw_routine *lw_private_routine(const char *name)
    int lw_private_call(const lw_routine *routine, lw_context *context,
                        const lw_array *const *operands, const lw_parameters *parameters,
                        uint32_t flags)
    int lw_private_describe_results(const lw_routine *routine, const lw_array *const *inputs,
                                    lw_array *results, uint32_t flags,
                                    const lw_parameters *parameters)
    const char *lw_private_instruction_set()
    const char *lw_private_thread_reason()


cdef extern from "base/subnormals.h" nogil:
    uint32_t lw_suspend_flushing()
    void lw_resume_flushing(uint32_t bits)


cdef extern from "cuda/bindings.h" nogil:
    int lw_private_cuda_add_directory(const char *directory)
    bint lw_private_cuda_finds_compiler()
    void lw_private_cuda_describe(char *text, size_t capacity)
    int lw_private_cuda_device_of(const void *pointer, int32_t *index)
    int lw_private_cuda_allocate(lw_context *context, size_t size, void **memory)
    int lw_private_cuda_release(lw_context *context, void *memory, size_t size)
    int lw_private_cuda_copy_and_wait(lw_context *context, void *to, const void *source,
                                      size_t size)
    int lw_private_cuda_copy_array(lw_context *context, const lw_array *source, const lw_array *to)
    int lw_private_cuda_has_nonzero(lw_context *context, const int32_t *values, int64_t count)
    int lw_private_cuda_is_capturing(lw_context *context)
    int lw_private_cuda_wait_for(lw_context *context, void *other)
    int lw_private_cuda_record_event(lw_context *context, void **event)
    int lw_private_cuda_poll_event(void *event)


cdef inline bint have_same_form(const lw_array *one, const lw_array *other) noexcept:
    """Whether they agree in type, device and shape."""
    cdef int axis
    if one.dtype != other.dtype or one.ndim != other.ndim or one.ndim > LW_MAX_DIMS:
        return False
    for axis in range(one.ndim):
        if one.shape[axis] != other.shape[axis]:
            return False
    return one.device == other.device and one.device_index == other.device_index


cdef inline object core_error(int code, str name):
    """The exception for an lw_error. `name`, if given, replaces the routine's in the message."""
    message = lw_last_error().decode(errors="replace")
    if name is not None:
        message = f"{name}:{message.partition(':')[2]}"
    if code == LW_ERROR_TYPE:
        return TypeError(message)
    if code == LW_ERROR_UNSUPPORTED:
        return NotImplementedError(message)
    if code == LW_ERROR_MEMORY:
        return MemoryError(message)
    if code == LW_ERROR_LIBRARY:
        return ImportError(message)
    if code == LW_ERROR_DEVICE:
        return RuntimeError(message)
    return ValueError(message)


cdef inline int check_status(int status, str name=None) except -1:
    if status < 0:
        raise core_error(status, name)
    return status
