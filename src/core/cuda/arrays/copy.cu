/* Copies between any two strided arrays. The constants FROM and TO are their dtypes. */
#include "copy.h"
#include "cuda/batch/element.cuh"

extern "C" __global__ void lw_copy(const __grid_constant__ lw_copy_arguments arguments) {
    const lw_array &from = arguments.from, &to = arguments.to;
    bool conjugates = (from.flags ^ to.flags) & LW_ARRAY_CONJUGATED;
    int64_t step = (int64_t)gridDim.x * blockDim.x;
    for (int64_t item = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; item < arguments.count;
         item += step) {
        const char *source = (const char *)from.data;
        char *target = (char *)to.data;
        int64_t rest = item;
        for (int axis = to.ndim - 1; axis >= 0; axis--) {
            int64_t index = rest % to.shape[axis];
            rest /= to.shape[axis];
            source += index * from.strides[axis];
            target += index * to.strides[axis];
        }
        auto imaginary = lw::read_part<FROM>(source, 1);
        lw::write_part<TO>(target, 0, lw::read_part<FROM>(source, 0));
        lw::write_part<TO>(target, 1, conjugates ? -imaginary : imaginary);
    }
}
