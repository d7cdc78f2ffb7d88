/* Compiles only if what we declare of NVIDIA's libraries agrees with their headers. */
#include <cublas_v2.h>
#include <cuda.h>
#include <cusolverDn.h>
#include <cusolverSp.h>
#include <nvrtc.h>

#include "cuda/nvidia/library/nvidia.h"

#define SAME(symbol, parameters)                                                                   \
    _Static_assert(__builtin_types_compatible_p(__typeof__(symbol), unsigned parameters), #symbol);

#define CONSTANT(name, value) _Static_assert(name == value, #name);
LW_DRIVER_CONSTANTS(CONSTANT)
LW_NVIDIA_CONSTANTS(CONSTANT)
_Static_assert((int)CUSPARSE_STATUS_ALLOC_FAILED == CUSOLVER_STATUS_ALLOC_FAILED,
               "one value for both");

/* cuda.h turns each name into that of its current symbol, which must be the one that we bind. */
#define SPELT(name) #name
#define VERSIONED(name, suffix, parameters)                                                        \
    SAME(name##suffix, parameters)                                                                 \
    _Static_assert(sizeof SPELT(name) == sizeof #name #suffix, #name);
LW_DRIVER_FUNCTIONS(VERSIONED)
LW_NVRTC_FUNCTIONS(VERSIONED)

#define PLAIN(member, symbol, parameters) SAME(symbol, parameters)
LW_CUBLAS_PLAIN(PLAIN)
LW_CUSOLVER_PLAIN(PLAIN)
LW_CUSOLVER_SPARSE_PLAIN(PLAIN)
LW_CUSPARSE_PLAIN(PLAIN)

#define TYPED(F, T, R)                                                                             \
    LW_CUBLAS_TYPED(F, T, R)                                                                       \
    LW_CUSOLVER_TYPED(F, T, R) LW_CUSOLVER_SPARSE_TYPED(F, T, R) LW_CUSPARSE_TYPED(F, T, R)
#define SINGLE(member, s, d, c, z, parameters) SAME(s, parameters)
#define DOUBLE(member, s, d, c, z, parameters) SAME(d, parameters)
#define COMPLEX(member, s, d, c, z, parameters) SAME(c, parameters)
#define DOUBLE_COMPLEX(member, s, d, c, z, parameters) SAME(z, parameters)
TYPED(SINGLE, float, float)
TYPED(DOUBLE, double, double)
TYPED(COMPLEX, cuComplex, float)
TYPED(DOUBLE_COMPLEX, cuDoubleComplex, double)
