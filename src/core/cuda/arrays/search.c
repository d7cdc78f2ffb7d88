#include "search.h"

#include "cuda/engines.h"
#include "cuda/runtime/program.h"

#define THREADS 256
#define BLOCKS_PER_MULTIPROCESSOR 8

static int search(const lw_cuda_call *call, lw_search_arguments arguments, int32_t *found) {
    lw_program program = {"cuda/arrays/search.cu", "lw_search", .setting_count = 0};
    int64_t blocks = lw_min(lw_ceil_div(arguments.count, THREADS),
                            call->device->multiprocessors * BLOCKS_PER_MULTIPROCESSOR);
    int status = lw_cuda_clear(call, arguments.found, sizeof *found);
    if (!status)
        status = lw_cuda_launch(call, &program, (lw_launch){blocks, THREADS, 0}, &arguments);
    return status ? status : lw_cuda_copy_and_wait(call, found, arguments.found, sizeof *found);
}

int lw_cuda_has_nonzero(const lw_cuda_call *call, const int32_t *values, int64_t count) {
    int32_t found = 0;
    void *flag;
    int status = lw_cuda_allocate(call, sizeof found, &flag);
    if (status) return status;
    if (count) status = search(call, (lw_search_arguments){values, count, flag}, &found);
    lw_cuda_release(call, flag, sizeof found);
    return status ? status : found;
}
