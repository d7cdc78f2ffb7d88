"""Indefinite and semidefinite matrices, and updates of Cholesky factors.

With LW_SYMMETRIC a complex matrix equals its transpose, and not its adjoint.
"""

from spec.common import HERMITIAN, IN_DOUBLE, LOWER, REAL, RHS, SOLUTION
from spec.model import Array, CoreFlag, Parameter, Routine, Switch, Trait

SYMMETRIC = CoreFlag("SYMMETRIC")
PIVOTS = Array("piv", "n", "PIV", Trait.INT32)
FACTORS = Array("factors", "n, n", "A", Trait.TRIANGLE)
FACTOR = Array("factor", "n, n", "A", over="a", python_name="c")
TOLERANCE = Parameter("tol", REAL)

sytrf = Routine(
    place=71,
    inputs=[HERMITIAN],
    options=[LOWER, SYMMETRIC],
    results=[Array("factors", "n, n", "A", over="a"), PIVOTS],
    returns="Indefinite",
    aliases=["hetrf"],
    lower="indefinite",
    doc="""Factor Hermitian `a = L D L^H` by Bunch and Kaufman's method, from one triangle.

    D has blocks of order 1 and 2, and a negative pivot marks both columns of a larger one. The
    results are stored as in LAPACK, with zeros in the other triangle. A positive `info` is the
    position of a singular block; the factors are valid all the same.

    >>> factors, piv, info = lapack.sytrf([[0.0, 3.0], [3.0, 0.0]])
    >>> factors.tolist(), piv.tolist()
    ([[0.0, 0.0], [3.0, 0.0]], [-2, -2])
    """,
)

sytrs = Routine(
    place=72,
    inputs=[FACTORS, PIVOTS, RHS],
    options=[LOWER, SYMMETRIC],
    results=[SOLUTION],
    returns="Solution",
    aliases=["hetrs"],
    lower="indefinite",
    doc="""Solve `a x = b` with the results of `sytrf` for the same triangle.

    >>> factors, piv, _ = lapack.sytrf([[0.0, 3.0], [3.0, 0.0]])
    >>> lapack.sytrs(factors, piv, [6.0, 3.0]).x
    array([1., 2.])
    """,
)

sysv = Routine(
    place=73,
    inputs=[HERMITIAN, RHS],
    options=[LOWER, SYMMETRIC, IN_DOUBLE],
    results=[SOLUTION],
    returns="Solution",
    aliases=["hesv"],
    primitive="GESV",
    lower="sysv",
    doc="""Solve `a x = b` for Hermitian `a`, of which one triangle is read.

    It returns no factors, so it eliminates as `gesv` does, and has that routine's `info`.

    >>> lapack.sysv([[0.0, 0.0], [3.0, 0.0]], [6.0, 3.0]).x
    array([1., 2.])
    """,
)

pstrf = Routine(
    place=74,
    inputs=[HERMITIAN],
    parameters=[TOLERANCE],
    options=[LOWER],
    results=[FACTOR, PIVOTS, Array("rank", "", traits=Trait.INT32)],
    returns="PivotedCholesky",
    is_composed=True,
    doc="""The Cholesky factor of semidefinite `a`, with its rows and columns in the order `piv`.

    It stops at a pivot that is no larger than `tol`, and past that rank the factor is zero. The
    default is n eps times the largest diagonal entry. If an entry of what is left exceeds `tol` by
    sqrt(eps) times that entry, the matrix is indefinite, and `info` is the step that stopped.

    C: A negative `tol` asks for the default.

    >>> c, piv, rank, info = lapack.pstrf([[1.0, 2.0], [2.0, 4.0]])
    >>> c.tolist(), piv.tolist(), int(rank)
    ([[2.0, 0.0], [1.0, 0.0]], [2, 1], 1)
    """,
)

chud = Routine(
    place=75,
    inputs=[Array("c", "n, n", "A", Trait.TRIANGLE), Array("x", "n, k", "U", Trait.VECTOR)],
    options=[LOWER, Switch("downdate", False, "DOWNDATE")],
    results=[Array("updated", "n, n", "A", over="c", python_name="c")],
    returns="Cholesky",
    sizes={"k": "k"},
    lower="chud",
    doc="""The Cholesky factor of `a + x x^H`, or in a downdate of `a - x x^H`, from that of `a`.

    It takes O(k n^2) operations. The given diagonal may have any signs, and in an update zeros. A
    positive `info` is the order of the first leading minor that a downdate leaves not positive.

    >>> lapack.chud([[3.0, 0.0], [0.0, 2.0]], [4.0, 0.0]).c.tolist()
    [[5.0, 0.0], [0.0, 2.0]]
    """,
)

# The factorization of pstrf, which counts the rank in a second step.
pivoted_cholesky = Routine(
    inputs=[HERMITIAN],
    parameters=[TOLERANCE],
    options=[LOWER],
    results=[FACTOR, PIVOTS],
    primitive="PSTRF",
    lower="hermitian",
)

# SciPy's form of sytrf's results, and the step that makes it.
ldl = Routine(
    inputs=[HERMITIAN],
    options=[LOWER, SYMMETRIC],
    results=[Array("lu", "n, n"), Array("d", "n, n"), Array("perm", "n", traits=Trait.INT32)],
    is_composed=True,
)

unfold_ldl = Routine(
    inputs=[FACTORS, PIVOTS],
    options=[LOWER, SYMMETRIC],
    results=[
        Array("lu", "n, n", "U"),
        Array("d", "n, n", "A", over="factors"),
        Array("perm", "n", "PIV", Trait.INT32, over="piv"),
    ],
    lower="indefinite",
)
