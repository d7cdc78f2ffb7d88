/* The last block is kept for the next call. Freed along with a result of its own size, it would
 * make glibc shrink the heap, and faulting both in again takes as long as an LU factorization. */
#include "heap.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A block that is larger than was asked for would hide overruns from the sanitizer. */
#ifdef __SANITIZE_ADDRESS__
#define MOST_KEPT_BYTES 0
#else
#define MOST_KEPT_BYTES (32 << 20)
#endif

typedef struct block {
    size_t bytes;
    char memory[];
} block;

static _Atomic(block *) kept;

void *lw_borrow_heap(size_t bytes) {
    block *found = atomic_exchange(&kept, NULL);
    if (found && found->bytes >= bytes) return found->memory;
    free(found);
    if (!(found = malloc(sizeof *found + bytes))) return NULL;
    found->bytes = bytes;
    return found->memory;
}

void lw_return_heap(void *memory) {
    block *returned = (block *)((char *)memory - offsetof(block, memory));
    free(returned->bytes > MOST_KEPT_BYTES ? returned : atomic_exchange(&kept, returned));
}

__attribute__((destructor)) static void free_kept(void) { free(atomic_exchange(&kept, NULL)); }
