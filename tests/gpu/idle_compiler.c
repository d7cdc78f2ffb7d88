/* Stands in for libnvrtc.so.13, at the patch level PATCH. */
#include <stddef.h>
#include <string.h>

static const char cubin[] = {0x7f, 'E', 'L', 'F', PATCH};
int compilations;

int nvrtcVersion(int *major, int *minor) { return *major = 13, *minor = 2, 0; }
int nvrtcCreateProgram(void) { return 0; }
int nvrtcDestroyProgram(void) { return 0; }
int nvrtcCompileProgram(void) { return compilations++, 0; }
int nvrtcGetProgramLogSize(void) { return 1; }
int nvrtcGetProgramLog(void) { return 1; }
int nvrtcGetCUBINSize(void *program, size_t *size) { return *size = sizeof cubin, 0; }
int nvrtcGetCUBIN(void *program, char *to) { return memcpy(to, cubin, sizeof cubin), 0; }
