"""Eigenproblems and the SVD."""

from dataclasses import replace

from spec.common import GENERAL, HERMITIAN, IN_DOUBLE, INTEGER, LOWER, SORT, SQUARE, VECTORS
from spec.model import Array, Parameter, Routine, Switch, Trait

EIGENVALUES = Array("w", "n", "D", Trait.REAL)
EIGENVECTORS = Array("v", "n, n", "U", over="a", when="vectors")
DIAGONALS = [Array("d", "n", "D", Trait.REAL), Array("e", "n - 1", "E", Trait.REAL)]
FACTORS = Array("factors", "n, n", "A", over="a")
TAU = Array("tau", "n - 1", "TAU")
Q = Array("q", "n, n", "U", over="factors")
ACTIVE_ROWS = [Parameter("ilo", INTEGER, 1), Parameter("ihi", INTEGER, valid="from ilo to n")]

SVD_OPTIONS = [
    Switch("full_matrices", True, "REDUCED"),
    # Unwanted vectors are still sized, and the size of full ones could overflow.
    Switch("vectors", True, "REDUCED"),
]

syevd = Routine(
    place=37,
    inputs=[HERMITIAN],
    options=[LOWER, VECTORS, IN_DOUBLE],
    results=[EIGENVALUES, EIGENVECTORS],
    returns="Eigenpairs",
    aliases=["heevd"],
    lower="eigen",
    skips_planner=True,
    doc="""The eigenpairs of symmetric or Hermitian `a`, of which one triangle is read.

    `w` ascends, and `v` has a vector per column.

    >>> w, v, info = lapack.syevd([[2.0, 1.0], [1.0, 2.0]])
    >>> w, v[:, 0].round(3)
    (array([1., 3.]), array([ 0.707, -0.707]))
    """,
)

sygvd = Routine(
    place=38,
    inputs=[HERMITIAN, Array("b", "n, n", "V", Trait.TRIANGLE)],
    options=[LOWER, VECTORS],
    results=[EIGENVALUES, EIGENVECTORS],
    returns="Eigenpairs",
    aliases=["hegvd"],
    lower="eigen",
    doc="""Solve `a v = w b v` for Hermitian `a` and positive definite `b`, with `v^H b v = I`.

    An `info` of n + i means that the leading minor of `b` of order i is not positive definite.

    >>> lapack.sygvd([[2.0, 1.0], [1.0, 2.0]], 2 * np.eye(2)).w
    array([0.5, 1.5])
    """,
)

stevd = Routine(
    place=39,
    inputs=DIAGONALS,
    options=[VECTORS],
    results=[EIGENVALUES, Array("v", "n, n", "U", Trait.REAL, when="vectors")],
    returns="Eigenpairs",
    lower="eigen",
    is_real_only=True,
    doc="""The eigenpairs of a real symmetric tridiagonal matrix.

    >>> lapack.stevd([2.0, 2.0], [1.0]).w
    array([1., 3.])
    """,
)

# The `min` keeps a wild range from taking memory before it is refused.
SOME = "min(iu - il + 1, n)"

syevx = Routine(
    place=70,
    inputs=[HERMITIAN],
    parameters=[Parameter(name, INTEGER, is_required=True) for name in ("il", "iu")],
    options=[LOWER, VECTORS],
    results=[Array("w", SOME, "D", Trait.REAL), Array("v", f"n, {SOME}", "U", when="vectors")],
    returns="Eigenpairs",
    aliases=["heevx"],
    primitive="SYEVD",
    lower="subset",
    doc="""Pairs `il` to `iu` of those of `syevd`, counted from 1.

    >>> w, v, info = lapack.syevx([[2.0, 1.0], [1.0, 2.0]], 2, 2)
    >>> w, v.round(3).tolist()
    (array([3.]), [[0.707], [0.707]])
    """,
)

# These two serve `linalg`.
sygvx = replace(syevx, place=0, inputs=sygvd.inputs, primitive="SYGVD")
stevx = replace(
    syevx, place=0, inputs=DIAGONALS, options=[VECTORS], primitive="STEVD", is_real_only=True
)

sytrd = Routine(
    place=40,
    inputs=[HERMITIAN],
    options=[LOWER],
    results=[FACTORS, *DIAGONALS, TAU],
    returns="Tridiagonal",
    aliases=["hetrd"],
    lower="tridiagonal",
    doc="""Reduce Hermitian `a = Q T Q^H`, where T is real with diagonal `d` and off-diagonal `e`.

    >>> factors, d, e, tau, info = lapack.sytrd([[1.0, 3.0, 4.0], [3.0, 2.0, 0.0], [4.0, 0.0, 2.0]])
    >>> d, e[:1]
    (array([1., 2., 2.]), array([-5.]))
    """,
)

orgtr = Routine(
    place=41,
    inputs=[Array("factors", "n, n", "A", Trait.TRIANGLE), TAU],
    options=[LOWER],
    results=[Q],
    returns="Unitary",
    aliases=["ungtr"],
    primitive="ORGHR",
    lower="tridiagonal",
    doc="""Form Q from `sytrd`.

    >>> reduced = lapack.sytrd([[1.0, 3.0, 4.0], [3.0, 2.0, 0.0], [4.0, 0.0, 2.0]])
    >>> lapack.orgtr(reduced.factors, reduced.tau).q[1:, 1]
    array([-0.6, -0.8])
    """,
)

