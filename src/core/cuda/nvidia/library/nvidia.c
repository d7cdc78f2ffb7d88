#include "nvidia.h"

#include "base/error.h"

struct lw_cublas_functions lw_cublas;
struct lw_cusolver_functions lw_cusolver;
struct lw_cusparse_functions lw_cusparse;

#define FOUR(member, s, d, c, z)                                                                   \
    {#s, &member[LW_FLOAT32], false}, {#d, &member[LW_FLOAT64], false},                            \
        {#c, &member[LW_COMPLEX64], false}, {#z, &member[LW_COMPLEX128], false},

#define BLAS(member, symbol, parameters) {#symbol, &lw_cublas.member, false},
#define TYPED_BLAS(member, s, d, c, z, parameters) FOUR(lw_cublas.member, s, d, c, z)
#define SOLVER(member, symbol, parameters) {#symbol, &lw_cusolver.member, false},
#define TYPED_SOLVER(member, s, d, c, z, parameters) FOUR(lw_cusolver.member, s, d, c, z)
#define DEPRECATED(member, symbol, parameters) {#symbol, &lw_cusolver.member, true},
#define TYPED_DEPRECATED(member, s, d, c, z, parameters)                                           \
    {#s, &lw_cusolver.member##_single[LW_FLOAT32], true},                                          \
        {#d, &lw_cusolver.member[LW_FLOAT64], true},                                               \
        {#c, &lw_cusolver.member##_single[LW_COMPLEX64], true},                                    \
        {#z, &lw_cusolver.member[LW_COMPLEX128], true},
#define SPARSE(member, symbol, parameters) {#symbol, &lw_cusparse.member, false},
#define TYPED_SPARSE(member, s, d, c, z, parameters) FOUR(lw_cusparse.member, s, d, c, z)

/* clang-format off */
lw_library lw_cublas_library = {
    .title = "cuBLAS",
    .soname = "libcublas.so.13",
    .needs = (const char *const[]){"libcublasLt.so.13", NULL},
    .symbols = (const lw_symbol[]){LW_CUBLAS_PLAIN(BLAS) LW_CUBLAS_TYPED(TYPED_BLAS, , ) {0}},
};

lw_library lw_cusolver_library = {
    .title = "cuSOLVER",
    .soname = "libcusolver.so.12",
    .needs = (const char *const[]){"libcublasLt.so.13", "libcublas.so.13", "libnvJitLink.so.13",
                                   "libcusparse.so.12", NULL},
    .symbols = (const lw_symbol[]){
        LW_CUSOLVER_PLAIN(SOLVER) LW_CUSOLVER_TYPED(TYPED_SOLVER, , )
        LW_CUSOLVER_SPARSE_PLAIN(DEPRECATED) LW_CUSOLVER_SPARSE_TYPED(TYPED_DEPRECATED, , ) {0}},
};

lw_library lw_cusparse_library = {
    .title = "cuSPARSE",
    .soname = "libcusparse.so.12",
    .needs = (const char *const[]){"libnvJitLink.so.13", NULL},
    .symbols = (const lw_symbol[]){LW_CUSPARSE_PLAIN(SPARSE) LW_CUSPARSE_TYPED(TYPED_SPARSE, , ) {0}},
};
/* clang-format on */

lw_enum lw_nvidia_dtype(int dtype) {
    static const lw_enum theirs[] = {
        [LW_FLOAT32] = LW_CUDA_R_32F,   [LW_FLOAT64] = LW_CUDA_R_64F,
        [LW_COMPLEX64] = LW_CUDA_C_32F, [LW_COMPLEX128] = LW_CUDA_C_64F,
        [LW_FLOAT16] = LW_CUDA_R_16F,   [LW_BFLOAT16] = LW_CUDA_R_16BF,
        [LW_INT8] = LW_CUDA_R_8I,       [LW_INT32] = LW_CUDA_R_32I,
    };
    return theirs[dtype];
}

int lw_nvidia_check(const lw_library *library, lw_enum status, const char *routine) {
    if (!status) return 0;
    lw_enum no_memory = library == &lw_cublas_library ? LW_CUBLAS_STATUS_ALLOC_FAILED
                                                      : LW_CUSOLVER_STATUS_ALLOC_FAILED;
    if (status == no_memory)
        return lw_fail(LW_ERROR_MEMORY, routine, "%s ran out of device memory", library->title);
    return lw_fail(LW_ERROR_DEVICE, routine, "%s failed with status %u", library->title, status);
}
