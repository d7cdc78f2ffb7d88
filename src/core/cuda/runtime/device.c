#include "device.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/error.h"

/* What the pool holds on to between calls. Mapping memory afresh takes longer than most calls. */
#define POOL_KEEPS_BYTES ((uint64_t)1 << 30)

/* The start of CUmemPoolProps; the rest must be zero. */
struct CUmemPoolProps_st {
    unsigned allocation_type, handle_types, location_type;
    int location;
    void *zeros[9];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static lw_cuda_device devices[LW_MAX_CUDA_DEVICES];
static atomic_bool is_open[LW_MAX_CUDA_DEVICES];

static atomic_bool has_started;
static bool is_orphaned; /* in a child of a process that had started CUDA */

static void note_fork(void) { is_orphaned = has_started; }

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

static int refuse_child(const char *routine) {
    return lw_fail(LW_ERROR_DEVICE, routine,
                   "CUDA cannot be used in a process that was forked after CUDA had started; fork "
                   "before any use of the GPU, or use multiprocessing's 'spawn' start method");
}

int lw_cuda_device_count(const char *routine, int *count) {
    if (is_orphaned) return refuse_child(routine);
    int version = 0, status = lw_load_library(&lw_driver_library, routine);
    if (status) return status;
    lw_driver.cuDriverGetVersion(&version);
    if (version < LW_OLDEST_DRIVER)
        return lw_fail(LW_ERROR_LIBRARY, routine, "the NVIDIA driver stops at CUDA %d.%d; %s",
                       version / 1000, version % 1000 / 10, lw_driver_library.remedy);
    lw_cu_result result = lw_driver.cuInit(0);
    /* This is the driver's answer in such a child if another library had started it. */
    if (result == LW_CUDA_ERROR_NOT_INITIALIZED) return refuse_child(routine);
    if (!result) {
        has_started = true;
        result = lw_driver.cuDeviceGetCount(count);
    }
    return lw_cuda_check(result, routine, "starting");
}

/* Lets a newer card test the plans and the branches of an older one. */
static void pose_as_sm_75(lw_cuda_device *device) {
    device->is_posing = true;
    device->architecture = 75;
    device->shared_per_block = device->shared_per_multiprocessor = 64 << 10;
    device->double_cost = 32;
}

int lw_cuda_describe_device(const char *routine, int index, lw_cuda_device *device) {
    int major = 0, minor = 0;
    const struct {
        int *value;
        unsigned attribute;
    } properties[] = {
        {&major, LW_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
        {&minor, LW_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
        {&device->multiprocessors, LW_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
        {&device->double_cost, LW_CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO},
        {&device->shared_per_block, LW_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
        {&device->shared_per_multiprocessor,
         LW_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
    };
    lw_cu_result result = lw_driver.cuDeviceGet(&device->handle, index);
    if (!result)
        result = lw_driver.cuDeviceGetName(device->name, sizeof device->name, device->handle);
    if (!result) result = lw_driver.cuDeviceTotalMem(&device->memory, device->handle);
    for (size_t i = 0; !result && i < sizeof properties / sizeof *properties; i++)
        result = lw_driver.cuDeviceGetAttribute(properties[i].value, properties[i].attribute,
                                                device->handle);
    device->index = index;
    device->architecture = 10 * major + minor;
    if (getenv("LAPACKWRAP_AS_SM_75")) pose_as_sm_75(device);
    return lw_cuda_check(result, routine, "asking about the device");
}

/* A pool of our own leaves the settings of the default one to the application. */
static lw_cu_pool create_pool(const lw_cuda_device *device) {
    struct CUmemPoolProps_st properties = {.allocation_type = LW_CU_MEM_ALLOCATION_TYPE_PINNED,
                                           .location_type = LW_CU_MEM_LOCATION_TYPE_DEVICE,
                                           .location = device->index};
    lw_cu_pool pool;
    if (lw_driver.cuMemPoolCreate(&pool, &properties)) return NULL;
    lw_driver.cuMemPoolSetAttribute(pool, LW_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                                    &(uint64_t){POOL_KEEPS_BYTES});
    return pool;
}

static int open_device(const char *routine, int index) {
    lw_cuda_device *device = &devices[index];
    int status = lw_cuda_describe_device(routine, index, device);
    if (status) return status;
    unsigned mode = lw_cuda_relax_capture();
    lw_cu_result result = lw_driver.cuDevicePrimaryCtxRetain(&device->primary, device->handle);
    if (!result) device->pool = create_pool(device);
    lw_cuda_restore_capture(mode);
    is_open[index] = !result;
    return lw_cuda_check(result, routine, "opening the device");
}

static int ensure_open(const char *routine, int index) {
    bool is_in_table = index >= 0 && index < LW_MAX_CUDA_DEVICES;
    if (is_in_table && is_open[index] && !is_orphaned) return 0;
    int count, status = lw_cuda_device_count(routine, &count);
    if (status) return status;
    if (!is_in_table || index >= count)
        return lw_fail(LW_ERROR_ARGUMENT, routine, "there is no CUDA device %d among the %d here",
                       index, count);
    pthread_mutex_lock(&lock);
    if (!is_open[index]) status = open_device(routine, index);
    pthread_mutex_unlock(&lock);
    return status;
}

int lw_cuda_enter(lw_cuda_call *call, lw_context *context, const char *routine) {
    int status = ensure_open(routine, context->device_index);
    if (status) return status;
    *call = (lw_cuda_call){routine, context, &devices[context->device_index], context->stream};
    return lw_cuda_check(lw_driver.cuCtxPushCurrent(call->device->primary), routine,
                         "selecting the device");
}

void lw_cuda_leave(const lw_cuda_call *call) {
    (void)call;
    lw_driver.cuCtxPopCurrent(&(lw_cu_context){NULL});
}

bool lw_cuda_is_capturing(const lw_cuda_call *call) {
    unsigned state = 0;
    /* The default stream answers with an error while using it would spoil another's capture. */
    return lw_driver.cuStreamIsCapturing(call->stream, &state) ==
               LW_CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
           state;
}

static int refuse_wait_in_capture(const lw_cuda_call *call) {
    if (!lw_cuda_is_capturing(call)) return 0;
    return lw_fail(LW_ERROR_UNSUPPORTED, call->name,
                   "cannot wait for a stream that is being captured into a graph");
}

static int wait_for_stream(const lw_cuda_call *call) {
    return lw_cuda_check(lw_driver.cuStreamSynchronize(call->stream), call->name,
                         "waiting for the stream");
}

int lw_cuda_synchronize(const lw_cuda_call *call) {
    int status = refuse_wait_in_capture(call);
    return status ? status : wait_for_stream(call);
}

int lw_cuda_copy_and_wait(const lw_cuda_call *call, void *to, const void *from, size_t bytes) {
    /* First, or each replay of the graph would copy to memory that is long gone. */
    int status = refuse_wait_in_capture(call);
    if (status || !bytes) return status;
    status =
        lw_cuda_check(lw_driver.cuMemcpyAsync((uintptr_t)to, (uintptr_t)from, bytes, call->stream),
                      call->name, "copying");
    return status ? status : wait_for_stream(call);
}

int lw_cuda_clear(const lw_cuda_call *call, void *memory, size_t bytes) {
    return lw_cuda_check(lw_driver.cuMemsetD8Async((uintptr_t)memory, 0, bytes, call->stream),
                         call->name, "clearing memory");
}

int lw_cuda_allocate(const lw_cuda_call *call, size_t bytes, void **memory) {
    const lw_context *context = call->context;
    lw_cu_result result = LW_CUDA_ERROR_OUT_OF_MEMORY;
    *memory = NULL;
    if (!bytes) return 0;
    if (bytes < LW_TOO_MANY_BYTES && context->allocate) {
        if ((*memory = context->allocate(context->allocator_user, bytes))) return 0;
    } else if (bytes < LW_TOO_MANY_BYTES) {
        lw_cu_pointer pointer = 0;
        lw_cu_pool pool = call->device->pool;
        result = pool ? lw_driver.cuMemAllocFromPoolAsync(&pointer, bytes, pool, call->stream)
                      : lw_driver.cuMemAlloc(&pointer, bytes);
        *memory = (void *)(uintptr_t)pointer;
    }
    if (result == LW_CUDA_ERROR_OUT_OF_MEMORY)
        return lw_fail(LW_ERROR_MEMORY, call->name, "cannot allocate %zu bytes on CUDA device %d",
                       bytes, call->device->index);
    return lw_cuda_check(result, call->name, "allocating");
}

void lw_cuda_release(const lw_cuda_call *call, void *memory, size_t bytes) {
    const lw_context *context = call->context;
    if (!memory) return;
    if (context->allocate) {
        if (context->release) context->release(context->allocator_user, memory, bytes);
    } else if (call->device->pool) {
        lw_driver.cuMemFreeAsync((uintptr_t)memory, call->stream);
    } else {
        lw_driver.cuStreamSynchronize(call->stream);
        lw_driver.cuMemFree((uintptr_t)memory);
    }
}

static size_t with_slack(size_t bytes) { return bytes ? bytes + LW_ALIGNMENT : 0; }

void lw_cuda_record_plan(const lw_cuda_call *call, lw_path path, size_t bytes) {
    lw_record_plan(call->context, path, 1, with_slack(bytes));
}

int lw_cuda_acquire_workspace(const lw_cuda_call *call, size_t bytes,
                              lw_cuda_workspace *workspace) {
    const lw_context *context = call->context;
    *workspace = (lw_cuda_workspace){0};
    if (!bytes) return 0;
    bytes = with_slack(bytes);
    void *memory = context->workspace;
    if (memory && context->workspace_bytes < bytes)
        return lw_fail(LW_ERROR_MEMORY, call->name, "the workspace has %zu bytes and needs %zu",
                       context->workspace_bytes, bytes);
    if (!memory) {
        int status = lw_cuda_allocate(call, bytes, &memory);
        if (status) return status;
        workspace->allocation = memory;
        workspace->allocated_bytes = bytes;
    }
    workspace->memory = (char *)lw_align((uintptr_t)memory);
    return 0;
}

void lw_cuda_release_workspace(const lw_cuda_call *call, const lw_cuda_workspace *workspace) {
    lw_cuda_release(call, workspace->allocation, workspace->allocated_bytes);
}
