#include "shapes.h"

#include <string.h>

#include "base/array.h"
#include "base/error.h"

static bool is_vector_form(const lw_call *call, const lw_operand *operand) {
    return call->has_vector_rhs && (operand->traits & LW_MAY_BE_VECTOR);
}

int lw_core_rank(const lw_call *call, const lw_operand *operand) {
    return operand->rank - is_vector_form(call, operand);
}

/* Whether the caller's matrix is the transpose of the one described. */
static bool is_flipped(const lw_call *call, const lw_operand *operand) {
    uint32_t flags = call->flags, traits = operand->traits;
    if (!(traits & (LW_OP_A | LW_OP_B | LW_OP_SIDE)) || is_vector_form(call, operand)) return false;
    return ((traits & LW_OP_A) && (flags & (LW_TRANS | LW_CONJ_TRANS))) ^
           ((traits & LW_OP_B) && (flags & (LW_TRANS_B | LW_CONJ_TRANS_B))) ^
           ((traits & LW_OP_SIDE) && (flags & LW_RIGHT));
}

bool lw_is_transposed(const lw_call *call, const lw_operand *operand) {
    return is_flipped(call, operand) ^ !!(operand->traits & (LW_AS_ADJOINT | LW_AS_ROW));
}

static int core_shape(const lw_call *call, const lw_operand *operand, int64_t *shape) {
    int rank = lw_core_rank(call, operand), flip = is_flipped(call, operand);
    for (int axis = 0; axis < rank; axis++)
        shape[axis] = call->lengths[operand->axes[axis ^ flip]];
    return rank;
}

static int bind_dtype(lw_call *call) {
    const lw_routine *routine = call->routine;
    call->dtype = call->arrays[0]->dtype;
    if (call->dtype == LW_INT32 ||
        (lw_is_byte(call->dtype) && !(routine->traits & LW_TAKES_BYTES)) ||
        (lw_is_half(call->dtype) && !(routine->traits & LW_TAKES_HALF)) ||
        (lw_is_complex(call->dtype) && (routine->traits & LW_REAL_ONLY)))
        return lw_fail(LW_ERROR_TYPE, routine->name, "%s cannot be %s", routine->operands[0].name,
                       lw_dtype_name(call->dtype));
    return 0;
}

/* The first axis that has a length defines it, so they are taken from the last. A vector has no
 * axis for its columns, which leaves that length at 1. */
static void bind_sizes(lw_call *call) {
    const lw_routine *routine = call->routine;
    for (int i = 0; i < LW_MAX_LENGTHS; i++)
        call->lengths[i] = 1;
    for (int i = routine->input_count - 1; i >= 0; i--) {
        const lw_operand *operand = &routine->operands[i];
        const lw_array *array = call->arrays[i];
        int rank = lw_core_rank(call, operand), flip = is_flipped(call, operand);
        for (int axis = rank - 1; array && axis >= 0; axis--)
            call->lengths[operand->axes[axis ^ flip]] = array->shape[array->ndim - rank + axis];
    }
    call->sizes = routine->find_sizes(call->lengths, call->parameters, call->flags);
}

static int check_rank(const lw_call *call, int i) {
    const lw_operand *operand = &call->routine->operands[i];
    const lw_array *array = call->arrays[i];
    int rank = lw_core_rank(call, operand);
    if (array->ndim >= rank) return 0;
    return lw_fail(LW_ERROR_SHAPE, call->routine->name, "%s has shape %s, but must be a %s",
                   operand->name, lw_format_shape(array->ndim, array->shape).text,
                   rank == 2 ? "matrix or a stack of them" : "vector or a stack of them");
}

static int check_type_and_core(const lw_call *call, int i) {
    const lw_operand *operand = &call->routine->operands[i], *first = call->routine->operands;
    const lw_array *array = call->arrays[i];
    lw_dtype dtype = lw_operand_dtype(operand, call->dtype);
    bool is_wide_sum =
        lw_is_half(dtype) && operand->type == LW_TYPE_SUM && array->dtype == LW_FLOAT32;
    bool are_bytes = lw_is_byte(dtype) && lw_is_byte(array->dtype);
    if (array->dtype != (int32_t)dtype && !is_wide_sum && !are_bytes)
        return lw_fail(LW_ERROR_TYPE, call->routine->name, "%s is %s, but must be %s when %s is %s",
                       operand->name, lw_dtype_name(array->dtype), lw_dtype_name(dtype),
                       first->name, lw_dtype_name(call->dtype));

    int64_t shape[2];
    int rank = core_shape(call, operand, shape);
    bool matches = true;
    for (int axis = 0; axis < rank; axis++)
        matches &= array->shape[array->ndim - rank + axis] == shape[axis];
    if (matches) return 0;
    if (operand->formula)
        return lw_fail(LW_ERROR_SHAPE, call->routine->name,
                       "%s has shape %s, but must end in %s, which is %s", operand->name,
                       lw_format_shape(array->ndim, array->shape).text,
                       lw_format_shape(rank, shape).text, operand->formula);
    if (i == 0 && rank == 2 && operand->axes[0] == operand->axes[1])
        return lw_fail(LW_ERROR_SHAPE, call->routine->name, "%s has shape %s, but must be square",
                       operand->name, lw_format_shape(array->ndim, array->shape).text);
    int other = i == 0;
    return lw_fail(LW_ERROR_SHAPE, call->routine->name,
                   "%s has shape %s, but must end in %s when %s has shape %s", operand->name,
                   lw_format_shape(array->ndim, array->shape).text,
                   lw_format_shape(rank, shape).text, first[other].name,
                   lw_format_shape(call->arrays[other]->ndim, call->arrays[other]->shape).text);
}

