"""Cholesky, triangular, tridiagonal and band systems."""

from spec.common import (
    HERMITIAN,
    IN_DOUBLE,
    INTEGER,
    LOWER,
    PIVOT,
    RHS,
    SOLUTION,
    TRANS,
    UNIT_DIAGONAL,
)
from spec.model import Array, Parameter, Routine, Trait

potrf = Routine(
    place=22,
    inputs=[HERMITIAN],
    options=[LOWER, IN_DOUBLE],
    results=[Array("c", "n, n", "A", over="a")],
    returns="Cholesky",
    lower="hermitian",
    skips_planner=True,
    doc="""Factor `a = c c^H` from its lower triangle, or `a = c^H c` from the upper one.

    Only that triangle of `a` is read, and the other of `c` is zero. A positive `info` is the order
    of the first leading minor that is not positive definite.

    >>> lapack.potrf([[4.0, 2.0], [2.0, 10.0]]).c.tolist()
    [[2.0, 0.0], [1.0, 3.0]]
    """,
)

potrs = Routine(
    place=23,
    inputs=[Array("c", "n, n", "A", Trait.TRIANGLE), RHS],
    options=[LOWER],
    results=[SOLUTION],
    returns="Solution",
    lower="hermitian",
    doc="""Solve `a x = b` with the factor from `potrf`.

    >>> c = lapack.potrf([[4.0, 2.0], [2.0, 10.0]]).c
    >>> lapack.potrs(c, [8.0, 22.0]).x
    array([1., 2.])
    """,
)

posv = Routine(
    place=24,
    inputs=[HERMITIAN, RHS],
    options=[LOWER, IN_DOUBLE],
    results=[SOLUTION],
    returns="Solution",
    lower="hermitian",
    skips_planner=True,
    doc="""Solve `a x = b` for positive definite `a`, of which one triangle is read.

    >>> lapack.posv([[4.0, 2.0], [2.0, 10.0]], [8.0, 22.0]).x
    array([1., 2.])
    """,
)

trtrs = Routine(
    place=25,
    inputs=[Array("a", "n, n", "A", Trait.TRIANGLE | Trait.OP_A), RHS],
    options=[LOWER, TRANS, UNIT_DIAGONAL],
    results=[SOLUTION],
    returns="Solution",
    primitive="TRSM",
    lower="trtrs",
    doc="""Solve `op(a) x = b` for triangular `a`. A zero on its diagonal is a failure.

    >>> lapack.trtrs([[2.0, 0.0], [1.0, 4.0]], [2.0, 9.0]).x
    array([1., 2.])
    """,
)

gtsv = Routine(
    place=26,
    inputs=[Array("dl", "n - 1", "V"), Array("d", "n", "A"), Array("du", "n - 1", "U"), RHS],
    options=[PIVOT],
    results=[SOLUTION],
    returns="Solution",
    doc="""Solve a tridiagonal system, given its lower, main and upper diagonals.

    >>> lapack.gtsv([1.0, 1.0], [2.0, 2.0, 2.0], [1.0, 1.0], [4.0, 8.0, 8.0]).x
    array([1., 2., 3.])
    """,
)

gbsv = Routine(
    place=68,
    inputs=[Array("ab", "kl + ku + 1, n", "A"), RHS],
    parameters=[Parameter(name, INTEGER, is_required=True) for name in ("kl", "ku")],
    results=[SOLUTION],
    returns="Solution",
    lower="gbsv",
    doc="""Solve a system with `kl` diagonals below the main one and `ku` above it.

    `ab[ku + i - j, j]` is `a[i, j]`, so a row of `ab` is a diagonal. Unlike LAPACK's it has no rows
    to spare. Its corners, which lie outside the matrix, are not read.

    >>> lapack.gbsv([[2.0, 2.0, 2.0], [1.0, 1.0, 0.0]], [2.0, 5.0, 8.0], 1, 0).x
    array([1., 2., 3.])
    """,
)

pbsv = Routine(
    place=69,
    inputs=[Array("ab", "diagonals, n", "A"), RHS],
    options=[LOWER],
    results=[SOLUTION],
    returns="Solution",
    lower="pbsv",
    doc="""Solve a positive definite band system, given the diagonals of one triangle.

    They are stored as for `gbsv`, so the main one is the first row of a lower band and the last of
    an upper one.

    >>> lapack.pbsv([[4.0, 5.0, 5.0], [2.0, 2.0, 0.0]], [8.0, 18.0, 19.0]).x
    array([1., 2., 3.])
    """,
)
