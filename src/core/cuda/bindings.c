#include "bindings.h"

#include <limits.h>
#include <stdio.h>

#include "cuda/nvidia/library/nvidia.h"
#include "cuda/runtime/cache.h"
#include "engines.h"

#define NAME "cuda"

static void describe_library(FILE *text, lw_library *library) {
    if (lw_load_library(library, library->title)) {
        fprintf(text, "%s\n", lw_last_error());
        return;
    }
    int major, minor;
    fprintf(text, "%s: ", library->title);
    if (library == &lw_nvrtc_library && !lw_nvrtc.nvrtcVersion(&major, &minor))
        fprintf(text, "%d.%d, ", major, minor);
    fprintf(text, "%s\n", lw_library_path(library));
}

static void describe(FILE *text) {
    int count = 0, version = 0;
    if (lw_cuda_device_count("CUDA", &count))
        fprintf(text, "%s\n", lw_last_error());
    else if (!lw_driver.cuDriverGetVersion(&version))
        fprintf(text, "CUDA driver: %d.%d\n", version / 1000, version % 1000 / 10);
    describe_library(text, &lw_nvrtc_library);
    describe_library(text, &lw_cublas_library);
    describe_library(text, &lw_cusparse_library);
    describe_library(text, &lw_cusolver_library);
    char cache[PATH_MAX];
    fprintf(text, "Kernel cache: %s\n", lw_cache_directory(cache, sizeof cache) ? cache : "none");
    for (int index = 0; index < count; index++) {
        lw_cuda_device device;
        if (!lw_cuda_describe_device(NAME, index, &device))
            fprintf(text, "GPU %d: %s (sm_%d, %d multiprocessors)\n", index, device.name,
                    device.architecture, device.multiprocessors);
    }
}

void lw_private_cuda_describe(char *text, size_t capacity) {
    if (!capacity) return;
    text[0] = text[capacity - 1] = '\0';
    FILE *stream = fmemopen(text, capacity - 1, "w");
    if (!stream) return;
    describe(stream);
    fclose(stream);
}

int lw_private_cuda_device_count(int32_t *count) { return lw_cuda_device_count(NAME, count); }

int lw_private_cuda_device_of(const void *pointer, int32_t *index) {
    int count, status = lw_cuda_device_count(NAME, &count);
    if (status) return status;
    return lw_cuda_check(lw_driver.cuPointerGetAttribute(
                             index, LW_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, (uintptr_t)pointer),
                         NAME, "finding the device that holds an array");
}

static int leave(const lw_cuda_call *call, int status) {
    lw_cuda_leave(call);
    return status;
}

int lw_private_cuda_allocate(lw_context *context, size_t bytes, void **memory) {
    lw_cuda_call call;
    int status = lw_cuda_enter(&call, context, NAME);
    return status ? status : leave(&call, lw_cuda_allocate(&call, bytes, memory));
}

int lw_private_cuda_release(lw_context *context, void *memory, size_t bytes) {
    lw_cuda_call call;
    int status = lw_cuda_enter(&call, context, NAME);
    if (status) return status;
    lw_cuda_release(&call, memory, bytes);
    return leave(&call, 0);
}

int lw_private_cuda_copy_and_wait(lw_context *context, void *to, const void *from, size_t bytes) {
    lw_cuda_call call;
    int status = lw_cuda_enter(&call, context, NAME);
    return status ? status : leave(&call, lw_cuda_copy_and_wait(&call, to, from, bytes));
}

int lw_private_cuda_copy_array(lw_context *context, const lw_array *from, const lw_array *to) {
    return lw_cuda_copy_array(context, NAME, from, to);
}

int lw_private_cuda_has_nonzero(lw_context *context, const int32_t *values, int64_t count) {
    lw_cuda_call call;
    int status = lw_cuda_enter(&call, context, NAME);
    return status ? status : leave(&call, lw_cuda_has_nonzero(&call, values, count));
}

int lw_private_cuda_is_capturing(lw_context *context) {
    lw_cuda_call call;
    int status = lw_cuda_enter(&call, context, NAME);
    return status ? status : leave(&call, lw_cuda_is_capturing(&call));
}

static lw_cu_result record_event(lw_cu_stream stream, lw_cu_event *event) {
    lw_cu_result result = lw_driver.cuEventCreate(event, LW_CU_EVENT_DISABLE_TIMING);
    if (!result && (result = lw_driver.cuEventRecord(*event, stream)))
        lw_driver.cuEventDestroy(*event);
    return result;
}

int lw_private_cuda_wait_for(lw_context *context, void *other) {
    lw_cuda_call call;
    int status = lw_cuda_enter(&call, context, NAME);
    if (status) return status;
    lw_cu_event event;
    lw_cu_result result = record_event(other, &event);
    if (!result) {
        result = lw_driver.cuStreamWaitEvent(call.stream, event, 0);
        lw_driver.cuEventDestroy(event);
    }
    return leave(&call, lw_cuda_check(result, NAME, "ordering two streams"));
}

int lw_private_cuda_record_event(lw_context *context, void **event) {
    lw_cuda_call call;
    int status = lw_cuda_enter(&call, context, NAME);
    if (status) return status;
    lw_cu_event recorded = NULL;
    status = lw_cuda_check(record_event(call.stream, &recorded), NAME, "recording an event");
    *event = recorded;
    return leave(&call, status);
}

int lw_private_cuda_poll_event(void *event) {
    unsigned mode = lw_cuda_relax_capture();
    bool is_done = lw_driver.cuEventQuery(event) != LW_CUDA_ERROR_NOT_READY;
    if (is_done) lw_driver.cuEventDestroy(event);
    lw_cuda_restore_capture(mode);
    return is_done;
}
