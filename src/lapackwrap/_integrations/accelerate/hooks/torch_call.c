#include "torch_call.h"

/* A thread gets at least so many multiply-adds, which take some 20 microseconds, and enough
 * matrices for the most lanes. */
#define LEAST_WORK 100000
#define LEAST_MATRICES 16

static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

static void give_up(call *c, verdict why) {
    if (c->verdict == TAKEN) c->verdict = why;
}

static bool describe(const call *c, tensor *t, lw_array *array) {
    int64_t ndim, *shape, *strides;
    int32_t code, device, dtype = LW_INT32;
    const void *data;
    /* One axis is kept free, for a vector to become a column. */
    if (torch.aoti_torch_get_dim(t, &ndim) || ndim >= LW_MAX_DIMS ||
        torch.aoti_torch_get_dtype(t, &code))
        return false;
    while (dtype && torch.dtypes[dtype] != code)
        dtype--;
    if (!dtype || torch.aoti_torch_get_device_type(t, &device) ||
        device != torch.devices[c->device] || torch.is_neg(t) ||
        torch.aoti_torch_get_sizes(t, &shape) || torch.aoti_torch_get_strides(t, &strides) ||
        torch.torch_get_const_data_ptr(t, &data))
        return false;
    *array = lw_element(data, dtype);
    array->device = c->device;
    array->ndim = (int32_t)ndim;
    array->flags = torch.is_conj(t) ? LW_ARRAY_CONJUGATED : 0;
    for (int axis = 0; axis < ndim; axis++) {
        if (!(array->shape[axis] = shape[axis])) return false;
        array->strides[axis] = strides[axis] * lw_itemsize(dtype);
    }
    return c->device == LW_CPU || !torch.aoti_torch_get_device_index(t, &array->device_index);
}

void describe_inputs(call *c) {
    for (int i = 0; c->kinds[i] == 'T' && c->verdict == TAKEN; i++) {
        c->inputs[i].rank = 2;
        if (!describe(c, c->arguments[i].tensor, &c->inputs[i].array)) give_up(c, UNSUITED);
    }
    const lw_array *first = &c->inputs[0].array;
    if (c->verdict == TAKEN && (first->ndim < 2 || first->dtype == LW_INT32)) give_up(c, UNSUITED);
}

void drop_results(call *c) {
    while (c->result_count)
        torch.aoti_torch_delete_tensor_object(c->results[--c->result_count]);
}

void release_call(call *c) {
    drop_results(c);
    for (int i = 0; c->kinds[i]; i++) {
        stable_value value = c->arguments[i];
        if (c->kinds[i] == 'T') torch.aoti_torch_delete_tensor_object(value.tensor);
        if (c->kinds[i] == 's') torch.torch_delete_string(value.string);
        if (c->kinds[i] == '?' && value.optional) {
            torch.torch_delete_string(value.optional->string);
            torch.delete_optional(value.optional);
        }
    }
}

bool has_text(const call *c, int argument, const char *text) {
    const char *given;
    size_t length;
    torch.torch_string_c_str(c->arguments[argument].string, &given);
    torch.torch_string_length(c->arguments[argument].string, &length);
    return length == strlen(text) && !strcmp(given, text);
}

view transposed(view a) {
    view result = a;
    for (int last = a.array.ndim - 1, i = 0; i < 2; i++) {
        result.array.shape[last - i] = a.array.shape[last - 1 + i];
        result.array.strides[last - i] = a.array.strides[last - 1 + i];
    }
    return result;
}

view columns(view vectors) { return (view){as_columns(vectors.array), 2}; }

batch batch_of(const view *a) {
    batch result = {.ndim = a->array.ndim - a->rank};
    memcpy(result.shape, a->array.shape, sizeof result.shape);
    return result;
}

static bool broadcast(batch *whole, batch other) {
    if (other.ndim > whole->ndim) {
        batch shorter = *whole;
        *whole = other;
        other = shorter;
    }
    int64_t *shape = whole->shape + whole->ndim - other.ndim;
    for (int axis = 0; axis < other.ndim; axis++) {
        if (shape[axis] == 1) shape[axis] = other.shape[axis];
        if (other.shape[axis] != 1 && other.shape[axis] != shape[axis]) return false;
    }
    return true;
}

