"""Which cases to run: a cover of the choices, since their product is far too large.

On a GPU each new routine, type, size or option costs a compilation, so tests of different rules
share the same few samples.
"""

import itertools
import random

import pytest

from devices import CPU, DEVICES, GPU

from . import ROUTINES
from .case import Case

# The CPU has kernels of fixed size up to 8, and works in blocks of 4 above. The GPU gives a matrix
# a thread, then part of a warp up to 32, then a block.
SAMPLE_SHAPES = {
    (CPU, "kernel"): [(3, 3), (4, 2), (5, 8), (8, 8), (14, 11), (9, 21)],
    (CPU, "vendor"): [(3, 3), (7, 4), (5, 9), (35, 35)],
    (GPU, "kernel"): [(3, 3), (9, 12), (40, 34)],
    (GPU, "vendor"): [(6, 6), (36, 33)],
}
# The GPU has other kernels for these eliminations from about order 60.
MEDIUM_SHAPES = dict.fromkeys(("potrf", "posv", "gesv", "sysv", "inv"), ((61, 61), (133, 133)))
# Whole groups of SIMD lanes, or of matrices in a warp, and a ragged tail.
SAMPLE_BATCH = {CPU: 19, GPU: 37}


def spread(values, *seed):
    """An endless stream that holds every value before any comes again, in ever new orders."""
    shuffler = random.Random(repr(seed))
    while True:
        yield from shuffler.sample(list(values), len(values))


def paths(routine, device=CPU):
    return tuple(path for path in ("kernel", "vendor") if routine.has_path(device, path))


def settings(where=lambda routine: True):
    """Every (routine, device, path)."""
    for routine, device in itertools.product(filter(where, ROUTINES.values()), DEVICES):
        for path in paths(routine, device):
            yield routine, device, path


def samples(where=lambda routine: True):
    """A few cases for each routine, device and path, which between them vary all else."""
    for routine, device, path in settings(where):
        dtypes = spread(routine.dtypes, routine, device, path)
        variants = itertools.cycle(routine.few_variants())
        medium = MEDIUM_SHAPES.get(routine.name, ()) if (device, path) == (GPU, "kernel") else ()
        for m, n in (*SAMPLE_SHAPES[device, path], *medium):
            batch = SAMPLE_BATCH[device] if max(m, n) < 20 else 5
            shape = routine.fit(m, n)
            yield Case(routine, next(dtypes), *shape, 3, batch, next(variants), device, path)


def crossed(cases, values, per_case=None):
    """Pairs each case with every value, or with the next few of them.

    `values` may be a function of the routine.
    """
    streams = {}
    for case in cases:
        choices = values(case.routine) if callable(values) else values
        key = (case.routine, case.device, case.path)
        stream = streams.setdefault(key, spread(choices, *key))
        for value in itertools.islice(stream, min(per_case or len(choices), len(choices))):
            yield case, value


def on(device, cases):
    return (case for case in cases if case.device is device)


def parametrize(names, rows):
    """Like pytest's, for rows that are a case or begin with one."""
    rows = (row if isinstance(row, tuple) else (row,) for row in rows)
    named = {"-".join(map(str, row)): row for row in rows}
    params = [pytest.param(*row, id=name, marks=row[0].device.marks) for name, row in named.items()]
    return pytest.mark.parametrize(names.split(), params)
