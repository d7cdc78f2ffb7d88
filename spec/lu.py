"""LU factors, and what they solve."""

from spec.common import GENERAL, IN_DOUBLE, PIVOT, PIVOTS_FROM_ZERO, RHS, SOLUTION, SQUARE, TRANS
from spec.model import Array, Routine, Trait

GIVEN_LU = [Array("lu", "n, n", "A"), Array("piv", "n", "PIV", Trait.INT32 | Trait.OPTIONAL)]

getrf = Routine(
    place=15,
    inputs=[GENERAL],
    options=[PIVOT, PIVOTS_FROM_ZERO],
    results=[
        Array("lu", "m, n", "A", over="a"),
        Array("piv", "min(m, n)", "PIV", Trait.INT32, when="pivot"),
    ],
    returns="LU",
    lower="getrf",
    doc="""Factor `a = P L U`.

    `lu` holds U and, below the diagonal, the unit triangle L. Row i was swapped with row
    `piv[i] - 1`. A positive `info` is the position of the first zero pivot; with pivoting the
    factors are valid all the same.

    C: `piv` must be null with LW_NO_PIVOT, and only then.

    Python: Without `pivot`, `piv` is None.

    >>> lu, piv, info = lapack.getrf([[1.0, 3.0], [2.0, 4.0]])
    >>> lu.tolist(), piv.tolist()
    ([[2.0, 4.0], [0.5, 1.0]], [2, 2])
    """,
)

getrs = Routine(
    place=16,
    inputs=[*GIVEN_LU, RHS],
    options=[TRANS, PIVOTS_FROM_ZERO],
    results=[SOLUTION],
    returns="Solution",
    lower="given_lu",
    doc="""Solve `op(a) x = b` with the results of `getrf`.

    Python: `piv` is None if it did not pivot.

    >>> lu, piv, _ = lapack.getrf([[1.0, 3.0], [2.0, 4.0]])
    >>> lapack.getrs(lu, piv, [7.0, 10.0]).x
    array([1., 2.])
    """,
)

gesv = Routine(
    place=17,
    inputs=[SQUARE, RHS],
    options=[PIVOT, IN_DOUBLE],
    results=[SOLUTION],
    returns="Solution",
    skips_planner=True,
    doc="""Solve `a x = b`. A matrix that is broadcast over the batch is factored once.

    >>> x, info = lapack.gesv([2 * np.eye(2), np.zeros((2, 2))], [2.0, 4.0])
    >>> x.tolist(), info.tolist()
    ([[1.0, 2.0], [nan, nan]], [0, 1])
    """,
)

getri = Routine(
    place=18,
    inputs=GIVEN_LU,
    options=[PIVOTS_FROM_ZERO],
    results=[Array("inv", "n, n", "U", over="lu")],
    returns="Inverse",
    lower="given_lu",
    doc="""Invert with the results of `getrf`.

    >>> lu, piv, _ = lapack.getrf([[1.0, 3.0], [2.0, 4.0]])
    >>> lapack.getri(lu, piv).inv.tolist()
    [[-2.0, 1.5], [1.0, -0.5]]
    """,
)

inv = Routine(
    place=19,
    inputs=[SQUARE],
    options=[IN_DOUBLE],
    results=[Array("inv", "n, n", "U", over="a")],
    returns="Inverse",
    skips_planner=True,
    doc="""Invert.

    >>> lapack.inv([[1.0, 3.0], [2.0, 4.0]]).inv.tolist()
    [[-2.0, 1.5], [1.0, -0.5]]
    """,
)

det = Routine(
    place=20,
    inputs=[SQUARE],
    results=[Array("det", "", "TAU")],
    returns="Determinant",
    skips_planner=True,
    doc="""The determinant. Zero is a result, not a failure.

    >>> lapack.det([[[1.0, 3.0], [2.0, 4.0]], np.eye(2)]).det
    array([-2.,  1.])
    """,
)

slogdet = Routine(
    place=21,
    inputs=[SQUARE],
    results=[Array("sign", "", "TAU"), Array("logabsdet", "", "D", Trait.REAL)],
    returns="LogDeterminant",
    doc="""The determinant as `sign * exp(logabsdet)`.

    >>> sign, logabsdet, info = lapack.slogdet(np.diag([1e300, -1e300]))
    >>> sign, logabsdet.round(2)
    (array(-1.), np.float64(1381.55))
    """,
)
