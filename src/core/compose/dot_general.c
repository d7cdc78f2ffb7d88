/* lw_dot_general: its checks, and the copies for summed axes that do not merge. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"
#include "base/shelter.h"
#include "contraction.h"
#include "cuda/bindings.h"
#include "cuda/engines.h"

#define NAME "dot_general"

/* Costs, in elements moved: of starting a pass, and of copying one element out of order. */
#define CPU_PASS_COST 1e3
#define GPU_PASS_COST 1e6
#define COPY_COST 8

/* Copies are made for this much of the batch at a time. */
#define CHUNK_BYTES (32 << 20)

static const char *const names[] = {"a", "b", "out"};

/* ---- Checks ---- */

static int check_operands(const lw_context *context, const lw_array *const *arrays,
                          uint32_t flags) {
    int error = lw_check_flags(NAME, flags, 0);
    for (int i = 0; !error && i < LW_CONTRACTION_OPERANDS; i++)
        if (!(error = lw_check_array(NAME, names[i], arrays[i])))
            error = lw_check_placement(NAME, names[i], arrays[i], context, flags);
    if (error) return error;

    const lw_array *out = arrays[LW_PRODUCT];
    int dtype = arrays[LW_FIRST]->dtype;
    bool are_bytes =
        lw_is_byte(dtype) && lw_is_byte(arrays[LW_SECOND]->dtype) && out->dtype == LW_INT32;
    bool are_floats = !lw_is_integer(dtype) && arrays[LW_SECOND]->dtype == dtype &&
                      (out->dtype == dtype || (lw_is_half(dtype) && out->dtype == LW_FLOAT32));
    if (!are_bytes && !are_floats)
        return lw_fail(
            LW_ERROR_TYPE, NAME,
            "a, b and out must share a floating-point type, or be two 8-bit integers and "
            "int32, but are %s, %s and %s",
            lw_dtype_name(dtype), lw_dtype_name(arrays[LW_SECOND]->dtype),
            lw_dtype_name(out->dtype));
    if ((error = lw_check_writable(NAME, "out", out))) return error;
    for (int i = LW_FIRST; i <= LW_SECOND; i++)
        if (out->data && arrays[i]->data && lw_arrays_overlap(out, arrays[i]))
            return lw_fail(LW_ERROR_OVERLAP, NAME, "the result out %s overlaps %s %s",
                           lw_format_shape(out->ndim, out->shape).text, names[i],
                           lw_format_shape(arrays[i]->ndim, arrays[i]->shape).text);
    return 0;
}

/* `used` has a bit for each axis of a and of b that is spoken for. */
static int pair_axes(const lw_array *const *arrays, int count, const int32_t *of_a,
                     const int32_t *of_b, unsigned *used, lw_axes *pairs) {
    if (count < 0 || count > LW_MAX_DIMS)
        return lw_fail(LW_ERROR_ARGUMENT, NAME, "there cannot be %d pairs of axes", count);
    for (int pair = 0; pair < count; pair++) {
        const int32_t axes[] = {of_a[pair], of_b[pair]};
        lw_axis joined = {0};
        for (int i = LW_FIRST; i <= LW_SECOND; i++) {
            const lw_array *array = arrays[i];
            if (axes[i] < 0 || axes[i] >= array->ndim || used[i] >> axes[i] & 1)
                return lw_fail(LW_ERROR_SHAPE, NAME, "axis %d of %s %s is out of range or repeated",
                               axes[i], names[i], lw_format_shape(array->ndim, array->shape).text);
            if (i == LW_SECOND && array->shape[axes[i]] != joined.size)
                return lw_fail(LW_ERROR_SHAPE, NAME,
                               "axis %d of a has size %" PRId64 ", but axis %d of b has %" PRId64,
                               axes[LW_FIRST], joined.size, axes[i], array->shape[axes[i]]);
            used[i] |= 1u << axes[i];
            joined.size = array->shape[axes[i]];
            joined.strides[i] = array->strides[axes[i]];
        }
        lw_push_axis(pairs, joined);
    }
    return 0;
}

static void take_free_axes(const lw_array *array, int operand, unsigned used, lw_axes *axes) {
    for (int axis = 0; axis < array->ndim; axis++) {
        lw_axis own = {.size = array->shape[axis]};
        own.strides[operand] = array->strides[axis];
        if (!(used >> axis & 1)) lw_push_axis(axes, own);
    }
}

