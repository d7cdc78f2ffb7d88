/* From a routine's descriptors to a problem for one device. */
#include <math.h>

#include "base/array.h"
#include "base/context.h"
#include "base/error.h"
#include "shapes.h"

static int check_parameters(const lw_call *call) {
    for (int i = 0; i < call->routine->parameter_count; i++) {
        const lw_parameter *parameter = &call->routine->parameters[i];
        if (parameter->kind == LW_KIND_REAL && isnan(call->parameters->reals[parameter->position]))
            return lw_fail(LW_ERROR_ARGUMENT, call->routine->name, "%s is NaN", parameter->name);
    }
    return 0;
}

static int check_memory(const lw_call *call, const lw_context *context) {
    const char *routine = call->routine->name;
    const lw_operand *operands = call->routine->operands;
    for (int i = 0; i < call->routine->operand_count; i++) {
        const lw_array *array = call->arrays[i];
        if (!array) continue;
        int error = lw_check_placement(routine, operands[i].name, array, context, call->flags);
        if (error) return error;
        if (i < call->routine->input_count) continue;

        if ((error = lw_check_writable(routine, operands[i].name, array))) return error;
        for (int j = 0; j < i; j++) {
            const lw_array *other = call->arrays[j];
            if (!other || !other->data || !array->data) continue;
            if (j == operands[i].over && lw_is_same_array(array, other)) continue;
            if (lw_arrays_overlap(array, other))
                return lw_fail(LW_ERROR_OVERLAP, routine, "the result %s %s overlaps %s %s%s",
                               operands[i].name, lw_format_shape(array->ndim, array->shape).text,
                               operands[j].name, lw_format_shape(other->ndim, other->shape).text,
                               j == operands[i].over ? " without being the same view" : "");
        }
    }
    return 0;
}

static int64_t stride_of(const lw_array *array, int axis) {
    if (!array->data && lw_is_empty(array)) return 0; /* nothing may be added to a null pointer */
    return axis >= 0 && array->shape[axis] > 1 ? array->strides[axis] : 0;
}

static void make_view(const lw_call *call, int i, lw_view *view) {
    const lw_operand *operand = &call->routine->operands[i];
    const lw_array *array = call->arrays[i];
    uint32_t flags = call->flags, traits = operand->traits;
    int core_rank = lw_core_rank(call, operand), batch_rank = array->ndim - core_rank;

    view->data = array->data;
    view->rows = core_rank > 0 ? array->shape[batch_rank] : 1;
    view->cols = core_rank > 1 ? array->shape[batch_rank + 1] : 1;
    view->row_stride = core_rank > 0 ? stride_of(array, batch_rank) : 0;
    view->col_stride = core_rank > 1 ? stride_of(array, batch_rank + 1) : 0;
    for (int axis = 0; axis < call->batch_rank; axis++)
        view->batch_strides[axis] = stride_of(array, axis - (call->batch_rank - batch_rank));
    view->dtype = (uint8_t)array->dtype;
    view->slot = operand->slot;
    view->is_result = traits & LW_IS_RESULT;
    view->bias = operand->slot == LW_SLOT_PIV && (flags & LW_PIVOTS_FROM_ZERO) ? -1 : 0;
    view->part = !(traits & LW_IS_TRIANGLE) ? LW_PART_ALL
                 : flags & LW_UPPER         ? LW_PART_UPPER
                                            : LW_PART_LOWER;
    view->conjugated = false;

    if (lw_is_transposed(call, operand)) lw_transpose(view);
    if (((traits & LW_OP_A) && (flags & LW_CONJ_TRANS)) ^
        ((traits & LW_OP_B) && (flags & LW_CONJ_TRANS_B)) ^ !!(traits & LW_AS_ADJOINT) ^
        !!(array->flags & LW_ARRAY_CONJUGATED))
        lw_conjugate(view);
}

static bool shares_factors(const lw_problem *problem, int axis) {
    if (!lw_has_panels(problem)) return false;
    for (int i = 0; i < problem->view_count; i++) {
        const lw_view *view = &problem->views[i];
        if (!view->is_result && !lw_slot_is_panel(view->slot) && view->batch_strides[axis])
            return false;
    }
    return true;
}

static bool can_merge(const lw_problem *problem, int outer, int inner, int64_t inner_length) {
    for (int i = 0; i < problem->view_count; i++) {
        const int64_t *strides = problem->views[i].batch_strides;
        if (strides[outer] != strides[inner] * inner_length) return false;
    }
    return true;
}

/* A solver with no right-hand sides is not empty, since its matrix may still fail. */
static bool is_empty(const lw_problem *problem) {
    lw_sizes sizes = problem->sizes;
    return sizes.m == 0 || sizes.n == 0 || (lw_is_general_product(problem) && sizes.nrhs == 0);
}

/* The longest side of any result that has entries, or 0 if none has. */
static int64_t longest_result(const lw_problem *problem) {
    int64_t longest = 0;
    for (int i = 0; i < problem->view_count; i++) {
        const lw_view *view = &problem->views[i];
        if (view->is_result && view->rows > 0 && view->cols > 0)
            longest = lw_max(longest, lw_max(view->rows, view->cols));
    }
    return longest;
}

/* Beside an axis of length 0 the others cost no memory and may have any length. Engines would walk
 * them, so they are cut to what the results need. */
