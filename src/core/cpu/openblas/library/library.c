/* OpenBLAS is opened at first use and not linked, because loading it starts threads that spin, and
 * maps buffers whose failure ends the process. */
#include "library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/error.h"
#include "gate.h"
#include "headroom.h"

#ifdef __APPLE__
#include <crt_externs.h>
#include <libgen.h>
#define environ (*_NSGetEnviron())
#define RTLD_DEEPBIND 0 /* there a library binds to its own symbols anyway */
#endif

#define NAMES(id, real, complex) {real, complex},
static const struct {
    const char *real, *complex;
} names[] = {OB_ROUTINES(NAMES)};

/* Every Fortran argument is one word, and a routine ignores words beyond its own, so the longest
 * argument list serves for all. */
enum { MAX_WORDS = 27 };
typedef const void *word;
typedef void fortran_routine(word, word, word, word, word, word, word, word, word, word, word, word,
                             word, word, word, word, word, word, word, word, word, word, word, word,
                             word, word, word);
typedef void complex_dot(ob_int, const void *, ob_int, const void *, ob_int, void *);

static struct {
    atomic_bool is_loaded;
    bool depends_on_alignment;
    fortran_routine *routines[OB_ROUTINE_COUNT][4];
    float (*sdot)(ob_int, const void *, ob_int, const void *, ob_int);
    double (*ddot)(ob_int, const void *, ob_int, const void *, ob_int);
    complex_dot *cdot[2], *zdot[2]; /* plain and conjugating */
    int (*get_threads)(void);
    void (*set_threads)(int);
    int (*set_affinity)(int, size_t, const lw_cpus *); /* null if the workers are not ours */
    int (*omp_in_parallel)(void);                      /* null if OpenBLAS cannot see one either */
} library;

const char ob_omitted;

int ob_call(int dtype, ob_routine routine, const void *const *arguments, size_t count) {
    /* The words after the last argument are the hidden lengths of its one-letter strings. */
    word w[MAX_WORDS];
    for (int i = 0; i < MAX_WORDS; i++)
        w[i] = (word)1;
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (arguments[i] != &ob_omitted) w[used++] = arguments[i];
    ob_int info = 0;
    if (routine >= OB_GETRF) w[used] = &info;
    library.routines[routine][dtype - LW_FLOAT32](
        w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13],
        w[14], w[15], w[16], w[17], w[18], w[19], w[20], w[21], w[22], w[23], w[24], w[25], w[26]);
    /* Our arguments are valid, so a negative code means that LAPACK met a NaN of its own making. */
    return info < 0 ? LW_NONFINITE : (int)lw_min(info, INT32_MAX);
}

lw_scalar ob_dot(int dtype, bool conjugate, ob_int n, const void *x, ob_int x_step, const void *y,
                 ob_int y_step) {
    float narrow[2];
    double wide[2];
    switch (dtype) {
    case LW_FLOAT32: return (lw_scalar){library.sdot(n, x, x_step, y, y_step), 0};
    case LW_FLOAT64: return (lw_scalar){library.ddot(n, x, x_step, y, y_step), 0};
    case LW_COMPLEX64:
        library.cdot[conjugate](n, x, x_step, y, y_step, narrow);
        return (lw_scalar){narrow[0], narrow[1]};
    default:
        library.zdot[conjugate](n, x, x_step, y, y_step, wide);
        return (lw_scalar){wide[0], wide[1]};
    }
}

bool ob_depends_on_alignment(void) { return library.depends_on_alignment; }
bool ob_is_in_openmp_team(void) { return library.omp_in_parallel && library.omp_in_parallel(); }
int ob_get_threads(void) { return library.get_threads(); }
void ob_set_threads(int threads) { library.set_threads(threads); }

void ob_move_workers(const lw_cpus *cpus) {
    for (int worker = 0; library.set_affinity && worker < ob_get_threads() - 1; worker++)
        library.set_affinity(worker, sizeof *cpus, cpus);
}

#define SYMBOL(name) OB_SYMBOL_PREFIX name OB_SYMBOL_SUFFIX

/* The bundled library lies beside this one. */
static void find_library(char *path, size_t size) {
    char folder[PATH_MAX] = "";
    Dl_info self;
    void *core = OB_IS_BUNDLED && dladdr(&library, &self)
                     ? dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                     : NULL;
    if (core) {
#ifdef __APPLE__
        dirname_r(self.dli_fname, folder);
#else
        dlinfo(core, RTLD_DI_ORIGIN, folder);
#endif
        dlclose(core);
    }
    snprintf(path, size, "%s%s" OB_LIBRARY, folder, *folder ? "/" : "");
}

/* Idle workers spin for 2^28 cycles unless the environment says otherwise at load. setenv could
 * free memory under another thread's getenv, so lend out a longer list, and never free it. */
