"""The calls of `linalg_calls` as smooth functions of unconstrained arrays, for either framework."""

import numpy as np
import pytest

import linalg_calls
from lapackwrap import linalg
from linalg_calls import Case, adjoint, as_tuple, simple

DTYPES = ["float64", "complex128"]

# As in PyTorch and JAX, asking for these raises.
WITHOUT_DERIVATIVE = (
    "hessenberg",
    "ldl",
    "schur",
    "qr-t-mode=raw",
    "qr-t-mode=complete",
    "qr-t-mode=r-piv",
)
# These count.
INTEGRAL = ("matrix_rank", "rank-cutoffs", "vector_norm-t-axis=-1-ord=0-", "matrix_power-a-n=0")

# A function of Python that judges each eigenvalue needs their values.
TRACEABLE = [case for case in linalg_calls.CASES if case.id != "schur-function"]


def with_spans(a):
    """Of the vectors past the singular values, only their span is determined."""
    u, s, vh = linalg.svd(a)
    k = s.shape[-1]
    extra_u, extra_vh = u[..., k:], vh[..., k:, :]
    return u[..., :k], s, vh[..., :k, :], extra_u @ adjoint(extra_u), adjoint(extra_vh) @ extra_vh


def of_rank_two(function):
    return lambda t, w, *others: function(t[..., :2] @ w[..., :2, :], *others)


def part(name, n):
    return Case(f"{name}-{n}", "a", lambda a: getattr(linalg, name)(a[..., :n, :n]))


MORE = [
    Case("svd-tall-full", "t", with_spans),
    Case("svd-wide-full", "w", with_spans),
    Case("pinv-deficient", "tw", of_rank_two(lambda a: linalg.pinv(a, 1e-9))),
    Case("lstsq-deficient", "twc", of_rank_two(lambda a, b: linalg.lstsq(a, b, 1e-9)[0])),
    Case("lu-factors", "t", lambda a: linalg.lu(a)[1:]),
    Case("lstsq-wide", "wb", lambda a, b: linalg.lstsq(a, b)[0]),
    Case("cho_solve-upper", "hb", lambda c, b: linalg.cho_solve((c, False), b)),
    *(
        Case(f"lu_solve-{trans}", "apb", lambda a, p, b, t=trans: linalg.lu_solve((a, p), b, t))
        for trans in (0, 2)
    ),
    Case("solve-shared", "ab", lambda a, b: linalg.solve(a[0], b)),
    Case("matmul-shared", "tb", lambda a, b: linalg.matmul(a, b[0])),
    Case("solve-sym", "ab", lambda a, b: linalg.solve(a + a.swapaxes(-1, -2), b, assume_a="sym")),
    Case("solve_banded-both", "tb", lambda ab, b: linalg.solve_banded((1, 4), ab, b)),
    Case("solve_banded-outside", "tb", lambda ab, b: linalg.solve_banded((0, 5), ab, b)),
    Case("solveh_banded-upper", "nb", lambda ab, b: linalg.solveh_banded(ab[..., [2, 1, 0], :], b)),
    Case("eigh-b-subset", "ih", lambda a, b: linalg.eigh(a, b=b, subset_by_index=(2, 3))),
    Case("eigvalsh-b", "ih", lambda a, b: linalg.eigvalsh(a, b=b)),
    simple("eigh_tridiagonal", "de", select="i", select_range=(1, 1)),
    *(part("det", n) for n in (1, 2, 3)),
    *(simple("cond", "a", p=p) for p in (-1, np.inf)),
    *(simple(name, "h") for name in ("eigh", "logm")),
    *(simple(name, "h", hermitian=True) for name in ("expm", "sqrtm")),
    simple("fractional_matrix_power", "h", t=-0.5, hermitian=True),
    simple("fractional_matrix_power", "i", t=2, hermitian=True),
    *(simple("lu_factor", shape) for shape in "aw"),
    *(simple("polar", shape) for shape in "atw"),
    simple("polar", "w", side="left"),
    simple("pinv", "w"),
    simple("qr", "w"),
    simple("solve_triangular", "ab", trans="T", lower=True, unit_diagonal=True),
    simple("solve_triangular", "av"),
    simple("svd", "a"),
    simple("svd", "t", full_matrices=False),
]

# These have columns that are not determined, residuals that are NaN, values that are dropped
# without being zero, and a constant result, which trips `gradcheck`.
COVERED_BY_MORE = ("svd-t", "lstsq-wv", "pinv-cutoffs", "lu-t")
CASES = [
    case
    for case in TRACEABLE + linalg_calls.ARITHMETIC_CASES + MORE
    if not f"{case.id}-".startswith(WITHOUT_DERIVATIVE + INTEGRAL)
    and case.id not in COVERED_BY_MORE
]


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.id)


def smooth(case, rng, dtype, convert):
    """The function, and the arrays in which it is smooth. Its results are all inexact."""
    arrays = linalg_calls.operands(case, rng, (2,), dtype)
    if case.id.startswith("expm"):
        arrays = [x / 8 for x in arrays]  # differences of huge results say little
    fixed = {i: convert(x) for i, x in enumerate(arrays) if case.operands[i] in "pr"}
    is_general = case.id.startswith(("solve_triangular", "cho_solve", "lu_solve"))

    def function(*moving):
        remaining = iter(moving)
        given = [fixed[i] if i in fixed else next(remaining) for i in range(len(arrays))]
        given = [
            (x + adjoint(x)) / 2 if letter in "hi" and not is_general else x
            for letter, x in zip(case.operands, given, strict=True)
        ]
        return tuple(x for x in as_tuple(case.call(*given)) if "int" not in str(x.dtype))

    return function, tuple(convert(x) for i, x in enumerate(arrays) if i not in fixed)


# At the identity, and where two of three values are equal.
AT_REPEATED_VALUES = {
    "expm": lambda a: linalg.expm(a),
    "logm": lambda a: linalg.logm(a),
    "sqrtm": lambda a: linalg.sqrtm(a),
    "power": lambda a: linalg.fractional_matrix_power(a, -0.3),
    "expm-hermitian": lambda a: linalg.expm(a + adjoint(a), hermitian=True),
    "logm-hermitian": lambda a: linalg.logm(a + adjoint(a), hermitian=True),
    "sqrtm-hermitian": lambda a: linalg.sqrtm(a + adjoint(a), hermitian=True),
    "power-hermitian": lambda a: linalg.fractional_matrix_power(
        a + adjoint(a), -0.3, hermitian=True
    ),
    "polar": lambda a: linalg.polar(a),
    "rotation": lambda a: linalg.polar(a, "left", rotation=True),
}
_MIRROR = np.eye(3) - np.outer([1, 2, 2], [2, 4, 4]) / 9
REPEATED = np.stack([np.eye(3), _MIRROR @ np.diag([2, 2, 0.5]) @ _MIRROR])
