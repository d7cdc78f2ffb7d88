#include "trial.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct trial trial;

static void *allocations[1024];
static int allocation_count;
static jmp_buf trial_end;

static void *allocate(size_t bytes) {
    if (allocation_count == LENGTH(allocations)) abort();
    void *memory = allocations[allocation_count++] = calloc(1, bytes);
    if (!memory) abort();
    return memory;
}

static outcome attempt(void (*check)(void)) {
    switch (setjmp(trial_end)) {
    case FAILED: return FAILED;
    case NO_SUCH_PATH: return NO_SUCH_PATH;
    }
    trial.info = new_number(LW_INT32);
    check();
    return PASSED;
}

outcome run_trial(void (*check)(void)) {
    outcome result = attempt(check);
    while (allocation_count)
        free(allocations[--allocation_count]);
    return result;
}

void expect(bool holds, const char *what) {
    if (holds) return;
    printf("FAILED %s: %s (dtype %d, path %u, m %d, n %d, nrhs %d, count %d, layout %d)\n",
           trial.name, what, trial.dtype, trial.path, trial.m, trial.n, trial.nrhs, trial.count,
           trial.layout);
    longjmp(trial_end, FAILED);
}

void require(int status) {
    if (status == LW_ERROR_UNSUPPORTED && trial.path == LW_PATH_KERNEL)
        longjmp(trial_end, NO_SUCH_PATH);
    expect(status == 0, status < 0 ? lw_last_error() : "a matrix failed");
}

/* ---- Operands ---- */

static const lw_array *new_array(int32_t dtype, int rank, int rows, int cols) {
    lw_array *array = allocate(sizeof *array);
    *array = lw_element(NULL, dtype);
    int first = trial.count > 1;
    if (first) array->shape[array->ndim++] = trial.count;
    if (rank > 0) array->shape[array->ndim++] = rows;
    if (rank > 1) array->shape[array->ndim++] = cols;

    bool reversed = trial.layout == REVERSED_WITH_GAPS;
    int64_t step = lw_itemsize(dtype) * (reversed ? 2 : 1), last = 0;
    for (int place = 0; place < array->ndim; place++) {
        int axis = trial.layout == BATCH_LAST     ? place
                   : trial.layout == COLUMN_MAJOR ? (place + first) % array->ndim
                                                  : array->ndim - 1 - place;
        array->strides[axis] = reversed ? -step : step;
        last += step * (array->shape[axis] - 1);
        step *= array->shape[axis];
    }
    if (element_count(array) == 0) return array;

    size_t bytes = (size_t)(last + lw_itemsize(dtype));
    char *memory = memset(allocate(bytes), 0xff, bytes); /* NaN wherever nothing is written */
    array->data = memory + (reversed ? last : 0);
    return array;
}

const lw_array *new_matrix(int rows, int cols) { return new_array(trial.dtype, 2, rows, cols); }

const lw_array *new_matrix_of(int32_t dtype, int rows, int cols) {
    return new_array(dtype, 2, rows, cols);
}

const lw_array *new_vector(int32_t dtype, int length) { return new_array(dtype, 1, length, 1); }

const lw_array *new_number(int32_t dtype) { return new_array(dtype, 0, 1, 1); }

static const lw_array *filled(const lw_array *array, stack a) {
    for (int64_t i = 0; i < element_count(array); i++)
        store(element_at(array, i), array->dtype, a.values[i]);
    return array;
}

const lw_array *as_matrix(stack a) { return filled(new_matrix(a.rows, a.cols), a); }

const lw_array *as_vector(stack a) { return filled(new_vector(trial.dtype, a.rows), a); }

stack values(const lw_array *array) {
    int first = trial.count > 1, rank = array->ndim - first;
    stack a =
        zeros(rank > 0 ? (int)array->shape[first] : 1, rank > 1 ? (int)array->shape[first + 1] : 1);
    for (int64_t i = 0; i < element_count(array); i++)
        a.values[i] = load(element_at(array, i), array->dtype);
    return a;
}

/* ---- Inputs ---- */

static double complex rounded(double complex value) {
    double complex element;
    store(&element, trial.dtype, value);
    return load(&element, trial.dtype);
}

