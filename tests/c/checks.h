#pragma once

#include "support.h"

typedef struct check {
    const char *name;
    void (*run)(void);
    bool is_oblong; /* m and n may differ */
    bool is_real;   /* no complex types */
} check;

/* Ends with an entry that has no name. */
extern const check checks[];
