#pragma once

#include <stdint.h>

typedef struct lw_search_arguments {
    const int32_t *values;
    int64_t count;
    int32_t *found; /* zero beforehand */
} lw_search_arguments;