stack random_stack(int rows, int cols) {
    stack a = zeros(rows, cols);
    EACH_ENTRY (a, k, i, j)
        *at(a, k, i, j) = rounded(CMPLX(random_signed(), random_signed()));
    return a;
}

stack random_hermitian(int n) {
    stack a = random_stack(n, n);
    EACH_ENTRY (a, k, i, j) {
        if (i < j) *at(a, k, i, j) = conj(*at(a, k, j, i));
        if (i == j) *at(a, k, i, j) = creal(*at(a, k, i, j));
    }
    return a;
}

stack dominant(stack a) {
    stack b = sum(a, scaled(2 * max(a.rows, a.cols), identity(a.rows, a.cols)));
    EACH_ENTRY (b, k, i, j)
        *at(b, k, i, j) = rounded(*at(b, k, i, j));
    return b;
}

/* ---- Arithmetic ---- */

stack zeros(int rows, int cols) {
    size_t count = (size_t)(trial.count * rows * cols);
    return (stack){rows, cols, allocate((count + 1) * sizeof(double complex))};
}

stack identity(int rows, int cols) {
    stack a = zeros(rows, cols);
    EACH_ENTRY (a, k, i, j)
        *at(a, k, i, j) = i == j;
    return a;
}

stack diagonal(stack d, int rows, int cols, int offset) {
    stack a = zeros(rows, cols);
    EACH_ENTRY (a, k, i, j)
        *at(a, k, i, j) = j - i == offset ? *at(d, k, min(i, j), 0) : 0;
    return a;
}

stack band(stack a, int lowest, int highest) {
    stack b = zeros(a.rows, a.cols);
    EACH_ENTRY (b, k, i, j) {
        if (j - i >= lowest && j - i <= highest) *at(b, k, i, j) = *at(a, k, i, j);
    }
    return b;
}

stack transpose(stack a) {
    stack b = zeros(a.cols, a.rows);
    EACH_ENTRY (b, k, i, j)
        *at(b, k, i, j) = *at(a, k, j, i);
    return b;
}

stack adjoint(stack a) {
    stack b = transpose(a);
    EACH_ENTRY (b, k, i, j)
        *at(b, k, i, j) = conj(*at(b, k, i, j));
    return b;
}

stack scaled(double complex factor, stack a) {
    stack b = zeros(a.rows, a.cols);
    EACH_ENTRY (b, k, i, j)
        *at(b, k, i, j) = factor * *at(a, k, i, j);
    return b;
}

stack sum(stack a, stack b) {
    stack c = zeros(a.rows, a.cols);
    EACH_ENTRY (c, k, i, j)
        *at(c, k, i, j) = *at(a, k, i, j) + *at(b, k, i, j);
    return c;
}

stack product(stack a, stack b) {
    expect(a.cols == b.rows, "the sizes of a reference product");
    stack c = zeros(a.rows, b.cols);
    EACH_ENTRY (c, k, i, j) {
        for (int l = 0; l < a.cols; l++)
            *at(c, k, i, j) += *at(a, k, i, l) * *at(b, k, l, j);
    }
    return c;
}

/* ---- Verdicts ---- */

static double norm(stack a, int k) {
    const double complex *entry = at(a, k, 0, 0);
    double squares = 0;
    for (int i = 0; i < a.rows * a.cols; i++)
        squares += creal(entry[i] * conj(entry[i]));
    return sqrt(squares);
}

static void expect_error_below(stack got, stack want, stack size, const stack *factor,
                               const char *what) {
    expect(got.rows == want.rows && got.cols == want.cols, what);
    double eps = real_dtype(trial.dtype) == LW_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    double tolerance = 30 * max(max(trial.m, trial.n), 1) * eps;
    stack error = sum(got, scaled(-1, want));
    for (int k = 0; k < trial.count; k++) {
        double bound = tolerance * norm(size, k) * (factor ? norm(*factor, k) : 1);
        expect(isfinite(bound) && norm(error, k) <= bound, what);
    }
}

void expect_near(stack got, stack want, stack size, const char *what) {
    expect_error_below(got, want, size, NULL, what);
}

void expect_product(stack a, stack b, stack c, const char *what) {
    expect_error_below(product(a, b), c, a, &b, what);
}

void expect_orthonormal_columns(stack q) {
    expect_near(product(adjoint(q), q), identity(q.cols, q.cols), identity(1, 1), "orthogonality");
}
