/* Compiled kernels on disk. The cache is only ever a shortcut: no failure here is an error. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct lw_binary {
    char *bytes; /* from malloc */
    size_t size;
} lw_binary;

/* False unless this user stored a binary under this very key and it is intact. */
bool lw_cache_read(const char *key, lw_binary *binary);
void lw_cache_write(const char *key, lw_binary binary);

/* False if the environment names no folder. */
bool lw_cache_directory(char *path, size_t capacity);
