/* The hardware's estimates, good to about 22 bits for normal arguments. The library's 1 / x and
 * rsqrt branch on extreme ones, which holds up a chain of dependent steps. */
#pragma once

#include "teams.cuh"

namespace lw {

LW_DEVICE float estimate_inverse(float x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

LW_DEVICE double estimate_inverse(double x) {
    asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
}

LW_DEVICE float estimate_inverse_root(float x) {
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

LW_DEVICE double estimate_inverse_root(double x) {
    asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
}

} // namespace lw
