/* Replaces the inner loops of the ufuncs behind numpy.linalg.
 *
 * NumPy still checks, converts, allocates and raises, and asks for double precision alone. A matrix
 * that we fail on goes to its own loop, so failures look as they always did. */
#include "module.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <numpy/ndarraytypes.h>
#include <numpy/ufuncobject.h>

#define MAX_OPERANDS 4
#define SHORT_INFO 64

/* `o` holds a ufunc's inputs and then its results. They have one batch axis, or none for a lone
 * matrix, which the core then need not plan for. */
typedef int routine(const lw_array *o, const lw_array *info, uint32_t flags);
typedef bool judgement(const lw_array *o, int64_t matrix);

static const char *start_of(const lw_array *array, int64_t matrix) {
    return (const char *)array->data + matrix * array->strides[0];
}

static bool is_finite(const lw_array *a) {
    const int64_t *shape = a->shape + a->ndim - 2, *strides = a->strides + a->ndim - 2;
    bool has_imaginary = a->dtype == LW_COMPLEX128, all = true;
    for (int64_t matrix = 0; matrix < (a->ndim > 2 ? a->shape[0] : 1); matrix++)
        for (int64_t row = 0; row < shape[0]; row++)
            for (int64_t col = 0; col < shape[1]; col++) {
                const char *entry = start_of(a, matrix) + row * strides[0] + col * strides[1];
                const double *parts = (const double *)entry;
                all &= isfinite(parts[0]) && isfinite(parts[has_imaginary]);
            }
    return all;
}

static int cholesky(const lw_array *o, const lw_array *info, uint32_t flags) {
    return lw_potrf(NULL, &o[0], &o[1], info, flags);
}

static int inv(const lw_array *o, const lw_array *info, uint32_t flags) {
    return lw_inv(NULL, &o[0], &o[1], info, flags);
}

static int solve(const lw_array *o, const lw_array *info, uint32_t flags) {
    return lw_gesv(NULL, &o[0], &o[1], &o[2], info, flags);
}

static int solve_vector(const lw_array *o, const lw_array *info, uint32_t flags) {
    lw_array b = as_columns(o[1]), x = as_columns(o[2]);
    return lw_gesv(NULL, &o[0], &b, &x, info, flags);
}

static int det(const lw_array *o, const lw_array *info, uint32_t flags) {
    return lw_det(NULL, &o[0], &o[1], info, flags);
}

static int slogdet(const lw_array *o, const lw_array *info, uint32_t flags) {
    return lw_slogdet(NULL, &o[0], &o[1], &o[2], info, flags);
}

static int eigh(const lw_array *o, const lw_array *info, uint32_t flags) {
    return lw_syevd(NULL, &o[0], &o[1], &o[2], info, flags);
}

static int eigvalsh(const lw_array *o, const lw_array *info, uint32_t flags) {
    return lw_syevd(NULL, &o[0], &o[1], NULL, info, flags);
}

static int svd(const lw_array *o, const lw_array *info, uint32_t flags) {
    return lw_gesdd(NULL, &o[0], &o[1], &o[2], &o[3], info, flags);
}

static int svdvals(const lw_array *o, const lw_array *info, uint32_t flags) {
    return lw_gesdd(NULL, &o[0], NULL, &o[1], NULL, info, flags);
}

/* This one works in place, so after a failure there would be nothing to give back. */
static int reflect(const lw_array *o, const lw_array *info, uint32_t flags) {
    return is_finite(&o[0]) ? lw_geqrf(NULL, &o[0], &o[0], &o[1], info, flags) : LW_NONFINITE;
}

static int form_q(const lw_array *o, const lw_array *info, uint32_t flags) {
    lw_array reflectors = o[0];
    int64_t *cols = &reflectors.shape[reflectors.ndim - 1], count = o[1].shape[o[1].ndim - 1];
    if (count < *cols) *cols = count;
    return is_finite(&reflectors) ? lw_orgqr(NULL, &reflectors, &o[1], &o[2], info, flags)
                                  : LW_NONFINITE;
}

/* We give zero for a pivot that is only rounding error, and NumPy warns of an overflow. */
static bool is_zero_or_extreme(const lw_array *o, int64_t matrix) {
    const double *value = (const double *)start_of(&o[1], matrix);
    return !isnormal(fabs(value[0]) + fabs(value[o[1].dtype == LW_COMPLEX128]));
}

/* The default cutoffs of pinv and matrix_rank lie just above LAPACK's rounding error, and ours can
 * be a little larger. */
static bool nears_cutoff(const lw_array *s, int64_t matrix) {
    const char *first = start_of(s, matrix);
    double unit = DBL_EPSILON * *(const double *)first;
    for (int64_t i = s->shape[s->ndim - 1] - 1; i > 0; i--) {
        double value = *(const double *)(first + i * s->strides[s->ndim - 1]);
        if (value > 2 * unit) return value < 64 * unit;
    }
    return false;
}

