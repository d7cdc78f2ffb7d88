/* One function both measures and carves a workspace: run it on an arena with no memory to learn
 * the size, then on memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* cuBLAS wants this much, and it keeps threads off each other's cache lines. */
#define LW_ALIGNMENT 256

/* Sizes saturate here instead of overflowing; no allocator grants it. */
#define LW_TOO_MANY_BYTES ((size_t)1 << 60)

typedef struct lw_arena {
    char *memory; /* aligned to LW_ALIGNMENT, or null to measure */
    size_t used;
} lw_arena;

static inline size_t lw_bytes(size_t count, size_t size) {
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) || bytes > LW_TOO_MANY_BYTES
               ? LW_TOO_MANY_BYTES
               : bytes;
}

static inline size_t lw_align(size_t bytes) {
    return (bytes + LW_ALIGNMENT - 1) & -(size_t)LW_ALIGNMENT;
}

static inline void *lw_take(lw_arena *arena, size_t rows, size_t cols, size_t itemsize) {
    char *start = arena->memory ? arena->memory + arena->used : NULL;
    arena->used = lw_bytes(arena->used + lw_align(lw_bytes(lw_bytes(rows, cols), itemsize)), 1);
    return start;
}
