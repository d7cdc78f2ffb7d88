#include "support.h"

#include <stdlib.h>

static uint64_t random_state;

void seed_random(uint64_t seed) { random_state = seed; }

/* SplitMix64, whose streams from neighbouring seeds are unrelated; those of drand48 are not. */
uint64_t random_bits(void) {
    uint64_t bits = random_state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

int random_below(int limit) { return (int)((random_bits() >> 32) * (uint64_t)limit >> 32); }

double random_signed(void) { return (double)(int64_t)(random_bits() >> 11) * 0x1p-52 - 1; }

bool is_complex(int32_t dtype) { return dtype == LW_COMPLEX64 || dtype == LW_COMPLEX128; }

int32_t real_dtype(int32_t dtype) {
    return dtype == LW_COMPLEX64 ? LW_FLOAT32 : dtype == LW_COMPLEX128 ? LW_FLOAT64 : dtype;
}

int32_t complex_dtype(int32_t dtype) {
    return dtype == LW_FLOAT32 ? LW_COMPLEX64 : dtype == LW_FLOAT64 ? LW_COMPLEX128 : dtype;
}

void store(void *element, int32_t dtype, double complex value) {
    switch (dtype) {
    case LW_FLOAT32: *(float *)element = (float)creal(value); break;
    case LW_FLOAT64: *(double *)element = creal(value); break;
    case LW_COMPLEX64: *(float complex *)element = (float complex)value; break;
    case LW_COMPLEX128: *(double complex *)element = value; break;
    case LW_INT32: *(int32_t *)element = (int32_t)creal(value); break;
    }
}

double complex load(const void *element, int32_t dtype) {
    switch (dtype) {
    case LW_FLOAT32: return *(const float *)element;
    case LW_FLOAT64: return *(const double *)element;
    case LW_COMPLEX64: return *(const float complex *)element;
    case LW_COMPLEX128: return *(const double complex *)element;
    case LW_INT32: return *(const int32_t *)element;
    default: abort();
    }
}

int64_t element_count(const lw_array *array) {
    int64_t count = 1;
    for (int axis = 0; axis < array->ndim; axis++)
        count *= array->shape[axis];
    return count;
}

char *element_at(const lw_array *array, int64_t index) {
    char *element = array->data;
    for (int axis = array->ndim - 1; axis >= 0; axis--) {
        element += index % array->shape[axis] * array->strides[axis];
        index /= array->shape[axis];
    }
    return element;
}
