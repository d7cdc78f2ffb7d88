/* The checks of lw_csrlsvqr, whose operands have no batch and so do not suit the planner. */
#include <inttypes.h>

#include "base/array.h"
#include "base/error.h"
#include "base/shelter.h"
#include "cuda/nvidia/adapters.h"

#define ROUTINE "csrlsvqr"

enum { DATA, INDICES, INDPTR, B, X, INFO, OPERAND_COUNT };

static const struct {
    const char *name;
    lw_slot slot;
    bool is_integer;
} operands[OPERAND_COUNT] = {
    {"data", LW_SLOT_A, false},       {"indices", LW_SLOT_INDICES, true},
    {"indptr", LW_SLOT_INDPTR, true}, {"b", LW_SLOT_B, false},
    {"x", LW_SLOT_B, false},          {"info", LW_SLOT_INFO, true},
};

static int check_form(const lw_array *const *arrays, int i) {
    const lw_array *array = arrays[i];
    int dtype = operands[i].is_integer ? LW_INT32 : arrays[DATA]->dtype;
    if (i == DATA && (lw_is_integer(dtype) || lw_is_half(dtype)))
        return lw_fail(LW_ERROR_TYPE, ROUTINE,
                       "data is %s, not real or complex of single or double precision",
                       lw_dtype_name(dtype));
    if (array->dtype != dtype)
        return lw_fail(LW_ERROR_TYPE, ROUTINE, "%s must be %s, and is %s", operands[i].name,
                       lw_dtype_name(dtype), lw_dtype_name(array->dtype));
    if (array->ndim != (i != INFO))
        return lw_fail(LW_ERROR_SHAPE, ROUTINE, "%s must have %s, and has shape %s",
                       operands[i].name, i == INFO ? "no axes" : "one axis",
                       lw_format_shape(array->ndim, array->shape).text);
    return 0;
}

static int check_lengths(const lw_array *const *arrays) {
    int64_t entries = arrays[DATA]->shape[0], n = arrays[B]->shape[0];
    if (entries + n >= INT32_MAX)
        return lw_fail(LW_ERROR_SHAPE, ROUTINE,
                       "data, with %" PRId64 " entries for %" PRId64
                       " rows, is too large for 32-bit indices",
                       entries, n);
    const int64_t lengths[] = {
        [DATA] = entries, [INDICES] = entries, [INDPTR] = n + 1, [B] = n, [X] = n};
    for (int i = DATA; i <= X; i++)
        if (arrays[i]->shape[0] != lengths[i])
            return lw_fail(LW_ERROR_SHAPE, ROUTINE,
                           "%s has %" PRId64 " entries, but must have %" PRId64
                           " when data has %" PRId64 " and b has %" PRId64,
                           operands[i].name, arrays[i]->shape[0], lengths[i], entries, n);
    return 0;
}

static int check_result(const lw_array *const *arrays, int i) {
    int error = lw_check_writable(ROUTINE, operands[i].name, arrays[i]);
    for (int j = 0; j < i && !error; j++) {
        bool is_in_place = i == X && j == B && lw_is_same_array(arrays[X], arrays[B]);
        if (arrays[i]->data && arrays[j]->data && !is_in_place &&
            lw_arrays_overlap(arrays[i], arrays[j]))
            error = lw_fail(LW_ERROR_OVERLAP, ROUTINE, "the result %s overlaps %s",
                            operands[i].name, operands[j].name);
    }
    return error;
}

static int check_call(const lw_context *context, const lw_array *const *arrays, int count,
                      double tol, uint32_t flags) {
    int error = lw_check_flags(ROUTINE, flags, LW_REORDER_RCM | LW_REORDER_AMD | LW_REORDER_METIS);
    for (int i = 0; i < count && !error; i++)
        if (!(error = lw_check_array(ROUTINE, operands[i].name, arrays[i])))
            error = check_form(arrays, i);
    if (error || (error = check_lengths(arrays))) return error;
    if (!(tol >= 0))
        return lw_fail(LW_ERROR_ARGUMENT, ROUTINE, "tol must be 0 or more, and is %g", tol);
    for (int i = 0; i < count && !error; i++) {
        error = lw_check_placement(ROUTINE, operands[i].name, arrays[i], context, flags);
        if (!error && i >= X) error = check_result(arrays, i);
    }
    if (error) return error;
    if (context->device != LW_CUDA)
        return lw_fail(LW_ERROR_UNSUPPORTED, ROUTINE,
                       "it runs only on a GPU, and data is on the CPU");
    if (flags & LW_PATH_KERNEL)
        return lw_fail(LW_ERROR_UNSUPPORTED, ROUTINE,
                       "there is no kernel path for a sparse matrix");
    return 0;
}

typedef struct arguments {
    lw_context *context;
    const lw_problem *problem;
} arguments;

static int run(void *argument) {
    const arguments *given = argument;
    lw_cuda_call call;
    int error = lw_cuda_enter(&call, given->context, ROUTINE);
    if (error) return error;
    error = lw_run_chunks(&call, given->problem,
                          (lw_adapter){lw_queue_csrlsvqr, LW_VENDOR, .most_matrices = 1});
    lw_cuda_leave(&call);
    return error;
}

int lw_csrlsvqr(lw_context *context, const lw_array *data, const lw_array *indices,
                const lw_array *indptr, const lw_array *b, double tol, const lw_array *x,
                const lw_array *info, uint32_t flags) {
    const lw_array *arrays[OPERAND_COUNT] = {data, indices, indptr, b, x, info};
    int count = info ? OPERAND_COUNT : INFO;
    int error = check_call(context ? context : &(lw_context){0}, arrays, count, tol, flags);
    if (error) return error;

    lw_problem problem = {ROUTINE,         LW_GESV,
                          data->dtype,     {b->shape[0], b->shape[0], 0, 1},
                          flags,           .parameters.reals[LW_RCOND] = tol,
                          .batch_rank = 1, .batch_shape = {1},
                          .count = 1,      .view_count = count};
    for (int i = 0; i < count; i++) {
        const lw_array *array = arrays[i];
        int64_t length = array->ndim ? array->shape[0] : 1;
        problem.views[i] = (lw_view){array->data,
                                     length,
                                     1,
                                     length > 1 ? array->strides[0] : 0,
                                     .dtype = (uint8_t)array->dtype,
                                     .slot = operands[i].slot,
                                     .is_result = i >= X,
                                     .conjugated = (array->flags & LW_ARRAY_CONJUGATED) &&
                                                   lw_is_complex(array->dtype)};
    }
    return lw_run_sheltered(ROUTINE, context, run, &(arguments){context, &problem});
}
