/* Stands in for libcuda.so.1. It runs nothing, so tests can take a call as far as the launch on a
 * machine with no GPU. The variables are set and read by the test. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "cuda/runtime/driver.h"

int version = 13000, architecture = 90, shared_bytes = 227 << 10, double_cost = 2;
int start_status, starts, launches, contexts_pushed, allocations_held;

int cuInit(void) { return starts++, start_status; }
int cuDriverGetVersion(int *result) { return *result = version, 0; }
int cuDeviceGetCount(int *count) { return *count = 1, 0; }
int cuDeviceTotalMem_v2(size_t *bytes) { return *bytes = (size_t)80 << 30, 0; }
int cuPointerGetAttribute(int *ordinal) { return *ordinal = 0; }
int cuCtxPushCurrent_v2(void) { return contexts_pushed++, 0; }
int cuCtxPopCurrent_v2(void) { return contexts_pushed--, 0; }
int cuMemPoolCreate(void **pool) { return *pool = &version, 0; }
int cuMemFreeAsync(void) { return allocations_held--, 0; }
int cuModuleLoadData(void **module, const char *image) { return memcmp(image, "\177ELF", 4) != 0; }

int cuDeviceGetAttribute(int *value, unsigned attribute) {
    switch (attribute) {
    case LW_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return *value = architecture / 10, 0;
    case LW_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return *value = architecture % 10, 0;
    case LW_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return *value = 100, 0;
    case LW_CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO:
        return *value = double_cost, 0;
    default: return *value = shared_bytes, 0;
    }
}

int cuMemAllocFromPoolAsync(uintptr_t *pointer, size_t bytes) {
    static uintptr_t next = (uintptr_t)1 << 46;
    if (bytes > (size_t)80 << 30) return LW_CUDA_ERROR_OUT_OF_MEMORY;
    *pointer = next += (uintptr_t)1 << 37;
    return allocations_held++, 0;
}

int cuLaunchKernel(void *kernel, unsigned blocks, unsigned y, unsigned z, unsigned threads,
                   unsigned threads_y, unsigned threads_z, unsigned shared) {
    launches++;
    return blocks == 0 || threads % 32 || threads > 1024 || shared > (unsigned)shared_bytes;
}

int cuLaunchCooperativeKernel(void *kernel, unsigned blocks, unsigned y, unsigned z,
                              unsigned threads, unsigned threads_y, unsigned threads_z,
                              unsigned shared) {
    return blocks > 100 ||
           cuLaunchKernel(kernel, blocks, y, z, threads, threads_y, threads_z, shared);
}

/* Whatever is not defined above succeeds. */
#define SUCCEEDS(name, suffix, parameters)                                                         \
    __asm__(".ifndef " #name #suffix "\n.globl " #name #suffix "\n.set " #name #suffix             \
            ", succeed\n.endif");
int succeed(void) { return 0; }
LW_DRIVER_FUNCTIONS(SUCCEEDS)
