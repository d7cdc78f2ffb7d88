"""Systems built and solved in one kernel, beside the same systems built in memory and solved there.

Ours is the kernel of examples/rawkernel_kriging. The peers get the same help that it has: one
kernel builds all their systems, and another takes the weighted sums.
"""

from pathlib import Path
from typing import Any

import numpy as np

import lapackwrap
from benchmarks.contest import bind, describe, forms_of, our_turn, time_call
from benchmarks.libraries import Function, Library, home, library, wanted_peers
from benchmarks.operations import OPERATIONS
from benchmarks.records import US, Job, Record, Settings, Suite, least_leads

EXAMPLE = Path(__file__).parents[3] / "examples" / "rawkernel_kriging" / "kriging.cu"
ORDER, BATCH, THREADS = 6, 1 << 20, 128

# A thread to an entry, so that the stores are coalesced.
AROUND_A_PEER = """
extern "C" __global__ void build(const real *offsets, real *a, real *b, int count) {
    int entry = blockIdx.x * blockDim.x + threadIdx.x, place = entry / 36;
    if (place >= count) return;
    int i = entry / 6 % 6, j = entry % 6;
    real x = offsets[2 * i * count + place], y = offsets[(2 * i + 1) * count + place];
    /* A diagonal entry needs no exponential, so its thread takes that of b. */
    if (i != j) x -= offsets[2 * j * count + place], y -= offsets[(2 * j + 1) * count + place];
    real covariance = exp(-(x * x + y * y));
    a[entry] = i == j ? real(1.01) : covariance;
    if (i == j) b[6 * place + i] = covariance;
}

extern "C" __global__ void sum(const real *weights, const real *values, real *sums, int count) {
    int place = blockIdx.x * blockDim.x + threadIdx.x;
    if (place >= count) return;
    real total = 0;
    for (int i = 0; i < 6; i++) total += weights[6 * place + i] * values[i * count + place];
    sums[place] = total;
}
"""


def torch_cholesky_solve(torch: Any, a: Any, b: Any) -> Any:
    return torch.cholesky_solve(b, torch.linalg.cholesky_ex(a).L)


def jax_cholesky_solve(jax: Any, a: Any, b: Any) -> Any:
    return jax.scipy.linalg.cho_solve(jax.scipy.linalg.cho_factor(a), b)


BY_CHOLESKY = {"torch": torch_cholesky_solve, "jax": jax_cholesky_solve}


def launch(kernel: Any, threads: int, *arrays: Any) -> None:
    kernel((-(-threads // THREADS),), (THREADS,), (*arrays, np.int32(BATCH)))


def time_solver(peer: Library, form: Function, systems: list[Any], settings: Settings) -> float:
    return time_call(bind(peer, form, systems), peer, settings)


def measure(job: Job, settings: Settings) -> Record:
    """A peer's time is the sum of its three steps, each timed alone at its best."""
    record, owner = Record(job, "kernel"), home("gpu")
    cupy, rng = owner.module, np.random.default_rng(0)
    offsets = cupy.array(rng.uniform(-1, 1, (ORDER, 2, BATCH)), job.dtype)
    values = cupy.array(rng.uniform(-1, 1, (ORDER, BATCH)), job.dtype)
    a, b = (cupy.empty((BATCH, ORDER, columns), job.dtype) for columns in (ORDER, 1))
    ours, theirs = cupy.empty((2, BATCH), job.dtype)

    real = {"float32": "float", "float64": "double"}[job.dtype]
    module = cupy.RawModule(code=f"using real = {real};{AROUND_A_PEER}")
    build, add = module.get_function("build"), module.get_function("sum")
    around = time_call(lambda: launch(build, a.size, offsets, a, b), owner, settings)
    weights = cupy.ascontiguousarray(cupy.linalg.solve(a, b))
    around += time_call(lambda: launch(add, BATCH, weights, values, theirs), owner, settings)

    with our_turn(record):
        options = "-std=c++17", f"-I{lapackwrap.get_include()}"
        fused = cupy.RawKernel(EXAMPLE.read_text(), f"estimate_{job.dtype}", options)
        record.seconds[US] = time_call(
            lambda: launch(fused, BATCH, offsets, values, ours), owner, settings
        )
        # The noise on the diagonal keeps the condition number below 601.
        error = float(abs(ours - theirs).max())
        assert error < 601 * ORDER * np.finfo(job.dtype).eps, f"the estimates differ by {error}"

    for name in wanted_peers("gpu", settings):
        for form in forms_of(OPERATIONS["solve"].peers, name) + forms_of(BY_CHOLESKY, name):
            try:
                seconds = around + time_solver(library(name, "gpu"), form, [a, b], settings)
                record.seconds[name] = min(seconds, record.seconds.get(name, seconds))
            except Exception as failure:
                record.notes[name] = f"absent in one form: {describe(failure)}"
    return record


def jobs(device: str) -> list[Job]:
    dtypes = ("float32", "float64") if device == "gpu" else ()
    return [Job("fused", device, "posv", dtype, ORDER, BATCH) for dtype in dtypes]


SUITES = [
    Suite(
        "fused",
        "systems built and solved in one kernel, beside building them in memory for a peer",
        jobs,
        measure,
        lambda records: least_leads(records, 5),
    )
]
