/* Planning takes longer than solving one tiny matrix, so the plainest such calls skip it. */
#pragma once

#include "routine.h"

/* Returns false, having done nothing, for any call that is not plainly valid and tiny. */
bool lw_take_shortcut(const lw_routine *routine, const lw_array *const *arrays, uint32_t flags,
                      int *status);
