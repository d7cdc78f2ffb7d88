#include "fast_paths.h"

#include <stdatomic.h>

bool lw_fast_paths_are_watched;
static uint32_t closed_paths;
static _Atomic uint32_t taken_paths;

bool lw_note_fast_path(lw_fast_path path) {
    if (closed_paths >> path & 1) return false;
    if (!(taken_paths >> path & 1)) taken_paths |= 1u << path;
    return true;
}

uint32_t lw_private_watch_fast_paths(bool watches, uint32_t closed) {
    lw_fast_paths_are_watched = watches;
    closed_paths = closed;
    return atomic_exchange(&taken_paths, 0);
}