static void trim_empty_problem(lw_problem *problem) {
    int64_t limit = longest_result(problem);
    lw_sizes sizes = problem->sizes;
    problem->sizes = (lw_sizes){.m = lw_min(sizes.m, limit),
                                .n = lw_min(sizes.n, limit),
                                .nrhs = lw_min(sizes.nrhs, limit),
                                .k = lw_min(sizes.k, limit)};
    for (int i = 0; i < problem->view_count; i++) {
        lw_view *view = &problem->views[i];
        view->rows = lw_min(view->rows, limit);
        view->cols = lw_min(view->cols, limit);
        if (view->rows == 1) view->row_stride = 0;
        if (view->cols == 1) view->col_stride = 0;
    }
    if (limit == 0) problem->count = 0;
}

static void arrange_batch(const lw_call *call, lw_problem *problem) {
    int source[LW_MAX_DIMS], rank = 0;
    for (int shared = 0; shared < 2; shared++) {
        for (int axis = 0; axis < call->batch_rank; axis++) {
            int64_t length = call->batch_shape[axis];
            if (length == 1 || shares_factors(problem, axis) != shared) continue;
            if (rank == 0 || !can_merge(problem, source[rank - 1], axis, length))
                problem->batch_shape[rank++] = 1;
            problem->batch_shape[rank - 1] *= length;
            problem->count *= length;
            source[rank - 1] = axis;
        }
    }
    if (problem->count == 0) rank = 0;
    for (int i = 0; i < problem->view_count; i++) {
        int64_t *strides = problem->views[i].batch_strides, arranged[LW_MAX_DIMS];
        for (int axis = 0; axis < rank; axis++)
            arranged[axis] = strides[source[axis]];
        strides[0] = 0;
        for (int axis = 0; axis < rank; axis++)
            strides[axis] = arranged[axis];
    }
    if (rank == 0) problem->batch_shape[rank++] = problem->count;
    problem->batch_rank = rank;
}

static int make_problem(const lw_call *call, lw_problem *problem) {
    const lw_routine *routine = call->routine;
    problem->name = routine->name;
    problem->primitive = routine->primitive;
    problem->dtype = lw_is_half(call->dtype) ? LW_FLOAT32 : call->dtype;
    if (lw_is_byte(call->dtype)) problem->dtype = LW_INT32;
    if (call->flags & LW_IN_DOUBLE) problem->dtype = lw_double_dtype(call->dtype);
    problem->sizes = call->sizes;
    problem->flags = call->flags;
    problem->options = call->flags & LW_NO_PIVOT ? LW_OPTION_NO_PIVOT : 0;
    problem->parameters = *call->parameters;
    problem->view_count = 0;
    for (int i = 0; i < routine->operand_count; i++)
        if (call->arrays[i]) make_view(call, i, &problem->views[problem->view_count++]);

    /* Pivots and info count rows in 32 bits. */
    if (!lw_has_trait(problem, LW_MULTIPLIES) &&
        lw_max(call->sizes.m, call->sizes.n) > INT32_MAX - 1)
        return lw_fail(LW_ERROR_SHAPE, routine->name, "%s is too large, with shape %s",
                       routine->operands[0].name,
                       lw_format_shape(call->arrays[0]->ndim, call->arrays[0]->shape).text);
    int error = routine->lower ? routine->lower(problem) : 0;
    if (error) return error;
    problem->count = 1;
    if (is_empty(problem)) trim_empty_problem(problem);
    arrange_batch(call, problem);
    return 0;
}

int lw_plan_and_run(const lw_routine *routine, lw_context *context, const lw_array *const *operands,
                    const lw_parameters *parameters, uint32_t flags) {
    lw_context defaults;
    if (!context) *(context = &defaults) = (lw_context){0};
    lw_call call;
    call.routine = routine;
    call.arrays = operands;
    call.parameters = parameters;
    call.flags = flags;
    lw_problem problem;
    int error;
    if ((error = lw_bind_inputs(&call)) || (error = lw_bind_results(&call)) ||
        (error = check_parameters(&call)) || (error = check_memory(&call, context)))
        return error;
    if (routine->compose) return lw_compose(context, &call);
    if ((error = make_problem(&call, &problem))) return error;
    return (context->device == LW_CUDA ? lw_cuda_run : lw_cpu_run)(context, &problem);
}

int64_t lw_shared_factor_run(const lw_problem *problem) {
    int64_t run = 1;
    for (int axis = problem->batch_rank - 1; axis >= 0 && shares_factors(problem, axis); axis--)
        run *= problem->batch_shape[axis];
    return lw_max(run, 1);
}

double lw_item_work(const lw_problem *problem) {
    double m = (double)problem->sizes.m, n = (double)problem->sizes.n;
    double nrhs = (double)problem->sizes.nrhs, work = 0;
    for (int i = 0; i < problem->view_count; i++)
        work += (double)problem->views[i].rows * (double)problem->views[i].cols;
    double k = (double)problem->sizes.k;
    if (lw_has_trait(problem, LW_TAKES_BANDS)) return 3 * work + n * k * (k / 4 + nrhs);
    double side = lw_has_trait(problem, LW_MIRRORS) || m < n ? m : n;
    work += m * n * (lw_primitives[problem->primitive].cubic_work * side + nrhs);
    return lw_is_complex(problem->dtype) ? 4 * work : work;
}
