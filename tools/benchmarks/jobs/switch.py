"""Programs that know nothing of us, timed before and after `lapackwrap.accelerate()`."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import lapackwrap
from benchmarks.contest import our_turn, time_call
from benchmarks.duel import definite, normal
from benchmarks.libraries import library
from benchmarks.records import US, Job, Mark, Record, Settings, Suite, least_leads
from benchmarks.timing import Call

# Takes the library's module, what makes its arrays from NumPy's, the order and the batch.
Prepare = Callable[[Any, Callable[[Any], Any], int, int], Call]


class Case(NamedTuple):
    library: str
    name: str
    dtype: str
    n: int
    batch: int
    goal: float  # on the CPU
    prepare: Prepare


def tensor_fit(np: Any, put: Any, n: int, batch: int) -> Call:
    """Weighted least squares for each voxel's diffusion tensor, from 65 directions."""
    x, y, z = normal(3, 65) / np.linalg.norm(normal(3, 65), axis=0)
    design = -np.stack([x * x, 2 * x * y, y * y, 2 * x * z, 2 * y * z, z * z, -np.ones(65)], 1)
    design[0, :6] = 0
    truth = np.array([1.5, 0, 0.5, 0, 0, 0.3, 5]) + normal(batch, n) / 20
    signals = put(np.exp(truth @ design.T + normal(batch, 65) / 50))

    def fit() -> Any:
        logarithms = np.log(signals)
        weights = np.exp(logarithms @ (design @ np.linalg.pinv(design)).T)
        inverses = np.linalg.pinv(design * weights[..., None])
        entries = np.einsum("...ij,...j", inverses, weights * logarithms)
        return np.linalg.eigh(entries[:, [[0, 1, 3], [1, 2, 4], [3, 4, 5]]]).eigenvalues

    return fit


def nearest_rotation(torch: Any, put: Any, n: int, batch: int) -> Call:
    # Singular values that are apart, for the gradient through the SVD to have digits to compare.
    turns = np.linalg.qr(normal(2, batch, n, n)).Q
    a = put(turns[0] * np.arange(1, n + 1) @ turns[1]).requires_grad_()
    target = put(normal(batch, n, n))

    def step() -> Any:
        u, _, vh = torch.linalg.svd(a)
        signs = torch.linalg.det(u @ vh)[:, None, None]
        rotations = torch.cat([u[..., :-1], u[..., -1:] * signs], -1) @ vh
        return torch.autograd.grad((rotations - target).square().sum(), a)[0]

    return step


def log_prob(torch: Any, put: Any, n: int, batch: int) -> Call:
    covariances = put(definite(batch, n)).requires_grad_()
    means, points = put(normal(2, batch, n))

    def step() -> Any:
        density = torch.distributions.MultivariateNormal(means, covariances).log_prob(points)
        return torch.autograd.grad(density.sum(), covariances)[0]

    return step


def spectral_energy(jax: Any, put: Any, n: int, batch: int) -> Call:
    """The stress of an elastic solid, whose energy is a function of its principal stretches."""
    strains = put(definite(batch, n) / (2 * n) + np.eye(n))

    def energy(strains: Any) -> Any:
        logarithms = jax.numpy.log(jax.numpy.linalg.eigvalsh(strains))
        return (logarithms**2).sum() + (logarithms.sum(-1) ** 2).sum()

    return partial(finished, jax.jit(jax.grad(energy)), strains)


def finished(function: Callable[[Any], Any], a: Any) -> Any:
    """On the CPU, JAX's calls that are not waited for could overlap."""
    return function(a).block_until_ready()


# Each takes the library's module and definite matrices. Its result does not depend on signs.
CALLS: dict[str, Callable[[Any, Any], Any]] = {
    "cholesky": lambda xp, a: xp.linalg.cholesky(a),
    "solve": lambda xp, a: xp.linalg.solve(a, a),
    "inv": lambda xp, a: xp.linalg.inv(a),
    "slogdet": lambda xp, a: xp.linalg.slogdet(a)[1],
    "qr": lambda xp, a: xp.linalg.qr(a)[1],
    "eigh": lambda xp, a: xp.linalg.eigh(a)[0],
    "svd": lambda xp, a: xp.linalg.svd(a)[1],
}
TORCH_CALLS = CALLS | {
    "matmul": lambda xp, a: a @ a,
    "solve_triangular": lambda xp, a: xp.linalg.solve_triangular(a, a, upper=True),
    "cholesky_solve": lambda xp, a: xp.cholesky_solve(a, a),
    "lu_factor": lambda xp, a: xp.linalg.lu_factor(a)[0],
    "matrix_exp": lambda xp, a: xp.linalg.matrix_exp(a),
}
JAX_CALLS = CALLS | {
    "matmul": TORCH_CALLS["matmul"],
    "solve_triangular": lambda xp, a: sys.modules["jax.scipy.linalg"].solve_triangular(a, a),
}


