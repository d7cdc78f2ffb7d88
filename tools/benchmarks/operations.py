"""The operations timed on batches of small matrices: inputs, our call, peers' forms and checks."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

import lapackwrap
from benchmarks.contest import Forms
from benchmarks.libraries import Function, home, to_numpy
from benchmarks.records import Job
from table import ROUTINES, Case
from table.algebra import widen
from table.bound import Bound

CHECKED_MATRICES = 8


@dataclasses.dataclass(frozen=True)
class Operation:
    ours: Function
    # Input -> its kind, in the order of the call and with the names of `routine`.
    inputs: dict[str, str]
    # The routine of the tests' table that checks the answer, and its names for our results.
    routine: str
    results: tuple[str, ...]
    peers: Forms


def shapes(job: Job) -> list[tuple[int, ...]]:
    m, n = job.rows or job.n, job.n
    core = {"column": (m, 1), "band": (n - 1,), "diagonal": (n,)}
    return [
        (job.batch, *core.get(kind, (m, n))) for kind in OPERATIONS[job.operation].inputs.values()
    ]


def make_inputs(job: Job) -> list[Any]:
    """Gaussian matrices in C order, made on the job's device."""
    xp = home(job.device).module
    rng, dtype = xp.random.default_rng(job.n), np.dtype(job.dtype)
    inputs = []
    for kind, shape in zip(OPERATIONS[job.operation].inputs.values(), shapes(job), strict=True):
        parts = (*shape[:-1], shape[-1] * (2 if dtype.kind == "c" else 1))
        a = rng.standard_normal(parts, dtype=np.finfo(dtype).dtype).view(dtype)
        if kind in ("hermitian", "definite"):
            a = a + a.swapaxes(1, 2).conj()
        if kind == "definite":
            a += xp.asarray(np.eye(job.n, dtype=dtype) * (6 * job.n**0.5 + 12))
        inputs.append(xp.ascontiguousarray(a))
    return inputs


def keywords(job: Job) -> dict[str, Any]:
    """A GPU is not waited for, as with the peers' `_ex` forms."""
    can_raise = job.operation not in ("gtsv", "sygvd", "geqrf", "matmul")
    on_gpu = {"errors": "nan"} if job.device == "gpu" and can_raise else {}
    return on_gpu | ({"hermitian": True} if job.operation in ("sqrtm", "logm") else {})


def check(job: Job, inputs: list[Any], returned: Any) -> None:
    """Holds matrices from all along the batch, both ends included, to the tests' bounds."""
    operation = OPERATIONS[job.operation]
    picks = np.linspace(0, job.batch - 1, CHECKED_MATRICES if job.n <= 32 else 2).astype(int)

    def sample(names: Any, arrays: Any) -> dict[str, Any]:
        pairs = zip(names, arrays if isinstance(arrays, tuple | list) else [arrays], strict=True)
        return {name: np.stack([to_numpy(a[i]) for i in picks]) for name, a in pairs if name}

    given, got = sample(operation.inputs, inputs), sample(operation.results, returned)
    if job.operation == "qr":
        bound, q, r = Bound(job.dtype, job.n), widen(got["q"]), widen(got["r"])
        bound.orthonormal("q", q)
        bound.reproduces("q r - a", q @ np.triu(r), widen(given["a"]))
        return
    nrhs = given["b"].shape[-1] if "b" in given else 0
    case = Case(ROUTINES[operation.routine], job.dtype, job.rows or job.n, job.n, nrhs)
    if job.operation == "eigvalsh":
        case = case.but(options={"vectors": False})
    if job.operation == "eigvals":
        case = case.but(options={"right": False})
    blanks = case.blank_results().items()
    results = {name: got.get(name) for name, blank in blanks if name in got or blank is None}
    case.check({"c": None} | given, results)


def same_in(*names: str) -> Callable[[Function], dict[str, Function]]:
    return lambda function: dict.fromkeys(names, function)


like_numpy = same_in("numpy", "cupy", "torch")


def dense_tridiagonal_solve(xp: Any, dl: Any, d: Any, du: Any, b: Any) -> Any:
    """For libraries with no tridiagonal solver."""
    count, n = d.shape
    a = xp.zeros((count, n * n), dtype=d.dtype)
    a[:, n :: n + 1], a[:, :: n + 1], a[:, 1 :: n + 1] = dl, d, du
    return xp.linalg.solve(a.reshape(count, n, n), b)


def jax_gtsv(jax: Any, dl: Any, d: Any, du: Any, b: Any) -> Any:
    join, zero = jax.numpy.concatenate, 0 * d[..., :1]
    return jax.lax.linalg.tridiagonal_solve(join([zero, dl], -1), d, join([du, zero], -1), b)


def whitened_eigh(xp: Any, a: Any, b: Any) -> Any:
    """For libraries with no generalised eigensolver."""
    whiten = xp.linalg.inv(xp.linalg.cholesky(b))
    w, v = xp.linalg.eigh(whiten @ a @ whiten.mT.conj())
    return w, whiten.mT.conj() @ v


def jax_cholesky(jax: Any, a: Any) -> Any:
    return jax.lax.linalg.cholesky(a, symmetrize_input=False)


def jax_eigh(jax: Any, a: Any) -> Any:
    return jax.lax.linalg.eigh(a, symmetrize_input=False)


def by_eigenvalues(name: str) -> Forms:
    """What users write for a function of a Hermitian matrix."""

    def recompose(xp: Any, w: Any, v: Any) -> Any:
        return v * getattr(xp, name)(w)[..., None, :] @ v.mT.conj()

    return like_numpy(lambda xp, a: recompose(xp, *xp.linalg.eigh(a))) | {
        "jax": lambda jax, a: recompose(jax.numpy, *jax_eigh(jax, a)[::-1])
    }


