/* Random descriptors, sound and damaged, over one buffer.
 *
 * A sound call is refused exactly when a byte-by-byte search finds an overlap, and a forbidden one
 * always. A refused call changes nothing, and any other changes only its results.
 *
 * Usage: fuzz FIRST_SEED COUNT */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "signatures.h"

enum { MAX_BYTES = 1 << 20, FLAG_BITS = 28 };

static _Alignas(64) char memory[MAX_BYTES], before[MAX_BYTES];
static unsigned char owners[MAX_BYTES]; /* a bit for each operand */

typedef enum health {
    SOUND,
    ALTERED, /* sizes, ranks, dtypes or flags were changed, and may happen to agree */
    FORBIDDEN
} health;

typedef struct attempt {
    const signature *routine;
    int count;
    lw_array arrays[MAX_OPERANDS];
    const lw_array *operands[MAX_OPERANDS]; /* null if absent */
    uint32_t flags;
    health health;
    uint32_t bytes; /* how much of the buffer is in use */
} attempt;

static bool one_in(int odds) { return random_below(odds) == 0; }

static bool is_result(const attempt *a, int i) { return a->routine->operands[i].traits & RESULT; }

/* ---- A sound call's shapes ---- */

static uint32_t choose_flags(const signature *routine) {
    static const uint32_t exclusive[] = {LW_PATH_VENDOR | LW_PATH_KERNEL, LW_TRANS | LW_CONJ_TRANS,
                                         LW_TRANS_B | LW_CONJ_TRANS_B,
                                         LW_SORT_LHP | LW_SORT_RHP | LW_SORT_IUC | LW_SORT_OUC};
    uint32_t flags = (uint32_t)random_bits() & (routine->flags | exclusive[0]);
    for (int i = 0; i < LENGTH(exclusive); i++) {
        uint32_t chosen = flags & exclusive[i];
        if (chosen & (chosen - 1)) flags &= ~chosen;
    }
    return flags | (one_in(20) ? LW_PLAN_ONLY : 0) | (one_in(20) ? LW_NO_COPY : 0);
}

static int32_t choose_dtype(const signature *routine) {
    if ((routine->traits & TAKES_BYTES) && one_in(3)) return LW_INT32; /* of the sums */
    if ((routine->traits & TAKES_HALF) && one_in(3)) return LW_FLOAT16 + random_below(2);
    return LW_FLOAT32 + random_below(routine->traits & REAL_ONLY ? 2 : 4);
}

static int choose_size(void) { return one_in(12) ? 0 : 1 + random_below(one_in(6) ? 10 : 4); }

static void choose_sizes(const attempt *a, int sizes[128]) {
    int m = choose_size(), n = choose_size();
    if (a->routine->traits & NOT_EMPTY) m += m == 0, n += n == 0;
    int p = min(m, n), longer = max(m, n);
    if (a->routine->traits & TALL) m = longer, n = p;
    if (a->routine->traits & WIDE) m = p, n = longer;
    sizes['m'] = m;
    sizes['n'] = n;
    sizes['r'] = choose_size();
    sizes['p'] = p;
    sizes['e'] = max(n - 1, 0);
    sizes['M'] = a->flags & LW_REDUCED ? p : m;
    sizes['N'] = a->flags & LW_REDUCED ? p : n;
}

static bool is_transposed(unsigned traits, uint32_t flags) {
    return ((traits & OP_A) && (flags & (LW_TRANS | LW_CONJ_TRANS))) ||
           ((traits & OP_B) && (flags & (LW_TRANS_B | LW_CONJ_TRANS_B))) ||
           ((traits & SIDE) && (flags & LW_RIGHT));
}