gehrd = Routine(
    place=42,
    inputs=[SQUARE],
    parameters=ACTIVE_ROWS,
    results=[FACTORS, TAU],
    returns="Reflectors",
    lower="hessenberg",
    doc="""Reduce `a = Q H Q^H` to Hessenberg form.

    `factors` holds H and, below its subdiagonal, the Householder vectors of Q. Rows and columns
    outside `ilo` to `ihi`, counted from 1, are taken to be triangular already.

    C: A negative `ihi` means n.

    >>> lapack.gehrd([[1.0, 2.0, 0.0], [3.0, 1.0, 0.0], [4.0, 0.0, 1.0]]).factors[:2, 0]
    array([ 1., -5.])
    """,
)

orghr = Routine(
    place=43,
    inputs=[Array("factors", "n, n", "A"), TAU],
    parameters=ACTIVE_ROWS,
    results=[Q],
    returns="Unitary",
    aliases=["unghr"],
    lower="hessenberg",
    doc="""Form Q from `gehrd`, given the same `ilo` and `ihi`.

    >>> factors, tau, _ = lapack.gehrd([[1.0, 2.0, 0.0], [3.0, 1.0, 0.0], [4.0, 0.0, 1.0]])
    >>> lapack.orghr(factors, tau).q[1:, 1]
    array([-0.6, -0.8])
    """,
)

geev = Routine(
    place=44,
    inputs=[SQUARE],
    options=[Switch("left", False), Switch("right", True)],
    results=[
        Array("w", "n", "TAU", Trait.COMPLEX),
        Array("vl", "n, n", "U", Trait.COMPLEX, when="left"),
        Array("vr", "n, n", "V", Trait.COMPLEX, when="right"),
    ],
    returns="GeneralEigenpairs",
    lower="geev",
    doc="""The eigenvalues of a general matrix, and its left and right unit eigenvectors.

    >>> lapack.geev([[1.0, -2.0], [2.0, 1.0]]).w
    array([1.+2.j, 1.-2.j])
    """,
)

gees = Routine(
    place=45,
    inputs=[SQUARE],
    options=[VECTORS, SORT],
    results=[
        Array("t", "n, n", "A", over="a"),
        Array("z", "n, n", "U", when="vectors"),
        Array("w", "n", "TAU", Trait.COMPLEX | Trait.OPTIONAL),
        Array("sdim", "", "PIV", Trait.INT32 | Trait.OPTIONAL),
    ],
    returns="Schur",
    lower="gees",
    doc="""The Schur form `a = z t z^H`, which is real for real `a`.

    Sorting puts first the `sdim` eigenvalues in the left or right half plane, or inside or outside
    the unit circle.

    C: One LW_SORT flag at most.

    >>> t, z, w, sdim, info = lapack.gees([[1.0, 5.0], [0.0, -2.0]], sort="lhp")
    >>> w.real, int(sdim)
    (array([-2.,  1.]), 1)
    """,
)

trsen = Routine(
    place=62,
    inputs=[
        Array("t", "n, n", "A"),
        Array("z", "n, n", "U"),
        Array("select", "n", "PIV", Trait.INT32),
    ],
    results=[
        Array("sorted_t", "n, n", "A", over="t"),
        Array("sorted_z", "n, n", "U", over="z"),
        Array("sdim", "", "PIV", Trait.INT32 | Trait.OPTIONAL),
    ],
    lower="trsen",
    doc="""Sort a Schur form from `gees` by any rule.

    The `sdim` eigenvalues whose entries in `select` are not zero come first; one of a conjugate
    pair brings the other. An `info` of k <= n means that `t` is no Schur form at row k, and n + 1
    that two eigenvalues were too close to exchange.
    """,
)

gesdd = Routine(
    place=46,
    inputs=[GENERAL],
    options=[*SVD_OPTIONS, IN_DOUBLE],
    results=[
        Array("u", "m, min(m, n) if REDUCED else m", "U", when="vectors"),
        Array("s", "min(m, n)", "D", Trait.REAL),
        Array("vh", "min(m, n) if REDUCED else n, n", "V", Trait.AS_ADJOINT, when="vectors"),
    ],
    returns="SVD",
    primitive="SVD",
    lower="gesdd",
    skips_planner=True,
    doc="""The SVD `a = u diag(s) vh`, by divide and conquer for large matrices.

    C: LW_REDUCED leaves min(m, n) columns in `u`, and as many rows in `vh`.

    Python: Without `full_matrices`, `u` has min(m, n) columns and `vh` as many rows.

    >>> u, s, vh, info = lapack.gesdd([[3.0], [4.0]], full_matrices=False)
    >>> u.ravel(), s, vh
    (array([0.6, 0.8]), array([5.]), array([[1.]]))
    """,
)

gesvd = replace(
    gesdd,
    place=47,
    options=SVD_OPTIONS,
    lower="gesvd",
    doc="""Like `gesdd`, but by QR iteration in LAPACK and cuSOLVER.

    >>> lapack.gesvd([[3.0, 0.0], [0.0, -4.0]], vectors=False).s
    array([4., 3.])
    """,
)
