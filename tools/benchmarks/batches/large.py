"""Every routine on one large matrix or a few, where the aim is to lose nothing to the peers."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

import lapackwrap
from benchmarks.batches.large_peers import PEERS
from benchmarks.contest import our_turn, time_call, time_peers
from benchmarks.libraries import PEERS as LIBRARIES
from benchmarks.libraries import home, to_numpy
from benchmarks.records import US, Job, Record, Settings, Suite, least_leads
from table import ROUTINES, Case
from table.case import present

# (dtype, n, batch)
SIZES = [
    ("float32", 256, 1),
    ("float64", 256, 1),
    ("complex128", 256, 1),
    ("float64", 256, 4),
    ("float64", 1024, 1),
]
RIGHT_HAND_SIDES = 16
RIVALS = {"cpu": ("numpy", "scipy"), "gpu": LIBRARIES["gpu"]}
SLACK = {"cpu": 1.05, "gpu": 1.1}


def jobs(device: str) -> Iterator[Job]:
    for (dtype, n, batch), name in itertools.product(SIZES, PEERS):
        if dtype in ROUTINES[name].dtypes and PEERS[name].keys() & RIVALS[device]:
            yield Job("large", device, name, dtype, n, batch)


def in_double(array: Any) -> Any:
    """Extended precision has no BLAS, and is too slow to check matrices of this size."""
    is_float = isinstance(array, np.ndarray) and array.dtype.kind in "fc"
    return array.astype(np.result_type(array, float)) if is_float else array


@functools.cache
def problem(job: Job) -> tuple[Case, dict[str, Any], list[Any]]:
    """The case, its inputs by name, and those that are passed, with no batch axis for one."""
    routine = ROUTINES[job.operation]
    nrhs = job.n if routine.module == "blas" or routine.rhs == "c" else RIGHT_HAND_SIDES
    case = Case(routine, job.dtype, job.n, job.n, nrhs, job.batch)
    inputs = case.make()
    return case, inputs, [a[0] if job.batch == 1 else a for a in present(inputs).values()]


def measure(job: Job, settings: Settings) -> Record:
    record, owner, routine = Record(job), home(job.device), ROUTINES[job.operation]
    case, inputs, passed = problem(job)
    arrays = [owner.module.asarray(a) for a in passed]

    with our_turn(record):
        call = functools.partial(routine.function, *arrays)
        record.path = lapackwrap.explain(routine.function, *arrays).path
        record.seconds[US] = time_call(call, owner, settings)
        returned = call()._asdict() if routine.has_info else {"out": call()}
        results = {name: to_numpy(array) for name, array in returned.items()}
        if job.batch == 1:
            results |= {name: np.asarray(array)[None] for name, array in present(results).items()}
        case.check(inputs, results, in_double)

    forms = {
        name: form for name, form in PEERS[job.operation].items() if name in RIVALS[job.device]
    }
    time_peers(record, forms, arrays, settings)
    return record


SUITES = [
    Suite(
        "large",
        "every routine from n = 256",
        jobs,
        measure,
        lambda records: least_leads(records, 1 / SLACK[records[0].job.device]),
    )
]
