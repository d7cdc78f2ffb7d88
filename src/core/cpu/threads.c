/* How many threads a call may use. */
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "batch.h"
#include "error.h"
#include "pool.h"

static atomic_int chosen_limit, default_limit;

/* 0 unless the variable starts with a positive number; OpenMP allows a list. */
static long number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? lw_max(strtol(text, NULL, 10), 0) : 0;
}

static long read_numbers(const char *path, long *second) {
    long first = 0;
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    if (fscanf(file, "%ld %ld", &first, second) < 1) first = 0;
    fclose(file);
    return first;
}

/* A container's share of the machine, or 0 if it has no limit. */
static long cgroup_cpus(void) {
    long period = 0, unused;
    long quota = read_numbers("/sys/fs/cgroup/cpu.max", &period);
    if (quota <= 0) {
        quota = read_numbers("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", &unused);
        period = read_numbers("/sys/fs/cgroup/cpu/cpu.cfs_period_us", &unused);
    }
    return quota > 0 && period > 0 ? lw_ceil_div(quota, period) : 0;
}

static long usable_cpus(void) {
    cpu_set_t allowed;
    long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                    : sysconf(_SC_NPROCESSORS_ONLN);
    long quota = cgroup_cpus();
    return quota ? lw_min(cpus, quota) : cpus;
}

int32_t lw_get_num_threads(void) {
    int limit = atomic_load_explicit(&chosen_limit, memory_order_relaxed);
    if (!limit) limit = atomic_load_explicit(&default_limit, memory_order_relaxed);
    if (limit) return limit;

    long threads = number_in("LAPACKWRAP_NUM_THREADS");
    if (!threads) threads = number_in("OMP_NUM_THREADS");
    if (!threads) threads = usable_cpus();
    return default_limit = (int)lw_max(lw_min(threads, LW_MAX_THREADS), 1);
}

int lw_set_num_threads(int32_t threads) {
    if (threads < 0) return lw_fail(LW_ERROR_ARGUMENT, "set_num_threads", "%d threads", threads);
    chosen_limit = (int)lw_min(threads, LW_MAX_THREADS);
    default_limit = 0;
    return 0;
}

int lw_thread_limit(const lw_context *context) {
    return context->threads ? (int)lw_min(context->threads, LW_MAX_THREADS) : lw_get_num_threads();
}