static int bind_result(lw_contraction *contraction, const lw_array *out) {
    lw_axes *groups[] = {&contraction->batch, &contraction->rows, &contraction->cols};
    int ndim = groups[0]->count + groups[1]->count + groups[2]->count;
    if (ndim != out->ndim)
        return lw_fail(LW_ERROR_SHAPE, NAME, "out has shape %s, but the result has %d axes",
                       lw_format_shape(out->ndim, out->shape).text, ndim);
    int64_t shape[LW_MAX_DIMS];
    for (int group = 0, axis = 0; group < 3; group++) {
        for (int i = 0; i < groups[group]->count; i++, axis++) {
            shape[axis] = groups[group]->axis[i].size;
            groups[group]->axis[i].strides[LW_PRODUCT] = out->strides[axis];
        }
    }
    if (memcmp(shape, out->shape, (size_t)ndim * sizeof *shape) == 0) return 0;
    return lw_fail(LW_ERROR_SHAPE, NAME, "out has shape %s, but must have %s",
                   lw_format_shape(ndim, out->shape).text, lw_format_shape(ndim, shape).text);
}

static int describe(const lw_array *const *arrays, const lw_dot_axes *axes,
                    lw_contraction *contraction) {
    if (!axes) return lw_fail(LW_ERROR_ARGUMENT, NAME, "axes is null");
    *contraction = (lw_contraction){.operands = {*arrays[0], *arrays[1], *arrays[2]}};
    unsigned used[2] = {0};
    int error;
    if ((error = pair_axes(arrays, axes->batch_count, axes->a_batch, axes->b_batch, used,
                           &contraction->batch)) ||
        (error = pair_axes(arrays, axes->contracted_count, axes->a_contracted, axes->b_contracted,
                           used, &contraction->summed)))
        return error;
    take_free_axes(arrays[LW_FIRST], LW_FIRST, used[LW_FIRST], &contraction->rows);
    take_free_axes(arrays[LW_SECOND], LW_SECOND, used[LW_SECOND], &contraction->cols);
    if ((error = bind_result(contraction, arrays[LW_PRODUCT]))) return error;

    const lw_axes none = {0}, one_empty = {.count = 1};
    if (lw_is_empty(arrays[LW_PRODUCT])) {
        contraction->batch = one_empty;
        contraction->rows = contraction->cols = contraction->summed = none;
    } else if (lw_is_empty(arrays[LW_FIRST])) {
        contraction->summed = one_empty;
    }
    lw_simplify_axes(&contraction->batch);
    lw_simplify_axes(&contraction->rows);
    lw_simplify_axes(&contraction->cols);
    lw_simplify_axes(&contraction->summed);
    return 0;
}

/* ---- Copies ---- */

static double element_count(const lw_contraction *contraction, int operand) {
    const lw_axes *own = operand == LW_FIRST ? &contraction->rows : &contraction->cols;
    return (double)lw_axes_volume(&contraction->batch) * (double)lw_axes_volume(own) *
           (double)lw_axes_volume(&contraction->summed);
}

/* Whether an operand's summed axes make one run. If so they are put in its order, outermost first,
 * for the copy of the other operand to follow. */
static bool follow_order_of(lw_axes *summed, int operand) {
    lw_axes alone = {0};
    for (int i = 0; i < summed->count; i++)
        lw_push_axis(&alone, (lw_axis){summed->axis[i].size, {summed->axis[i].strides[operand]}});
    lw_simplify_axes(&alone);
    if (alone.count > 1) return false;
    for (lw_axis *i = summed->axis, *end = i + summed->count; i < end; i++) {
        for (lw_axis *j = i + 1; j < end; j++) {
            if (llabs(j->strides[operand]) <= llabs(i->strides[operand])) continue;
            lw_axis outer = *j;
            *j = *i;
            *i = outer;
        }
    }
    return true;
}

/* A bit for each operand that must be copied for the summed axes to merge. */
static unsigned choose_copies(lw_contraction *contraction) {
    int larger = element_count(contraction, LW_SECOND) > element_count(contraction, LW_FIRST);
    if (follow_order_of(&contraction->summed, larger)) return 1u << !larger;
    if (follow_order_of(&contraction->summed, !larger)) return 1u << larger;
    return 1u << LW_FIRST | 1u << LW_SECOND;
}

static bool copying_pays(const lw_contraction *contraction, unsigned copied, int64_t pass_count) {
    double start = contraction->operands[0].device == LW_CUDA ? GPU_PASS_COST : CPU_PASS_COST;
    double sums = (double)lw_axes_volume(&contraction->batch) *
                  (double)lw_axes_volume(&contraction->rows) *
                  (double)lw_axes_volume(&contraction->cols);
    double copying = start + sums;
    for (int i = LW_FIRST; i <= LW_SECOND; i++)
        if (copied >> i & 1) copying += start + COPY_COST * element_count(contraction, i);
    return copying < (double)pass_count * (start + 2 * sums);
}

