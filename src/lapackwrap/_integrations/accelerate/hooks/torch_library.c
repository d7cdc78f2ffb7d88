#include "choice.h"

#include <dlfcn.h>

#include "torch_library.h"

torch_library torch;
static void *handle;

void *find_in_torch(const char *symbol) {
    void *address = dlsym(handle, symbol);
    if (!address) PyErr_Format(PyExc_ImportError, "this build of PyTorch lacks %s", symbol);
    return address;
}

static bool find_code(int32_t *code, const char *getter) {
    int32_t (*get)(void) = find_in_torch(getter);
    if (get) *code = get();
    return get;
}

bool open_torch(const char *path, bool needs_cuda) {
    if (!handle && !(handle = dlopen(path, RTLD_NOW | RTLD_NOLOAD))) {
        PyErr_Format(PyExc_ImportError, "%s is not loaded", path);
        return false;
    }
#define FIND(name, ...)                                                                            \
    if (!(torch.name = find_in_torch(#name))) return false;
    STABLE_FUNCTIONS(FIND)
    if (needs_cuda) {
        CUDA_FUNCTIONS(FIND)
    }
    return (torch.is_conj = find_in_torch("_ZN2at6native7is_conjERKNS_6TensorE")) &&
           (torch.is_neg = find_in_torch("_ZN2at6native6is_negERKNS_6TensorE")) &&
           (torch.delete_optional = find_in_torch("_ZdlPv")) &&
           find_code(&torch.dtypes[LW_FLOAT32], "aoti_torch_dtype_float32") &&
           find_code(&torch.dtypes[LW_FLOAT64], "aoti_torch_dtype_float64") &&
           find_code(&torch.dtypes[LW_COMPLEX64], "aoti_torch_dtype_complex64") &&
           find_code(&torch.dtypes[LW_COMPLEX128], "aoti_torch_dtype_complex128") &&
           find_code(&torch.dtypes[LW_INT32], "aoti_torch_dtype_int32") &&
           find_code(&torch.devices[LW_CPU], "aoti_torch_device_type_cpu") &&
           find_code(&torch.devices[LW_CUDA], "aoti_torch_device_type_cuda");
}
