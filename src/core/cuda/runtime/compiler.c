#include "compiler.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "fingerprint.h"

#define MAX_OPTIONS (LW_MAX_CONSTANTS + 5)
#define OPTION_BYTES 64

typedef struct command {
    bool gives_ptx;
    int count;
    char options[MAX_OPTIONS][OPTION_BYTES];
    char source[LW_MAX_SETTINGS * 24 + 128];
} command;

#define ADD_OPTION(command, ...)                                                                   \
    snprintf((command)->options[(command)->count++], OPTION_BYTES, __VA_ARGS__)

static void spell_command(const lw_program *program, const lw_cuda_device *device, int version,
                          command *command) {
    command->count = 0;
    command->gives_ptx = device->is_posing;
    /* A real architecture gives machine code, which an older driver accepts, unlike newer PTX. */
    ADD_OPTION(command, "--gpu-architecture=%s_%d", command->gives_ptx ? "compute" : "sm",
               device->architecture);
    ADD_OPTION(command, "--std=c++17");
    /* The driver's cache would only double ours. */
    if (version >= 12090) ADD_OPTION(command, "--no-cache");
    /* NVIDIA's bug 5288270: optimized, an LU with many registers can come out wrong. */
    if (device->architecture == 120 && version <= 13000) ADD_OPTION(command, "--ptxas-options=-O0");
    ADD_OPTION(command, "--device-as-default-execution-space");
    for (int i = 0; i < LW_MAX_CONSTANTS && program->constants[i].name; i++)
        ADD_OPTION(command, "-D%s=%" PRId64, program->constants[i].name,
                   program->constants[i].value);
    char *end = stpcpy(command->source, "#define SETTINGS ");
    for (int i = 0; i < program->setting_count; i++)
        end += sprintf(end, "%" PRId64 ",", program->settings[i]);
    sprintf(end, "\n#include \"%.64s\"\n", program->file);
}

static int report_failure(const char *routine, lw_nvrtc_program unit, lw_cu_result result) {
    size_t size = 0;
    char *log = lw_nvrtc.nvrtcGetProgramLogSize(unit, &size) ? NULL : calloc(size + 1, 1);
    if (log) lw_nvrtc.nvrtcGetProgramLog(unit, log);
    lw_fail(LW_ERROR_LIBRARY, routine, "NVRTC cannot compile the kernel (error %u): %s", result,
            log ? log : "");
    free(log);
    return LW_ERROR_LIBRARY;
}

static int run_command(const char *routine, const command *command, lw_binary *binary) {
    const char *options[MAX_OPTIONS];
    for (int i = 0; i < command->count; i++)
        options[i] = command->options[i];
    lw_nvrtc_program unit = NULL;
    lw_cu_result result = lw_nvrtc.nvrtcCreateProgram(
        &unit, command->source, "lapackwrap.cu", lw_source_count, lw_source_texts, lw_source_names);
    if (!result) result = lw_nvrtc.nvrtcCompileProgram(unit, command->count, options);
    if (!result)
        result = (command->gives_ptx ? lw_nvrtc.nvrtcGetPTXSize
                                     : lw_nvrtc.nvrtcGetCUBINSize)(unit, &binary->size);
    int status = 0;
    if (result)
        status = report_failure(routine, unit, result);
    else if ((binary->bytes = malloc(binary->size)))
        (command->gives_ptx ? lw_nvrtc.nvrtcGetPTX : lw_nvrtc.nvrtcGetCUBIN)(unit, binary->bytes);
    else
        status = lw_fail(LW_ERROR_MEMORY, routine, "no memory for a compiled kernel");
    lw_nvrtc.nvrtcDestroyProgram(&unit);
    return status;
}

int lw_cuda_compile(const char *routine, const lw_program *program, const lw_cuda_device *device,
                    lw_binary *binary) {
    int major = 0, minor = 0, status = lw_load_library(&lw_nvrtc_library, routine);
    if (status) return status;
    lw_nvrtc.nvrtcVersion(&major, &minor);
    int version = 1000 * major + 10 * minor;
    if (version < LW_OLDEST_NVRTC)
        return lw_fail(LW_ERROR_LIBRARY, routine, "NVRTC %d.%d is too old; %s", major, minor,
                       lw_toolkit_remedy(12));
    if (major > 12 && device->architecture < 75)
        return lw_fail(LW_ERROR_LIBRARY, routine,
                       "NVRTC %d has no sm_%d, so CUDA 12 must take its place; %s", major,
                       device->architecture, lw_toolkit_remedy(12));

    command command;
    spell_command(program, device, version, &command);
    /* The version omits the patch level, at which miscompilations are mended. */
    lw_fingerprint compiler = lw_fingerprint_of((const void *)lw_nvrtc.nvrtcCompileProgram);
    char key[sizeof command + sizeof compiler + 128];
    char *end = key + sprintf(key, "%s %d.%d %s %s", lw_source_digest, major, minor, compiler.text,
                              command.source);
    for (int i = 0; i < command.count; i++)
        end = stpcpy(stpcpy(end, " "), command.options[i]);
    if (lw_cache_read(key, binary)) return 0;

    char builtins[64];
    snprintf(builtins, sizeof builtins, "libnvrtc-builtins.so.%d.%d", major, minor);
    lw_load_companion(&lw_nvrtc_library, builtins);
    status = run_command(routine, &command, binary);
    if (!status) lw_cache_write(key, *binary);
    return status;
}
