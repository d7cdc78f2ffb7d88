/* What we call in PyTorch's libraries. It is looked up at run time, so the build needs no PyTorch.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An AtenTensorHandle points to an at::Tensor, which is one pointer. */
typedef struct tensor {
    void *implementation;
} tensor;

/* A StableIValue: a bool, or an owned tensor, string or optional. An absent optional is null. */
typedef union stable_value {
    uint64_t bits;
    bool flag;
    tensor *tensor;
    void *string;
    union stable_value *optional;
} stable_value;

typedef void boxed_kernel(stable_value *stack, uint64_t argument_count, uint64_t result_count);

/* The version of the stable ABI that we ask for, in which strings first appear: 2.10. */
#define STABLE_VERSION (UINT64_C(2) << 56 | UINT64_C(10) << 48)

/* The stable ABI. A status of 0 is success. */
#define STABLE_FUNCTIONS(X)                                                                        \
    X(aoti_torch_library_init_impl, const char *, const char *, const char *, uint32_t, void **)   \
    X(torch_library_impl, void *, const char *, boxed_kernel *, uint64_t)                          \
    X(aoti_torch_delete_library_object, void *)                                                    \
    X(torch_call_dispatcher, const char *, const char *, stable_value *, uint64_t)                 \
    X(aoti_torch_get_dim, tensor *, int64_t *)                                                     \
    X(aoti_torch_get_sizes, tensor *, int64_t **)                                                  \
    X(aoti_torch_get_strides, tensor *, int64_t **)                                                \
    X(aoti_torch_get_dtype, tensor *, int32_t *)                                                   \
    X(aoti_torch_get_device_type, tensor *, int32_t *)                                             \
    X(aoti_torch_get_device_index, tensor *, int32_t *)                                            \
    X(aoti_torch_is_contiguous, tensor *, bool *)                                                  \
    X(torch_get_const_data_ptr, tensor *, const void **)                                           \
    X(aoti_torch_item_bool, tensor *, bool *)                                                      \
    X(aoti_torch_empty_strided, int64_t, const int64_t *, const int64_t *, int32_t, int32_t,       \
      int32_t, tensor **)                                                                          \
    X(aoti_torch_new_uninitialized_tensor, tensor **)                                              \
    X(aoti_torch_new_tensor_handle, tensor *, tensor **)                                           \
    X(aoti_torch_delete_tensor_object, tensor *)                                                   \
    X(torch_string_c_str, void *, const char **)                                                   \
    X(torch_string_length, void *, size_t *)                                                       \
    X(torch_delete_string, void *)                                                                 \
    X(torch_parallel_for, int64_t, int64_t, int64_t, void (*)(int64_t, int64_t, void *), void *)

#define CUDA_FUNCTIONS(X)                                                                          \
    X(aoti_torch_get_current_cuda_stream, int32_t, void **)                                        \
    X(cudaStreamIsCapturing, void *, int *)

typedef struct torch_library {
#define MEMBER(name, ...) int32_t (*name)(__VA_ARGS__);
    STABLE_FUNCTIONS(MEMBER)
    CUDA_FUNCTIONS(MEMBER)
#undef MEMBER
    /* From the C++ interface, because the stable one lacks them. */
    bool (*is_conj)(const tensor *), (*is_neg)(const tensor *);
    void (*delete_optional)(stable_value *);
    /* PyTorch's codes, by ours. */
    int32_t dtypes[6], devices[2];
} torch_library;

extern torch_library torch;

/* These return false or null with an ImportError. `path` names a library that links to all the
 * others, and is loaded already. */
bool open_torch(const char *path, bool needs_cuda);
void *find_in_torch(const char *symbol);
