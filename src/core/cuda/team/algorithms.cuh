/* The algorithms of kernels/ as the static members of a class, for any team of GPU threads:
 *
 *     using math = lw::algorithms<float, false, lw::warp_team<8>>;
 *     math::slots slots = {};
 *     slots.a = math::make_matrix(data, 8, 8, 9, 1);
 *     int info = math::potrf_factor(&slots);
 */
#pragma once

/* These two must not be first met inside the class. */
#include "estimates.cuh"
#include "kernels/common/loops.h"
#include "kernels/common/options.h"
#include "teams.cuh"

namespace lw {

template <class Number, bool is_complex, class Team, bool = Team::in_registers> struct algorithms;

#define LW_INLINE LW_DEVICE
#define LW_FUNCTION LW_DEVICE
#define LW_UNROLL_TILE _Pragma("unroll")
#define LW_KEEP_ROLLED _Pragma("unroll 1")

/* A pragma cannot depend on a template parameter, hence a class for each setting. */
#define LW_UNROLL _Pragma("unroll")
#define LW_UNROLL_INNER _Pragma("unroll")

#define LW_COMPLEX 0
template <class Number, class Team> struct algorithms<Number, false, Team, true> {
#include "vocabulary.cuh"
};
#undef LW_COMPLEX

#define LW_COMPLEX 1
template <class Number, class Team> struct algorithms<Number, true, Team, true> {
#include "vocabulary.cuh"
};
#undef LW_COMPLEX

/* Left to itself the compiler unrolls whatever has constant bounds, and takes seconds over it. */
#undef LW_UNROLL
#undef LW_UNROLL_INNER
#define LW_UNROLL _Pragma("unroll 1")
#define LW_UNROLL_INNER _Pragma("unroll 4")

#define LW_COMPLEX 0
template <class Number, class Team> struct algorithms<Number, false, Team, false> {
#include "vocabulary.cuh"
};
#undef LW_COMPLEX

/* No more than BLOCK. Otherwise a blocked loop has a remainder, across whose exits the compiler
 * merges loads; the unused half may be another thread's to write, and racecheck reports it. */
#undef LW_UNROLL_INNER
#define LW_UNROLL_INNER _Pragma("unroll 2")

#define LW_COMPLEX 1
template <class Number, class Team> struct algorithms<Number, true, Team, false> {
#include "vocabulary.cuh"
};
#undef LW_COMPLEX

} // namespace lw