static bool svd_nears_cutoff(const lw_array *o, int64_t i) { return nears_cutoff(&o[2], i); }

static bool svdvals_near_cutoff(const lw_array *o, int64_t i) { return nears_cutoff(&o[1], i); }

typedef struct function {
    const char *ufunc, *name;
    PyUFuncGenericFunction loops[2]; /* real and complex */
    reach reach;
    routine *compute; /* null if the calls are only counted */
    uint32_t flags;
    judgement *is_doubtful; /* of a matrix that did not fail, but is better left to NumPy */
} function;

/* clang-format off */
#define FUNCTIONS(X) \
    X(cholesky_lo, "cholesky",     {32, 64}, cholesky,     0,          NULL) \
    X(cholesky_up, "cholesky",     {32, 64}, cholesky,     LW_UPPER,   NULL) \
    X(inv,         "inv",          {16, 64}, inv,          0,          NULL) \
    X(solve,       "solve",        { 8, 64}, solve,        0,          NULL) \
    X(solve1,      "solve",        {16, 64}, solve_vector, 0,          NULL) \
    X(det,         "det",          { 4, 64}, det,          0,          is_zero_or_extreme) \
    X(slogdet,     "slogdet",      { 4, 64}, slogdet,      0,          is_zero_or_extreme) \
    X(eigh_lo,     "eigh",         {32, 64}, eigh,         0,          NULL) \
    X(eigh_up,     "eigh",         {32, 64}, eigh,         LW_UPPER,   NULL) \
    X(eigvalsh_lo, "eigvalsh",     {32, 64}, eigvalsh,     0,          NULL) \
    X(eigvalsh_up, "eigvalsh",     {32, 64}, eigvalsh,     LW_UPPER,   NULL) \
    X(svd_f,       "svd",          {32, 64}, svd,          0,          svd_nears_cutoff) \
    X(svd_s,       "svd",          {32, 64}, svd,          LW_REDUCED, svd_nears_cutoff) \
    X(svd,         "svdvals",      {32, 64}, svdvals,      0,          svdvals_near_cutoff) \
    X(qr_r_raw,    "qr",           { 0, 64}, reflect,      0,          NULL) \
    X(qr_reduced,  "qr (forms Q)", { 0, 64}, form_q,       0,          NULL) \
    X(eig,         "eig",          { 0,  0}, NULL,         0,          NULL) \
    X(eigvals,     "eigvals",      { 0,  0}, NULL,         0,          NULL)
/* clang-format on */

#define INDEX(ufunc, ...) AT_##ufunc,
enum { FUNCTIONS(INDEX) FUNCTION_COUNT };

/* The arguments of an inner loop. */
typedef struct loop_call {
    char **pointers;
    const npy_intp *lengths, *steps;
    void *data;
} loop_call;

static void run_loop(int index, bool is_complex, loop_call call);

/* NumPy does not tell a loop which ufunc it serves. */
#define LOOP(name, index, is_complex)                                                              \
    static void name(char **pointers, const npy_intp *lengths, const npy_intp *steps,              \
                     void *data) {                                                                 \
        run_loop(index, is_complex, (loop_call){pointers, lengths, steps, data});                  \
    }
