"""QR, LQ and least squares."""

from spec.common import GENERAL, REAL, SIDE, SOLUTION, TRANS
from spec.model import Array, CoreFlag, Parameter, Routine, Trait

TAU = Array("tau", "min(m, n)", "TAU")
GIVEN_QR = [Array("factors", "m, n", "A"), TAU]
GIVEN_LQ = [Array("factors", "m, n", "A", Trait.AS_ADJOINT), TAU]
TALL_RHS = Array("b", "m, nrhs", "B", Trait.VECTOR)
MULTIPLIED = Trait.VECTOR | Trait.OP_SIDE

# LQ is QR of the adjoint.
EXCHANGED = {"m": "n", "n": "m"}

geqrf = Routine(
    place=27,
    inputs=[GENERAL],
    results=[Array("factors", "m, n", "A", over="a"), TAU],
    returns="Reflectors",
    doc="""Factor `a = Q R`.

    `factors` holds R and, below the diagonal, the Householder vectors of Q.

    >>> factors, tau, info = lapack.geqrf([[3.0], [4.0]])
    >>> factors.ravel(), tau
    (array([-5. ,  0.5]), array([1.6]))
    """,
)

gelqf = Routine(
    place=28,
    inputs=[Array("a", "m, n", "A", Trait.AS_ADJOINT)],
    results=[Array("factors", "m, n", "A", Trait.AS_ADJOINT, over="a"), TAU],
    returns="Reflectors",
    primitive="GEQRF",
    sizes=EXCHANGED,
    doc="""Factor `a = L Q`.

    `factors` holds L and, above the diagonal, the Householder vectors of Q.

    >>> lapack.gelqf([[3.0, 4.0]]).factors
    array([[-5. ,  0.5]])
    """,
)

geqp3 = Routine(
    place=29,
    inputs=[
        GENERAL,
        Array("fixed", "n", "PIV", Trait.INT32 | Trait.NONE_BY_DEFAULT, python_name="jpvt"),
    ],
    results=[Array("factors", "m, n", "A", over="a"), Array("jpvt", "n", "PIV", Trait.INT32), TAU],
    returns="PivotedReflectors",
    lower="geqp3",
    doc="""Factor `a[:, jpvt - 1] = Q R`, taking the largest remaining column first.

    C: Columns whose entry in `fixed` is not zero go in front.

    Python: Columns whose entry in the given `jpvt` is not zero go in front.

    >>> lapack.geqp3(np.diag([1.0, 3.0, 2.0])).jpvt.tolist()
    [2, 3, 1]
    """,
)

orgqr = Routine(
    place=30,
    inputs=GIVEN_QR,
    results=[Array("q", "m, n", "U", over="factors")],
    returns="Unitary",
    aliases=["ungqr"],
    lower="orgqr",
    doc="""Form Q from `geqrf`, with m >= n.

    >>> factors, tau, _ = lapack.geqrf([[3.0], [4.0]])
    >>> lapack.orgqr(factors, tau).q.ravel()
    array([-0.6, -0.8])
    """,
)

orglq = Routine(
    place=31,
    inputs=GIVEN_LQ,
    results=[Array("q", "m, n", "U", Trait.AS_ADJOINT, over="factors")],
    returns="Unitary",
    aliases=["unglq"],
    primitive="ORGQR",
    sizes=EXCHANGED,
    lower="orgqr",
    doc="""Form Q from `gelqf`, with m <= n.

    >>> factors, tau, _ = lapack.gelqf([[3.0, 4.0]])
    >>> lapack.orglq(factors, tau).q
    array([[-0.6, -0.8]])
    """,
)

ormqr = Routine(
    place=32,
    inputs=[*GIVEN_QR, Array("c", "m, nrhs", "B", MULTIPLIED)],
    options=[SIDE, TRANS],
    results=[Array("product", "m, nrhs", "B", MULTIPLIED, over="c", python_name="c")],
    returns="Product",
    aliases=["unmqr"],
    lower="ormqr",
    doc="""Multiply by the m x m Q of `geqrf`: `op(Q) c`, or `c op(Q)` from the right side.

    >>> factors, tau, _ = lapack.geqrf([[3.0], [4.0]])
    >>> lapack.ormqr(factors, tau, [5.0, 0.0]).c
    array([-3., -4.])
    """,
)

ormlq = Routine(
    place=33,
    inputs=[*GIVEN_LQ, Array("c", "n, nrhs", "B", MULTIPLIED)],
    options=[SIDE, TRANS],
    results=[Array("product", "n, nrhs", "B", MULTIPLIED, over="c", python_name="c")],
    returns="Product",
    aliases=["unmlq"],
    primitive="ORMQR",
    sizes=EXCHANGED,
    lower="ormlq",
    doc="""Multiply by the n x n Q of `gelqf`: `op(Q) c`, or `c op(Q)` from the right side.

    >>> factors, tau, _ = lapack.gelqf([[3.0, 4.0]])
    >>> lapack.ormlq(factors, tau, [[5.0, 0.0]], side="R").c
    array([[-3., -4.]])
    """,
)

qr = Routine(
    place=34,
    inputs=[GENERAL],
    options=[CoreFlag("REDUCED")],
    results=[
        Array("q", "m, min(m, n) if REDUCED else m", "U", Trait.OPTIONAL, over="a"),
        Array("r", "min(m, n) if REDUCED else m, n", "A", over="a"),
    ],
    lower="qr",
    skips_planner=True,
    doc="""`geqrf` and `orgqr` in one pass. Either result may be over `a`.

    LW_REDUCED leaves min(m, n) columns in `q`, and as many rows in `r`.
    """,
)

gels = Routine(
    place=35,
    inputs=[Array("a", "m, n", "A", Trait.OP_A), TALL_RHS],
    options=[TRANS],
    results=[SOLUTION],
    returns="Solution",
    lower="gels",
    doc="""Solve `op(a) x = b` for `a` of full rank: least squares if tall, least norm if wide.

    >>> lapack.gels([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]], [1.0, 3.0, 5.0]).x
    array([1., 2.])
    """,
)

gelsd = Routine(
    place=36,
    inputs=[GENERAL, TALL_RHS],
    parameters=[Parameter("rcond", REAL)],
    results=[
        SOLUTION,
        Array("s", "min(m, n)", "D", Trait.REAL | Trait.OPTIONAL),
        Array("rank", "", "PIV", Trait.INT32 | Trait.OPTIONAL),
    ],
    returns="LeastSquares",
    lower="gelsd",
    doc="""The least-squares solution of least norm, for `a` of any rank.

    Singular values up to `rcond * s[0]` count as zero. A negative `rcond` means max(m, n) epsilons
    of double precision, in which every type is computed.

    Python: So does None.

    >>> x, s, rank, info = lapack.gelsd(np.ones((2, 2)), [2.0, 2.0])
    >>> x, int(rank)
    (array([1., 1.]), 1)
    """,
)
