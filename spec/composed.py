"""Routines that are composed of others.

The path flags and the planned path concern their factorization.
"""

from spec.common import GENERAL, INTEGER, REAL, SQUARE
from spec.model import Array, CoreFlag, Parameter, Routine, Trait

RANK = Array("rank", "", traits=Trait.INT32)
TOLERANCES = Array("tolerances", "", traits=Trait.REAL | Trait.OPTIONAL)
TOLERANCE = Parameter("tolerance", REAL)
HERMITIAN = CoreFlag("HERMITIAN")

lstsq = Routine(
    place=57,
    inputs=[GENERAL, Array("b", "m, nrhs", traits=Trait.VECTOR)],
    parameters=[Parameter("rcond", REAL)],
    results=[
        Array("x", "n, nrhs", traits=Trait.VECTOR),
        Array("residuals", "nrhs", traits=Trait.REAL),
        RANK,
        Array("s", "min(m, n)", traits=Trait.REAL | Trait.OPTIONAL),
    ],
    is_composed=True,
    doc="""`gelsd`, with the squared length of each column of `b - a x`.

    Those are NaN where the rank is under n, or m <= n.
    """,
)

pinv = Routine(
    place=58,
    inputs=[GENERAL, TOLERANCES],
    parameters=[TOLERANCE],
    options=[HERMITIAN],
    results=[Array("x", "n, m", over="a")],
    is_composed=True,
    doc="""The pseudoinverse, from a decomposition in double precision.

    Singular values up to a tolerance times the largest count as zero. That is the matrix's entry
    in `tolerances`, or else `tolerance`. If that is negative it is 1e-15, or for each value the
    rounding error that it may carry if that is larger.
    """,
)

matrix_rank = Routine(
    place=59,
    inputs=[GENERAL, TOLERANCES],
    parameters=[TOLERANCE],
    options=[HERMITIAN, CoreFlag("ABSOLUTE")],
    results=[RANK],
    is_composed=True,
    doc="""How many singular values exceed a tolerance times the largest.

    That is the matrix's entry in `tolerances`, or else `tolerance`. If that is negative it is
    max(m, n) epsilons of the type.
    """,
)

cond = Routine(
    place=60,
    inputs=[GENERAL],
    parameters=[Parameter("norm", INTEGER, 0)],
    results=[Array("cond", "", traits=Trait.REAL)],
    is_composed=True,
    doc="""The condition number in an lw_norm, of a matrix that is not empty.

    Only the 2-norms take an oblong one. `info` is that of `gesdd` for those, and of `inv` for the
    others. Where it is not 0 the result is Inf, unless the matrix holds NaN.
    """,
)

hessenberg = Routine(
    place=61,
    inputs=[SQUARE],
    results=[Array("h", "n, n", over="a"), Array("q", "n, n", traits=Trait.OPTIONAL)],
    is_composed=True,
    doc="""The Hessenberg form `a = q h q^H`.""",
)

hermitian_svd = Routine(
    inputs=[SQUARE],
    results=[
        Array("u", "n, n", traits=Trait.OPTIONAL, over="a"),
        Array("s", "n", traits=Trait.REAL),
        Array("vh", "n, n", traits=Trait.OPTIONAL),
    ],
    is_composed=True,
)