static void choose_shapes(attempt *a) {
    int sizes[128], batch[LW_MAX_DIMS], batch_rank = random_below(one_in(8) ? 7 : 3), matrices = 1;
    choose_sizes(a, sizes);
    for (int axis = 0; axis < batch_rank; axis++) {
        batch[axis] = one_in(30) ? 0 : 1 + random_below(max(9 / matrices, 1));
        matrices *= max(batch[axis], 1);
    }
    int32_t dtype = choose_dtype(a->routine);

    for (int i = 0; i < a->count; i++) {
        const operand *spec = &a->routine->operands[i];
        lw_array *array = &a->arrays[i];
        *array = lw_element(NULL, spec->traits & INTEGER   ? LW_INT32
                                  : spec->traits & REAL    ? real_dtype(dtype)
                                  : spec->traits & COMPLEX ? complex_dtype(dtype)
                                                           : dtype);
        if (dtype == LW_INT32 && i < 2) array->dtype = LW_INT8 + random_below(2);
        bool broadcasts = !is_result(a, i) && !(a->routine->traits & NO_BROADCAST) && one_in(4);
        for (int axis = broadcasts ? random_below(batch_rank + 1) : 0; axis < batch_rank; axis++)
            array->shape[array->ndim++] = broadcasts && one_in(2) ? 1 : batch[axis];
        int rank = (int)strlen(spec->shape), flip = is_transposed(spec->traits, a->flags);
        for (int axis = 0; axis < rank; axis++)
            array->shape[array->ndim++] = sizes[(int)spec->shape[axis ^ flip]];
        if (one_in(8)) array->flags |= LW_ARRAY_CONJUGATED;
        if (!is_result(a, i) && one_in(2)) array->flags |= LW_ARRAY_READONLY;
        a->operands[i] = (spec->traits & OPTIONAL) && one_in(3) ? NULL : array;
    }
}

static void alter(attempt *a) {
    lw_array *array = &a->arrays[random_below(a->count)];
    a->health = ALTERED;
    switch (random_below(5)) {
    case 0: array->dtype = LW_FLOAT32 + random_below(LW_UINT8); break;
    case 1: array->ndim = random_below(array->ndim + 1); break;
    case 2: array->shape[random_below(array->ndim)] = random_below(4); break;
    case 3: a->flags ^= 1u << random_below(FLAG_BITS); break;
    default:
        if (array->ndim < LW_MAX_DIMS) array->shape[array->ndim++] = random_below(3);
    }
}

/* ---- Places in the buffer ---- */

