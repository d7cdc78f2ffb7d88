#include "copy.h"

#include <stdlib.h>

#include "cuda/engines.h"
#include "cuda/runtime/program.h"

#define THREADS 256
#define BLOCKS_PER_MULTIPROCESSOR 32

static void swap_axes(lw_array *array, int a, int b) {
    int64_t length = array->shape[a], stride = array->strides[a];
    array->shape[a] = array->shape[b], array->strides[a] = array->strides[b];
    array->shape[b] = length, array->strides[b] = stride;
}

int lw_cuda_copy_array(lw_context *context, const char *routine, const lw_array *from,
                       const lw_array *to) {
    lw_copy_arguments arguments = {*from, *to, 1};
    for (int axis = 0; axis < to->ndim; axis++) {
        arguments.count *= to->shape[axis];
        const int64_t *strides = arguments.to.strides;
        for (int i = axis; i > 0 && llabs(strides[i - 1]) < llabs(strides[i]); i--) {
            swap_axes(&arguments.from, i - 1, i);
            swap_axes(&arguments.to, i - 1, i);
        }
    }
    if (!arguments.count) return 0;

    lw_cuda_call call;
    int status = lw_cuda_enter(&call, context, routine);
    if (status) return status;
    lw_program program = {"cuda/arrays/copy.cu", "lw_copy",
                          .constants = {{"FROM", from->dtype}, {"TO", to->dtype}}};
    int64_t blocks = lw_min(lw_ceil_div(arguments.count, THREADS),
                            call.device->multiprocessors * BLOCKS_PER_MULTIPROCESSOR);
    status = lw_cuda_launch(&call, &program, (lw_launch){blocks, THREADS, 0}, &arguments);
    lw_cuda_leave(&call);
    return status;
}
