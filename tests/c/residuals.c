/* Runs every check over dtypes, paths, sizes, batches and layouts.
 *
 * Usage: residuals [auto] [vendor] [kernel] */
#include <stdio.h>
#include <string.h>

#include "checks.h"
#include "trial.h"

static const int32_t dtypes[] = {LW_FLOAT32, LW_FLOAT64, LW_COMPLEX64, LW_COMPLEX128};

/* Batches leave SIMD lanes unfilled, and the longest is shared between threads. */
static const struct {
    int n, count;
} sizes[] = {{0, 1},  {0, 3},  {1, 1},  {1, 19}, {2, 1},  {2, 35}, {3, 1},  {3, 19}, {3, 1501},
             {4, 1},  {4, 35}, {5, 19}, {6, 2},  {7, 9},  {8, 1},  {8, 19}, {9, 1},  {12, 9},
             {16, 1}, {16, 9}, {17, 5}, {24, 2}, {32, 2}, {33, 1}, {65, 1}};

static int tally[3];

static void run_size(const check *check, int n, int count) {
    int longer = n + 1 + random_below(n + 2);
    int shapes[][2] = {{n, n}, {longer, n}, {n, longer}};
    for (int i = 0; i < (check->is_oblong ? 3 : 1); i++) {
        trial.m = shapes[i][0];
        trial.n = shapes[i][1];
        trial.nrhs = (int[]){1, 1, 2, 5, 11}[random_below(5)];
        trial.count = count;
        trial.layout = (layout)random_below(LAYOUTS);
        tally[run_trial(check->run)]++;
    }
}

static void run_path(uint32_t path) {
    trial.path = path;
    for (const check *check = checks; check->name; check++) {
        trial.name = check->name;
        for (int d = 0; d < LENGTH(dtypes); d++) {
            trial.dtype = dtypes[d];
            if (check->is_real && is_complex(trial.dtype)) continue;
            seed_random((uint64_t)((check - checks) * LENGTH(dtypes) + d));
            for (int s = 0; s < LENGTH(sizes); s++)
                run_size(check, sizes[s].n, sizes[s].count);
        }
    }
}

int main(int count, char **arguments) {
    static const char *const names[] = {
        [0] = "auto", [LW_PATH_VENDOR] = "vendor", [LW_PATH_KERNEL] = "kernel"};
    for (int path = 0; path < LENGTH(names); path++)
        for (int i = 1; i < count; i++)
            if (strcmp(arguments[i], names[path]) == 0) run_path((uint32_t)path);

    printf("%d passed, %d failed, %d have no kernel\n", tally[PASSED], tally[FAILED],
           tally[NO_SUCH_PATH]);
    return tally[FAILED] > 0 || tally[PASSED] <= tally[NO_SUCH_PATH];
}
