/* What the loops that copy and screen need in order to be vectorised. */
#pragma once

#include <stdint.h>

typedef int32_t ob_words4 __attribute__((vector_size(16)));
typedef int32_t ob_words8 __attribute__((vector_size(32)));
typedef int64_t ob_longs2 __attribute__((vector_size(16)));

/* Picks four words from two ob_words4, counted through both. */
#ifdef __clang__
#define OB_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define OB_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (ob_words4){__VA_ARGS__})
#endif

#define OB_INLINE static inline __attribute__((always_inline))

/* Before a loop whose iterations touch different elements. */
#ifdef __clang__
#define OB_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define OB_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Compiled a second time for AVX2, the loader choosing. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define OB_CLONED __attribute__((target_clones("avx2", "default")))
#else
#define OB_CLONED
#endif
