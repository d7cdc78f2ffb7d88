/* A thread can be set to treat subnormal numbers as zero, as XLA's are and PyTorch's may be. Our
 * scaling relies on them, so a call suspends that mode. */
#pragma once

#include <stdint.h>

#if defined(__x86_64__)
enum { LW_FLUSH_BITS = 1 << 15 | 1 << 6 }; /* FTZ and DAZ of MXCSR */

static inline uint32_t lw_float_mode(void) { return __builtin_ia32_stmxcsr(); }

static inline void lw_set_float_mode(uint32_t mode) {
    __asm__ volatile("ldmxcsr %0" : : "m"(mode) : "memory");
}
#elif defined(__aarch64__)
enum { LW_FLUSH_BITS = 1 << 24 | 1 << 19 | 1 << 0 }; /* FZ, FZ16 and FIZ of FPCR */

static inline uint32_t lw_float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return (uint32_t)mode;
}

static inline void lw_set_float_mode(uint32_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode) : "memory");
}
#else
enum { LW_FLUSH_BITS = 0 };

static inline uint32_t lw_float_mode(void) { return 0; }
static inline void lw_set_float_mode(uint32_t mode) { (void)mode; }
#endif

/* Not 0 if this thread flushes. */
static inline uint32_t lw_flush_bits(void) { return lw_float_mode() & LW_FLUSH_BITS; }

/* Returns the argument for lw_resume_flushing. */
static inline uint32_t lw_suspend_flushing(void) {
    uint32_t bits = lw_flush_bits();
    if (bits) lw_set_float_mode(lw_float_mode() & ~bits);
    return bits;
}

static inline void lw_resume_flushing(uint32_t bits) {
    if (bits) lw_set_float_mode(lw_float_mode() | bits);
}
