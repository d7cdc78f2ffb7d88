"""NumPy's and SciPy's linear algebra functions, for stacks of matrices on the CPU or a GPU.

The functions have the signatures, results and exceptions of their namesakes in `numpy.linalg`
or `scipy.linalg`. Leading axes are the batch, and broadcast. Results belong to the input's array
library and device, and Dask arrays stay lazy.

Every function also takes these keywords:

errors
    "raise", the default, raises `LinAlgError` for a failed matrix. With "nan" that matrix gets NaN
    results, nothing is raised or warned, and a GPU is not waited for.
out
    An array, or a tuple in the order of the results, which may end in an int32 array for `info`.
    Norms, products, powers and the tensor functions have no `info`.
copy
    False raises instead of converting or copying a whole operand.
threads
    The most threads to use.
stream
    A CUDA stream, instead of the array library's current one.
path
    "auto", "vendor" or "kernel".
"""

from lapackwrap._errors import LinAlgError
from lapackwrap.linalg._arithmetic.chains import matrix_power, multi_dot
from lapackwrap.linalg._arithmetic.entries import diagonal, matrix_transpose, trace
from lapackwrap.linalg._arithmetic.norms import matrix_norm, norm, vector_norm
from lapackwrap.linalg._arithmetic.pivoted import lu
from lapackwrap.linalg._arithmetic.tensors import tensordot, tensorinv, tensorsolve
from lapackwrap.linalg._arithmetic.vectors import cross, outer, vecdot
from lapackwrap.linalg._banded import eigh_tridiagonal, solve_banded, solveh_banded
from lapackwrap.linalg._condition import cond
from lapackwrap.linalg._eigen import eig, eigh, eigvals, eigvalsh
from lapackwrap.linalg._factors import (
    cho_factor,
    cho_solve,
    ldl,
    lu_factor,
    lu_solve,
    solve_triangular,
)
from lapackwrap.linalg._functions import expm, fractional_matrix_power, logm, polar, sqrtm
from lapackwrap.linalg._least_squares import lstsq, qr
from lapackwrap.linalg._matmul import matmul
from lapackwrap.linalg._rank import matrix_rank, pinv
from lapackwrap.linalg._schur import hessenberg, schur
from lapackwrap.linalg._singular import svd, svdvals
from lapackwrap.linalg._square import cholesky, det, inv, slogdet, solve

__all__ = [
    "LinAlgError",
    "cho_factor",
    "cho_solve",
    "cholesky",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigh_tridiagonal",
    "eigvals",
    "eigvalsh",
    "expm",
    "fractional_matrix_power",
    "hessenberg",
    "inv",
    "ldl",
    "logm",
    "lstsq",
    "lu",
    "lu_factor",
    "lu_solve",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "multi_dot",
    "norm",
    "outer",
    "pinv",
    "polar",
    "qr",
    "schur",
    "slogdet",
    "solve",
    "solve_banded",
    "solve_triangular",
    "solveh_banded",
    "sqrtm",
    "svd",
    "svdvals",
    "tensordot",
    "tensorinv",
    "tensorsolve",
    "trace",
    "vecdot",
    "vector_norm",
]