static void choose_strides(lw_array *array, bool is_wild) {
    int order[LW_MAX_DIMS];
    bool is_plain = one_in(2);
    for (int i = 0; i < array->ndim; i++) {
        int other = is_plain ? i : random_below(i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    int64_t unit = lw_itemsize(real_dtype(array->dtype)), step = lw_itemsize(array->dtype);
    for (int i = array->ndim - 1; i >= 0; i--) {
        int axis = order[i];
        if (!is_plain && one_in(4)) step += unit * random_below(3);
        array->strides[axis] = !is_plain && one_in(4) ? -step : step;
        step *= max((int)array->shape[axis], 1);
        if (is_wild) array->strides[axis] = unit * (random_below(81) - 40);
        if (array->shape[axis] == 1 && one_in(2)) array->strides[axis] = (int64_t)random_bits();
    }
    /* What lies beyond the last axis must not matter. */
    for (int axis = array->ndim; axis < LW_MAX_DIMS; axis++)
        array->shape[axis] = array->strides[axis] = (int64_t)random_bits();
}

static void place(attempt *a, lw_array *array, bool is_crowded) {
    int64_t below = 0, above = lw_itemsize(array->dtype);
    for (int axis = 0; axis < array->ndim; axis++)
        if (array->shape[axis] > 1)
            *(array->strides[axis] < 0 ? &below : &above) +=
                llabs(array->strides[axis]) * (array->shape[axis] - 1);
    int64_t unit = lw_itemsize(real_dtype(array->dtype));
    int64_t start = is_crowded ? random_below((int)a->bytes + 1) : (int)a->bytes;
    start = (start + unit - 1) / unit * unit;
    array->data = memory + start + below;
    int64_t end = start + below + above;
    if (end > MAX_BYTES) abort();
    if (end > a->bytes) a->bytes = (uint32_t)end;
}

static bool has_same_form(const lw_array *x, const lw_array *y) {
    return x->dtype == y->dtype && x->ndim == y->ndim &&
           memcmp(x->shape, y->shape, (size_t)x->ndim * sizeof *x->shape) == 0;
}

static void lay_out(attempt *a) {
    for (int i = 0; i < a->count; i++) {
        lw_array *array = &a->arrays[i];
        /* Over the input that it may replace, or now and then over one that it may not. */
        int source = i > 0 && one_in(20) ? random_below(i) : a->routine->operands[i].over - 1;
        if (source >= 0 && has_same_form(array, &a->arrays[source]) && one_in(3)) {
            array->data = a->arrays[source].data;
            memcpy(array->strides, a->arrays[source].strides, sizeof array->strides);
        } else {
            choose_strides(array, one_in(8));
            place(a, array, one_in(10));
        }
    }
}

/* Arbitrary bits bring NaN, Inf, subnormal numbers and pivots out of range. */
static void fill(const attempt *a) {
    for (int64_t i = 0; i < a->bytes; i += 8)
        memcpy(memory + i, &(uint64_t){random_bits()}, 8);
    for (int i = 0; i < a->count; i++) {
        const lw_array *array = &a->arrays[i];
        if (is_result(a, i) || one_in(5)) continue;
        for (int64_t k = 0; k < element_count(array); k++)
            store(element_at(array, k), array->dtype,
                  array->dtype == LW_INT32 ? 1 : CMPLX(random_below(5) - 1, random_signed()));
    }
}

/* ---- Damage that no routine may accept ---- */

static bool damage_array(lw_array *array, bool is_written) {
    int axis = random_below(array->ndim);
    bool has_elements = element_count(array) > 0, has_axes = array->ndim > 0;
    switch (random_below(11)) {
    case 0: array->ndim = one_in(2) ? -1 - random_below(9) : LW_MAX_DIMS + 1; return true;
    case 1: array->dtype = one_in(2) ? -random_below(9) : LW_UINT8 + 1; return true;
    case 2: array->reserved[random_below(3)] = 1u << random_below(32); return true;
    case 3: array->flags |= 4u << random_below(30); return true;
    case 4: *(one_in(2) ? &array->device : &array->device_index) = 1; return true;
    case 5: array->flags |= LW_ARRAY_READONLY; return is_written;
    case 6:
        if (!has_elements || lw_itemsize(array->dtype) == 1) return false; /* never misaligned */
        array->data = (char *)array->data + 1;
        return true;
    case 7: array->data = NULL; return has_elements;
    case 8: array->shape[axis] = one_in(2) ? -1 : INT64_MIN; return has_axes;
    case 9:
        if (has_elements) array->shape[axis] = INT64_MAX - random_below(9);
        return has_elements && has_axes;
    default:
        if (!has_elements || !has_axes || array->shape[axis] < 2) return false;
        array->strides[axis] = one_in(2) ? INT64_MIN : INT64_MAX - 15;
        return true;
    }
}

static bool damage(attempt *a) {
    int i = random_below(a->count);
    a->flags &= ~(uint32_t)LW_PLAN_ONLY; /* which accepts null pointers */
    if (one_in(10)) {
        a->flags |= 1u << (FLAG_BITS + random_below(32 - FLAG_BITS));
        return true;
    }
    if (!(a->routine->operands[i].traits & OPTIONAL) && one_in(10)) {
        a->operands[i] = NULL;
        return true;
    }
    return a->operands[i] && damage_array(&a->arrays[i], is_result(a, i));
}

/* ---- The verdict ---- */

static bool is_in_place(const attempt *a, int i) {
    int source = a->routine->operands[i].over - 1;
    if (source < 0 || !a->operands[source]) return false;
    const lw_array *x = &a->arrays[i], *y = &a->arrays[source];
    if (x->data != y->data || !has_same_form(x, y)) return false;
    for (int axis = 0; axis < x->ndim; axis++)
        if (x->shape[axis] > 1 && x->strides[axis] != y->strides[axis]) return false;
    return true;
}

/* Also records who owns each byte. */
static bool find_overlap(const attempt *a) {
    bool overlaps = false;
    memset(owners, 0, a->bytes);
    for (int i = 0; i < a->count; i++) {
        const lw_array *array = a->operands[i];
        if (!array) continue;
        unsigned allowed = !is_result(a, i)    ? ~0u
                           : is_in_place(a, i) ? 1u << (a->routine->operands[i].over - 1)
                                               : 0;
        for (int64_t k = 0; k < element_count(array); k++) {
            unsigned char *owner = owners + (element_at(array, k) - memory);
            for (int byte = 0; byte < lw_itemsize(array->dtype); byte++) {
                overlaps |= owner[byte] & ~allowed;
                owner[byte] |= 1u << i;
            }
        }
    }
    return overlaps;
}

static bool changed_only(const attempt *a, unsigned writable) {
    for (int64_t byte = 0; byte < a->bytes; byte++)
        if (memory[byte] != before[byte] && !(owners[byte] & writable)) return false;
    return true;
}

static const char *find_fault(const attempt *a, bool overlaps, int status) {
    if (status >= 0) {
        unsigned results = 0;
        for (int i = 0; i < a->count && !(a->flags & LW_PLAN_ONLY); i++)
            results |= (unsigned)is_result(a, i) << i;
        if (a->health == FORBIDDEN) return "a forbidden call was accepted";
        if (overlaps) return "an overlap was accepted";
        return changed_only(a, results) ? NULL : "memory outside the results was written";
    }
    if (status > LW_ERROR_ARGUMENT || status < LW_ERROR_DEVICE) return "the code is unknown";
    if (!changed_only(a, 0)) return "a refused call wrote to memory";
    if (strncmp(lw_last_error(), a->routine->name, strlen(a->routine->name)) != 0)
        return "the message does not name the routine";
    if (a->health != SOUND) return NULL;
    if (overlaps) return status == LW_ERROR_OVERLAP ? NULL : "an overlap got another error";
    if (status == LW_ERROR_UNSUPPORTED && (a->flags & LW_PATH_KERNEL)) return NULL;
    if (status == LW_ERROR_COPY && (a->flags & LW_NO_COPY)) return NULL;
    return "a sound call was refused";
}

static void print_attempt(const attempt *a) {
    for (int i = 0; i < a->count; i++) {
        const lw_array *array = a->operands[i];
        if (!array) continue;
        printf("  operand %d: dtype %d, flags %u, at %td, size:stride", i, array->dtype,
               array->flags, (ptrdiff_t)((uintptr_t)array->data - (uintptr_t)memory));
        for (int axis = 0; axis < min(array->ndim, LW_MAX_DIMS); axis++)
            printf(" %" PRId64 ":%" PRId64, array->shape[axis], array->strides[axis]);
        printf("\n");
    }
}

static struct {
    int accepted, overlapping, refused, faults;
} tally;

static void run_seed(uint64_t seed, lw_context *context) {
    seed_random(seed);
    attempt a = {.routine = &signatures[random_below(signature_count)]};
    a.count = operand_count(a.routine);
    a.flags = choose_flags(a.routine);
    choose_shapes(&a);
    if (one_in(4)) alter(&a);
    lay_out(&a);
    fill(&a);
    bool overlaps = find_overlap(&a);
    if (one_in(4) && damage(&a)) a.health = FORBIDDEN;

    memcpy(before, memory, a.bytes);
    int status = call(a.routine, one_in(2) ? context : NULL, a.operands, a.flags);
    ++*(status >= 0                  ? &tally.accepted
        : status == LW_ERROR_OVERLAP ? &tally.overlapping
                                     : &tally.refused);

    const char *fault = find_fault(&a, overlaps, status);
    if (!fault) return;
    tally.faults++;
    printf("FAILED seed %" PRIu64 ", %s with flags 0x%x: %s; status %d %s\n", seed, a.routine->name,
           a.flags, fault, status, status < 0 ? lw_last_error() : "");
    print_attempt(&a);
}

int main(int count, char **arguments) {
    lw_context *context = lw_context_create();
    if (count != 3 || !context) return EXIT_FAILURE;
    uint64_t first = strtoull(arguments[1], NULL, 10), seeds = strtoull(arguments[2], NULL, 10);
    for (uint64_t seed = first; seed < first + seeds && tally.faults < 20; seed++)
        run_seed(seed, context);
    lw_context_destroy(context);

    printf("%d accepted, %d refused for overlap, %d refused otherwise, %d faults\n", tally.accepted,
           tally.overlapping, tally.refused, tally.faults);
    return tally.faults > 0;
}
