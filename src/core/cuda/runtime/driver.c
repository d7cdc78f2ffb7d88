#include "driver.h"

#include "base/error.h"

struct lw_driver_functions lw_driver;
struct lw_nvrtc_functions lw_nvrtc;

#define DRIVER_SYMBOL(name, suffix, parameters) {#name #suffix, &lw_driver.name, false},
#define NVRTC_SYMBOL(name, suffix, parameters) {#name #suffix, &lw_nvrtc.name, false},

lw_library lw_driver_library = {
    .title = "the NVIDIA driver",
    .soname = "libcuda.so.1",
    .remedy = "install version 580 or later with the system's package manager",
    .symbols = (const lw_symbol[]){LW_DRIVER_FUNCTIONS(DRIVER_SYMBOL){0}},
};

lw_library lw_nvrtc_library = {
    .title = "NVRTC",
    .soname = "libnvrtc.so.13",
    .symbols = (const lw_symbol[]){LW_NVRTC_FUNCTIONS(NVRTC_SYMBOL){0}},
};

int lw_cuda_check(lw_cu_result result, const char *routine, const char *doing) {
    if (!result) return 0;
    const char *text = NULL;
    lw_driver.cuGetErrorString(result, &text);
    return lw_fail(result == LW_CUDA_ERROR_OUT_OF_MEMORY ? LW_ERROR_MEMORY : LW_ERROR_DEVICE,
                   routine, "CUDA failed while %s: %s (error %u)", doing, text ? text : "unknown",
                   result);
}
