/* Solves a batch of linear systems in a workspace of its own, then through its own allocator. */
#include <lapackwrap.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 100, N = 48 };

static double a[COUNT][N][N], b[COUNT][N], x[COUNT][N];

static void *allocate(void *total, size_t bytes) {
    *(size_t *)total += bytes;
    return malloc(bytes);
}

static void release(void *total, void *memory, size_t bytes) {
    (void)total, (void)bytes;
    free(memory);
}

static void require(int status) {
    if (status == 0) return;
    fprintf(stderr, "%s\n", status < 0 ? lw_last_error() : "a matrix is singular");
    exit(EXIT_FAILURE);
}

static void solve(lw_context *context, uint32_t flags) {
    lw_array as = lw_matrices(a, LW_FLOAT64, COUNT, N, N);
    lw_array bs = lw_matrices(b, LW_FLOAT64, COUNT, N, 1);
    lw_array xs = lw_matrices(x, LW_FLOAT64, COUNT, N, 1);
    require(lw_gesv(context, &as, &bs, &xs, NULL, flags));
}

/* b holds the row sums of a, so every solution is all ones. */
static void build_systems(void) {
    for (int k = 0; k < COUNT; k++)
        for (int i = 0; i < N; i++) {
            x[k][i] = b[k][i] = 0;
            for (int j = 0; j < N; j++)
                b[k][i] += a[k][i][j] = 1.0 / (1 + k + i + 2 * j) + (i == j);
        }
}

static double worst_error(void) {
    double worst = 0;
    for (int k = 0; k < COUNT; k++)
        for (int i = 0; i < N; i++)
            if (fabs(x[k][i] - 1) > worst) worst = fabs(x[k][i] - 1);
    return worst;
}

int main(void) {
    lw_context *context = lw_context_create();
    if (!context) return EXIT_FAILURE;
    size_t allocated = 0;
    require(lw_context_set_allocator(context, allocate, release, &allocated));

    solve(context, LW_PLAN_ONLY);
    size_t bytes = lw_planned_workspace(context);
    void *workspace = malloc(bytes);
    require(lw_context_set_workspace(context, workspace, bytes));
    build_systems();
    solve(context, 0);
    printf("error with a workspace: %.1e\n", worst_error());
    printf("bytes allocated with a workspace: %zu\n", allocated);

    require(lw_context_set_workspace(context, NULL, 0));
    free(workspace);
    build_systems();
    solve(context, 0);
    printf("error with an allocator: %.1e\n", worst_error());
    printf("bytes allocated with an allocator: %zu\n", allocated);

    lw_context_destroy(context);
    return EXIT_SUCCESS;
}
