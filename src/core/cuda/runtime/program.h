/* Kernels, compiled at first use from the sources embedded in the library. */
#pragma once

#include <stdint.h>

#include "device.h"

#define LW_MAX_CONSTANTS 9 /* two of them are for the dtype */
#define LW_MAX_SETTINGS 128

/* Becomes a macro. Only integers vary, so no caller's text can reach the compiler. */
typedef struct lw_constant {
    const char *name;
    int64_t value;
} lw_constant;

/* The strings are literals, which the table of loaded kernels compares by address. */
typedef struct lw_program {
    const char *file;  /* listed in `gpu_sources` of meson.build; relative to src/core */
    const char *entry; /* an extern "C" __global__ function; a file's entries share one binary */
    lw_constant constants[LW_MAX_CONSTANTS]; /* up to the first with no name */
    const int64_t *settings; /* become the macro SETTINGS, a list that initialises a struct */
    int setting_count;
    bool is_cooperative; /* all its blocks must run at once, since they wait for each other */
} lw_program;

typedef struct lw_launch {
    unsigned blocks, threads;
    unsigned shared_bytes; /* dynamic, up to the device's shared_per_block */
} lw_launch;

/* A call that needs several kernels has them compiled at once. It asks for each, with a list that
 * starts null, and must then finish, which loads them all. No program may have settings. */
typedef struct lw_compilation lw_compilation;
void lw_cuda_ask_for_kernel(const lw_cuda_call *call, const lw_program *program,
                            lw_compilation **list);
int lw_cuda_finish_compiling(const lw_cuda_call *call, lw_compilation *list);

/* Finds the kernel in memory, which takes no lock, or on disk, or compiles it; and queues it. It
 * takes one parameter: the struct `arguments`, by value. */
int lw_cuda_launch(const lw_cuda_call *call, const lw_program *program, lw_launch launch,
                   const void *arguments);
