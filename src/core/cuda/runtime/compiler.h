#pragma once

#include "cache.h"
#include "program.h"

/* The program's cubin for a device, from the cache or from NVRTC. */
int lw_cuda_compile(const char *routine, const lw_program *program, const lw_cuda_device *device,
                    lw_binary *binary);

/* Written by embed.py. */
extern const int lw_source_count;
extern const char *const lw_source_names[], *const lw_source_texts[];
extern const char lw_source_digest[];