static lw_axes axes_of(const lw_contraction *contraction, int operand) {
    lw_axes axes = contraction->batch;
    lw_append_axes(&axes, operand == LW_FIRST ? &contraction->rows : &contraction->cols);
    lw_append_axes(&axes, &contraction->summed);
    return axes;
}

/* The same product with some operands in the arena, their summed axes innermost. */
static lw_contraction rearranged(lw_contraction contraction, unsigned copied, lw_arena *arena) {
    for (int i = LW_FIRST; i <= LW_SECOND; i++) {
        if (!(copied >> i & 1)) continue;
        lw_axes *own = i == LW_FIRST ? &contraction.rows : &contraction.cols;
        lw_axes *groups[] = {&contraction.summed, own, &contraction.batch};
        size_t bytes = (size_t)lw_itemsize(contraction.operands[i].dtype);
        for (int group = 0; group < 3; group++) {
            for (int axis = groups[group]->count - 1; axis >= 0; axis--) {
                groups[group]->axis[axis].strides[i] = (int64_t)bytes;
                bytes = lw_bytes(bytes, (size_t)groups[group]->axis[axis].size);
            }
        }
        contraction.operands[i].data = lw_take(arena, 1, 1, bytes);
    }
    return contraction;
}

static inline void gather(char *to, const char *from, int64_t count, int64_t stride, size_t size) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + (size_t)i * size, from + i * stride, size);
}

static void copy_on_cpu(const lw_array *from, const lw_array *to, int axis, const char *source,
                        char *target) {
    int64_t count = from->shape[axis], stride = from->strides[axis];
    if (axis < from->ndim - 1) {
        for (int64_t i = 0; i < count; i++)
            copy_on_cpu(from, to, axis + 1, source + i * stride, target + i * to->strides[axis]);
        return;
    }
    switch (lw_itemsize(from->dtype)) {
    case 1: gather(target, source, count, stride, 1); break;
    case 2: gather(target, source, count, stride, 2); break;
    case 4: gather(target, source, count, stride, 4); break;
    case 8: gather(target, source, count, stride, 8); break;
    default: gather(target, source, count, stride, 16);
    }
}

static int copy_operand(lw_context *context, const lw_contraction *source,
                        const lw_contraction *target, int operand) {
    lw_axes source_axes = axes_of(source, operand), target_axes = axes_of(target, operand);
    lw_array from = lw_through_axes(source, operand, &source_axes);
    lw_array to = lw_through_axes(target, operand, &target_axes);
    from.flags = to.flags = 0; /* a lazy conjugate stays lazy */
    if (context->device == LW_CUDA) return lw_cuda_copy_array(context, NAME, &from, &to);
    copy_on_cpu(&from, &to, 0, from.data, to.data);
    return 0;
}

/* Works through the last batch axis, `chunk` items at a time. */
static int copy_and_contract(lw_context *context, const lw_contraction *whole, unsigned copied,
                             int64_t chunk, char *memory, uint32_t flags) {
    int last = whole->batch.count - 1, status = 0;
    int64_t length = last < 0 ? 1 : whole->batch.axis[last].size;
    for (int64_t start = 0; !status && start < length; start += chunk) {
        lw_contraction part = *whole;
        if (last >= 0) {
            lw_advance(part.operands, &part.batch.axis[last], start);
            part.batch.axis[last].size = lw_min(chunk, length - start);
        }
        lw_contraction packed = rearranged(part, copied, &(lw_arena){memory, 0});
        for (int i = LW_FIRST; i <= LW_SECOND; i++)
            if (!status && !(flags & LW_PLAN_ONLY) && copied >> i & 1)
                status = copy_operand(context, &part, &packed, i);
        lw_simplify_axes(&packed.summed);
        if (!status) status = lw_contract(context, &packed, flags);
        if (flags & LW_PLAN_ONLY) break;
    }
    return status;
}

