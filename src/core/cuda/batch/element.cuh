/* One element of a caller's array, read as and written from the type that a kernel computes in. */
#pragma once

#include "base/half.h"

namespace lw {

template <int dtype> struct stored {
    using part = float;
    static constexpr bool is_complex = dtype == LW_COMPLEX64;
};
template <> struct stored<LW_FLOAT64> {
    using part = double;
    static constexpr bool is_complex = false;
};
template <> struct stored<LW_COMPLEX128> {
    using part = double;
    static constexpr bool is_complex = true;
};
template <> struct stored<LW_INT32> {
    using part = int;
    static constexpr bool is_complex = false;
};
template <> struct stored<LW_INT8> {
    using part = signed char;
    static constexpr bool is_complex = false;
};
template <> struct stored<LW_UINT8> {
    using part = unsigned char;
    static constexpr bool is_complex = false;
};

template <int dtype> constexpr bool is_half = dtype == LW_FLOAT16 || dtype == LW_BFLOAT16;

/* Part 0 is real and part 1 imaginary. */
template <int dtype> inline auto read_part(const char *element, int part) {
    using type = typename stored<dtype>::part;
    if constexpr (is_half<dtype>)
        return part ? 0 : lw_widen_half(dtype, *(const uint16_t *)element);
    else
        return part && !stored<dtype>::is_complex ? type(0) : ((const type *)element)[part];
}

template <int dtype>
inline void write_part(char *element, int part, typename stored<dtype>::part value) {
    if (part && !stored<dtype>::is_complex) return;
    if constexpr (is_half<dtype>)
        *(uint16_t *)element = lw_narrow_half(dtype, value);
    else
        ((typename stored<dtype>::part *)element)[part] = value;
}

} // namespace lw
