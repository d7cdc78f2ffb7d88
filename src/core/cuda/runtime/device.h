/* A call on a CUDA device: its primary context, its stream and its workspace. Functions that
 * return int give 0, or an lw_error with the message set. */
#pragma once

#include "base/context.h"
#include "driver.h"

#define LW_MAX_CUDA_DEVICES 64

typedef struct lw_cuda_device {
    int index; /* the ordinal, below LW_MAX_CUDA_DEVICES */
    int handle;
    char name[96];
    int architecture; /* 90 for compute capability 9.0 */
    bool is_posing;   /* as an older card, whose machine code it cannot run */
    int multiprocessors;
    int double_cost; /* of an operation, in those of single precision */
    int shared_per_block, shared_per_multiprocessor; /* bytes of shared memory, at most */
    size_t memory;                                   /* bytes of global memory */
    lw_cu_context primary;
    lw_cu_pool pool; /* null where there is no stream-ordered allocation */
} lw_cuda_device;

/* How much longer arithmetic takes than the thresholds assume. Their card's doubles cost 2. */
static inline int lw_cuda_slowdown(const lw_cuda_device *device, int dtype) {
    bool is_double = dtype == LW_FLOAT64 || dtype == LW_COMPLEX128;
    return is_double && device->double_cost > 2 ? device->double_cost / 2 : 1;
}

typedef struct lw_cuda_call {
    const char *name; /* the routine, for messages */
    lw_context *context;
    const lw_cuda_device *device;
    lw_cu_stream stream;
} lw_cuda_call;

/* Loads and initialises the driver. Nothing else does, because a process cannot fork after it. */
int lw_cuda_device_count(const char *routine, int *count);

/* Fills in the properties of one of those, without opening it. */
int lw_cuda_describe_device(const char *routine, int index, lw_cuda_device *device);

/* Makes the primary context of the context's device current. If that succeeds, leave afterwards. */
int lw_cuda_enter(lw_cuda_call *call, lw_context *context, const char *routine);
void lw_cuda_leave(const lw_cuda_call *call);

/* Whether the stream is being captured into a graph. */
bool lw_cuda_is_capturing(const lw_cuda_call *call);

/* Between these two, one-time setup that queues nothing does not spoil a capture under way. */
static inline unsigned lw_cuda_relax_capture(void) {
    unsigned mode = LW_CU_STREAM_CAPTURE_MODE_RELAXED;
    lw_driver.cuThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

static inline void lw_cuda_restore_capture(unsigned mode) {
    lw_driver.cuThreadExchangeStreamCaptureMode(&mode);
}

/* These two wait, and so refuse a stream that is being captured. A copy goes in any direction. */
int lw_cuda_synchronize(const lw_cuda_call *call);
int lw_cuda_copy_and_wait(const lw_cuda_call *call, void *to, const void *from, size_t bytes);

int lw_cuda_clear(const lw_cuda_call *call, void *memory, size_t bytes);

/* Stream-ordered memory from the context's allocator or our pool. */
int lw_cuda_allocate(const lw_cuda_call *call, size_t bytes, void **memory);
void lw_cuda_release(const lw_cuda_call *call, void *memory, size_t bytes);

typedef struct lw_cuda_workspace {
    char *memory; /* aligned to LW_ALIGNMENT; null if no bytes were asked for */
    void *allocation;
    size_t allocated_bytes;
} lw_cuda_workspace;

/* Records the plan for an arena that measured `bytes`. */
void lw_cuda_record_plan(const lw_cuda_call *call, lw_path path, size_t bytes);

/* Takes the caller's workspace if there is one, so a call may acquire only once. Release it as
 * soon as the work is queued. */
int lw_cuda_acquire_workspace(const lw_cuda_call *call, size_t bytes, lw_cuda_workspace *workspace);
void lw_cuda_release_workspace(const lw_cuda_call *call, const lw_cuda_workspace *workspace);
