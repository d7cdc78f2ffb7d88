"""Band systems and ranges of eigenpairs, in batches and alone."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.batches.small import REAL, TABLE, measure
from benchmarks.contest import Forms, time_our_call, time_peers
from benchmarks.libraries import home, to_numpy
from benchmarks.operations import jax_eigh, like_numpy, make_inputs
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
from lapackwrap import linalg
from table.bound import Bound, column_norms, norm

# n -> the batch on the CPU and on a GPU, and the lead. The last two only show how time grows.
BATCHES = {
    4: (20_000, 500_000, 10),
    16: (4_000, 100_000, 3),
    200: (1_000, 4_000, 3),
    1_000: (64, 512, None),
    10_000: (64, 512, None),
}
LONE_ORDERS = (1_000, 10_000)
# Up to this order, a library with no band solver may fill in the zeros.
DENSE_ORDER = {"cpu": 16, "gpu": 200}


def no_waiting(job: Job) -> dict[str, Any]:
    return {"errors": "nan"} if job.device == "gpu" else {}


# ---- Band systems ----


def band_jobs(device: str) -> Iterator[Job]:
    """An operation's name ends in its number of diagonals."""
    for dtype, name in itertools.product(REAL, ("solve_banded", "solveh_banded")):
        for (n, batches), diagonals in itertools.product(BATCHES.items(), (3, 5)):
            yield Job("banded", device, f"{name}_{diagonals}", dtype, n, batches[device == "gpu"])
        for n, diagonals in itertools.product(LONE_ORDERS, (3, 5, 21, 129)):
            yield Job("banded", device, f"{name}_{diagonals}", dtype, n, 1)


def make_band(job: Job, width: int, is_definite: bool) -> Any:
    """Only the definite ones are spared exchanges of rows."""
    ab = np.random.default_rng(0).uniform(-1, 1, (job.batch, 2 * width + 1, job.n))
    ab[:, width] += 2 * width + 1 if is_definite else np.sign(ab[:, width]) * width**0.5 * 0.8
    for k in range(1, width + 1) if is_definite else ():
        ab[:, width - k, k:] = ab[:, width + k, :-k]
    return ab.astype(job.dtype)


def check_solution(ab: Any, b: Any, x: Any) -> None:
    """For the first and last of the batch."""
    width, n = ab.shape[1] // 2, ab.shape[2]
    ab, x = ab[[0, -1]].astype(float), to_numpy(x).reshape(b.shape)[[0, -1]].astype(float)
    product = np.zeros((2, n + 2 * width, 1))
    for row in range(2 * width + 1):
        product[:, row : row + n] += ab[:, row, :, None] * x
    residual = column_norms(product[:, width:-width] - b[[0, -1]])
    Bound(b.dtype, 2 * width + 1).small("a x - b", residual, norm(ab)[:, None] * column_norms(x))


