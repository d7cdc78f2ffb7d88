/* One sparse system. cuSOLVER trusts its indices and wants them sorted and distinct. It analyses
 * them on the host in any case, so that is where they are checked and put in order. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "cuda/nvidia/adapters.h"

typedef struct csr {
    int32_t *indptr, *indices;
    char *data;
} csr;

static bool has_valid_indices(csr a, int32_t n, int32_t entries) {
    if (a.indptr[0] != 0 || a.indptr[n] != entries) return false;
    for (int32_t row = 0; row < n; row++)
        if (a.indptr[row] > a.indptr[row + 1]) return false;
    for (int32_t i = 0; i < entries; i++)
        if (a.indices[i] < 0 || a.indices[i] >= n) return false;
    return true;
}

typedef struct entry {
    int32_t col, position; /* in the caller's data; -1 for a zero */
} entry;

static int compare_entries(const void *left, const void *right) {
    const entry *a = left, *b = right;
    return a->col != b->col ? a->col - b->col : a->position - b->position;
}

static void add_element(int dtype, char *sums, int64_t to, const char *terms, int64_t from) {
    int parts = lw_is_complex(dtype) ? 2 : 1;
    for (int part = 0; part < parts; part++) {
        if (lw_real_dtype(dtype) == LW_FLOAT32)
            ((float *)sums)[to * parts + part] += ((const float *)terms)[from * parts + part];
        else
            ((double *)sums)[to * parts + part] += ((const double *)terms)[from * parts + part];
    }
}

/* Sorts each row, sums repeated entries as SciPy does, and adds a zero where the diagonal has
 * none, so that no row or column is empty. `tidy` starts as zeros. */
static void tidy_up(int dtype, int32_t n, csr given, entry *row_entries, csr tidy) {
    int32_t count = 0;
    for (int32_t row = 0; row < n; row++) {
        size_t length = 0;
        row_entries[length++] = (entry){row, -1};
        for (int32_t i = given.indptr[row]; i < given.indptr[row + 1]; i++)
            row_entries[length++] = (entry){given.indices[i], i};
        qsort(row_entries, length, sizeof *row_entries, compare_entries);
        for (size_t i = 0; i < length; i++) {
            entry e = row_entries[i];
            if (i == 0 || e.col != row_entries[i - 1].col) tidy.indices[count++] = e.col;
            if (e.position >= 0) add_element(dtype, tidy.data, count - 1, given.data, e.position);
        }
        tidy.indptr[row + 1] = count;
    }
}

static void copy_csr(lw_chunk *chunk, csr to, csr from, size_t n, size_t entries) {
    lw_copy_and_wait(chunk, to.indptr, from.indptr, (n + 1) * sizeof(int32_t));
    lw_copy_and_wait(chunk, to.indices, from.indices, entries * sizeof(int32_t));
    lw_copy_and_wait(chunk, to.data, from.data, entries * (size_t)lw_itemsize(chunk->dtype));
}

static csr take_csr(lw_arena *arena, int dtype, size_t n, size_t entries) {
    csr a = {.indptr = lw_take(arena, n + 1, 1, sizeof(int32_t))};
    a.indices = lw_take(arena, entries, 1, sizeof(int32_t));
    a.data = lw_take(arena, entries, 1, (size_t)lw_itemsize(dtype));
    return a;
}

/* Returns how many entries the device's matrix then has, or -1 if its indices are invalid. */
static int32_t tidy_on_host(lw_chunk *chunk, csr device, int32_t n, int32_t entries) {
    lw_arena arena = {0};
    csr given, tidy;
    entry *row_entries;
    for (bool has_memory = false;; has_memory = true) {
        given = take_csr(&arena, chunk->dtype, (size_t)n, (size_t)entries);
        tidy = take_csr(&arena, chunk->dtype, (size_t)n, (size_t)entries + (size_t)n);
        row_entries = lw_take(&arena, (size_t)entries + 1, 1, sizeof *row_entries);
        if (has_memory) break;
        arena = (lw_arena){calloc(arena.used, 1), 0};
        if (!arena.memory)
            return lw_note(chunk, lw_fail(LW_ERROR_MEMORY, "csrlsvqr", "no memory on the host"));
    }
    copy_csr(chunk, given, device, (size_t)n, (size_t)entries);
    int32_t count = -1;
    if (!chunk->error && has_valid_indices(given, n, entries)) {
        tidy_up(chunk->dtype, n, given, row_entries, tidy);
        count = tidy.indptr[n];
        copy_csr(chunk, device, tidy, (size_t)n, (size_t)count);
    }
    free(arena.memory);
    return count;
}

