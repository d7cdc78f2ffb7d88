/* Stands in for NVRTC, at the version MAJOR.MINOR and the patch level PATCH. */
#include <stddef.h>
#include <string.h>

#ifndef MAJOR
#define MAJOR 13
#define MINOR 2
#endif

static const char cubin[] = {0x7f, 'E', 'L', 'F', PATCH};
int compilations;
char last_options[4096];

int nvrtcVersion(int *major, int *minor) { return *major = MAJOR, *minor = MINOR, 0; }
int nvrtcCreateProgram(void) { return 0; }
int nvrtcDestroyProgram(void) { return 0; }
int nvrtcGetProgramLogSize(void) { return 1; }
int nvrtcGetProgramLog(void) { return 1; }
int nvrtcGetPTXSize(void) { return 1; }
int nvrtcGetPTX(void) { return 1; }
int nvrtcGetCUBINSize(void *program, size_t *size) { return *size = sizeof cubin, 0; }
int nvrtcGetCUBIN(void *program, char *to) { return memcpy(to, cubin, sizeof cubin), 0; }

int nvrtcCompileProgram(void *program, int count, const char **options) {
    for (char *end = last_options; count--;)
        end = stpcpy(stpcpy(end, *options++), " ");
    return compilations++, 0;
}
