/* Registers our operators with PyTorch's dispatcher, and hands it back the calls that we leave. */
#include "module.h"

#include <time.h>

#include "torch_operators.h"

#define INDEX(name, ...) AT_##name,
enum { OPERATORS(INDEX) OPERATOR_COUNT };

static void run_kernel(int index, lw_device device, stable_value *stack, int result_count);

/* The dispatcher does not tell a kernel which operator it serves. */
#define KERNEL(name, index, device)                                                                \
    static void name(stable_value *stack, uint64_t Py_UNUSED(arguments), uint64_t results) {       \
        run_kernel(index, device, stack, (int)results);                                            \
    }
#define KERNELS(name, ...)                                                                         \
    KERNEL(cpu_##name, AT_##name, LW_CPU) KERNEL(cuda_##name, AT_##name, LW_CUDA)
OPERATORS(KERNELS)

#define ROW(name, title, ...)                                                                      \
    {#name, "torch." title, take_##name, {cpu_##name, cuda_##name}, __VA_ARGS__},
static const struct {
    const char *name, *title;
    void (*take)(call *);
    boxed_kernel *kernels[2];
    const char *kinds, *signature;
    reach reach;
    gpu_reach gpu_reach;
} operators[OPERATOR_COUNT] = {OPERATORS(ROW)};

static const char *const keys[] = {"CPU", "CUDA"}, *const namespaces[] = {"cpu", "cuda"};

static void *stock_kernels[OPERATOR_COUNT][2];
static void *registrations[2];
static tally tallies[OPERATOR_COUNT];
static atomic_bool is_forced, is_switching;

/* The stable ABI cannot reach a kernel that has been replaced, and turns any exception into a
 * status. So we call at::cpu::name or at::cuda::name, whose exceptions pass through us as they are.
 * On x86-64 and aarch64 each argument is a word or two, and results come back through memory, a
 * tuple's in reverse. */
typedef struct tensors {
    tensor last_first[MAX_RESULTS];
} tensors;

typedef struct optional_text {
    uintptr_t words[2];
    bool is_present;
} optional_text;

typedef tensors takes_words(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
typedef tensors ends_in_optional(uintptr_t, uintptr_t, uintptr_t, optional_text);

static void view_text(void *string, uintptr_t *words) {
    const char *text;
    size_t length;
    torch.torch_string_length(string, &length);
    torch.torch_string_c_str(string, &text);
    words[0] = length, words[1] = (uintptr_t)text;
}

static tensors call_stock(const call *c, void *stock) {
    uintptr_t w[MAX_ARGUMENTS] = {0}, *next = w;
    for (int i = 0; c->kinds[i]; i++) {
        stable_value value = c->arguments[i];
        switch (c->kinds[i]) {
        case 'T': *next++ = (uintptr_t)value.tensor; break;
        case 'b': *next++ = value.flag; break;
        case 's': view_text(value.string, next), next += 2; break;
        default: {
            optional_text last = {.is_present = value.optional};
            if (last.is_present) view_text(value.optional->string, last.words);
            return ((ends_in_optional *)stock)(w[0], w[1], w[2], last);
        }
        }
    }
    return ((takes_words *)stock)(w[0], w[1], w[2], w[3], w[4]);
}

static void rest(long microseconds) {
    nanosleep(&(struct timespec){.tv_nsec = 1000 * microseconds}, NULL);
}

static void run_kernel(int index, lw_device device, stable_value *stack, int result_count) {
    while (is_switching)
        rest(100);
    /* Field by field, because clearing all of it would slow a small call. */
    call c __attribute__((cleanup(release_call)));
    c.kinds = operators[index].kinds;
    for (int i = 0; c.kinds[i]; i++)
        c.arguments[i] = stack[i];
    c.device = device;
    c.reach = is_forced ? NULL : &operators[index].reach;
    c.gpu_reach = operators[index].gpu_reach;
    c.verdict = TAKEN;
    c.rows = c.cols = UNKNOWN_SIZE;
    c.result_count = 0;
    c.stream = NULL;

    describe_inputs(&c);
    if (c.verdict == TAKEN) operators[index].take(&c);
    count_call(&tallies[index], c.rows, c.cols, c.verdict);
    if (c.verdict == TAKEN) {
        for (int i = 0; i < result_count; i++)
            stack[i].tensor = c.results[i];
        c.result_count = 0;
        return;
    }
    drop_results(&c);
    tensors results = call_stock(&c, stock_kernels[index][device]);
    for (int i = 0; i < result_count; i++) {
        torch.aoti_torch_new_uninitialized_tensor(&stack[i].tensor);
        *stack[i].tensor = results.last_first[result_count - 1 - i];
    }
}

static bool find_stock_kernels(lw_device device) {
    for (int i = 0; i < OPERATOR_COUNT; i++) {
        const char *space = namespaces[device], *name = operators[i].name;
        char symbol[200];
        snprintf(symbol, sizeof symbol, "_ZN2at%zu%s%zu%sE%s", strlen(space), space, strlen(name),
                 name, operators[i].signature);
        if (!(stock_kernels[i][device] = find_in_torch(symbol))) return false;
    }
    return true;
}

static bool register_kernels(lw_device device) {
    bool has_failed = torch.aoti_torch_library_init_impl("aten", keys[device], "lapackwrap", 0,
                                                         &registrations[device]);
    for (int i = 0; i < OPERATOR_COUNT && !has_failed; i++)
        has_failed = torch.torch_library_impl(registrations[device], operators[i].name,
                                              operators[i].kernels[device], STABLE_VERSION);
    if (has_failed) PyErr_SetString(PyExc_RuntimeError, "PyTorch refused our kernels");
    return !has_failed;
}

/* The dispatcher changes its table with no lock against calls. So first we let the other threads
 * come to a halt: at the GIL, which we hold, or as they enter one of our kernels. */
static void halt_other_threads(void) {
    is_switching = true;
    PyThreadState *first = PyInterpreterState_ThreadHead(PyInterpreterState_Get());
    if (PyThreadState_Next(first)) rest(2000);
}

static void unregister_kernels(void) {
    for (int device = LW_CPU; device <= LW_CUDA; device++) {
        if (registrations[device]) torch.aoti_torch_delete_library_object(registrations[device]);
        registrations[device] = NULL;
    }
}

static PyObject *operator_names(void) {
    PyObject *names = PyList_New(OPERATOR_COUNT);
    for (int i = 0; names && i < OPERATOR_COUNT; i++) {
        PyObject *name = PyUnicode_FromFormat("aten::%s", operators[i].name);
        if (!name || PyList_SetItem(names, i, name) < 0) Py_CLEAR(names);
    }
    return names;
}

PyObject *hook_torch(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    int force, takes_cuda;
    if (!PyArg_ParseTuple(arguments, "ypp", &path, &force, &takes_cuda) ||
        !open_torch(path, takes_cuda) || !find_stock_kernels(LW_CPU) ||
        (takes_cuda && !find_stock_kernels(LW_CUDA)))
        return NULL;
    is_forced = force;
    halt_other_threads();
    bool is_registered = register_kernels(LW_CPU) && (!takes_cuda || register_kernels(LW_CUDA));
    PyObject *names = is_registered ? operator_names() : NULL;
    if (!names) unregister_kernels();
    is_switching = false;
    return names;
}

PyObject *unhook_torch(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    halt_other_threads();
    unregister_kernels();
    is_switching = false;
    Py_RETURN_NONE;
}

PyObject *torch_calls(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    PyObject *list = PyList_New(0);
    for (int i = 0; list && i < OPERATOR_COUNT; i++)
        if (list_calls(&tallies[i], operators[i].title, list) < 0) Py_CLEAR(list);
    return list;
}
