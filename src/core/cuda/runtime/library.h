/* NVIDIA's libraries are opened at first use, so one build serves machines with and without them.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct lw_symbol {
    const char *name;
    void *function;   /* the address of the function pointer to fill */
    bool is_optional; /* left null if the library lacks it */
} lw_symbol;

typedef struct lw_library lw_library;
struct lw_library {
    const char *title;  /* for messages: "cuBLAS" */
    const char *soname; /* in CUDA 13; library.c knows those of CUDA 12 */
    const char *remedy; /* what to do if it is missing; null for installing NVIDIA's wheels */
    /* Sonames of the libraries it needs, opened first and in order; ends with null. May be null. */
    const char *const *needs;
    const lw_symbol *symbols; /* ends with an entry that has no name */

    _Atomic(void *) handle; /* set once every symbol is bound */
};

/* Binds the library's symbols, or fails with LW_ERROR_LIBRARY and tries again next time. Prefers a
 * copy that is already loaded, then NVIDIA's wheels, then the system's. Cheap once it succeeded. */
int lw_load_library(lw_library *library, const char *routine);

/* How to install the libraries of CUDA 12 or 13. */
const char *lw_toolkit_remedy(int major);

/* The file that a loaded library came from. */
const char *lw_library_path(const lw_library *library);

/* Opens a file beside a loaded library, if it is there, which that library would later ask for by
 * name and not find. */
void lw_load_companion(const lw_library *library, const char *soname);
