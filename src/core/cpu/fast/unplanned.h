/* Planning takes longer than solving one small matrix, so the plainest such calls skip it. All of
 * this is inlined into each entry point, where the routine is a constant. */
#pragma once

#include "base/shelter.h"
#include "cpu/engines.h"
#include "cpu/lanes/group.h"
#include "cpu/thresholds.h"
#include "plan/routine.h"

#define SHORT static inline __attribute__((always_inline))
#define MAX_STACK_ORDER 32

/* Small enough that no arithmetic on a stride overflows. */
#define MAX_STRIDE ((int64_t)1 << 48)

typedef struct footprint {
    uintptr_t first, end;
    int64_t rows, cols, row_stride, col_stride;
} footprint;

SHORT bool is_plain(const lw_array *array, int dtype, bool is_result) {
    uint32_t allowed = is_result ? 0 : LW_ARRAY_READONLY;
    return array->data && array->dtype == dtype &&
           !((uint32_t)(array->device | array->device_index) | (array->flags & ~allowed) |
             array->reserved[0] | array->reserved[1] | array->reserved[2]);
}

/* Checks the strides of an operand whose rank and sizes are right, and finds its bounds. */
SHORT bool measure(const lw_array *array, int64_t itemsize, int64_t alignment, bool is_result,
                   footprint *f) {
    f->row_stride = f->rows > 1 ? array->strides[0] : 0;
    f->col_stride = f->cols > 1 ? array->strides[1] : 0;
    f->first = (uintptr_t)array->data;
    if (f->first & (uint64_t)(alignment - 1)) return false;
    int64_t row_bytes = f->cols * itemsize;
    if (f->row_stride == row_bytes && f->col_stride == (f->cols > 1 ? itemsize : 0)) {
        f->end = f->first + (uintptr_t)(f->rows * row_bytes);
        return true;
    }

    uint64_t strides = (uint64_t)(f->row_stride | f->col_stride);
    if (strides >= MAX_STRIDE || (strides & (uint64_t)(alignment - 1))) return false;
    int64_t height = (f->rows - 1) * f->row_stride, width = (f->cols - 1) * f->col_stride;
    f->end = f->first + (uintptr_t)(height + width + itemsize);
    bool rows_are_apart = f->rows == 1 || f->row_stride >= width + itemsize;
    bool cols_are_apart = f->cols == 1 || f->col_stride >= height + itemsize;
    return !is_result || (rows_are_apart && (f->cols == 1 || f->col_stride >= itemsize)) ||
           (cols_are_apart && (f->rows == 1 || f->row_stride >= itemsize));
}

SHORT bool has_shape(const lw_array *array, const lw_operand *operand, int64_t n,
                     const lw_array *rhs, footprint *f) {
    int rank = operand->traits & LW_MAY_BE_VECTOR ? rhs->ndim : operand->rank;
    f->rows = rank > 0 ? n : 1;
    f->cols = rank < 2 ? 1 : operand->slot == LW_SLOT_B ? rhs->shape[1] : n;
    return array->ndim == rank && (rank < 1 || array->shape[0] == f->rows) &&
           (rank < 2 || array->shape[1] == f->cols);
}

SHORT lw_ported_kernel *find_kernel(lw_primitive_id primitive, lw_dtype dtype, int64_t n) {
    const lw_kernels *kernels = lw_kernels_for(dtype, true);
    lw_ported_kernel *fixed = lw_find_fixed(kernels, primitive, n);
    if (fixed) return fixed;
    bool is_small = n >= 1 && n <= lw_min(lw_one_lane_limit(primitive, dtype), MAX_STACK_ORDER);
    return is_small ? kernels->lone[primitive] : NULL;
}

typedef struct kernel_call {
    lw_ported_kernel *kernel;
    const lw_problem *problem;
    const lw_ports *ports;
} kernel_call;

static int call_kernel(void *argument) {
    const kernel_call *call = argument;
    return call->kernel(call->problem, call->ports, 0, 1);
}

/* The smallest matrices fit any stack, and would feel the cost of asking. */
SHORT int run_kernel(const char *name, lw_ported_kernel *kernel, const lw_problem *problem,
                     const lw_ports *ports) {
    if (__builtin_expect(problem->sizes.n <= LW_MAX_FIXED_SIZE && !lw_flush_bits(), 1))
        return kernel(problem, ports, 0, 1);
    return lw_run_sheltered(name, NULL, call_kernel, &(kernel_call){kernel, problem, ports});
}

