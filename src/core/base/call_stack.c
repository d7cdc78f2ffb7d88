#include "call_stack.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "error.h"

#ifdef __APPLE__
#pragma clang diagnostic ignored "-Wdeprecated-declarations" /* ucontext has no successor */
#define MAP_STACK 0
#endif

#define GUARD_BYTES ((size_t)1 << 20) /* more than any one frame, which could step over it */

typedef struct extent {
    uintptr_t bottom;
    size_t bytes; /* 0 until it has been looked up */
} extent;

/* One mapping. The contexts are here because they are large themselves. */
typedef struct spare {
    char guard[GUARD_BYTES], stack[LW_WHOLE_STACK];
    ucontext_t caller, callee;
    lw_task *task;
    void *argument;
    int status;
} spare;

static _Thread_local extent current;
static pthread_key_t idle_spare; /* each thread keeps its own until it ends */
static bool has_key;

/* Without /proc this fails for the main thread, which is then trusted. */
__attribute__((cold, noinline)) static extent find_own_stack(void) {
#ifdef __APPLE__
    size_t bytes = pthread_get_stacksize_np(pthread_self());
    return (extent){(uintptr_t)pthread_get_stackaddr_np(pthread_self()) - bytes, bytes};
#else
    pthread_attr_t attributes;
    void *bottom = NULL;
    size_t bytes = SIZE_MAX;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &bytes);
        pthread_attr_destroy(&attributes);
    }
    return (extent){(uintptr_t)bottom, bytes};
#endif
}

/* A coroutine's stack lies outside the thread's, and has no room that we know of. */
static bool has_room(size_t bytes) {
    extent known = current;
    if (!known.bytes) known = current = find_own_stack();
    size_t room = (uintptr_t)__builtin_frame_address(0) - known.bottom;
    return room >= bytes && room <= known.bytes;
}

static void unmap_spare(void *memory) { munmap(memory, sizeof(spare)); }

/* For the main thread the lookup reads a file, which a small call should not have to do. */
__attribute__((constructor)) static void prepare(void) {
    current = find_own_stack();
    has_key = pthread_key_create(&idle_spare, unmap_spare) == 0;
}

/* Or a thread that outlives the library would call into it. */
__attribute__((destructor)) static void delete_key(void) {
    if (has_key) pthread_key_delete(idle_spare);
    has_key = false;
}

static spare *borrow_spare(void) {
    spare *found = has_key ? pthread_getspecific(idle_spare) : NULL;
    if (found) {
        pthread_setspecific(idle_spare, NULL);
        return found;
    }
    found = mmap(NULL, sizeof *found, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (found == MAP_FAILED) return NULL;
    mprotect(found->guard, sizeof found->guard, PROT_NONE);
    return found;
}

static void return_spare(spare *used) {
    if (!has_key || pthread_getspecific(idle_spare) || pthread_setspecific(idle_spare, used))
        unmap_spare(used);
}

static void run_task(void) {
    spare *self = (spare *)(current.bottom - offsetof(spare, stack));
    self->status = self->task(self->argument);
}

__attribute__((noinline)) static void switch_to(spare *to) {
    getcontext(&to->callee);
    to->callee.uc_stack = (stack_t){.ss_sp = to->stack, .ss_size = sizeof to->stack};
    to->callee.uc_link = &to->caller;
    makecontext(&to->callee, run_task, 0);
    swapcontext(&to->caller, &to->callee);
}

__attribute__((noinline)) static int run_on_spare(const char *routine, lw_task *task,
                                                  void *argument) {
    spare *borrowed = borrow_spare();
    if (!borrowed)
        return lw_fail(LW_ERROR_MEMORY, routine,
                       "this thread's stack is too small, and there is no memory for another");
    borrowed->task = task;
    borrowed->argument = argument;
    extent before = current;
    current = (extent){(uintptr_t)borrowed->stack, sizeof borrowed->stack};
    switch_to(borrowed);
    current = before;
    int status = borrowed->status;
    return_spare(borrowed);
    return status;
}

int lw_run_with_stack(const char *routine, size_t bytes, lw_task *task, void *argument) {
    return has_room(bytes) ? task(argument) : run_on_spare(routine, task, argument);
}