def dense_solve(xp: Any, ab: Any, b: Any) -> Any:
    count, diagonals, n = ab.shape
    a = xp.tile(ab[:, 0] * 0, (1, n))
    for row in range(diagonals):
        down, right = max(row - diagonals // 2, 0), max(diagonals // 2 - row, 0)
        a[:, down * n + right : (n - right) * n : n + 1] = ab[:, row, right : n - down]
    return xp.linalg.solve(a.reshape(count, n, n), b)


def jax_tridiagonal(jax: Any, ab: Any, b: Any) -> Any:
    below, above = jax.numpy.roll(ab[..., 2, :], 1, -1), jax.numpy.roll(ab[..., 0, :], -1, -1)
    diagonals = below.at[..., 0].set(0), ab[..., 1, :], above.at[..., -1].set(0)
    return jax.lax.linalg.tridiagonal_solve(*diagonals, b)


def measure_band(job: Job, settings: Settings) -> Record:
    name, _, diagonals = job.operation.rpartition("_")
    record, width, is_definite = Record(job), int(diagonals) // 2, name == "solveh_banded"
    ab, b = make_band(job, width, is_definite), np.ones((job.batch, job.n, 1), job.dtype)
    inputs = [home(job.device).module.asarray(x[0] if job.batch == 1 else x) for x in (ab, b)]

    def bound_to(module: Any, ab: Any, b: Any, **options: Any) -> functools.partial[Any]:
        if is_definite:
            return functools.partial(
                module.solveh_banded, ab[..., width:, :], b, lower=True, **options
            )
        return functools.partial(module.solve_banded, (width, width), ab, b, **options)

    ours = bound_to(linalg, *inputs, **no_waiting(job))
    time_our_call(record, ours, functools.partial(check_solution, ab, b), settings)
    forms: Forms = {
        "scipy": lambda scipy, ab, b: bound_to(scipy.linalg, ab, b)(),
        **(like_numpy(dense_solve) if job.n <= DENSE_ORDER[job.device] else {}),
        **({"jax": jax_tridiagonal} if width == 1 else {}),
    }
    if job.batch == 1 or BATCHES[job.n][-1]:
        time_peers(record, forms, inputs, settings)
    return record


def band_marks(records: list[Record]) -> Iterator[Mark]:
    for (n,), group in grouped((r for r in records if r.job.batch > 1), "n").items():
        if lead := BATCHES[n][-1]:
            yield from least_leads(group, lead)
    yield from least_leads((r for r in records if r.job.batch == 1), 1)
    times = {r.job: r.seconds[US] for r in records if US in r.seconds}
    growth: dict[str, float | None] = {
        f"{name_of(job)} batch={job.batch}": seconds / shorter / 10
        for job, seconds in times.items()
        if job.n == 10_000 and (shorter := times.get(dataclasses.replace(job, n=1_000)))
    }
    yield from extremes("time for each row, over that at n=1000", growth, 2, is_ceiling=True)


# ---- Ranges of eigenpairs ----

SUBSET_LEADS = {4: 10, 16: 3}
# The operation -> the order over the number of pairs, which are the lowest.
SHARES = {"eigh_quarter": 4, "eigh_few": 64}


def subset_jobs(device: str) -> Iterator[Job]:
    sizes = [(4, TABLE[device][3][1]), (16, TABLE[device][16][1]), (256, 1), (1024, 1)]
    for dtype, (n, batch), name in itertools.product(REAL, sizes, ("eigh", *SHARES)):
        if n >= SHARES.get(name, 1):
            yield Job("subsets", device, name, dtype, n, batch)


def check_pairs(a: Any, found: Any) -> None:
    bound = Bound(a.dtype, a.shape[-1])
    a, w, v = (to_numpy(x[-1:]).astype(float) for x in (a, *found))
    bound.small("w", w - np.linalg.eigvalsh(a)[:, : w.shape[1]], norm(a)[:, None])
    bound.small("a v - w v", norm(a @ v - v * w[:, None]), norm(a))
    bound.orthonormal("v", v)


def measure_subset(job: Job, settings: Settings) -> Record:
    if job.operation == "eigh":
        return measure(job, dataclasses.replace(settings, peers=()))
    record, inputs = Record(job), make_inputs(dataclasses.replace(job, operation="eigh"))
    subset = (0, job.n // SHARES[job.operation] - 1)
    ours = functools.partial(linalg.eigh, *inputs, subset_by_index=subset, **no_waiting(job))
    time_our_call(record, ours, functools.partial(check_pairs, *inputs), settings)
    # The others find all the pairs, and a view of some costs them nothing.
    forms = like_numpy(lambda xp, a: xp.linalg.eigh(a)) | {
        "jax": jax_eigh,
        "scipy": lambda scipy, a: scipy.linalg.eigh(a, subset_by_index=subset),
    }
    time_peers(record, forms, inputs, settings)
    return record


def subset_marks(records: list[Record]) -> Iterator[Mark]:
    for (n,), group in grouped(records, "n").items():
        yield from least_leads(group, SUBSET_LEADS.get(n, 1))
    times = {r.job: r.seconds[US] for r in records if US in r.seconds}
    shares: dict[str, float | None] = {
        name_of(job): seconds / whole
        for job, seconds in times.items()
        if job.operation in SHARES
        and (whole := times.get(dataclasses.replace(job, operation="eigh")))
    }
    yield from extremes("most time over that of all pairs", shares, 1, is_ceiling=True)


SUITES = [
    Suite("banded", "solve_banded and solveh_banded", band_jobs, measure_band, band_marks),
    Suite("subsets", "eigh with subset_by_index", subset_jobs, measure_subset, subset_marks),
]
