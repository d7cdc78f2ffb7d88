#pragma once

#include <stdlib.h>
#include <unistd.h>

/* For variables that name code to load, which a privileged program must not take from its user. */
static inline const char *lw_trusted_variable(const char *name) {
#ifdef __APPLE__
    return issetugid() ? NULL : getenv(name);
#else
    return secure_getenv(name);
#endif
}
