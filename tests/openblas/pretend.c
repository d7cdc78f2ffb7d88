/* Preloaded, it shows a machine of 48 CPUs whose cgroup files are under $PRETEND_ROOT. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int sched_getaffinity(pid_t thread, size_t size, cpu_set_t *cpus) {
    CPU_ZERO_S(size, cpus);
    for (int cpu = 0; cpu < 48; cpu++)
        CPU_SET_S(cpu, size, cpus);
    return 0;
}

FILE *fopen64(const char *path, const char *mode) {
    FILE *(*original)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen64");
    if (!strstr(path, "cgroup") && !strstr(path, "mountinfo")) return original(path, mode);
    char moved[1024];
    snprintf(moved, sizeof moved, "%s%s", getenv("PRETEND_ROOT"), path);
    return original(moved, mode);
}

FILE *fopen(const char *path, const char *mode) { return fopen64(path, mode); }
