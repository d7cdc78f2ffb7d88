/* A quota binds every group below its own, so the least one on the way to the root counts. */
#include "cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plan/problem.h"

/* Returns the file's first number, or 0. */
static long read_numbers(const char *folder, const char *name, long *second) {
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0) return 0;
    FILE *file = fopen(path, "re");
    free(path);
    if (!file) return 0;
    long first = 0;
    if (fscanf(file, "%ld %ld", &first, second) < 1) first = 0;
    fclose(file);
    return first;
}

static int64_t cpus_of(const char *folder, bool is_v2) {
    long period = 0, unused;
    long quota = read_numbers(folder, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", &period);
    if (quota > 0 && !is_v2) period = read_numbers(folder, "cpu.cfs_period_us", &unused);
    return quota > 0 && period > 0 ? lw_ceil_div(quota, period) : INT_MAX;
}

/* `mount` shows the hierarchy from the group `root` down. */
static int64_t least_in_mount(const char *mount, const char *root, const char *group, bool is_v2) {
    size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(group, root, hidden) != 0 || (group[hidden] && group[hidden] != '/'))
        return INT_MAX;
    char *folder;
    if (asprintf(&folder, "%s%s/", mount, group + hidden) < 0) return INT_MAX;
    int64_t least = INT_MAX;
    for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
        *slash = '\0';
        least = lw_min(least, cpus_of(folder, is_v2));
    }
    free(folder);
    return least;
}

/* Takes the comma-separated list apart. */
static bool lists_cpu(char *list) {
    for (const char *item; (item = strsep(&list, ","));)
        if (strcmp(item, "cpu") == 0) return true;
    return false;
}

/* Takes a line of mountinfo apart: "id parent device root mount ... - type source options". */
static int64_t least_if_mounted(char *line, const char *group, bool is_v2) {
    char *tail = strstr(line, is_v2 ? " - cgroup2 " : " - cgroup ");
    if (!tail || (!is_v2 && !lists_cpu(strrchr(tail, ' ') + 1))) return INT_MAX;
    const char *fields[5];
    for (int i = 0; i < 5; i++)
        fields[i] = strsep(&line, " ");
    return fields[4] ? least_in_mount(fields[4], fields[3], group, is_v2) : INT_MAX;
}

typedef struct lines {
    FILE *file;
    char *text;
    size_t capacity;
} lines;

/* Without its newline. At the end it returns null and releases everything. */
static char *next_line(lines *from) {
    if (from->file && getline(&from->text, &from->capacity, from->file) > 0) {
        from->text[strcspn(from->text, "\n")] = '\0';
        return from->text;
    }
    if (from->file) fclose(from->file);
    free(from->text);
    return NULL;
}

/* The usual place is always tried, since a sandbox may hide the list of mounts. */
static int64_t least_above(const char *group, bool is_v2) {
    const char *usual = is_v2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
    int64_t least = least_in_mount(usual, "/", group, is_v2);
    lines mounts = {.file = fopen("/proc/self/mountinfo", "re")};
    for (char *line; (line = next_line(&mounts));)
        least = lw_min(least, least_if_mounted(line, group, is_v2));
    return least;
}

int lw_cgroup_cpus(void) {
    lines groups = {.file = fopen("/proc/self/cgroup", "re")};
    if (!groups.file) return (int)lw_min(least_above("/", true), least_above("/", false));
    int64_t least = INT_MAX;
    /* Each line is "id:controllers:group", with no controllers in version 2. */
    for (char *line; (line = next_line(&groups));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (!line) continue;
        bool is_v2 = !*controllers;
        if (is_v2 || lists_cpu(controllers)) least = lw_min(least, least_above(line, is_v2));
    }
    return (int)least;
}