/* A double, because broadcasting can take it past any integer. */
static double count_of(const batch *whole) {
    double count = 1;
    for (int axis = 0; axis < whole->ndim; axis++)
        count *= (double)whole->shape[axis];
    return count;
}

bool admit(call *c, bool is_suited, const view *matrix, int64_t entries) {
    c->batch.ndim = 0;
    for (int i = 0; is_suited && c->kinds[i] == 'T'; i++) {
        const view *input = &c->inputs[i];
        is_suited = input->array.ndim >= input->rank && broadcast(&c->batch, batch_of(input));
        if (is_suited && input->rank == 2)
            entries = larger(entries, rows_of(input) * cols_of(input));
    }
    if (!is_suited) {
        give_up(c, UNSUITED);
        return false;
    }
    c->rows = rows_of(matrix), c->cols = cols_of(matrix);
    double count = count_of(&c->batch);
    int32_t dtype = matrix->array.dtype;
    if (c->reach && !(c->device == LW_CPU ? is_within(*c->reach, count, entries, dtype)
                                          : is_within_on_gpu(c->gpu_reach, count, entries, dtype)))
        give_up(c, NO_GAIN);
    if (c->device == LW_CUDA &&
        torch.aoti_torch_get_current_cuda_stream(matrix->array.device_index, &c->stream))
        give_up(c, UNSUITED);
    return c->verdict == TAKEN;
}

/* PyTorch orders the last two axes by columns even where one of them belongs to the batch. */
static tensor *allocate(call *c, view *result, order layout) {
    lw_array *array = &result->array;
    int64_t strides[LW_MAX_DIMS], entries = 1;
    for (int i = 0, last = array->ndim - 1; i <= last; i++) {
        int axis = last - (layout == BY_COLUMNS && last > 0 && i < 2 ? 1 - i : i);
        strides[axis] = entries;
        if (__builtin_mul_overflow(entries, array->shape[axis], &entries)) give_up(c, UNSUITED);
    }
    const lw_array *first = &c->inputs[0].array;
    tensor *t;
    if (c->verdict != TAKEN ||
        torch.aoti_torch_empty_strided(array->ndim, array->shape, strides,
                                       torch.dtypes[array->dtype], torch.devices[c->device],
                                       c->device == LW_CPU ? -1 : first->device_index, &t)) {
        give_up(c, UNSUITED);
        return NULL;
    }
    const void *data;
    torch.torch_get_const_data_ptr(t, &data);
    array->data = (void *)data;
    array->device = first->device;
    array->device_index = first->device_index;
    for (int axis = 0; axis < array->ndim; axis++)
        array->strides[axis] = strides[axis] * lw_itemsize(array->dtype);
    return t;
}

static view shaped(const call *c, int32_t dtype, int rank, int64_t rows, int64_t cols) {
    view result = {lw_element(NULL, dtype), rank};
    lw_array *array = &result.array;
    for (; array->ndim < c->batch.ndim; array->ndim++)
        array->shape[array->ndim] = c->batch.shape[array->ndim];
    if (rank > 0) array->shape[array->ndim++] = rows;
    if (rank > 1) array->shape[array->ndim++] = cols;
    return result;
}

static view add_result(call *c, view result, order layout) {
    tensor *t = allocate(c, &result, layout);
    if (t) c->results[c->result_count++] = t;
    return result;
}

view add_matrices(call *c, int64_t rows, int64_t cols, order layout) {
    return add_result(c, shaped(c, c->inputs[0].array.dtype, 2, rows, cols), layout);
}

view add_vectors(call *c, int32_t dtype, int64_t length, order layout) {
    return add_result(c, shaped(c, dtype, 1, length, 0), layout);
}

view add_scalars(call *c, int32_t dtype) {
    return add_result(c, shaped(c, dtype, 0, 0, 0), BY_ROWS);
}

