/* Workspace for calls that bring none. */
#pragma once

#include <stddef.h>

/* Null if there is no memory. */
void *lw_borrow_heap(size_t bytes);
void lw_return_heap(void *memory);
