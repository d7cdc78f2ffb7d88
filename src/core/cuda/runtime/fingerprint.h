/* Tells one build of a loaded library from another, without reading through its file. */
#pragma once

typedef struct lw_fingerprint {
    char text[128];
} lw_fingerprint;

/* Of the library that holds this address: the size of its file, and the linker's hash of its
 * contents or, failing that, the time when the file was written. */
lw_fingerprint lw_fingerprint_of(const void *address);