/* Returns the info. */
static int32_t solve(lw_chunk *chunk, csr a, int entries, lw_scaling scaling, lw_stack b,
                     lw_stack x) {
    int32_t peak = 0;
    lw_copy_and_wait(chunk, &peak, scaling.peaks, sizeof peak);
    if (chunk->error) return 0;
    double tolerance =
        ldexp(chunk->problem->parameters.reals[LW_RCOND], peak ? LW_PEAK_BIAS - peak : 0);
    uint32_t flags = chunk->problem->flags;
    int reorder = flags & LW_REORDER_RCM     ? 1
                  : flags & LW_REORDER_AMD   ? 2
                  : flags & LW_REORDER_METIS ? 3
                                             : 0;
    int first_singular = -1;
    const lw_handles *h = chunk->handles;
    lw_check_solver(chunk,
                    lw_real_dtype(chunk->dtype) == LW_FLOAT32
                        ? lw_cusolver.csrlsvqr_single[chunk->dtype](
                              h->sparse_solver, (int)x.rows, entries, h->layout, a.data, a.indptr,
                              a.indices, b.data, (float)tolerance, reorder, x.data, &first_singular)
                        : lw_cusolver.csrlsvqr[chunk->dtype](
                              h->sparse_solver, (int)x.rows, entries, h->layout, a.data, a.indptr,
                              a.indices, b.data, tolerance, reorder, x.data, &first_singular));
    return first_singular + 1;
}

static void *load_with_room(lw_chunk *chunk, lw_move move, int64_t room) {
    move.to = lw_take_stack(chunk, move.from.dtype, move.from.rows + room, 1);
    move.to.rows = move.from.rows;
    (move.from.dtype == LW_INT32 ? lw_move_integers : lw_move_numbers)(chunk, move);
    return move.to.data;
}

void lw_queue_csrlsvqr(lw_chunk *chunk) {
    int32_t n = (int32_t)chunk->problem->sizes.n, info = 0;
    lw_note(chunk, lw_open_sparse_solver(chunk->call, chunk->handles));
    lw_move load = {lw_input_stack(chunk, LW_SLOT_A), .screened_info = lw_chunk_info(chunk)};
    lw_scaling of_a = lw_add_scaling(chunk, &load, LW_BY_MATRIX, LW_TO_ONE);
    csr a = {.indptr = load_with_room(chunk,
                                      (lw_move){.from = lw_input_stack(chunk, LW_SLOT_INDPTR)}, 0)};
    a.indices = load_with_room(chunk, (lw_move){.from = lw_input_stack(chunk, LW_SLOT_INDICES)}, n);
    a.data = load_with_room(chunk, load, n);
    lw_move load_b = {.from = lw_input_stack(chunk, LW_SLOT_B)};
    lw_scaling of_b = lw_add_scaling(chunk, &load_b, LW_BY_MATRIX, LW_TO_ONE);
    lw_stack b = lw_load(chunk, load_b), x = lw_take_stack(chunk, chunk->dtype, n, 1);

    if (lw_is_queueing(chunk)) {
        lw_copy_and_wait(chunk, &info, chunk->info, sizeof info);
        int32_t entries = tidy_on_host(chunk, a, n, (int32_t)load.from.rows);
        if (entries < 0) info = LW_BAD_INDEX;
        if (!info && n > 0) info = solve(chunk, a, entries, of_a, b, x);
        lw_copy_and_wait(chunk, chunk->info, &info, sizeof info);
    }
    lw_store(chunk, LW_SLOT_B, (lw_move){x, .scalings = {of_a, lw_undone(of_b)}});
}
