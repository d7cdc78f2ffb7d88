#include "error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static _Thread_local char message[1024];

const char *lw_last_error(void) { return message; }

int lw_fail(lw_error code, const char *routine, const char *format, ...) {
    int used = snprintf(message, sizeof message, "%.64s: ", routine);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, sizeof message - (size_t)used, format, arguments);
    va_end(arguments);
    return code;
}

const char *lw_dtype_name(int dtype) {
    static const char *const names[] = {
        [LW_FLOAT32] = "float32",       [LW_FLOAT64] = "float64", [LW_COMPLEX64] = "complex64",
        [LW_COMPLEX128] = "complex128", [LW_INT32] = "int32",     [LW_FLOAT16] = "float16",
        [LW_BFLOAT16] = "bfloat16",     [LW_INT8] = "int8",       [LW_UINT8] = "uint8"};
    return lw_itemsize(dtype) ? names[dtype] : "an unknown dtype";
}

lw_shape_text lw_format_shape(int ndim, const int64_t *shape) {
    lw_shape_text out = {"("};
    size_t used = 1;
    for (int axis = 0; axis < ndim; axis++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64,
                                 axis ? ", " : "", shape[axis]);
    snprintf(out.text + used, sizeof out.text - used, ndim == 1 ? ",)" : ")");
    return out;
}