void add_placeholder(call *c) {
    add_result(c, (view){lw_vector(NULL, c->inputs[0].array.dtype, 0), 1}, BY_ROWS);
}

typedef struct job {
    const call *call;
    step *work;
    uint32_t flags;
    const view **views, *info;
    int axis; /* of the batch, along which the threads divide it; negative if there is none */
    atomic_int status;
} job;

static lw_array part_of(const job *j, const view *whole, int64_t first, int64_t end) {
    lw_array part = whole->array;
    int axis = j->axis + part.ndim - whole->rank - j->call->batch.ndim;
    if (j->axis >= 0 && axis >= 0 && part.shape[axis] > 1) {
        part.data = (char *)part.data + first * part.strides[axis];
        part.shape[axis] = end - first;
    }
    return part;
}

static void run_part(int64_t first, int64_t end, void *shared) {
    job *j = shared;
    lw_array parts[MAX_VIEWS], info;
    for (int i = 0; i < MAX_VIEWS && j->views[i]; i++)
        parts[i] = part_of(j, j->views[i], first, end);
    if (j->info) info = part_of(j, j->info, first, end);
    lw_context *context = lw_context_create();
    int status = LW_ERROR_MEMORY;
    if (context) {
        lw_context_set_threads(context, 1);
        lw_context_set_device(context, parts[0].device, parts[0].device_index);
        lw_context_set_stream(context, j->call->stream);
        status = j->work(context, parts, j->info ? &info : NULL, j->flags);
    }
    lw_context_destroy(context);
    if (status) j->status = status;
}

/* On PyTorch's threads, which spin between its operators and would hold the cores against ours. */
static void run(call *c, step *work, int cost, uint32_t flags, const view **views,
                const view *info) {
    if (c->verdict != TAKEN) return;
    job j = {c, work, flags, views, info, .axis = -1};
    int64_t length = 1;
    for (int axis = 0; c->device == LW_CPU && axis < c->batch.ndim; axis++)
        if (c->batch.shape[axis] > length) length = c->batch.shape[j.axis = axis];
    double rows = (double)c->rows, cols = (double)c->cols;
    double least = LEAST_WORK / (cost * (rows * cols * cols + 30));
    double grain =
        (least < LEAST_MATRICES ? LEAST_MATRICES : least) * (double)length / count_of(&c->batch);
    if (2 * grain > (double)length)
        run_part(0, length, &j);
    else if (torch.torch_parallel_for(0, length, (int64_t)grain + 1, run_part, &j))
        give_up(c, UNSUITED);
    if (j.status) give_up(c, j.status > 0 ? FAILED : UNSUITED);
}

void apply(call *c, step *work, uint32_t flags, const view **views) {
    run(c, work, 1, flags, views, NULL);
}

static bool has_failure(tensor *info) {
    stable_value stack;
    bool is_any = true;
    if (torch.aoti_torch_new_tensor_handle(info, &stack.tensor) ||
        torch.torch_call_dispatcher("aten::any", "", &stack, STABLE_VERSION))
        return true;
    torch.aoti_torch_item_bool(stack.tensor, &is_any);
    torch.aoti_torch_delete_tensor_object(stack.tensor);
    return is_any;
}

void decompose(call *c, step *work, int cost, uint32_t flags, const view **views,
               const view *info) {
    if (c->device == LW_CPU) {
        run(c, work, cost, flags, views, info);
        return;
    }
    int is_capturing = 0;
    if (torch.cudaStreamIsCapturing(c->stream, &is_capturing) || is_capturing)
        give_up(c, CAPTURING);
    view own = shaped(c, LW_INT32, 0, 0, 0);
    tensor *scratch = info ? NULL : allocate(c, &own, BY_ROWS);
    run(c, work, cost, flags, views, info ? info : &own);
    /* An operator that returns its info has it last. */
    if (c->verdict == TAKEN && has_failure(info ? c->results[c->result_count - 1] : scratch))
        give_up(c, FAILED);
    if (scratch) torch.aoti_torch_delete_tensor_object(scratch);
}
