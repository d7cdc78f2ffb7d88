/* What the public types mean to the kernels: a kind of number, and a team of threads. */
#pragma once

/* The kernels' own namespace and constants are not the user's to see. */
namespace lapackwrap::detail {
#pragma nv_diagnostic push
#pragma nv_diag_suppress 128 /* a loop that a real type never reaches */
#include "cuda/team/algorithms.cuh"
#pragma nv_diagnostic pop
} // namespace lapackwrap::detail

namespace lapackwrap::detail {

/* NVRTC has no <type_traits>. */
template <class First, class Second> constexpr bool is_same = false;
template <class Type> constexpr bool is_same<Type, Type> = true;

template <bool condition, class IfTrue, class IfFalse> struct either {
    using type = IfTrue;
};
template <class IfTrue, class IfFalse> struct either<false, IfTrue, IfFalse> {
    using type = IfFalse;
};

template <class Element> struct number_kind {
    using element = Element;
    static constexpr bool is_complex = __is_class(Element);
    using real = typename either<sizeof(Element) == (is_complex ? 8 : 4), float, double>::type;
    static_assert(is_complex ? sizeof(Element) == 2 * sizeof(real) : is_same<Element, real>,
                  "elements must be float, double, or a class laid out as two of either");
};
template <class Element> struct number_kind<const Element> : number_kind<Element> {};

template <class View> using element_of = typename number_kind<typename View::element>::element;
template <class View> using real_of = typename number_kind<typename View::element>::real;

template <class Execution, bool fits_registers> struct execution;

template <bool fits_registers> struct execution<device::thread, fits_registers> {
    static constexpr int width = 1;
    using team = typename either<fits_registers, lw::unrolled_thread, lw::warp_team<1>>::type;

    /* Right-hand sides solved together. A count known only at run time is negative. */
    template <int count> static constexpr int panel = count > 0 && count <= 8 ? count : 1;

    LW_DEVICE bool is_launched() { return true; }

    /* Keeps the compiler from moving the caller's accesses to a complex type across ours. */
    LW_DEVICE void sync() { asm volatile("" ::: "memory"); }

    template <class Entry, int count> struct scratch {
        Entry entries[count];
        __device__ __forceinline__ Entry *data() { return entries; }
    };
};

template <int Threads, int Matrices, bool fits_registers>
struct execution<device::block<Threads, Matrices>, fits_registers> {
    static constexpr int width = device::block<Threads, Matrices>::threads_per_matrix;
    using team = typename either<(width > 32), lw::block_team<Threads>, lw::warp_team<width>>::type;

    template <int> static constexpr int panel = width;

    LW_DEVICE bool is_launched() { return blockDim.x == Threads && blockDim.y * blockDim.z == 1; }
    LW_DEVICE void sync() { __syncthreads(); }

    template <class Entry, int count> struct scratch {
        LW_DEVICE Entry *data() {
            __shared__ Entry entries[Matrices][count];
            return entries[threadIdx.x / width];
        }
    };
};

} // namespace lapackwrap::detail
