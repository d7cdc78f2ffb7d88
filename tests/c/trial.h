/* One trial of a routine: its operands, and reference arithmetic to judge its results by.
 * Everything made here lasts until the trial ends. */
#pragma once

#include "support.h"

typedef enum layout { ROW_MAJOR, COLUMN_MAJOR, BATCH_LAST, REVERSED_WITH_GAPS, LAYOUTS } layout;

extern struct trial {
    const char *name;
    int32_t dtype;
    uint32_t path;
    int m, n, nrhs;
    int count; /* one matrix is passed without a batch axis */
    layout layout;
    const lw_array *info;
} trial;

/* Runs a check on the global `trial`. */
typedef enum outcome { PASSED, FAILED, NO_SUCH_PATH } outcome;
outcome run_trial(void (*check)(void));

/* Follows every call: expects success, and ends the trial if the kernel path does not exist. */
void require(int status);

/* trial.count matrices in double precision. A vector is a column, and a number is 1 x 1. */
typedef struct stack {
    int rows, cols;
    double complex *values;
} stack;

static inline double complex *at(stack a, int k, int i, int j) {
    return &a.values[((int64_t)k * a.rows + i) * a.cols + j];
}

#define EACH_ENTRY(a, k, i, j)                                                                     \
    for (int k = 0; k < trial.count; k++)                                                          \
        for (int i = 0; i < (a).rows; i++)                                                         \
            for (int j = 0; j < (a).cols; j++)

/* ---- Operands: each is an allocation of the exact size, so a sanitizer sees any overrun ---- */

const lw_array *new_matrix(int rows, int cols);
const lw_array *new_matrix_of(int32_t dtype, int rows, int cols);
const lw_array *new_vector(int32_t dtype, int length);
const lw_array *new_number(int32_t dtype);
const lw_array *as_matrix(stack a);
const lw_array *as_vector(stack a);
stack values(const lw_array *array);

/* ---- Inputs, which the trial's dtype holds exactly ---- */

stack random_stack(int rows, int cols);
stack random_hermitian(int n);
/* Positive definite if `a` is Hermitian, and well conditioned in any case, as are its triangles. */
stack dominant(stack a);

/* ---- Arithmetic ---- */

stack zeros(int rows, int cols);
stack identity(int rows, int cols);
/* The vector `d` on the diagonal that is `offset` above the main one. */
stack diagonal(stack d, int rows, int cols, int offset);
/* The diagonals from `lowest` to `highest`, and zeros elsewhere. */
stack band(stack a, int lowest, int highest);
stack transpose(stack a);
stack adjoint(stack a);
stack scaled(double complex factor, stack a);
stack sum(stack a, stack b);
stack product(stack a, stack b);

/* ---- Verdicts ---- */

void expect(bool holds, const char *what);
/* |got - want| <= 30 max(m, n) eps |size| for each matrix. */
void expect_near(stack got, stack want, stack size, const char *what);
/* The same for a b against c, with |a| |b| as the size. */
void expect_product(stack a, stack b, stack c, const char *what);
void expect_orthonormal_columns(stack q);
