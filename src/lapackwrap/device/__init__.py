"""Solvers that are made on the host and called inside a numba-cuda kernel.

    solver = CholeskySolver(size=6, dtype=np.float64, execution="thread")

    @cuda.jit
    def kernel(...):
        a = cuda.local.array(solver.a_shape, solver.dtype)
        b = cuda.local.array(6, solver.dtype)
        ...
        info = solver.factorize(a)
        solver.solve(a, b)

Methods work in place and return the matrix's `info`. They take local, shared and global arrays
with any strides, except that the entries of `piv`, `tau`, `w`, `dl`, `d`, `du`, `e` and `work`
must be consecutive. A wrong dtype or rank stops the kernel from compiling. Sizes are known only
when it runs: with a wrong one a method returns -102, and in a block that is not `block_dim` threads
in a row it returns -100. Either way it changes nothing.

Every class takes:

    size               the order of the matrix, or (m, n) where it may be oblong
    dtype              float32, float64, complex64 or complex128
    execution          "thread": each thread solves its own problem. "block": all `block_dim`
                       threads call a method together, on shared or global arrays, and are
                       synchronised on the way in and out.
    batches_per_block  the matrices of one block. At block level the default is 1; with more, every
                       array has a leading axis of this length, and thread t gets the `info` of
                       matrix `t // threads_per_matrix`. At thread level it is `block_dim`.
    block_dim          the threads of a block, to make several solvers agree

and tells these back, with `threads_per_matrix`, `pivot_size`, `tau_size`, `workspace_size` (entries
for one matrix), `shared_memory_bytes`, and a shape for each operand: `a_shape`, `b_shape` and so
on. All but `execution` are constants inside a kernel too.

numba-cuda is imported only when a kernel uses a solver.
"""

from lapackwrap.device._eigen import EigenSolver, TridiagonalEigenSolver
from lapackwrap.device._orthogonal import (
    LeastSquaresSolver,
    LQFactorize,
    LQMultiply,
    QRFactorize,
    QRMultiply,
)
from lapackwrap.device._systems import (
    CholeskySolver,
    LUPivotSolver,
    LUSolver,
    TriangularSolver,
    TridiagonalSolver,
)

__all__ = [
    "CholeskySolver",
    "EigenSolver",
    "LQFactorize",
    "LQMultiply",
    "LUPivotSolver",
    "LUSolver",
    "LeastSquaresSolver",
    "QRFactorize",
    "QRMultiply",
    "TriangularSolver",
    "TridiagonalEigenSolver",
    "TridiagonalSolver",
]