#define LOOPS(ufunc, ...)                                                                          \
    LOOP(real_##ufunc, AT_##ufunc, false) LOOP(complex_##ufunc, AT_##ufunc, true)
FUNCTIONS(LOOPS)

#define ROW(ufunc, name, ...)                                                                      \
    {#ufunc, "numpy.linalg." name, {real_##ufunc, complex_##ufunc}, __VA_ARGS__},
static const function functions[FUNCTION_COUNT] = {FUNCTIONS(ROW)};

/* Kept after an undo, for the calls that are still under way. */
typedef struct hook {
    PyUFuncObject *ufunc;
    int types[MAX_OPERANDS];
    PyUFuncGenericFunction stock;
} hook;

static hook hooks[FUNCTION_COUNT][2];
static tally tallies[FUNCTION_COUNT];
static atomic_bool is_forced;

/* Returns the most entries that an operand has for one matrix. */
static int64_t describe(const hook *place, loop_call call, lw_array *operands) {
    const PyUFuncObject *ufunc = place->ufunc;
    int64_t most = 0;
    for (int i = 0; i < ufunc->nargs; i++) {
        int32_t dtype = place->types[i] == NPY_DOUBLE ? LW_FLOAT64 : LW_COMPLEX128;
        lw_array *array = &operands[i];
        *array = lw_vector(call.pointers[i], dtype, call.lengths[0]);
        array->strides[0] = call.steps[i];
        array->ndim = call.lengths[0] != 1;
        int64_t entries = 1;
        for (int axis = 0, at = ufunc->core_offsets[i]; axis < ufunc->core_num_dims[i]; axis++) {
            entries *= array->shape[array->ndim] = call.lengths[1 + ufunc->core_dim_ixs[at + axis]];
            array->strides[array->ndim++] = call.steps[ufunc->nargs + at + axis];
        }
        if (entries > most) most = entries;
    }
    return most;
}

static void run_stock(const hook *place, loop_call call, npy_intp first, npy_intp end) {
    char *pointers[MAX_OPERANDS];
    npy_intp lengths[LW_MAX_DIMS] = {end - first};
    for (int i = 0; i < place->ufunc->nargs; i++)
        pointers[i] = call.pointers[i] + first * call.steps[i];
    memcpy(lengths + 1, call.lengths + 1, place->ufunc->core_num_dim_ix * sizeof *lengths);
    place->stock(pointers, lengths, call.steps, call.data);
}

/* NumPy reads these flags as a loop's failure, and an idle lane may set them. */
static int compute_quietly(const function *f, const lw_array *operands, const lw_array *info) {
    int watched = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW;
    int before = fetestexcept(watched);
    int status = f->compute(operands, info, f->flags);
    int raised = fetestexcept(watched) & ~before;
    if (raised) feclearexcept(raised);
    return status;
}

static verdict take(const function *f, const hook *place, loop_call call, const lw_array *operands,
                    int32_t *codes) {
    npy_intp count = call.lengths[0];
    lw_array info = lw_vector(codes, LW_INT32, count);
    info.ndim = count != 1;
    int status = codes ? compute_quietly(f, operands, &info) : LW_ERROR_MEMORY;
    if (status < 0) {
        run_stock(place, call, 0, count);
        return status == LW_NONFINITE ? FAILED : UNSUITED;
    }
    verdict outcome = TAKEN;
    for (npy_intp first = 0; first < count && (status || f->is_doubtful); first++) {
        npy_intp end = first;
        while (end < count && (codes[end] || (f->is_doubtful && f->is_doubtful(operands, end))))
            end++;
        if (end == first) continue;
        run_stock(place, call, first, end);
        outcome = FAILED;
        first = end;
    }
    return outcome;
}

static void run_loop(int index, bool is_complex, loop_call call) {
    const function *f = &functions[index];
    const hook *place = &hooks[index][is_complex];
    lw_array operands[MAX_OPERANDS];
    int64_t entries = describe(place, call, operands), count = call.lengths[0];
    const lw_array *a = &operands[0];
    int64_t rows = a->shape[a->ndim - 2], cols = a->shape[a->ndim - 1];
    verdict outcome = TAKEN;
    if (!f->compute)
        outcome = WOULD_REORDER;
    else if (!rows || !cols)
        outcome = UNSUITED;
    else if (!is_forced && !is_within(f->reach, count, entries, a->dtype))
        outcome = NO_GAIN;

    if (outcome == TAKEN) {
        int32_t few[SHORT_INFO], *many = count > SHORT_INFO ? calloc(count, sizeof *few) : NULL;
        outcome = take(f, place, call, operands, count > SHORT_INFO ? many : few);
        free(many);
    } else {
        place->stock(call.pointers, call.lengths, call.steps, call.data);
    }
    count_call(&tallies[index], rows, cols, outcome);
}

static int find_loops(PyObject *ufuncs, int index) {
    PyUFuncObject *ufunc = (PyUFuncObject *)PyObject_GetAttrString(ufuncs, functions[index].ufunc);
    if (!ufunc) return -1;
    for (int loop = 0; loop < ufunc->ntypes; loop++) {
        const char *types = &ufunc->types[loop * ufunc->nargs];
        if (types[0] != NPY_DOUBLE && types[0] != NPY_CDOUBLE) continue;
        hook *place = &hooks[index][types[0] == NPY_CDOUBLE];
        for (int i = 0; i < ufunc->nargs; i++)
            place->types[i] = types[i];
        place->ufunc = ufunc;
    }
    return 0;
}

PyObject *hook_numpy(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *ufuncs;
    int force;
    if (!PyArg_ParseTuple(arguments, "Op", &ufuncs, &force) || _import_umath() < 0) return NULL;
    for (int i = 0; i < FUNCTION_COUNT; i++)
        if (!hooks[i][0].ufunc && find_loops(ufuncs, i) < 0) return NULL;
    is_forced = force;
    for (int i = 0; i < FUNCTION_COUNT; i++)
        for (hook *place = hooks[i]; place < hooks[i] + 2; place++)
            PyUFunc_ReplaceLoopBySignature(place->ufunc, functions[i].loops[place - hooks[i]],
                                           place->types, &place->stock);
    Py_RETURN_NONE;
}

PyObject *unhook_numpy(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    for (int i = 0; i < FUNCTION_COUNT; i++)
        for (hook *place = hooks[i]; place < hooks[i] + 2; place++)
            PyUFunc_ReplaceLoopBySignature(place->ufunc, place->stock, place->types, NULL);
    Py_RETURN_NONE;
}

PyObject *numpy_calls(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    PyObject *list = PyList_New(0);
    for (int i = 0; list && i < FUNCTION_COUNT; i++)
        if (list_calls(&tallies[i], functions[i].name, list) < 0) Py_CLEAR(list);
    return list;
}
