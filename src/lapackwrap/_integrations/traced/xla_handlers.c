/* XLA's way into the core: one handler for each platform, which runs any routine. */
#include <stdio.h>

#include "base/context.h"
#include "plan/routine.h"
#include "xla_abi.h"

/* What xla.py puts in a custom call: its attributes, and the entries of the first. */
enum { NUMBERS, ROUTINE };
enum { FLAGS, THREADS, GIVEN_OPERANDS, GIVEN_PARAMETERS, FIRST_PARAMETER };

#define HEAD(type) {sizeof(type), NULL}

static int32_t dtype_of(const xla_buffer *buffer) {
    switch (buffer->dtype) {
    case XLA_S32: return LW_INT32;
    case XLA_F16: return LW_FLOAT16;
    case XLA_BF16: return LW_BFLOAT16;
    case XLA_F32: return LW_FLOAT32;
    case XLA_F64: return LW_FLOAT64;
    case XLA_C64: return LW_COMPLEX64;
    case XLA_C128: return LW_COMPLEX128;
    default: return 0;
    }
}

/* In C order. The core refuses an unknown type, and too many axes. */
static lw_array describe(const xla_buffer *buffer, const lw_context *context) {
    lw_array array = lw_element(buffer->data, dtype_of(buffer));
    array.device = context->device;
    array.device_index = context->device_index;
    array.ndim = (int32_t)buffer->rank;
    int64_t stride = lw_itemsize(array.dtype);
    for (int axis = (int)lw_min(array.ndim, LW_MAX_DIMS) - 1; axis >= 0; axis--) {
        array.shape[axis] = buffer->dims[axis];
        array.strides[axis] = stride;
        stride *= lw_max(buffer->dims[axis], 1);
    }
    return array;
}

static lw_parameters read_parameters(const lw_routine *routine, const double *numbers) {
    lw_parameters parameters = routine->defaults;
    for (int i = 0; i < routine->parameter_count; i++) {
        if (!((unsigned)numbers[GIVEN_PARAMETERS] >> i & 1)) continue;
        double value = numbers[FIRST_PARAMETER + i];
        int position = routine->parameters[i].position;
        switch (routine->parameters[i].kind) {
        case LW_KIND_SCALAR: parameters.scalars[position] = (lw_scalar){value, 0}; break;
        case LW_KIND_REAL: parameters.reals[position] = value; break;
        default: parameters.integers[position] = (int64_t)value;
        }
    }
    return parameters;
}

static xla_error *fail(const xla_frame *frame, int code, const char *message) {
    return frame->api->create_error(&(xla_new_error){HEAD(xla_new_error), message, code});
}

static xla_error *run(const xla_frame *frame, lw_context *context) {
    const double *numbers = ((const xla_array *)frame->attributes.items[NUMBERS])->data;
    const xla_string *spelled = frame->attributes.items[ROUTINE];
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)spelled->length, spelled->text);
    const lw_routine *routine = lw_private_routine(name);
    if (!routine) return fail(frame, XLA_INVALID_ARGUMENT, "lapackwrap has no such routine");

    lw_array arrays[LW_MAX_OPERANDS];
    const lw_array *operands[LW_MAX_OPERANDS] = {0};
    xla_buffer **input = frame->inputs.items, **result = frame->results.items;
    for (int i = 0; i < routine->operand_count; i++) {
        if (!((unsigned)numbers[GIVEN_OPERANDS] >> i & 1)) continue;
        arrays[i] = describe(i < routine->input_count ? *input++ : *result++, context);
        operands[i] = &arrays[i];
    }
    lw_parameters parameters = read_parameters(routine, numbers);
    context->threads = (int32_t)numbers[THREADS];
    int status = lw_private_call(routine, context, operands, &parameters, (uint32_t)numbers[FLAGS]);
    if (status >= 0) return NULL; /* a matrix that failed has NaN results */
    int code = status == LW_ERROR_MEMORY   ? XLA_RESOURCE_EXHAUSTED
               : status == LW_ERROR_DEVICE ? XLA_INTERNAL
                                           : XLA_INVALID_ARGUMENT;
    return fail(frame, code, lw_last_error());
}

/* XLA first asks a handler for its version. It takes older ones, but a newer one stops it. */
static bool is_only_asking(const xla_frame *frame) {
    xla_extension *extension = frame->head.extensions;
    if (!extension || extension->type != XLA_METADATA_EXTENSION)
        return frame->stage != XLA_EXECUTE_STAGE;
    xla_metadata *metadata = ((xla_metadata_extension *)extension)->metadata;
    metadata->version = (xla_version){HEAD(xla_version), 0, 1};
    metadata->traits = 0;
    return true;
}

LW_API xla_error *lw_xla_cpu(xla_frame *frame) {
    return is_only_asking(frame) ? NULL : run(frame, &(lw_context){0});
}

static bool dispose(const xla_frame *frame, xla_error *error) {
    if (error) frame->api->destroy_error(&(xla_error_disposal){HEAD(xla_error_disposal), error});
    return error;
}

/* XLA reserves most of the device, so workspace comes from its pool, which orders reuse on the
 * stream. */
static void *allocate(void *user, size_t bytes) {
    const xla_frame *frame = user;
    xla_allocation block = {HEAD(xla_allocation), frame->execution, bytes, 16, NULL};
    return dispose(frame, frame->api->allocate(&block)) ? NULL : block.data;
}

static void release(void *user, void *memory, size_t bytes) {
    const xla_frame *frame = user;
    xla_release block = {HEAD(xla_release), frame->execution, bytes, memory};
    dispose(frame, frame->api->release(&block));
}

LW_API xla_error *lw_xla_cuda(xla_frame *frame) {
    if (is_only_asking(frame)) return NULL;
    xla_stream_query stream = {HEAD(xla_stream_query), frame->execution, NULL};
    xla_device_query device = {HEAD(xla_device_query), frame->execution, 0};
    xla_error *error = frame->api->get_stream(&stream);
    if (error || (error = frame->api->get_device(&device))) return error;
    return run(frame, &(lw_context){.device = LW_CUDA,
                                    .device_index = device.ordinal,
                                    .stream = stream.stream,
                                    .allocate = allocate,
                                    .release = release,
                                    .allocator_user = frame});
}
