/* What kernels.h asks of a target, for one GPU thread in a Team. algorithms.cuh includes this in
 * the body of a class with the template parameters Number and Team. */

using number = Number;
using real = Number;
using integer = int;
using mask = bool;
using extent = typename Team::extent;

enum {
    LANES = 1,
    IN_REGISTERS = Team::in_registers,
    HAS_TEAMS = !IN_REGISTERS,
    BLOCK = LW_COMPLEX ? (Team::block + 1) / 2 : Team::block,
    TILE_ROWS = 1,
    TILE_COLS = BLOCK,
    STRIP = 1
};

#include "kernels/one_number.h"

LW_INLINE real fused(real a, real b, real c) { return fma(a, b, c); }
LW_INLINE real absolute(real x) { return fabs(x); }
LW_INLINE real with_sign_of(real x, real sign) { return copysign(x, sign); }
LW_INLINE real square_root(real x) { return sqrt(x); }
LW_INLINE real logarithm(real x) { return log(x); }
LW_INLINE real exponential(real x) { return exp(x); }
LW_INLINE real sine(real x) { return sin(x); }
LW_INLINE real cosine(real x) { return cos(x); }
LW_INLINE real raised(real x, real power) { return pow(x, power); }
LW_INLINE real angle_of(real x, real y) { return atan2(y, x); }
LW_INLINE real larger(real a, real b) { return fmax(a, b); }
LW_INLINE real smaller(real a, real b) { return fmin(a, b); }

/* In float32, Newton's step removes a bias that rotations would accumulate. Halley's triples the
 * digits. */
LW_INLINE float inverse_root(float x) {
    float estimate = estimate_inverse_root(x);
    return fmaf(fmaf(-x * estimate, estimate, 1.0f), 0.5f * estimate, estimate);
}

LW_INLINE double inverse_root(double x) {
    double estimate = estimate_inverse_root(x), error = fma(-x, estimate * estimate, 1.0);
    return fma(fma(error, 0.375, 0.5), estimate * error, estimate);
}

LW_INLINE integer exponent_of(float x) { return (__float_as_int(x) >> 23 & 0xff) - 127; }
LW_INLINE integer exponent_of(double x) { return (__double2hiint(x) >> 20 & 0x7ff) - 1023; }

LW_INLINE real power_of_two(integer exponent) {
    if constexpr (sizeof(number) == 4)
        return __int_as_float((exponent + 127) << 23);
    else
        return __hiloint2double((exponent + 1023) << 20, 0);
}

LW_INLINE extent team_rank() { return Team::rank(); }
LW_INLINE extent team_size() { return Team::size(); }
LW_INLINE void team_sync() { Team::sync(); }
LW_INLINE extent team_broadcast(extent x) { return Team::broadcast((int)x); }

LW_INLINE real team_sum(real x) {
    return Team::reduce(x, [](real a, real b) { return a + b; });
}

LW_INLINE real team_max(real x) {
    return Team::reduce(x, [](real a, real b) { return larger(a, b); });
}

LW_INLINE void team_argmax(real *value, integer *index) {
    /* A NaN would leave the threads at odds about the winner. */
    candidate<real> best = {team_size() > 1 ? larger(*value, -1) : *value, *index};
    best = Team::reduce(best, keep_first_largest());
    *value = best.value;
    *index = best.index;
}

#include "kernels/kernels.h"
