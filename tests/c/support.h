/* What both test programs need: seeded numbers and elements of any dtype. */
#pragma once

#include <complex.h>
#include <stdbool.h>

#include "lapackwrap.h"

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

void seed_random(uint64_t seed);
uint64_t random_bits(void);
int random_below(int limit);
double random_signed(void); /* in [-1, 1) */

bool is_complex(int32_t dtype);
int32_t real_dtype(int32_t dtype);
int32_t complex_dtype(int32_t dtype);

/* Half precision is neither stored nor loaded. */
void store(void *element, int32_t dtype, double complex value);
double complex load(const void *element, int32_t dtype);

int64_t element_count(const lw_array *array);
/* The element with this index in C order. */
char *element_at(const lw_array *array, int64_t index);

static inline int min(int a, int b) { return a < b ? a : b; }
static inline int max(int a, int b) { return a > b ? a : b; }
