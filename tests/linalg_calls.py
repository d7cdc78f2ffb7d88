"""One call of each kind that lapackwrap.linalg takes, for tests that vary the arrays' library."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lapackwrap import linalg

N = 4


class Case(NamedTuple):
    id: str
    operands: str  # a letter of `operands` for each
    call: Callable
    options: dict | None = None


def simple(name, operands, **options):
    label = "-".join([name, operands, *(f"{key}={value}" for key, value in options.items())])
    function = getattr(linalg, name)
    return Case(label, operands, lambda *x, **common: function(*x, **options, **common), options)


def far_right(real, imaginary=0):
    return real.real > 0.5


CASES = [
    simple("cholesky", "h"),
    simple("cholesky", "h", upper=True),
    *(simple("cond", "a", p=p) for p in (None, -2, 1, -np.inf, "fro", "nuc")),
    simple("det", "a"),
    simple("eig", "a"),
    simple("eigh", "h", UPLO="U"),
    simple("eigh", "h", subset_by_index=(1, 2)),
    simple("eigh_tridiagonal", "de"),
    simple("eigh_tridiagonal", "de", eigvals_only=True, select="i", select_range=(0, 1)),
    simple("eigvals", "a"),
    simple("eigvalsh", "h"),
    simple("expm", "i"),
    simple("fractional_matrix_power", "h", t=-1.25),
    simple("hessenberg", "a"),
    simple("hessenberg", "a", calc_q=True),
    simple("inv", "a"),
    simple("ldl", "i", lower=False),
    simple("logm", "h", hermitian=True),
    simple("lstsq", "tc"),
    simple("lstsq", "wv"),
    simple("lstsq", "tu"),
    simple("lu", "t"),
    simple("lu", "a", p_indices=True),
    simple("lu", "w", permute_l=True),
    simple("lu_factor", "t"),
    *(simple("matmul", operands) for operands in ("tb", "tv", "vb", "vv")),
    simple("matrix_rank", "t"),
    simple("matrix_rank", "i", hermitian=True, tol=1.5),
    simple("pinv", "t"),
    simple("pinv", "i", hermitian=True),
    simple("polar", "t", side="left"),
    *(simple("qr", "t", mode=mode) for mode in ("reduced", "complete", "r", "raw")),
    *(simple("qr", "t", mode=mode, pivoting=True) for mode in ("reduced", "complete", "r")),
    simple("schur", "a"),
    simple("schur", "a", output="complex", sort="lhp"),
    simple("slogdet", "a"),
    simple("solve", "ab"),
    simple("solve", "av"),
    simple("solve", "ib", assume_a="her"),
    simple("solve", "ab", assume_a="tridiagonal", transposed=True),
    simple("solve_triangular", "hb", trans="C"),
    simple("solveh_banded", "nb", lower=True),
    simple("sqrtm", "h"),
    simple("svd", "t"),
    simple("svd", "w", full_matrices=False),
    simple("svd", "i", hermitian=True),
    simple("svd", "i", hermitian=True, compute_uv=False),
    simple("svdvals", "t"),
    Case("schur-function", "a", lambda a, **common: linalg.schur(a, sort=far_right, **common)),
    Case("cho_factor", "h", lambda a, **common: linalg.cho_factor(a, **common)[0]),
    Case("cho_solve", "hb", lambda c, b, **common: linalg.cho_solve((c, True), b, **common)),
    Case("eigh-b", "ih", lambda a, b, **common: linalg.eigh(a, b=b, **common)),
    Case("solve_banded", "nb", lambda *x, **common: linalg.solve_banded((2, 0), *x, **common)),
    Case("lu_solve", "hpb", lambda a, p, b, **common: linalg.lu_solve((a, p), b, 1, **common)),
    Case("pinv-cutoffs", "tr", lambda a, r, **common: linalg.pinv(a, r, **common)),
    Case("rank-cutoffs", "tr", lambda a, r, **common: linalg.matrix_rank(a, rtol=r, **common)),
]

# These end in array arithmetic and have no info.
ARITHMETIC_CASES = [
    simple("cross", "ss"),
    simple("diagonal", "w", offset=1),
    *(simple("matrix_norm", "t", ord=p) for p in ("fro", "nuc", 2, -2, 1, -np.inf)),
    *(simple("matrix_power", "a", n=n) for n in (-3, 0, 5)),
    simple("matrix_transpose", "t"),
    simple("norm", "t"),
    simple("norm", "t", ord=2, axis=(2, 0), keepdims=True),
    simple("outer", "bb"),
    simple("tensordot", "tb", axes=([0, 2], [0, 1])),
    simple("tensordot", "tb", axes=(-1, 1)),
    simple("tensorinv", "a", ind=1, batch_ndim=1),
    simple("trace", "t", offset=-1),
    simple("vecdot", "tv"),
    simple("vecdot", "bb", axis=1),
    *(simple("vector_norm", "t", axis=-1, ord=p) for p in (2, 3, -1.5, 0.5, 0, 1, np.inf)),
    simple("vector_norm", "t", axis=(0, 2), keepdims=True),
    Case("multi_dot", "taav", lambda *x, **common: linalg.multi_dot(x, **common)),
    Case(
        "tensorsolve",
        "ab",
        lambda a, b, **common: linalg.tensorsolve(a, b[..., 0], batch_ndim=1, **common),
    ),
]


def random(rng, shape, dtype):
    values = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return values.astype(dtype)


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def operands(case, rng, batch, dtype="float64"):
    def gram():
        a = random(rng, (*batch, N, N), dtype)
        return a @ adjoint(a)

    makers = {
        "a": lambda: random(rng, (*batch, N, N), dtype) + np.diag([4, -4, 8, -8]).astype(dtype),
        "h": lambda: gram() + N * np.eye(N, dtype=dtype),  # positive definite
        "i": lambda: gram() - 3 * np.eye(N, dtype=dtype),  # indefinite
        "t": lambda: random(rng, (*batch, N + 2, N), dtype),  # tall
        "w": lambda: random(rng, (*batch, N, N + 2), dtype),  # wide
        "n": lambda: random(rng, (*batch, 3, N), dtype) + np.array([[12], [0], [0]], dtype),  # band
        "d": lambda: random(rng, (*batch, N), np.finfo(dtype).dtype),
        "e": lambda: random(rng, (*batch, N - 1), np.finfo(dtype).dtype),
        "b": lambda: random(rng, (*batch, N, 2), dtype),
        "c": lambda: random(rng, (*batch, N + 2, 2), dtype),
        "s": lambda: random(rng, (*batch, 3), dtype),  # in space
        "v": lambda: random(rng, (N,), dtype),
        "u": lambda: random(rng, (N + 2,), dtype),
        "p": lambda: rng.integers(np.arange(N), N, (*batch, N)).astype("int32"),
        "r": lambda: np.asarray(rng.uniform(0, 0.6, batch), np.finfo(dtype).dtype),
    }
    return [makers[letter]() for letter in case.operands]


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


def assert_same(results, expected, to_host=np.asarray):
    """Equal up to rounding, on the well-conditioned problems of `operands`."""
    for result, reference in zip(as_tuple(results), as_tuple(expected), strict=True):
        result, reference = to_host(result), np.asarray(reference)
        assert result.shape == reference.shape
        assert result.dtype.kind == reference.dtype.kind
        if reference.dtype.kind == "i":
            np.testing.assert_array_equal(result, reference)
        else:
            assert result.dtype == reference.dtype
            tolerance = 2000 * np.finfo(reference.dtype).eps
            np.testing.assert_allclose(result, reference, tolerance, tolerance)
