/* The part of CUDA's driver API and of NVRTC that we call. Building needs no CUDA header: these
 * types are compatible with NVIDIA's, which a test checks along with the constants. */
#pragma once

#include "library.h"

/* As 1000 major + 10 minor. */
enum { LW_OLDEST_DRIVER = 12000, LW_OLDEST_NVRTC = 12080 };

typedef unsigned lw_cu_result; /* 0 is success */
typedef unsigned long long lw_cu_pointer;
typedef struct CUctx_st *lw_cu_context;
typedef struct CUevent_st *lw_cu_event;
typedef struct CUfunc_st *lw_cu_function;
typedef struct CUmemPoolHandle_st *lw_cu_pool;
typedef struct CUmod_st *lw_cu_module;
typedef struct CUstream_st *lw_cu_stream;
typedef struct _nvrtcProgram *lw_nvrtc_program;
struct CUmemPoolProps_st;

/* Each becomes LW_<name>. */
#define LW_DRIVER_CONSTANTS(C)                                                                     \
    C(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                 \
    C(CUDA_ERROR_NOT_INITIALIZED, 3)                                                               \
    C(CUDA_ERROR_NOT_READY, 600)                                                                   \
    C(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, 906)                                                     \
    C(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                                \
    C(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                            \
    C(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                            \
    C(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81)                                \
    C(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 87)                               \
    C(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                                   \
    C(CU_EVENT_DISABLE_TIMING, 2)                                                                  \
    C(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                                                      \
    C(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                          \
    C(CU_MEM_ALLOCATION_TYPE_PINNED, 1)                                                            \
    C(CU_MEM_LOCATION_TYPE_DEVICE, 1)                                                              \
    C(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)                                                        \
    C(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                                                      \
    C(CU_STREAM_CAPTURE_MODE_RELAXED, 2)

/* F(name, the suffix of its symbol, parameters). All return a status. */
#define LW_DRIVER_FUNCTIONS(F)                                                                     \
    F(cuInit, , (unsigned))                                                                        \
    F(cuDriverGetVersion, , (int *))                                                               \
    F(cuGetErrorString, , (lw_cu_result, const char **))                                           \
    F(cuDeviceGetCount, , (int *))                                                                 \
    F(cuDeviceGet, , (int *, int))                                                                 \
    F(cuDeviceGetName, , (char *, int, int))                                                       \
    F(cuDeviceTotalMem, _v2, (size_t *, int))                                                      \
    F(cuDeviceGetAttribute, , (int *, unsigned, int))                                              \
    F(cuDevicePrimaryCtxRetain, , (lw_cu_context *, int))                                          \
    F(cuCtxPushCurrent, _v2, (lw_cu_context))                                                      \
    F(cuCtxPopCurrent, _v2, (lw_cu_context *))                                                     \
    F(cuPointerGetAttribute, , (void *, unsigned, lw_cu_pointer))                                  \
    F(cuMemPoolCreate, , (lw_cu_pool *, const struct CUmemPoolProps_st *))                         \
    F(cuMemPoolSetAttribute, , (lw_cu_pool, unsigned, void *))                                     \
    F(cuMemAllocFromPoolAsync, , (lw_cu_pointer *, size_t, lw_cu_pool, lw_cu_stream))              \
    F(cuMemFreeAsync, , (lw_cu_pointer, lw_cu_stream))                                             \
    F(cuMemAlloc, _v2, (lw_cu_pointer *, size_t))                                                  \
    F(cuMemFree, _v2, (lw_cu_pointer))                                                             \
    F(cuMemcpyAsync, , (lw_cu_pointer, lw_cu_pointer, size_t, lw_cu_stream))                       \
    F(cuMemsetD8Async, , (lw_cu_pointer, unsigned char, size_t, lw_cu_stream))                     \
    F(cuStreamSynchronize, , (lw_cu_stream))                                                       \
    F(cuStreamIsCapturing, , (lw_cu_stream, unsigned *))                                           \
    F(cuStreamWaitEvent, , (lw_cu_stream, lw_cu_event, unsigned))                                  \
    F(cuThreadExchangeStreamCaptureMode, , (unsigned *))                                           \
    F(cuEventCreate, , (lw_cu_event *, unsigned))                                                  \
    F(cuEventRecord, , (lw_cu_event, lw_cu_stream))                                                \
    F(cuEventQuery, , (lw_cu_event))                                                               \
    F(cuEventDestroy, _v2, (lw_cu_event))                                                          \
    F(cuModuleLoadData, , (lw_cu_module *, const void *))                                          \
    F(cuModuleUnload, , (lw_cu_module))                                                            \
    F(cuModuleGetFunction, , (lw_cu_function *, lw_cu_module, const char *))                       \
    F(cuFuncGetAttribute, , (int *, unsigned, lw_cu_function))                                     \
    F(cuFuncSetAttribute, , (lw_cu_function, unsigned, int))                                       \
    F(cuLaunchKernel, ,                                                                            \
      (lw_cu_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,       \
       lw_cu_stream, void **, void **))                                                            \
    F(cuLaunchCooperativeKernel, ,                                                                 \
      (lw_cu_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,       \
       lw_cu_stream, void **))

#define LW_NVRTC_FUNCTIONS(F)                                                                      \
    F(nvrtcVersion, , (int *, int *))                                                              \
    F(nvrtcCreateProgram, ,                                                                        \
      (lw_nvrtc_program *, const char *, const char *, int, const char *const *,                   \
       const char *const *))                                                                       \
    F(nvrtcDestroyProgram, , (lw_nvrtc_program *))                                                 \
    F(nvrtcCompileProgram, , (lw_nvrtc_program, int, const char *const *))                         \
    F(nvrtcGetProgramLogSize, , (lw_nvrtc_program, size_t *))                                      \
    F(nvrtcGetProgramLog, , (lw_nvrtc_program, char *))                                            \
    F(nvrtcGetPTXSize, , (lw_nvrtc_program, size_t *))                                             \
    F(nvrtcGetPTX, , (lw_nvrtc_program, char *))                                                   \
    F(nvrtcGetCUBINSize, , (lw_nvrtc_program, size_t *))                                           \
    F(nvrtcGetCUBIN, , (lw_nvrtc_program, char *))

#define LW_CONSTANT_(name, value) LW_##name = value,
#define LW_MEMBER_(name, suffix, parameters) lw_cu_result(*name) parameters;
enum { LW_DRIVER_CONSTANTS(LW_CONSTANT_) };
extern struct lw_driver_functions {
    LW_DRIVER_FUNCTIONS(LW_MEMBER_)
} lw_driver;
extern struct lw_nvrtc_functions {
    LW_NVRTC_FUNCTIONS(LW_MEMBER_)
} lw_nvrtc;
#undef LW_CONSTANT_
#undef LW_MEMBER_

extern lw_library lw_driver_library, lw_nvrtc_library;

/* Turns a driver status into 0, LW_ERROR_MEMORY or LW_ERROR_DEVICE. `doing` completes the message
 * "CUDA failed while ...". */
int lw_cuda_check(lw_cu_result result, const char *routine, const char *doing);
