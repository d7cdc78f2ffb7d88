/* OpenBLAS ends the process when it cannot map a buffer or start a thread, so under a memory cap
 * we first try mapping as much ourselves. */
#pragma once

#include <stdbool.h>

/* For the library, and the buffer of one caller. */
bool ob_has_room_to_load(void);

/* For this many callers or workers besides that one. */
bool ob_has_room_for_threads(int threads);