def polar_by_svd(xp: Any, a: Any) -> Any:
    u, s, vh = xp.linalg.svd(a)
    return u @ vh, vh.mT.conj() * s[..., None, :] @ vh


linalg, lapack = lapackwrap.linalg, lapackwrap.lapack
OPERATIONS = {
    "cholesky": Operation(
        linalg.cholesky,
        {"a": "definite"},
        "potrf",
        ("c",),
        like_numpy(lambda xp, a: xp.linalg.cholesky(a))
        | {"torch": lambda torch, a: torch.linalg.cholesky_ex(a), "jax": jax_cholesky},
    ),
    "solve": Operation(
        linalg.solve,
        {"a": "general", "b": "column"},
        "gesv",
        ("x",),
        like_numpy(lambda xp, a, b: xp.linalg.solve(a, b))
        | {
            "torch": lambda torch, a, b: torch.linalg.solve_ex(a, b),
            "jax": lambda jax, a, b: jax.numpy.linalg.solve(a, b),
        },
    ),
    "inv": Operation(
        linalg.inv,
        {"a": "general"},
        "inv",
        ("inv",),
        like_numpy(lambda xp, a: xp.linalg.inv(a))
        | {
            "torch": lambda torch, a: torch.linalg.inv_ex(a),
            "jax": lambda jax, a: jax.numpy.linalg.inv(a),
        },
    ),
    "qr": Operation(
        linalg.qr,
        {"a": "general"},
        "geqrf",
        ("q", "r"),
        like_numpy(lambda xp, a: xp.linalg.qr(a)) | {"jax": lambda jax, a: jax.numpy.linalg.qr(a)},
    ),
    "eigh": Operation(
        linalg.eigh,
        {"a": "hermitian"},
        "syevd",
        ("w", "v"),
        like_numpy(lambda xp, a: xp.linalg.eigh(a)) | {"jax": jax_eigh},
    ),
    "eigvalsh": Operation(
        linalg.eigvalsh,
        {"a": "hermitian"},
        "syevd",
        ("w",),
        like_numpy(lambda xp, a: xp.linalg.eigvalsh(a))
        | {"jax": lambda jax, a: jax_eigh(jax, a)[1]},
    ),
    "eig": Operation(
        linalg.eig,
        {"a": "general"},
        "geev",
        ("w", "vr"),
        like_numpy(lambda xp, a: xp.linalg.eig(a))
        | {"jax": lambda jax, a: jax.numpy.linalg.eig(a)},
    ),
    "eigvals": Operation(
        linalg.eigvals,
        {"a": "general"},
        "geev",
        ("w",),
        like_numpy(lambda xp, a: xp.linalg.eigvals(a))
        | {"jax": lambda jax, a: jax.numpy.linalg.eigvals(a)},
    ),
    "svd": Operation(
        linalg.svd,
        {"a": "general"},
        "gesdd",
        ("u", "s", "vh"),
        like_numpy(lambda xp, a: xp.linalg.svd(a))
        | {"jax": lambda jax, a: jax.numpy.linalg.svd(a)},
    ),
    "matmul": Operation(
        linalg.matmul,
        {"a": "general", "b": "general"},
        "gemm",
        ("out",),
        same_in("numpy", "cupy", "torch", "jax")(lambda xp, a, b: a @ b),
    ),
    "lstsq": Operation(
        linalg.lstsq,
        {"a": "general", "b": "column"},
        "gelsd",
        ("x", "", "rank", "s"),
        {
            # The public function takes no stacks, but the loop behind it does.
            "numpy": lambda np, a, b: np.linalg._umath_linalg.lstsq(a, b, a.real.dtype.type(-1)),
            "torch": lambda torch, a, b: torch.linalg.lstsq(a, b),
            "jax": lambda jax, a, b: jax.vmap(jax.numpy.linalg.lstsq)(a, b),
        },
    ),
    "gtsv": Operation(
        lapack.gtsv,
        {"dl": "band", "d": "diagonal", "du": "band", "b": "column"},
        "gtsv",
        ("x", "info"),
        {"numpy": dense_tridiagonal_solve, "torch": dense_tridiagonal_solve, "jax": jax_gtsv},
    ),
    "sygvd": Operation(
        lapack.sygvd,
        {"a": "hermitian", "b": "definite"},
        "sygvd",
        ("w", "v", "info"),
        {
            "numpy": whitened_eigh,
            "torch": whitened_eigh,
            "jax": lambda jax, a, b: whitened_eigh(jax.numpy, a, b),
        },
    ),
    "expm": Operation(
        linalg.expm,
        {"a": "general"},
        "expm",
        ("f",),
        {
            "scipy": lambda scipy, a: scipy.linalg.expm(a),
            "torch": lambda torch, a: torch.linalg.matrix_exp(a),
            "jax": lambda jax, a: jax.scipy.linalg.expm(a),
        },
    ),
    "sqrtm": Operation(linalg.sqrtm, {"a": "definite"}, "sqrtm", ("f",), by_eigenvalues("sqrt")),
    "logm": Operation(linalg.logm, {"a": "definite"}, "logm", ("f",), by_eigenvalues("log")),
    "polar": Operation(
        linalg.polar,
        {"a": "general"},
        "polar",
        ("u", "p"),
        like_numpy(polar_by_svd) | {"jax": lambda jax, a: polar_by_svd(jax.numpy, a)},
    ),
    "geqrf": Operation(lapack.geqrf, {"a": "general"}, "geqrf", ("factors", "tau", "info"), {}),
}
