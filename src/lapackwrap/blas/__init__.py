"""Batched products, by BLAS's names.

Leading axes are the batch, and broadcast. Each function returns the array, and takes the keywords
that `lapackwrap.lapack` describes. `y`, `a` and `c` are inputs: pass them as `out` too to update
them in place. With `beta=0` they are not read. `dot`, `gemv`, `ger`, `gemm` and `dot_general` also
take float16 and bfloat16, which they sum in float32.
"""

from lapackwrap.blas._routines import dot, dot_general, gemm, gemv, ger, herk, syrk, trsm

__all__ = ["dot", "dot_general", "gemm", "gemv", "ger", "herk", "syrk", "trsm"]
