"""Indefinite and semidefinite factors, updates and condition estimates."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

import lapackwrap
from benchmarks.batches.large_peers import each, raw, wrapper
from benchmarks.batches.small import REAL
from benchmarks.contest import Forms, our_turn, time_call, time_peers
from benchmarks.libraries import Function, home, to_numpy
from benchmarks.operations import OPERATIONS, like_numpy
from benchmarks.records import (
    US,
    Job,
    Mark,
    Record,
    Settings,
    Suite,
    extremes,
    grouped,
    least_leads,
    name_of,
)
from lapackwrap import lapack
from table import ROUTINES, Case
from table.case import select

# n -> the batch on the CPU and on a GPU, and the lead to reach.
SIZES = {4: (100_000, 500_000, 10), 16: (4_000, 50_000, 3), 1000: (1, 1, 1)}
LEAST_SHARE_OF_GESV = 0.6
CHECKED_MATRICES = 8


def refactored(xp: Any, c: Any, x: Any) -> Any:
    return xp.linalg.cholesky(c @ c.mT + x @ x.mT)


def jax_update(jax: Any, c: Any, x: Any) -> Any:
    """JAX's own takes no batch, and on the CPU unrolls its loop."""
    if c.ndim > 2 or jax.default_backend() == "cpu":
        return refactored(jax.numpy, c, x)
    return jax.lax.linalg.cholesky_update(c.mT, x[..., 0])


def scipy_update(scipy: Any, c: Any, x: Any) -> Any:
    return wrapper("tpqrt", c.dtype)(0, min(len(c), 8), c.T, x.T)


def torch_sysv(torch: Any, a: Any, b: Any) -> Any:
    return torch.linalg.ldl_solve(*torch.linalg.ldl_factor_ex(a)[:2], b)


def scipy_sysv(scipy: Any, a: Any, b: Any) -> Any:
    return scipy.linalg.solve(a, b, lower=True, check_finite=False, assume_a="sym")


general = OPERATIONS["solve"].peers
PEERS: dict[str, Forms] = {
    "sytrf": {
        "scipy": raw("sytrf", work=True, lower=True),
        "torch": lambda torch, a: torch.linalg.ldl_factor_ex(a),
    },
    "sytrs": {
        "scipy": raw("sytrs", lower=True),
        "torch": lambda torch, factors, piv, b: torch.linalg.ldl_solve(factors, piv, b),
    },
    "sysv": {
        **general,
        "scipy": [scipy_sysv, raw("sysv", work=True, lower=True)],
        "torch": [lambda torch, a, b: torch.linalg.solve_ex(a, b), torch_sysv],
    },
    "gesv": {},
    "pstrf": {"scipy": raw("pstrf", lower=True)},
    "pstrf of low rank": {"scipy": raw("pstrf", lower=True)},
    "chud": {**like_numpy(refactored), "scipy": each(scipy_update), "jax": jax_update},
    "gecon": {"scipy": raw("gecon")},
    "pocon": {"scipy": raw("pocon", uplo="L")},
}


def make_inputs(job: Job) -> dict[str, Any]:
    """On the host, with a batch axis."""
    rng, n = np.random.default_rng(job.n), job.n
    a, b = (rng.standard_normal((job.batch, n, k), job.dtype) for k in (n, 1))
    indefinite = a + a.mT
    definite = indefinite + np.eye(n, dtype=job.dtype) * (6 * n**0.5 + 12)
    norms = abs(definite).sum(axis=1).max(axis=1)
    match job.operation:
        case "sytrf":
            return {"a": indefinite}
        case "sytrs":
            return dict(
                zip(("factors", "piv", "b"), (*lapack.sytrf(indefinite)[:2], b), strict=True)
            )
        case "pstrf":
            return {"a": definite}
        case "pstrf of low rank":
            return {"a": a[..., : n // 4] @ a[..., : n // 4].mT}
        case "chud":
            return {"c": lapack.potrf(definite).c, "x": b}
        case "gecon":
            return {"lu": lapack.getrf(definite).lu, "anorm": norms}
        case "pocon":
            return {"c": lapack.potrf(definite).c, "anorm": norms}
    return {"a": indefinite, "b": b}


def check(job: Job, inputs: dict[str, Any], returned: Any) -> None:
    """In double precision for a large matrix, which would take minutes in extended."""
    case = Case(ROUTINES[job.operation.split()[0]], job.dtype, job.n, job.n, nrhs=1)
    results = {name: np.asarray(to_numpy(x)) for name, x in returned._asdict().items()}
    if job.batch == 1:
        case.check(inputs, select(results, np.newaxis), widen=in_double)
    else:
        picks = np.linspace(0, job.batch - 1, CHECKED_MATRICES).astype(int)
        case.check(select(inputs, picks), select(results, picks))


def in_double(array: Any) -> Any:
    return array if array.dtype.kind == "i" else array.astype(float)


def measure(job: Job, settings: Settings) -> Record:
    record, inputs, owner = Record(job), make_inputs(job), home(job.device)
    arrays = [owner.module.asarray(x if job.batch > 1 else x[0]) for x in inputs.values()]
    ours: Function = getattr(lapack, job.operation.split()[0])
    with our_turn(record):
        record.path = lapackwrap.explain(ours, *arrays).path
        record.seconds[US] = time_call(functools.partial(ours, *arrays), owner, settings)
        check(job, inputs, ours(*arrays))
    time_peers(record, PEERS[job.operation], arrays, settings)
    return record


def jobs(device: str) -> Iterator[Job]:
    for dtype, (n, batches), operation in itertools.product(REAL, SIZES.items(), PEERS):
        yield Job("symmetric", device, operation, dtype, n, batches[device == "gpu"])


def marks(records: list[Record]) -> Iterator[Mark]:
    for (n,), group in grouped(records, "n").items():
        yield from least_leads(group, SIZES[n][2])
    timed = [record for record in records if US in record.seconds]
    gesv = {(r.job.dtype, r.job.n): r.seconds[US] for r in timed if r.job.operation == "gesv"}
    shares: dict[str, float | None] = {
        name_of(r.job): gesv.get((r.job.dtype, r.job.n), 0) / r.seconds[US]
        for r in timed
        if r.job.operation == "sysv"
    }
    yield from extremes("least share of gesv's speed", shares, LEAST_SHARE_OF_GESV)


SUITES = [
    Suite("symmetric", "sytrf, sytrs, sysv, pstrf, chud, gecon and pocon", jobs, measure, marks)
]