def one_call(owner: str, name: str, n: int, batch: int, goal: float) -> Case:
    def prepare(xp: Any, put: Any, n: int, batch: int) -> Call:
        a = definite(batch, n) / (2 * n) + np.eye(n)
        is_lone = batch == 1 and name != "matmul"  # which is a batched operator only with a batch
        a = put(a[0] if is_lone else a)
        if owner == "jax":
            return partial(finished, xp.jit(partial(JAX_CALLS[name], xp.numpy)), a)
        return partial(TORCH_CALLS[name], xp, a)

    return Case(owner, name, "float64", n, batch, goal, prepare)


PROGRAMS = [
    Case("numpy", "tensor_fit", "float64", 7, 10_000, 2.5, tensor_fit),
    Case("torch", "nearest_rotation", "float32", 3, 100_000, 8, nearest_rotation),
    Case("torch", "log_prob", "float32", 8, 20_000, 2.5, log_prob),
    Case("jax", "spectral_energy", "float32", 3, 100_000, 10, spectral_energy),
    *(one_call("numpy", name, 3, 1, 1) for name in ("cholesky", "solve", "inv", "eigh", "svd")),
    *(one_call("torch", name, 3, 1, 0.85) for name in ("cholesky", "solve", "eigh", "svd")),
    # These are left alone.
    one_call("numpy", "qr", 3, 1, 0.85),
    one_call("numpy", "solve", 100, 1, 0.85),
    one_call("torch", "matmul", 3, 4, 0.85),
    one_call("torch", "lu_factor", 3, 1, 0.85),
    one_call("torch", "solve", 100, 1, 0.85),
]
SIZES = [
    one_call(owner, name, n, batch, 0.85)
    for owner, names in (("numpy", CALLS), ("torch", TORCH_CALLS), ("jax", JAX_CALLS))
    for name in names
    for batch in (1, 8, 1000)
    for n in (4, 16, 32, 64, 96)
    if batch * n**3 < 3e8
]


# A GPU takes longer batches, except where the libraries loop over them or fail.
MOST_MATRICES = {"qr": 1024, "eigh": 16_384, "svd": 16_384}
GPU_SIZES = [
    one_call(owner, name, n, entries // n**2, 0.85)
    for owner, names in (("torch", TORCH_CALLS), ("jax", JAX_CALLS))
    for name in names
    for entries in (2**14, 2**18, 2**22)
    for n in (4, 16, 64)
    if entries // n**2 <= MOST_MATRICES.get(name, 2**22)
]


def suite_of(name: str, summary: str, on_cpu: list[Case], on_gpu: list[Case]) -> Suite:
    by_job = {
        Job(name, device, f"{case.library} {case.name}", case.dtype, case.n, case.batch): case
        for device, cases in (("cpu", on_cpu), ("gpu", on_gpu))
        for case in cases
        if device == "cpu" or case.library != "numpy"
    }

    def measure(job: Job, settings: Settings) -> Record:
        record, case = Record(job), by_job[job]
        owner = library(case.library, job.device)
        xp = library("cupy", "gpu").module if job.device == "gpu" else np
        call = case.prepare(
            owner.module, lambda a: owner.adopt(xp.array(a, job.dtype)), job.n, job.batch
        )

        def answer() -> Any:
            result = call()
            return np.asarray(result.cpu() if case.library == "torch" else result)

        right = answer()
        record.seconds["before"] = time_call(call, owner, settings)
        with our_turn(record), lapackwrap.accelerate(case.library) as acceleration:
            record.seconds[US] = time_call(call, owner, settings)
            tolerance = 1000 * np.finfo(job.dtype).eps * abs(right).max()
            np.testing.assert_allclose(answer(), right, rtol=0, atol=tolerance)
            record.path = "taken" if any(row.taken for row in acceleration.report()) else "left"
        return record

    def goal_of(record: Record) -> float:
        goal = by_job[record.job].goal
        return goal if record.job.device == "cpu" else min(goal, 1)

    def marks(records: list[Record]) -> Iterator[Mark]:
        for goal in sorted(set(map(goal_of, records))):
            yield from least_leads((r for r in records if goal_of(r) == goal), goal)

    return Suite(
        name, summary, lambda d: [job for job in by_job if job.device == d], measure, marks
    )


SUITES = [
    suite_of("switch", "unchanged programs, before and after accelerate()", PROGRAMS, PROGRAMS),
    suite_of("reach", "single calls around the sizes that accelerate() takes", SIZES, GPU_SIZES),
]