/* Returns the bytes that the copies of one chunk take, with slack for aligning them. */
static size_t measure(lw_contraction contraction, unsigned copied, int64_t *chunk) {
    *chunk = 1;
    if (contraction.batch.count) {
        lw_axis *last = &contraction.batch.axis[contraction.batch.count - 1];
        lw_arena whole = {0};
        rearranged(contraction, copied, &whole);
        int64_t chunk_count = lw_ceil_div((int64_t)whole.used, CHUNK_BYTES);
        last->size = *chunk = lw_ceil_div(last->size, chunk_count);
    }
    lw_arena arena = {0};
    rearranged(contraction, copied, &arena);
    return arena.used + LW_ALIGNMENT;
}

static int allocate(lw_context *context, size_t bytes, void **memory) {
    if (context->device == LW_CUDA) return lw_private_cuda_allocate(context, bytes, memory);
    if (bytes < LW_TOO_MANY_BYTES)
        *memory =
            context->allocate ? context->allocate(context->allocator_user, bytes) : malloc(bytes);
    return *memory ? 0 : lw_fail(LW_ERROR_MEMORY, NAME, "no memory for copies of %zu bytes", bytes);
}

static void release(lw_context *context, void *memory, size_t bytes) {
    if (context->device == LW_CUDA)
        lw_private_cuda_release(context, memory, bytes);
    else if (context->release)
        context->release(context->allocator_user, memory, bytes);
    else
        free(memory);
}

static int contract_copies(lw_context *context, const lw_contraction *contraction, unsigned copied,
                           uint32_t flags) {
    int64_t chunk;
    size_t bytes = measure(*contraction, copied, &chunk);
    /* Planning first means that a refused call has touched neither memory nor the stream. */
    int status = copy_and_contract(context, contraction, copied, chunk, NULL, flags | LW_PLAN_ONLY);
    context->plan.workspace_bytes += bytes;
    context->plan.copied = copied;
    if (status || (flags & LW_PLAN_ONLY)) return status;

    lw_context inner = *context;
    void *memory = context->workspace;
    if (memory) {
        if (context->workspace_bytes < context->plan.workspace_bytes)
            return lw_fail(LW_ERROR_MEMORY, NAME, "the workspace has %zu bytes, but %zu are needed",
                           context->workspace_bytes, context->plan.workspace_bytes);
        inner.workspace = (char *)memory + bytes;
        inner.workspace_bytes -= bytes;
    } else if ((status = allocate(context, bytes, &memory))) {
        return status;
    }
    char *aligned = (char *)memory + -(uintptr_t)memory % LW_ALIGNMENT;
    status = copy_and_contract(&inner, contraction, copied, chunk, aligned, flags);
    if (!context->workspace) release(context, memory, bytes);
    return status;
}

typedef struct arguments {
    lw_context *context;
    const lw_array *arrays[LW_CONTRACTION_OPERANDS];
    const lw_dot_axes *axes;
    uint32_t flags;
} arguments;

static int check_and_contract(void *argument) {
    const arguments *given = argument;
    lw_context *context = given->context;
    const lw_array *const *arrays = given->arrays;
    const lw_array *a = arrays[LW_FIRST], *b = arrays[LW_SECOND], *out = arrays[LW_PRODUCT];
    uint32_t flags = given->flags;
    lw_contraction contraction;
    int error;
    if ((error = check_operands(context, arrays, flags)) ||
        (error = describe(arrays, given->axes, &contraction)))
        return error;
    const lw_axes *summed = &contraction.summed;
    if (summed->count <= 1) return lw_contract(context, &contraction, flags);

    int64_t pass_count = lw_axes_volume(summed) / summed->axis[summed->count - 1].size;
    lw_contraction reordered = contraction;
    unsigned copied = choose_copies(&reordered);
    /* A half-precision result would be rounded after every pass. */
    bool must_copy = lw_is_half(out->dtype);
    if (must_copy && (flags & LW_NO_COPY))
        return lw_fail(LW_ERROR_COPY, NAME,
                       "the contracted axes of a %s and b %s do not merge, so a %s result takes a "
                       "copy, which was forbidden",
                       lw_format_shape(a->ndim, a->shape).text,
                       lw_format_shape(b->ndim, b->shape).text, lw_dtype_name(out->dtype));
    if (must_copy || (!(flags & LW_NO_COPY) && copying_pays(&reordered, copied, pass_count)))
        return contract_copies(context, &reordered, copied, flags);
    return lw_contract(context, &contraction, flags);
}

int lw_dot_general(lw_context *context, const lw_array *a, const lw_array *b,
                   const lw_dot_axes *axes, const lw_array *out, uint32_t flags) {
    lw_context defaults = {0};
    arguments given = {context ? context : &defaults, {a, b, out}, axes, flags};
    return lw_run_sheltered(NAME, context, check_and_contract, &given);
}