static int batch_rank(const lw_call *call, int i) {
    return call->arrays[i]->ndim - lw_core_rank(call, &call->routine->operands[i]);
}

static int wrong_batch(const lw_call *call, int i, const char *verb) {
    const lw_array *array = call->arrays[i];
    return lw_fail(LW_ERROR_SHAPE, call->routine->name,
                   "%s has shape %s, whose batch %s does not %s the batch %s",
                   call->routine->operands[i].name, lw_format_shape(array->ndim, array->shape).text,
                   lw_format_shape(batch_rank(call, i), array->shape).text, verb,
                   lw_format_shape(call->batch_rank, call->batch_shape).text);
}

static int broadcast_batch(lw_call *call, int i) {
    int own_rank = batch_rank(call, i), rank = (int)lw_max(own_rank, call->batch_rank);
    int64_t shape[LW_MAX_DIMS];
    for (int back = 1; back <= rank; back++) {
        int64_t own = back <= own_rank ? call->arrays[i]->shape[own_rank - back] : 1;
        int64_t others = back <= call->batch_rank ? call->batch_shape[call->batch_rank - back] : 1;
        if (own != others && own != 1 && others != 1) return wrong_batch(call, i, "broadcast with");
        shape[rank - back] = own == 1 ? others : own;
    }
    call->batch_rank = rank;
    for (int axis = 0; axis < rank; axis++)
        call->batch_shape[axis] = shape[axis];
    return 0;
}

static int check_present(const lw_call *call, int i) {
    const lw_operand *operand = &call->routine->operands[i];
    if (!call->arrays[i] && (operand->traits & LW_IS_OPTIONAL)) return 0;
    int error = lw_check_array(call->routine->name, operand->name, call->arrays[i]);
    return error ? error : check_rank(call, i);
}

int lw_bind_inputs(lw_call *call) {
    const lw_routine *routine = call->routine;
    int error = lw_check_flags(routine->name, call->flags, routine->flags);
    if (error) return error;

    if (!call->parameters) call->parameters = &routine->defaults;
    call->batch_rank = 0;
    call->has_vector_rhs = false;
    for (int i = 0; i < routine->input_count; i++) {
        if (routine->operands[i].traits & LW_MAY_BE_VECTOR)
            call->has_vector_rhs = call->arrays[i] && call->arrays[i]->ndim == 1;
        if ((error = check_present(call, i))) return error;
    }
    if ((error = bind_dtype(call))) return error;
    bind_sizes(call);
    for (int i = 0; i < routine->input_count && !error; i++)
        if (call->arrays[i] && !(error = check_type_and_core(call, i)))
            error = broadcast_batch(call, i);
    return error;
}

int lw_bind_results(lw_call *call) {
    bool is_first = true;
    for (int i = call->routine->input_count; i < call->routine->operand_count; i++) {
        int error = check_present(call, i);
        if (error) return error;
        if (!call->arrays[i]) continue;
        if ((error = check_type_and_core(call, i))) return error;
        if (is_first && (error = broadcast_batch(call, i))) return error;
        is_first = false;

        bool matches = batch_rank(call, i) == call->batch_rank;
        for (int axis = 0; matches && axis < call->batch_rank; axis++)
            matches = call->arrays[i]->shape[axis] == call->batch_shape[axis];
        if (!matches) return wrong_batch(call, i, "match");
    }
    return 0;
}

static int describe_result(const lw_call *call, const lw_operand *operand, lw_array *result) {
    int64_t shape[LW_MAX_DIMS + 2];
    memcpy(shape, call->batch_shape, sizeof call->batch_shape);
    int ndim = call->batch_rank + core_shape(call, operand, shape + call->batch_rank);
    if (ndim > LW_MAX_DIMS)
        return lw_fail(LW_ERROR_SHAPE, call->routine->name, "%s would have more than %d axes",
                       operand->name, LW_MAX_DIMS);

    *result = lw_element(NULL, lw_operand_dtype(operand, call->dtype));
    result->device = call->arrays[0]->device;
    result->device_index = call->arrays[0]->device_index;
    result->ndim = ndim;
    int64_t stride = lw_itemsize(result->dtype);
    for (int axis = ndim - 1; axis >= 0; axis--) {
        result->shape[axis] = shape[axis];
        result->strides[axis] = stride;
        if (__builtin_mul_overflow(stride, lw_max(shape[axis], 1), &stride))
            return lw_fail(LW_ERROR_SHAPE, call->routine->name,
                           "%s would be too large, with shape %s", operand->name,
                           lw_format_shape(ndim, shape).text);
    }
    return 0;
}

int lw_private_describe_results(const lw_routine *routine, const lw_array *const *inputs,
                                lw_array *results, uint32_t flags,
                                const lw_parameters *parameters) {
    lw_call call = {routine, inputs, parameters, .flags = flags};
    int error = lw_bind_inputs(&call);
    for (int i = routine->input_count; i < routine->operand_count && !error; i++)
        error = describe_result(&call, &routine->operands[i], results++);
    return error;
}
