/* A C program that calls the core from an OpenMP loop, with no thread of ours before that. */
#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <lapackwrap.h>

static int count_threads(void) {
    int entries = 0;
    DIR *tasks = opendir("/proc/self/task");
    while (readdir(tasks))
        entries++;
    closedir(tasks);
    return entries - 2;
}

/* Systems whose solution is all ones. */
static int solves(int count, int n, uint32_t flags) {
    double *a = malloc(sizeof *a * count * n * n), *x = calloc(count * n, sizeof *x);
    for (int row = 0; row < count * n; row++)
        for (int j = 0; j < n; j++)
            x[row] += a[row * n + j] = (row * 7 + j * 3) % 5 - 2 + ((row + 1) % n == j ? 4 * n : 0);
    lw_array as = lw_matrices(a, LW_FLOAT64, count, n, n);
    lw_array xs = lw_matrices(x, LW_FLOAT64, count, n, 1);
    int is_right = lw_gesv(NULL, &as, &xs, &xs, NULL, flags) == 0;
    for (int row = 0; row < count * n; row++)
        is_right &= fabs(x[row] - 1) < 1e-12;
    free(a);
    free(x);
    return is_right;
}

int main(void) {
    lw_set_num_threads(2);
    if (count_threads() != 1) puts("loading started a thread");
    if (!solves(1, 20, LW_PATH_VENDOR)) puts("the first call failed");
    if (count_threads() != 1) puts("a small call started a thread");

    /* One small matrix, a batch for each engine, and one for OpenBLAS's own threads. */
    static const int counts[] = {1, 5000, 16, 1}, orders[] = {3, 4, 70, 400};
#pragma omp parallel for num_threads(8) schedule(dynamic)
    for (int i = 0; i < 160; i++)
        if (!solves(counts[i % 4], orders[i % 4], 0)) printf("call %d failed\n", i);
    return 0;
}
