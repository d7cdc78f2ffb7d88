/* What the loops that copy and screen need in order to be vectorised. */
#pragma once

#include <stdint.h>

typedef int32_t ob_words4 __attribute__((vector_size(16)));
typedef int32_t ob_words8 __attribute__((vector_size(32)));
typedef int64_t ob_longs2 __attribute__((vector_size(16)));

#define OB_INLINE static inline __attribute__((always_inline))

/* Compiled a second time for AVX2, the loader choosing. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define OB_CLONED __attribute__((target_clones("avx2", "default")))
#else
#define OB_CLONED
#endif
