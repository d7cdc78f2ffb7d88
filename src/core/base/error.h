#pragma once

#include "lapackwrap.h"

/* Sets this thread's message to "<routine>: <text>" and returns the code. */
__attribute__((cold, format(printf, 3, 4))) int lw_fail(lw_error code, const char *routine,
                                                        const char *format, ...);

const char *lw_dtype_name(int dtype);

typedef struct lw_shape_text {
    char text[LW_MAX_DIMS * 22 + 4];
} lw_shape_text;

/* As Python prints a tuple. */
lw_shape_text lw_format_shape(int ndim, const int64_t *shape);
