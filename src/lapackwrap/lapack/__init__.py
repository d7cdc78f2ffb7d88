"""Batched factorizations and solvers, by LAPACK's names.

Leading axes are the batch, and broadcast. Each function returns a named tuple that ends in `info`,
with None for results not asked for, and never raises for a failed matrix. `info` has the batch's
shape: 0 is success, a positive value is LAPACK's code, -1 means NaN or Inf in the matrix, and -2
means pivots out of range. A failed matrix gets NaN results.

Every function takes these keywords:

out
    An array for the first result, or a tuple with an array or None for each; `info` may be left
    off. Passing an input as its own result works in place.
copy
    False raises ValueError rather than convert or copy a whole operand.
threads
    The most CPU threads to use.
stream
    A CUDA stream, or its handle. The default is the array library's current one.
path
    "auto", "vendor" for OpenBLAS, cuSOLVER or cuBLAS, or "kernel" for the small-matrix kernels.
"""

from lapackwrap.lapack._eigen import gees, geev, gesdd, gesvd, stevd, syevd, sygvd
from lapackwrap.lapack._lu import det, gesv, getrf, getri, getrs, inv, slogdet
from lapackwrap.lapack._qr import gelqf, gels, gelsd, geqp3, geqrf, orglq, orgqr, ormlq, ormqr
from lapackwrap.lapack._reductions import gehrd, orghr, orgtr, sytrd
from lapackwrap.lapack._structured import csrlsvqr, gtsv, posv, potrf, potrs, trtrs

__all__ = [
    "csrlsvqr",
    "det",
    "gees",
    "geev",
    "gehrd",
    "gelqf",
    "gels",
    "gelsd",
    "geqp3",
    "geqrf",
    "gesdd",
    "gesv",
    "gesvd",
    "getrf",
    "getri",
    "getrs",
    "gtsv",
    "heevd",
    "hegvd",
    "hetrd",
    "inv",
    "orghr",
    "orglq",
    "orgqr",
    "orgtr",
    "ormlq",
    "ormqr",
    "posv",
    "potrf",
    "potrs",
    "slogdet",
    "stevd",
    "syevd",
    "sygvd",
    "sytrd",
    "trtrs",
    "unghr",
    "unglq",
    "ungqr",
    "ungtr",
    "unmlq",
    "unmqr",
]

# The names of the complex routines.
ungqr = orgqr
unglq = orglq
unmqr = ormqr
unmlq = ormlq
ungtr = orgtr
unghr = orghr
heevd = syevd
hegvd = sygvd
hetrd = sytrd
