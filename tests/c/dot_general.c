/* The copies of lw_dot_general, in the caller's workspace and from the caller's allocator. */
#include <lapackwrap.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition)

enum { I = 120, J = 130, K = 5, L = 7 };

static float a[K][I][L], b[L][J][K], out[I][J];

static void expect(int holds, const char *condition) {
    if (holds) return;
    fprintf(stderr, "%s does not hold (%s)\n", condition, lw_last_error());
    exit(1);
}

static int contract(lw_context *context, uint32_t flags) {
    lw_array left = lw_matrices(a, LW_FLOAT32, K, I, L),
             right = lw_matrices(b, LW_FLOAT32, L, J, K);
    lw_array product = lw_matrix(out, LW_FLOAT32, I, J);
    lw_dot_axes axes = {.contracted_count = 2, .a_contracted = {0, 2}, .b_contracted = {2, 0}};
    memset(out, 0, sizeof out);
    return lw_dot_general(context, &left, &right, &axes, &product, flags);
}

/* The entries are small integers, so sums are exact. */
static int is_right(void) {
    for (int i = 0; i < I * J; i++) {
        float sum = 0;
        for (int k = 0; k < K * L; k++)
            sum += a[k / L][i / J][k % L] * b[k % L][i % J][k / L];
        if (out[i / J][i % J] != sum) return 0;
    }
    return 1;
}

typedef struct {
    size_t taken, returned;
} ledger;

static void *allocate(void *user, size_t bytes) {
    ((ledger *)user)->taken += bytes;
    return malloc(bytes);
}

static void release(void *user, void *memory, size_t bytes) {
    ((ledger *)user)->returned += bytes;
    free(memory);
}

int main(void) {
    for (int k = 0; k < K * L; k++) {
        for (int i = 0; i < I; i++)
            a[k / L][i][k % L] = (float)(1 + (i + 3 * k) % 11);
        for (int j = 0; j < J; j++)
            b[k % L][j][k / L] = (float)(1 + (5 * j + k) % 13);
    }
    EXPECT(contract(NULL, LW_NO_COPY) == 0 && is_right());

    ledger memory = {0};
    lw_context *context = lw_context_create();
    lw_context_set_allocator(context, allocate, release, &memory);
    EXPECT(contract(context, 0) == 0 && is_right());
    EXPECT(memory.taken >= sizeof a + sizeof b && memory.returned == memory.taken);

    memory.taken = 0;
    EXPECT(contract(context, LW_PLAN_ONLY) == 0 && out[0][0] == 0);
    size_t bytes = lw_planned_workspace(context);
    char *workspace = malloc(bytes + 1);
    lw_context_set_workspace(context, workspace + 1, bytes - 1);
    EXPECT(contract(context, 0) == LW_ERROR_MEMORY && out[0][0] == 0);
    lw_context_set_workspace(context, workspace + 1, bytes);
    EXPECT(contract(context, 0) == 0 && is_right() && memory.taken == 0);

    free(workspace);
    lw_context_destroy(context);
    return 0;
}
