"""Products, and the triangular solve that BLAS counts among them.

The array that a product is added to may be null if beta is 0, and is then not read in any case.
With alpha 0 the factors are not read. Half-precision inputs may have a float32 result.
"""

from dataclasses import replace

from spec.common import (
    ALPHA,
    BETA,
    CONJ,
    LOWER,
    REAL_SCALAR,
    SIDE,
    TRANS,
    TRANS_A,
    TRANS_B,
    UNIT_DIAGONAL,
)
from spec.model import Array, Routine, Trait

ADDEND = Trait.SUM | Trait.NONE_BY_DEFAULT

dot = Routine(
    place=49,
    inputs=[Array("x", "n", "A", Trait.AS_ROW), Array("y", "n", "B")],
    options=[CONJ],
    results=[Array("out", "", "C", Trait.SUM)],
    primitive="GEMM",
    sizes={"m": "1", "nrhs": "1"},
    lower="dot",
    takes_half=True,
    doc="""Sum `x * y` over the last axis.

    C: LW_CONJ conjugates `x`.

    Python: `conj` conjugates `x`.

    >>> blas.dot([[1.0, 2.0], [3.0, 4.0]], [1.0, 1.0])
    array([3., 7.])
    """,
)

gemv = Routine(
    place=50,
    inputs=[
        Array("a", "m, n", "A", Trait.OP_A),
        Array("x", "n", "B"),
        Array("y", "m", "C", ADDEND),
    ],
    parameters=[ALPHA, BETA],
    options=[TRANS],
    results=[Array("out", "m", "C", Trait.SUM, over="y")],
    primitive="GEMM",
    sizes={"nrhs": "1"},
    lower="gemm",
    takes_half=True,
    doc="""`alpha op(a) x + beta y`.

    >>> blas.gemv([[1.0, 2.0], [3.0, 4.0]], [1.0, 1.0], trans="T")
    array([4., 6.])
    """,
)

ger = Routine(
    place=51,
    inputs=[
        Array("x", "m", "A"),
        Array("y", "n", "B", Trait.AS_ROW),
        Array("a", "m, n", "C", ADDEND),
    ],
    parameters=[ALPHA],
    options=[CONJ],
    results=[Array("out", "m, n", "C", Trait.SUM, over="a")],
    primitive="GEMM",
    sizes={"n": "1", "nrhs": "n"},
    lower="ger",
    takes_half=True,
    doc="""`alpha x y^T + a`.

    C: LW_CONJ conjugates `y`.

    Python: `conj` conjugates `y`.

    >>> blas.ger([1.0, 2.0], [3.0, 4.0]).tolist()
    [[3.0, 4.0], [6.0, 8.0]]
    """,
)

gemm = Routine(
    place=52,
    inputs=[
        Array("a", "m, k", "A", Trait.OP_A),
        Array("b", "k, n", "B", Trait.OP_B),
        Array("c", "m, n", "C", ADDEND),
    ],
    parameters=[ALPHA, BETA],
    options=[TRANS_A, TRANS_B],
    results=[Array("out", "m, n", "C", Trait.SUM, over="c")],
    sizes={"n": "k", "nrhs": "n"},
    lower="gemm",
    takes_half=True,
    takes_bytes=True,
    doc="""`alpha op(a) op(b) + beta c`.

    Factors of int8 or uint8 give exact sums, which wrap in int32. `c` is then int32 too, and
    `alpha` and `beta` are whole numbers.

    >>> c = np.ones((2, 2))
    >>> blas.gemm([[1.0], [2.0]], [[3.0, 4.0]], c, beta=1, out=c).tolist()
    [[4.0, 5.0], [7.0, 9.0]]
    """,
)

syrk = Routine(
    place=53,
    inputs=[Array("a", "m, k", "A", Trait.OP_A), Array("c", "m, m", "U", Trait.NONE_BY_DEFAULT)],
    parameters=[ALPHA, BETA],
    options=[TRANS],
    results=[Array("out", "m, m", "U", over="c")],
    sizes={"n": "k"},
    lower="syrk",
    doc="""`alpha op(a) op(a)^T + beta c`, in both triangles.

    >>> blas.syrk([[1.0], [2.0]]).tolist()
    [[1.0, 2.0], [2.0, 4.0]]
    """,
)

herk = replace(
    syrk,
    place=54,
    parameters=[replace(ALPHA, kind=REAL_SCALAR), replace(BETA, kind=REAL_SCALAR)],
    primitive="SYRK",
    lower="herk",
    doc="""`alpha op(a) op(a)^H + beta c`, in both triangles.

    >>> blas.herk([[3 + 4j]])
    array([[25.+0.j]])
    """,
)

trsm = Routine(
    place=55,
    inputs=[
        Array("a", "n, n", "A", Trait.TRIANGLE | Trait.OP_A | Trait.OP_SIDE),
        Array("b", "n, nrhs", "B", Trait.VECTOR | Trait.OP_SIDE),
    ],
    parameters=[ALPHA],
    options=[SIDE, LOWER, TRANS, UNIT_DIAGONAL],
    results=[Array("x", "n, nrhs", "B", Trait.VECTOR | Trait.OP_SIDE, over="b")],
    lower="trsm",
    doc="""Solve `op(a) x = alpha b`, or `x op(a) = alpha b` on the right side, for triangular `a`.

    A zero on the diagonal gives Inf or NaN.

    >>> blas.trsm([[2.0, 0.0], [1.0, 4.0]], [2.0, 9.0], alpha=2)
    array([2., 4.])
    """,
)
