/* Counts the core's allocations and locks by standing in for glibc's functions. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <lapackwrap.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { SMALL = 8, LARGE = 80, REPEATS = 10 };

static _Atomic long allocations, workspaces, locks;

/* Size tells a workspace from the few hundred bytes that OpenBLAS's AVX-512 kernels allocate. */
static void count(size_t bytes) {
    allocations++;
    workspaces += bytes >= sizeof(double[LARGE][LARGE]);
}

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_memalign(size_t, size_t);

void *malloc(size_t bytes) { return count(bytes), __libc_malloc(bytes); }

void *calloc(size_t items, size_t bytes) {
    return count(items * bytes), __libc_calloc(items, bytes);
}

void *aligned_alloc(size_t alignment, size_t bytes) {
    return count(bytes), __libc_memalign(alignment, bytes);
}

#define COUNT_LOCKS(function, type)                                                                \
    int function(type *lock) {                                                                     \
        static int (*original)(type *);                                                            \
        if (!original) original = (int (*)(type *))dlsym(RTLD_NEXT, #function);                    \
        return locks++, original(lock);                                                            \
    }

COUNT_LOCKS(pthread_mutex_lock, pthread_mutex_t)
COUNT_LOCKS(pthread_mutex_trylock, pthread_mutex_t)
COUNT_LOCKS(pthread_rwlock_rdlock, pthread_rwlock_t)

/* Five routines on a positive definite matrix. The imaginary parts of complex ones are zero. */
static void call_routines(int32_t dtype, int n) {
    static double input[2 * LARGE * LARGE], first[2 * LARGE * LARGE], second[2 * LARGE * LARGE];
    static double values[LARGE];
    int32_t real = dtype == LW_FLOAT32 || dtype == LW_COMPLEX64 ? LW_FLOAT32 : LW_FLOAT64;
    int parts = dtype == real ? 1 : 2;
    for (int i = 0; i < n * n * parts; i++) {
        double value = i % parts ? 0 : 1 + (i / parts % (n + 1) == 0) * (1 + i / parts / n);
        if (real == LW_FLOAT32)
            ((float *)input)[i] = (float)value;
        else
            input[i] = value;
    }

    lw_array a = lw_matrix(input, dtype, n, n), u = lw_matrix(first, dtype, n, n);
    lw_array v = lw_matrix(second, dtype, n, n), s = lw_vector(values, real, n);
    lw_array b = lw_vector(input, dtype, n), x = lw_vector(first, dtype, n);
    if (lw_gesv(NULL, &a, &b, &x, NULL, 0) || lw_posv(NULL, &a, &b, &x, NULL, 0) ||
        lw_potrf(NULL, &a, &u, NULL, 0) || lw_syevd(NULL, &a, &s, &u, NULL, 0) ||
        lw_gesdd(NULL, &a, &u, &s, &v, NULL, 0))
        exit(EXIT_FAILURE);
}

static void report(const char *subject) {
    long allocated = allocations, taken = workspaces, locked = locks;
    printf("allocations for %s: %ld\nlocks for %s: %ld\n", subject, allocated, subject, locked);
    printf("workspaces for %s: %ld\n", subject, taken);
    allocations = workspaces = locks = 0;
}

int main(void) {
    report("loading");
    for (int32_t dtype = LW_FLOAT32; dtype <= LW_COMPLEX128; dtype++)
        for (int n = 1; n <= SMALL; n++)
            call_routines(dtype, n);
    report("small matrices");
    call_routines(LW_FLOAT64, LARGE);
    report("a large matrix");
    for (int i = 0; i < REPEATS; i++)
        call_routines(LW_FLOAT64, LARGE);
    report("repeating it");
}
