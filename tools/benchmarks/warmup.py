"""Compiles GPU kernels ahead and in parallel, which would otherwise take most of a run."""

import concurrent.futures
import contextlib
import multiprocessing
import os
from types import SimpleNamespace
from typing import Any

from benchmarks.batches import general, medium, small
from benchmarks.batches.large import problem
from benchmarks.batches.large_peers import PEERS
from benchmarks.contest import Forms, forms_of, probe_size
from benchmarks.libraries import home, library, wanted_peers
from benchmarks.operations import OPERATIONS, keywords, make_inputs, shapes
from benchmarks.records import Job, Settings


def compile_ours(job: Job) -> None:
    """Fills the caches on disk, CuPy's too. The timed call reports any error again."""
    with contextlib.suppress(Exception):
        home("gpu").wait(OPERATIONS[job.operation].ours(*make_inputs(job), **keywords(job)))


def specialize_jax(forms: Forms, arrays: list[Any]) -> None:
    for function in forms_of(forms, "jax"):
        with contextlib.suppress(Exception):
            library("jax", "gpu").specialize(function, arrays)


def compile_jax(job: Job, settings: Settings) -> None:
    if job.suite == "large":
        specialize_jax(PEERS[job.operation], problem(job)[-1])
        return
    for batch in filter(None, (job.batch, probe_size(job.batch, settings))):
        arrays = [SimpleNamespace(shape=(batch, *s[1:]), dtype=job.dtype) for s in shapes(job)]
        specialize_jax(OPERATIONS[job.operation].peers, arrays)


def compile_ahead(jobs: list[Job], settings: Settings) -> None:
    names = {suite.name for suite in (*small.SUITES, *medium.SUITES, *general.SUITES)}
    batches = [job for job in jobs if job.suite in names]
    jobs = batches + [job for job in jobs if job.suite == "large"]
    workers = min(len(os.sched_getaffinity(0)), 12, len(jobs) // 2)
    if workers < 2:
        return
    spawn = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(workers, spawn) as processes:
        # The largest kernels take longest, so they go first.
        processes.map(compile_ours, sorted(batches, key=lambda job: -job.n))
        peers = wanted_peers("gpu", settings)
        for name in peers:
            with contextlib.suppress(Exception):
                library(name, "gpu")
        if "jax" in peers:
            with concurrent.futures.ThreadPoolExecutor(workers) as threads:
                for job in jobs:
                    if job.suite not in (*small.WITHOUT_PEERS, "general"):
                        threads.submit(compile_jax, job, settings)
