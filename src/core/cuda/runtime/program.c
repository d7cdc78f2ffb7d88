/* The table of loaded kernels. Entries are only ever added, so readers need no lock. */
#include "program.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/call_stack.h"
#include "base/error.h"
#include "compiler.h"

#define BUCKET_BITS 10
/* A kernel must ask before it may have more. This includes its fixed arrays, of up to half. */
#define DEFAULT_SHARED_BYTES (48 << 10)

typedef struct entry {
    const struct entry *next;
    const lw_cuda_device *device;
    lw_program program;
    lw_cu_function kernel;
    atomic_bool has_all_shared_memory;
    int64_t settings[];
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(const entry *) buckets[1 << BUCKET_BITS];

static size_t bucket_of(const lw_program *program) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = (uintptr_t)program->entry * golden_ratio;
    for (int i = 0; i < LW_MAX_CONSTANTS && program->constants[i].name; i++)
        hash = (hash + (uint64_t)program->constants[i].value) * golden_ratio;
    for (int i = 0; i < program->setting_count; i++)
        hash = (hash + (uint64_t)program->settings[i]) * golden_ratio;
    return hash >> (64 - BUCKET_BITS);
}

static bool is_same_binary(const lw_program *a, const lw_program *b) {
    for (int i = 0; i < LW_MAX_CONSTANTS; i++) {
        if (a->constants[i].name != b->constants[i].name) return false;
        if (!a->constants[i].name) break;
        if (a->constants[i].value != b->constants[i].value) return false;
    }
    return a->file == b->file && a->setting_count == b->setting_count &&
           (!a->setting_count ||
            !memcmp(a->settings, b->settings, a->setting_count * sizeof(int64_t)));
}

static bool is_same_program(const lw_program *a, const lw_program *b) {
    return a->entry == b->entry && is_same_binary(a, b);
}

static entry *find(const lw_cuda_call *call, const lw_program *program) {
    const entry *known = buckets[bucket_of(program)];
    while (known && !(known->device == call->device && is_same_program(&known->program, program)))
        known = known->next;
    return (entry *)known;
}

typedef struct loading {
    const lw_cuda_call *call;
    const lw_program *program;
    lw_cu_function *kernel;
} loading;

static int load_module(void *argument) {
    const loading *given = argument;
    const lw_cuda_call *call = given->call;
    const lw_program *program = given->program;
    lw_binary binary;
    int status = lw_cuda_compile(call->name, program, call->device, &binary);
    if (status) return status;
    lw_cu_module module;
    unsigned mode = lw_cuda_relax_capture();
    lw_cu_result result = lw_driver.cuModuleLoadData(&module, binary.bytes);
    if (!result && (result = lw_driver.cuModuleGetFunction(given->kernel, module, program->entry)))
        lw_driver.cuModuleUnload(module);
    lw_cuda_restore_capture(mode);
    free(binary.bytes);
    return lw_cuda_check(result, call->name, "loading a kernel");
}

static int add(const lw_cuda_call *call, const lw_program *program, entry **added) {
    lw_cu_function kernel;
    /* The bindings' copies and searches come here too, on whatever stack they have. */
    int status = lw_run_with_stack(call->name, LW_DEEP_STACK, load_module,
                                   &(loading){call, program, &kernel});
    if (status) return status;
    size_t setting_bytes = program->setting_count * sizeof(int64_t);
    if (!(*added = malloc(sizeof **added + setting_bytes)))
        return lw_fail(LW_ERROR_MEMORY, call->name, "no memory to remember a kernel");
    size_t bucket = bucket_of(program);
    **added = (entry){buckets[bucket], call->device, *program, kernel, false};
    if (setting_bytes)
        (*added)->program.settings = memcpy((*added)->settings, program->settings, setting_bytes);
    buckets[bucket] = *added;
    return 0;
}

static int find_or_add(const lw_cuda_call *call, const lw_program *program, entry **found) {
    if ((*found = find(call, program))) return 0;
    pthread_mutex_lock(&lock);
    int status = (*found = find(call, program)) ? 0 : add(call, program, found);
    pthread_mutex_unlock(&lock);
    return status;
}

struct lw_compilation {
    lw_compilation *next;
    const lw_cuda_call *call;
    lw_program program;
    pthread_t thread;
    bool has_thread;
};

/* Loading then finds the binary there, or meets the same error. */
static void *fill_cache(void *argument) {
    const lw_compilation *own = argument;
    lw_binary binary;
    if (!lw_cuda_compile(own->call->name, &own->program, own->call->device, &binary))
        free(binary.bytes);
    return NULL;
}

void lw_cuda_ask_for_kernel(const lw_cuda_call *call, const lw_program *program,
                            lw_compilation **list) {
    if (find(call, program)) return;
    bool is_under_way = false;
    for (const lw_compilation *other = *list; other; other = other->next) {
        if (is_same_program(&other->program, program)) return;
        is_under_way |= is_same_binary(&other->program, program);
    }
    lw_compilation *own = malloc(sizeof *own);
    if (!own) return; /* the launch will load it */
    *own = (lw_compilation){*list, call, .program = *program};
    pthread_attr_t attributes;
    /* The first is left to the calling thread. */
    if (*list && !is_under_way && !pthread_attr_init(&attributes)) {
        pthread_attr_setstacksize(&attributes, LW_WHOLE_STACK);
        own->has_thread = !pthread_create(&own->thread, &attributes, fill_cache, own);
        pthread_attr_destroy(&attributes);
    }
    *list = own;
}

int lw_cuda_finish_compiling(const lw_cuda_call *call, lw_compilation *list) {
    if (!list) return 0;
    int status = lw_cuda_finish_compiling(call, list->next);
    if (list->has_thread) pthread_join(list->thread, NULL);
    entry *found;
    if (!status) status = find_or_add(call, &list->program, &found);
    free(list);
    return status;
}

int lw_cuda_launch(const lw_cuda_call *call, const lw_program *program, lw_launch launch,
                   const void *arguments) {
    entry *found;
    int status = find_or_add(call, program, &found);
    if (status) return status;
    if (launch.shared_bytes > DEFAULT_SHARED_BYTES / 2 && !found->has_all_shared_memory) {
        int fixed = 0;
        lw_driver.cuFuncGetAttribute(&fixed, LW_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, found->kernel);
        found->has_all_shared_memory = !lw_driver.cuFuncSetAttribute(
            found->kernel, LW_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            call->device->shared_per_block - fixed);
    }
    void *parameters[] = {(void *)arguments};
    lw_cu_result result =
        program->is_cooperative
            ? lw_driver.cuLaunchCooperativeKernel(found->kernel, launch.blocks, 1, 1,
                                                  launch.threads, 1, 1, launch.shared_bytes,
                                                  call->stream, parameters)
            : lw_driver.cuLaunchKernel(found->kernel, launch.blocks, 1, 1, launch.threads, 1, 1,
                                       launch.shared_bytes, call->stream, parameters, NULL);
    return lw_cuda_check(result, call->name, "launching a kernel");
}
