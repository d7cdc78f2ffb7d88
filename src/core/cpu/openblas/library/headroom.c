#include "headroom.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    BUFFER_MIB = OB_IS_BUNDLED ? 32 : 129,
    LIBRARY_MIB = OB_IS_BUNDLED ? 28 : 48,
    THREAD_MIB = 8 + 64 + 2 /* a stack, a malloc arena, and small allocations */
};

static bool is_overcommit_strict;

static bool can_map(size_t mebibytes) {
    size_t bytes = mebibytes << 20;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory != MAP_FAILED && munmap(memory, bytes) == 0;
}

static bool is_limited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

bool ob_has_room_to_load(void) {
    FILE *policy = fopen("/proc/sys/vm/overcommit_memory", "re");
    if (policy) {
        is_overcommit_strict = fgetc(policy) == '2';
        fclose(policy);
    }
    /* Loading maps a buffer of its own. */
    return can_map(LIBRARY_MIB + 2 * BUFFER_MIB);
}

bool ob_has_room_for_threads(int threads) {
    bool is_capped = is_overcommit_strict || is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA);
    return !is_capped || can_map((size_t)threads * (BUFFER_MIB + THREAD_MIB));
}
