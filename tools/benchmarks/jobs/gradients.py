"""A function and its gradient, through `lapackwrap.linalg` and through the framework's own."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.contest import our_turn, time_call
from benchmarks.duel import definite, normal
from benchmarks.libraries import library
from benchmarks.records import US, Job, Record, Settings, Suite, least_leads
from benchmarks.timing import Call
from lapackwrap import linalg

BATCHES = {3: 100_000, 8: 20_000, 32: 1_000}

# Each takes a module like numpy.linalg and definite matrices, and does not depend on signs.
FUNCTIONS: dict[str, Callable[[Any, Any], Any]] = {
    "cholesky": lambda la, a: la.cholesky(a),
    "solve": lambda la, a: la.solve(a, a[..., :1] + 1),
    "slogdet": lambda la, a: la.slogdet(a)[1][..., None, None],
    "qr": lambda la, a: la.qr(a)[0],
    "eigh": lambda la, a: la.eigh(a)[1] ** 2,
    "svdvals": lambda la, a: la.svdvals(a)[..., None],
}


def gradient(framework: Any, function: Callable[[Any], Any], a: Any, weights: Any) -> Call:
    def loss(a: Any) -> Any:
        return (function(a) * weights).sum()

    if framework.__name__ == "torch":
        return lambda: framework.autograd.grad(loss(a.requires_grad_()), a)[0]
    compiled = framework.jit(framework.grad(loss))
    return lambda: compiled(a).block_until_ready()


def measure(job: Job, settings: Settings) -> Record:
    record, (name, operation) = Record(job), job.operation.split()
    owner = library(name, job.device)
    xp = library("cupy", "gpu").module if job.device == "gpu" else np
    # Eigenvalues that are apart, for the gradients to have digits to compare.
    spread = definite(job.batch, job.n) / (8 * job.n) + np.diag(np.arange(2, 2 * job.n + 2, 2))
    a, weights = (owner.adopt(xp.array(x, job.dtype)) for x in (spread, normal(job.n, job.n)))
    own = importlib.import_module("torch.linalg" if name == "torch" else "jax.numpy.linalg")
    ours, theirs = (
        gradient(owner.module, partial(FUNCTIONS[operation], la), a, weights)
        for la in (linalg, own)
    )
    record.seconds[name] = time_call(theirs, owner, settings)
    with our_turn(record):
        record.seconds[US] = time_call(ours, owner, settings)
        error, size = float(abs(ours() - theirs()).max()), float(abs(theirs()).max())
        assert error <= 100 * job.n * np.finfo(job.dtype).eps * size
    return record


def jobs(device: str) -> list[Job]:
    return [
        Job("gradients", device, f"{name} {operation}", "float32", n, batch)
        for name in ("torch", "jax")
        for operation in FUNCTIONS
        for n, batch in BATCHES.items()
    ]


SUITES = [
    Suite(
        "gradients", "both passes, in PyTorch and JAX", jobs, measure, partial(least_leads, goal=1)
    )
]
