#pragma once

#include "lapackwrap.h"

typedef struct lw_copy_arguments {
    lw_array from, to; /* axes are ordered so that the last one moves least in `to` */
    int64_t count;
} lw_copy_arguments;
