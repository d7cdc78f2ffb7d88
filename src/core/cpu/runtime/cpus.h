/* The CPUs that a thread may run on. Only Linux has such sets; elsewhere they stay empty. */
#pragma once

#include <stdbool.h>

#ifdef __linux__
#include <sched.h>

typedef cpu_set_t lw_cpus;

/* Fails on a machine that has too many to list. */
static inline bool lw_get_cpus(lw_cpus *cpus) {
    return sched_getaffinity(0, sizeof *cpus, cpus) == 0;
}

static inline bool lw_set_cpus(const lw_cpus *cpus) {
    return sched_setaffinity(0, sizeof *cpus, cpus) == 0;
}

static inline int lw_count_cpus(const lw_cpus *cpus) { return CPU_COUNT(cpus); }
static inline bool lw_same_cpus(const lw_cpus *a, const lw_cpus *b) { return CPU_EQUAL(a, b); }

static inline bool lw_stay_on_this_cpu(void) {
    lw_cpus current = {0};
    CPU_SET(sched_getcpu(), &current);
    return lw_set_cpus(&current);
}
#else
typedef struct lw_cpus {
    char unused;
} lw_cpus;

static inline bool lw_get_cpus(lw_cpus *cpus) { return (void)cpus, false; }
static inline bool lw_set_cpus(const lw_cpus *cpus) { return (void)cpus, false; }
static inline int lw_count_cpus(const lw_cpus *cpus) { return (void)cpus, 0; }
static inline bool lw_same_cpus(const lw_cpus *a, const lw_cpus *b) { return a && b; }
static inline bool lw_stay_on_this_cpu(void) { return false; }
#endif