static void *open_with_short_spin(const char *path, int mode) {
    static char **lent;
    char **original = environ;
    size_t count = 0;
    while (original && original[count])
        count++;
    lent = calloc(count + 2, sizeof *lent);
    if (lent) {
        for (size_t i = 0; i < count; i++)
            lent[i] = original[i];
        lent[count] = "OPENBLAS_THREAD_TIMEOUT=22"; /* last, so that the user's own wins */
        environ = lent;
    }
    void *handle = dlopen(path, mode);
    if (environ == lent) environ = original;
    return handle;
}

static void *open_library(void) {
    char path[PATH_MAX + sizeof OB_LIBRARY + 1];
    find_library(path, sizeof path);
    /* If another copy was loaded globally, ours must still call its own routines. */
    int mode = RTLD_LAZY | RTLD_LOCAL;
    if (OB_IS_BUNDLED && dlsym(RTLD_DEFAULT, SYMBOL("dgemm_"))) mode |= RTLD_DEEPBIND;

    /* Seeing one CPU, it starts no workers until a call asks for them. */
    lw_cpus allowed;
    bool is_pinned = OB_IS_BUNDLED && lw_get_cpus(&allowed) && lw_stay_on_this_cpu();
    void *handle = open_with_short_spin(path, mode);
    if (is_pinned) lw_set_cpus(&allowed);
    return handle;
}

static bool bind(void *handle, const char *symbol, void *function) {
    void *address = dlsym(handle, symbol);
    memcpy(function, &address, sizeof address);
    return address;
}

static bool bind_routines(void *handle) {
    for (int routine = 0; routine < OB_ROUTINE_COUNT; routine++) {
        for (int type = 0; type < 4; type++) {
            const char *name = type < 2 ? names[routine].real : names[routine].complex;
            if (!name) continue;
            char symbol[64];
            snprintf(symbol, sizeof symbol, SYMBOL("%c%s_"), "sdcz"[type], name);
            if (!bind(handle, symbol, &library.routines[routine][type])) return false;
        }
    }
    return bind(handle, SYMBOL("cblas_sdot"), &library.sdot) &&
           bind(handle, SYMBOL("cblas_ddot"), &library.ddot) &&
           bind(handle, SYMBOL("cblas_cdotu_sub"), &library.cdot[0]) &&
           bind(handle, SYMBOL("cblas_cdotc_sub"), &library.cdot[1]) &&
           bind(handle, SYMBOL("cblas_zdotu_sub"), &library.zdot[0]) &&
           bind(handle, SYMBOL("cblas_zdotc_sub"), &library.zdot[1]) &&
           bind(handle, SYMBOL("openblas_get_num_threads"), &library.get_threads) &&
           bind(handle, SYMBOL("openblas_set_num_threads"), &library.set_threads);
}

/* The SSE kernels peel their loops up to a 16-byte boundary; those for AVX2 and later do not. */
static bool has_peeling_kernels(void *handle) {
    static const char *const exempt[] = {"Haswell", "Zen", "SkylakeX", "Cooperlake",
                                         "SapphireRapids"};
    const char *(*core_name)(void);
    if (!bind(handle, SYMBOL("openblas_get_corename"), &core_name)) return true;
    for (size_t i = 0; i < sizeof exempt / sizeof *exempt; i++)
        if (strcasecmp(core_name(), exempt[i]) == 0) return false;
    return true;
}

/* The default handler prints. The code still comes back through `info`. */
static void ignore_error(const char *name, const ob_int *info, size_t length) {
    (void)name, (void)info, (void)length;
}

static int load(const char *caller) {
    if (!ob_has_room_to_load())
        return lw_fail(LW_ERROR_MEMORY, caller, "not enough memory for OpenBLAS and its buffers");
    void *handle = open_library();
    if (!handle || !bind_routines(handle))
        return lw_fail(LW_ERROR_LIBRARY, caller, "cannot load OpenBLAS: %s", dlerror());
    library.depends_on_alignment = has_peeling_kernels(handle);
    bind(RTLD_DEFAULT, "omp_in_parallel", &library.omp_in_parallel);
    if (OB_IS_BUNDLED) bind(handle, "openblas_setaffinity", &library.set_affinity);

    void *(*set_handler)(void (*)(const char *, const ob_int *, size_t));
    if (OB_IS_BUNDLED && bind(handle, SYMBOL("openblas_set_xerbla"), &set_handler))
        set_handler(ignore_error);

    /* Have it map one caller's buffer now, while there is room. It keeps that for good. */
    OB_CALL(LW_FLOAT64, OB_POTRF, "L", OB_INT(1), &(double){1}, OB_INT(1));
    ob_guard_forks();
    atomic_store(&library.is_loaded, true);
    return 0;
}

int ob_load_library(const char *caller) {
    if (atomic_load(&library.is_loaded)) return 0;
    ob_close_gate();
    int status = atomic_load(&library.is_loaded) ? 0 : load(caller);
    ob_open_gate();
    return status;
}
