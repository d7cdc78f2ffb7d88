#include "library.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cuda/bindings.h"
#include "driver.h"
#include "environment.h"

#define MAX_DIRECTORIES 16
#define OPEN_FLAGS (RTLD_LAZY | RTLD_LOCAL)

static const char *const remedies[] = {
    [12] = "install it with: pip install 'cuda-toolkit[cusolver,nvrtc]>=12.8.1,<13'",
    [13] = "install it with: pip install 'cuda-toolkit[cusolver,nvrtc]>=13.0.1,<14'",
};

/* Elsewhere a library goes by its name in CUDA 13, whose wheels share one folder. */
static const struct counterpart {
    const char *soname, *in_12, *folder_in_12;
} counterparts[] = {
    {"libnvrtc.so.13", "libnvrtc.so.12", "cuda_nvrtc/lib/"},
    {"libnvJitLink.so.13", "libnvJitLink.so.12", "nvjitlink/lib/"},
    {"libcublasLt.so.13", "libcublasLt.so.12", "cublas/lib/"},
    {"libcublas.so.13", "libcublas.so.12", "cublas/lib/"},
    {"libcusparse.so.12", "libcusparse.so.12", "cusparse/lib/"},
    {"libcusolver.so.12", "libcusolver.so.11", "cusolver/lib/"},
    {0},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *directories[MAX_DIRECTORIES];
static int directory_count;
static int settled_major; /* 0 until one of the toolkit's libraries is bound */

int lw_private_cuda_add_directory(const char *directory) {
    pthread_mutex_lock(&lock);
    bool is_known = false;
    for (int i = 0; i < directory_count; i++)
        is_known |= strcmp(directories[i], directory) == 0;
    char *copy = is_known || directory_count == MAX_DIRECTORIES ? NULL : strdup(directory);
    if (copy) directories[directory_count++] = copy;
    pthread_mutex_unlock(&lock);
    if (is_known || copy) return 0;
    return lw_fail(LW_ERROR_MEMORY, "cuda", "no room for another library folder");
}

static void *open_in(const char *directory, const char *subdirectory, const char *soname) {
    char path[PATH_MAX];
    if (!directory || !*directory) return NULL;
    int length = snprintf(path, sizeof path, "%s/%s%s", directory, subdirectory, soname);
    return length < (int)sizeof path ? dlopen(path, OPEN_FLAGS) : NULL;
}

static const char *file_holding(const void *address) {
    Dl_info info;
    return dladdr(address, &info) && info.dli_fname ? info.dli_fname : "";
}

static void *open_beside(const char *file, const char *subdirectory, const char *soname) {
    char directory[PATH_MAX];
    const char *slash = strrchr(file, '/');
    if (!slash) return NULL;
    snprintf(directory, sizeof directory, "%.*s", (int)(slash - file), file);
    return open_in(directory, subdirectory, soname);
}

typedef struct opened {
    void *handle;
    const char *soname;
    char reason[256]; /* what the system's loader said, if there is no handle */
} opened;

static opened open_library(const char *soname, int major) {
    const char *folder = "cu13/lib/";
    const struct counterpart *row = counterparts;
    while (row->soname && strcmp(row->soname, soname) != 0)
        row++;
    if (major == 12 && row->soname) soname = row->in_12, folder = row->folder_in_12;

    opened found = {dlopen(soname, OPEN_FLAGS | RTLD_NOLOAD), soname, ""};
    for (int i = 0; !found.handle && i < directory_count; i++) {
        found.handle = open_in(directories[i], folder, soname);
        if (!found.handle) found.handle = open_in(directories[i], "", soname);
    }
    char beside[64];
    snprintf(beside, sizeof beside, "../../nvidia/%s", folder);
    if (!found.handle) found.handle = open_beside(file_holding(&lock), beside, soname);
    if (found.handle || (found.handle = dlopen(soname, OPEN_FLAGS))) return found;
    snprintf(found.reason, sizeof found.reason, "%s", dlerror());
    found.handle = open_in(lw_trusted_variable("CUDA_HOME"), "lib64/", soname);
    if (!found.handle) found.handle = open_in("/usr/local/cuda", "lib64/", soname);
    return found;
}

static bool is_loaded(const char *soname) { return dlopen(soname, OPEN_FLAGS | RTLD_NOLOAD); }

static bool has_usable_12(void) {
    void *handle = open_library(lw_nvrtc_library.soname, 12).handle;
    __typeof__(lw_nvrtc.nvrtcVersion) ask = handle ? dlsym(handle, "nvrtcVersion") : NULL;
    int major, minor;
    return ask && !ask(&major, &minor) && 1000 * major + 10 * minor >= LW_OLDEST_NVRTC;
}

/* One toolkit serves the whole process, since the two give cuSPARSE the same name. */
static int choose_major(void) {
    if (settled_major) return settled_major;
    int driver_version = 13000;
    if (lw_driver_library.handle) lw_driver.cuDriverGetVersion(&driver_version);
    if (driver_version < 13000) return 12;
    if (is_loaded("libnvrtc.so.13") || is_loaded("libcublas.so.13")) return 13;
    bool prefers_12 = is_loaded("libnvrtc.so.12") || is_loaded("libcublas.so.12") ||
                      !open_library(lw_nvrtc_library.soname, 13).handle;
    return prefers_12 && has_usable_12() ? 12 : 13;
}

int lw_private_cuda_finds_compiler(void) {
    lw_load_library(&lw_driver_library, "cuda"); /* for its version */
    pthread_mutex_lock(&lock);
    bool is_found = open_library(lw_nvrtc_library.soname, choose_major()).handle;
    pthread_mutex_unlock(&lock);
    return is_found;
}

const char *lw_toolkit_remedy(int major) { return remedies[major]; }

static int bind_library(lw_library *library, const char *routine) {
    int major = library == &lw_driver_library ? 0 : choose_major();
    const char *remedy = major ? remedies[major] : library->remedy;
    /* One that is missing is named by the loader when the library itself fails to open. */
    for (const char *const *need = library->needs; need && *need; need++)
        open_library(*need, major);
    opened found = open_library(library->soname, major);
    void *handle = found.handle;
    if (!handle)
        return lw_fail(LW_ERROR_LIBRARY, routine, "cannot load %s (%s); %s", library->title,
                       found.reason, remedy);
    for (const lw_symbol *symbol = library->symbols; symbol->name; symbol++) {
        void *address = dlsym(handle, symbol->name);
        if (!address && !symbol->is_optional) {
            dlclose(handle);
            return lw_fail(LW_ERROR_LIBRARY, routine, "%s (%s) is too old, as it lacks %s; %s",
                           library->title, found.soname, symbol->name, remedy);
        }
        memcpy(symbol->function, &address, sizeof address);
    }
    if (major) settled_major = major;
    library->handle = handle;
    return 0;
}

int lw_load_library(lw_library *library, const char *routine) {
    if (library->handle) return 0;
    pthread_mutex_lock(&lock);
    int status = library->handle ? 0 : bind_library(library, routine);
    pthread_mutex_unlock(&lock);
    return status;
}

const char *lw_library_path(const lw_library *library) {
    return file_holding(dlsym(library->handle, library->symbols[0].name));
}

void lw_load_companion(const lw_library *library, const char *soname) {
    open_beside(lw_library_path(library), "", soname);
}
