/* What this package's own bindings need of CUDA. Not installed, and may change in any release.
 * Functions that return int give 0 or an lw_error. Those with a context work on its device and
 * stream, and none needs a CUDA context to be current. */
#pragma once

#include "lapackwrap.h"

/* Adds the folder `nvidia` of NVIDIA's wheels, or one that holds the libraries themselves. Loads
 * nothing. The wheels beside this package are searched without being added. */
LW_API int lw_private_cuda_add_directory(const char *directory);

/* 1 if NVRTC can be opened, else 0. Does not start CUDA. */
LW_API int lw_private_cuda_finds_compiler(void);

/* Lines of text on the driver, the libraries and the devices, or on why there are none. */
LW_API void lw_private_cuda_describe(char *text, size_t capacity);

LW_API int lw_private_cuda_device_count(int32_t *count);
LW_API int lw_private_cuda_device_of(const void *pointer, int32_t *index);

/* Stream-ordered, from the context's allocator or our pool. */
LW_API int lw_private_cuda_allocate(lw_context *context, size_t bytes, void **memory);
LW_API int lw_private_cuda_release(lw_context *context, void *memory, size_t bytes);

/* In any direction, after the work now queued. */
LW_API int lw_private_cuda_copy_and_wait(lw_context *context, void *to, const void *from,
                                         size_t bytes);
/* Same shape, any strides. Converts int32 and floating-point types to floating-point ones. */
LW_API int lw_private_cuda_copy_array(lw_context *context, const lw_array *from,
                                      const lw_array *to);

/* Waits, and gives 1 if any of these integers on the device is not zero, else 0 or an lw_error. */
LW_API int lw_private_cuda_has_nonzero(lw_context *context, const int32_t *values, int64_t count);

/* 1 if the stream is being captured into a graph, else 0 or an lw_error. */
LW_API int lw_private_cuda_is_capturing(lw_context *context);

/* Makes the context's stream wait for the work now queued on `other`. The host does not wait. */
LW_API int lw_private_cuda_wait_for(lw_context *context, void *other);

/* An event after the work now queued, which tells when inputs may be let go. Polling gives 0 while
 * that work is pending; otherwise it gives 1 and destroys the event. */
LW_API int lw_private_cuda_record_event(lw_context *context, void **event);
LW_API int lw_private_cuda_poll_event(void *event);

/* For tuning and tests: this thread's later calls give the batch kernel this lw_tier, team and
 * block size, all of which must suit the problem. Zeros restore the table's choice. */
LW_API void lw_private_cuda_force_design(int32_t tier, int32_t team, int32_t threads);
