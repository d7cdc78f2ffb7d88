#include "arithmetic.h"

#include <tgmath.h>

#include "vectors.h"

#define TYPED(name) name##_float32
#define SCALAR float
#define REAL float
#include "arithmetic.inc"

#define TYPED(name) name##_float64
#define SCALAR double
#define REAL double
#include "arithmetic.inc"

#define TYPED(name) name##_complex64
#define SCALAR float complex
#define REAL float
#include "arithmetic.inc"

#define TYPED(name) name##_complex128
#define SCALAR double complex
#define REAL double
#include "arithmetic.inc"

const ob_arithmetic *ob_arithmetic_of(int dtype) {
    static const ob_arithmetic *const tables[] = {[LW_FLOAT32] = &table_float32,
                                                  [LW_FLOAT64] = &table_float64,
                                                  [LW_COMPLEX64] = &table_complex64,
                                                  [LW_COMPLEX128] = &table_complex128};
    return tables[dtype];
}