SHORT bool skip_planner_in(lw_dtype type, const lw_routine *routine, const lw_array *const *arrays,
                           uint32_t flags, int *status) {
    const lw_array *a = arrays[0], *rhs = arrays[1];
    int64_t n = a->shape[0];
    lw_ported_kernel *kernel = find_kernel(routine->primitive, type, n);
    /* Complex calls with these options need conjugations, which are the planner's work. */
    uint32_t allowed = routine->flags & (lw_is_complex(type) ? LW_REDUCED : LW_REDUCED | LW_UPPER);
    if (!kernel || (flags & ~(allowed | LW_PATH_KERNEL | LW_NO_COPY)) ||
        (lw_is_complex(type) && routine->primitive == LW_SVD))
        return false;

    lw_problem problem;
    problem.options = 0;
    problem.sizes.n = n;
    if (routine->operands[1].slot == LW_SLOT_B) {
        if (!rhs || rhs->ndim < 1 || rhs->ndim > 2) return false;
        problem.sizes.nrhs = rhs->ndim == 2 ? rhs->shape[1] : 1;
        if (problem.sizes.nrhs < 1 || problem.sizes.nrhs > LW_MAX_FIXED_SIZE) return false;
    }

    lw_ports ports;
    footprint seen[LW_MAX_OPERANDS];
    int32_t *info = NULL;
    int64_t real_size = lw_itemsize(lw_real_dtype(type));
#pragma GCC unroll LW_MAX_OPERANDS
    for (int i = 0; i < LW_MAX_OPERANDS; i++) {
        const lw_operand *operand = &routine->operands[i];
        const lw_array *array = arrays[i];
        bool is_info = operand->slot == LW_SLOT_INFO, is_result = operand->traits & LW_IS_RESULT;
        if (!array && is_info) break;
        int dtype = lw_operand_dtype(operand, type);
        footprint *f = &seen[i];
        if (!array || !is_plain(array, dtype, is_result) || !has_shape(array, operand, n, rhs, f) ||
            !measure(array, lw_itemsize(dtype), is_info ? 4 : real_size, is_result, f))
            return false;
#pragma GCC unroll LW_MAX_OPERANDS
        for (int j = 0; j < i; j++) {
            bool is_in_place = j == operand->over && f->first == seen[j].first &&
                               f->row_stride == seen[j].row_stride &&
                               f->col_stride == seen[j].col_stride;
            if (f->first < seen[j].end && seen[j].first < f->end && is_result && !is_in_place)
                return false;
        }
        if (is_info) {
            info = array->data;
            break;
        }
        bool is_flipped = (flags & LW_UPPER) && operand->slot == LW_SLOT_A;
        lw_port *port = &(is_result ? ports.results : ports.inputs)[operand->slot];
        port->data = array->data;
        port->group_stride = 0;
        port->row_stride = is_flipped ? f->col_stride : f->row_stride;
        port->col_stride = is_flipped ? f->row_stride : f->col_stride;
    }

    if (!lw_takes(LW_FAST_UNPLANNED)) return false;
    union {
        int32_t of_single;
        int64_t of_double;
    } code;
    /* Field by field, since GCC clears a structure with a slow string instruction. */
    ports.results[LW_SLOT_INFO].data = (char *)&code;
    ports.results[LW_SLOT_INFO].group_stride = 0;
    if ((*status = run_kernel(routine->name, kernel, &problem, &ports)) < 0) return true;
    if (info) *info = real_size == 4 ? code.of_single : (int32_t)code.of_double;
    for (int i = 0; *status && routine->operands[i].slot != LW_SLOT_INFO; i++)
        if (routine->operands[i].traits & LW_IS_RESULT) lw_void_array(arrays[i]);
    return true;
}

/* Returns false, having done nothing, for any call that is not plainly valid and small. */
SHORT bool lw_skip_planner(const lw_routine *routine, const lw_array *const *arrays, uint32_t flags,
                           int *status) {
    const lw_array *a = arrays[0];
    if (!a || a->ndim != 2) return false;
    /* The real types are cheap enough to repay a copy each, in which sizes are constants. */
    if (a->dtype == LW_FLOAT64) return skip_planner_in(LW_FLOAT64, routine, arrays, flags, status);
    if (a->dtype == LW_FLOAT32) return skip_planner_in(LW_FLOAT32, routine, arrays, flags, status);
    return (a->dtype == LW_COMPLEX64 || a->dtype == LW_COMPLEX128) &&
           skip_planner_in(a->dtype, routine, arrays, flags, status);
}
