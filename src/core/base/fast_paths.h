/* A fast path gives some calls the results of the general code sooner. It says which calls it
 * suits, asks lw_takes last, and leaves to the general code any matrix that needs precautions. */
#pragma once

#include <stdbool.h>

#include "lapackwrap.h"

/* docs/architecture.md has what each gains, and tests/contract/test_fast_paths.py its cases. */
typedef enum lw_fast_path {
    LW_FAST_UNPLANNED,
    LW_FAST_UNROLLED,
    LW_FAST_UNGUARDED,
    LW_FAST_SHORT_COLUMNS,
    LW_FAST_DOWN_COLUMNS,
    LW_FAST_ACROSS_COLUMNS,
    LW_FAST_JOINED_COLUMNS,
    LW_FAST_ALONG_ROWS,
    LW_FAST_NARROW_PANELS,
    LW_FAST_IN_REGISTERS,
    LW_FAST_SHORT_PRODUCT
} lw_fast_path;

extern __attribute__((visibility("hidden"))) bool lw_fast_paths_are_watched;
bool lw_note_fast_path(lw_fast_path path);

static inline bool lw_takes(lw_fast_path path) {
    return __builtin_expect(!lw_fast_paths_are_watched, 1) || lw_note_fast_path(path);
}

/* For tests and benchmarks, between calls. While the paths are watched those with a bit in `closed`
 * are not taken. Returns a bit for each that was taken since the last time. */
LW_API uint32_t lw_private_watch_fast_paths(bool watches, uint32_t closed);
