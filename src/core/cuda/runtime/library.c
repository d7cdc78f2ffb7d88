#include "library.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cuda/bindings.h"

#define MAX_DIRECTORIES 16
#define OPEN_FLAGS (RTLD_LAZY | RTLD_LOCAL)
#define WHEELS_REMEDY "install it with: pip install 'cuda-toolkit[cusolver,nvrtc]>=13.0.1,<14'"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *wheel_directories[MAX_DIRECTORIES];
static int wheel_directory_count;

int lw_private_cuda_add_directory(const char *directory) {
    pthread_mutex_lock(&lock);
    bool is_known = false;
    for (int i = 0; i < wheel_directory_count; i++)
        is_known |= strcmp(wheel_directories[i], directory) == 0;
    char *copy = is_known || wheel_directory_count == MAX_DIRECTORIES ? NULL : strdup(directory);
    if (copy) wheel_directories[wheel_directory_count++] = copy;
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

/* On failure, `reason` gets what the system's loader said. */
static void *open_library(const char *soname, char *reason, size_t capacity) {
    void *handle = dlopen(soname, OPEN_FLAGS | RTLD_NOLOAD);
    for (int i = 0; !handle && i < wheel_directory_count; i++)
        handle = open_in(wheel_directories[i], "", soname);
    if (!handle) handle = open_beside(file_holding(&lock), "../../nvidia/cu13/lib/", soname);
    if (handle || (handle = dlopen(soname, OPEN_FLAGS))) return handle;
    snprintf(reason, capacity, "%s", dlerror());
    handle = open_in(secure_getenv("CUDA_HOME"), "lib64/", soname);
    return handle ? handle : open_in("/usr/local/cuda", "lib64/", soname);
}

static int bind_library(lw_library *library, const char *routine) {
    const char *remedy = library->remedy ? library->remedy : WHEELS_REMEDY;
    char reason[256];
    /* One that is missing is named by the loader when the library itself fails to open. */
    for (const char *const *need = library->needs; need && *need; need++)
        open_library(*need, reason, sizeof reason);
    void *handle = open_library(library->soname, reason, sizeof reason);
    if (!handle)
        return lw_fail(LW_ERROR_LIBRARY, routine, "cannot load %s (%s); %s", library->title, reason,
                       remedy);
    for (const lw_symbol *symbol = library->symbols; symbol->name; symbol++) {
        void *address = dlsym(handle, symbol->name);
        if (!address && !symbol->is_optional) {
            dlclose(handle);
            return lw_fail(LW_ERROR_LIBRARY, routine, "%s (%s) is too old, as it lacks %s; %s",
                           library->title, library->soname, symbol->name, remedy);
        }
        memcpy(symbol->function, &address, sizeof address);
    }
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
