/* How many threads a call may use. */
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "batch.h"
#include "cgroup.h"
#include "cpus.h"
#include "plan/bindings.h"
#include "pool.h"

/* Each is 0 until it is set or first needed. */
static atomic_int chosen_limit, environment_limit, quota;

/* 0 unless the variable starts with a positive number; OpenMP allows a list. */
static long number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? lw_max(strtol(text, NULL, 10), 0) : 0;
}

static int read_environment(void) {
    long threads = number_in("LAPACKWRAP_NUM_THREADS");
    if (!threads) threads = number_in("OMP_NUM_THREADS");
    return threads ? (int)lw_min(threads, LW_MAX_THREADS) : LW_MAX_THREADS;
}

static int remembered(atomic_int *known, int (*find)(void)) {
    int value = atomic_load_explicit(known, memory_order_relaxed);
    return value ? value : (*known = find());
}

/* Workers run on the calling thread's CPUs. Those can change at any time, so they are not kept. */
static long usable_cpus(void) {
    lw_cpus allowed;
    return lw_get_cpus(&allowed) ? lw_count_cpus(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
}

static int within_usable_cpus(int threads) {
    if (threads == 1) return 1;
    long cpus = usable_cpus();
    return (int)lw_max(lw_min(lw_min(threads, cpus), remembered(&quota, lw_cgroup_cpus)), 1);
}

static int default_limit(void) {
    return within_usable_cpus(remembered(&environment_limit, read_environment));
}

/* A chosen limit comes back as it was set, so that it can be saved and restored. */
int32_t lw_get_num_threads(void) {
    int limit = chosen_limit;
    return limit ? limit : default_limit();
}

const char *lw_private_thread_reason(void) {
    if (chosen_limit) return "set_num_threads";
    int threads = default_limit();
    if (threads == number_in("LAPACKWRAP_NUM_THREADS")) return "LAPACKWRAP_NUM_THREADS";
    if (threads == usable_cpus()) return "the CPUs that this thread may use";
    if (threads == remembered(&quota, lw_cgroup_cpus)) return "the cgroup's CPU quota";
    return threads == LW_MAX_THREADS ? "the size of the pool" : "OMP_NUM_THREADS";
}

int lw_set_num_threads(int32_t threads) {
    if (threads < 0) return lw_fail(LW_ERROR_ARGUMENT, "set_num_threads", "%d threads", threads);
    chosen_limit = (int)lw_min(threads, LW_MAX_THREADS);
    if (threads == 0) environment_limit = quota = 0;
    return 0;
}

int lw_thread_limit(const lw_context *context) {
    int limit = context->threads ? (int)lw_min(context->threads, LW_MAX_THREADS) : chosen_limit;
    return limit ? within_usable_cpus(limit) : default_limit();
}
