/* A file holds a checksum of its key and binary, then the binary. It is written under another name
 * and renamed, so processes need no lock. */
#include "cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "environment.h"

#define LARGEST_FILE (256 << 20)

typedef unsigned __int128 digest;

/* FNV-1a. */
static digest extend(digest hash, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * (((digest)1 << 88) + 0x13b);
    return hash;
}

static digest hash_key(const char *key) {
    return extend((digest)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d, key, strlen(key));
}

static digest checksum(const char *key, lw_binary binary) {
    return extend(hash_key(key), binary.bytes, binary.size);
}

bool lw_cache_directory(char *path, size_t capacity) {
    static const char *const places[][2] = {{"LAPACKWRAP_CACHE_DIR", ""},
                                            {"XDG_CACHE_HOME", "/lapackwrap"},
                                            {"HOME", "/.cache/lapackwrap"}};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *root = lw_trusted_variable(places[i][0]);
        if (root && *root)
            return (size_t)snprintf(path, capacity, "%s%s", root, places[i][1]) < capacity;
    }
    return false;
}

static bool find_path(const char *key, char path[PATH_MAX]) {
    if (!lw_cache_directory(path, PATH_MAX - 64)) return false;
    digest name = hash_key(key);
    sprintf(path + strlen(path), "/%016" PRIx64 "%016" PRIx64 ".kernel", (uint64_t)(name >> 64),
            (uint64_t)name);
    return true;
}

static bool read_file(int file, const char *key, lw_binary *binary) {
    struct stat status;
    digest expected;
    if (fstat(file, &status) || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        status.st_size <= (off_t)sizeof expected || status.st_size > LARGEST_FILE)
        return false;
    binary->size = (size_t)status.st_size - sizeof expected;
    binary->bytes = malloc(binary->size);
    if (binary->bytes && read(file, &expected, sizeof expected) == sizeof expected &&
        read(file, binary->bytes, binary->size) == (ssize_t)binary->size &&
        checksum(key, *binary) == expected)
        return true;
    free(binary->bytes);
    return false;
}

bool lw_cache_read(const char *key, lw_binary *binary) {
    char path[PATH_MAX];
    int file = find_path(key, path) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0) return false;
    bool is_intact = read_file(file, key, binary);
    close(file);
    return is_intact;
}

static void make_parents(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

void lw_cache_write(const char *key, lw_binary binary) {
    char path[PATH_MAX], draft[PATH_MAX + 8];
    if (!find_path(key, path)) return;
    make_parents(path);
    sprintf(draft, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0) return;
    digest sum = checksum(key, binary);
    bool is_whole = write(file, &sum, sizeof sum) == sizeof sum &&
                    write(file, binary.bytes, binary.size) == (ssize_t)binary.size;
    if (close(file) || !is_whole || rename(draft, path)) unlink(draft);
}
