/* Looks for an integer that is not zero. */
#include "search.h"

extern "C" __global__ void lw_search(const __grid_constant__ lw_search_arguments arguments) {
    int64_t step = (int64_t)gridDim.x * blockDim.x;
    int32_t bits = 0;
    for (int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i < arguments.count; i += step)
        bits |= arguments.values[i];
    if (__syncthreads_or(bits) && threadIdx.x == 0) *arguments.found = 1;
}
