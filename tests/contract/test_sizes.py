"""Right answers at every size, with every option, on every path."""

import itertools
from operator import attrgetter

import numpy as np
import pytest

import lapackwrap
from devices import CPU, DEVICES, GPU
from table import ROUTINES, Case
from table.design import on, parametrize, samples, settings, spread

SMALL_SQUARES = [(n, n) for n in range(1, 9)]
SQUARES = [(n, n) for n in (9, 10, 11, 12, 15, 16, 17, 24, 31, 32, 33, 48)]
TALL = [
    (2, 1),
    (9, 1),
    (3, 2),
    (4, 3),
    (7, 5),
    (8, 7),
    (9, 8),
    (16, 3),
    (23, 18),
    (64, 7),
    (130, 5),
]
GPU_SQUARES = [(n, n) for n in (1, 4, 7, 17, 32, 64)]
GPU_TALL = [(5, 1), (64, 7)]


def shapes(routine, squares, tall):
    oblong = {"square": [], "any": tall + [(n, m) for m, n in tall]}.get(routine.shape, tall)
    return [routine.fit(m, n) for m, n in squares + oblong]


def sized_cases():
    for routine, device, path in settings():
        seed = routine, device, path
        dtypes, variants = spread(routine.dtypes, *seed), spread(routine.every_variant(), *seed)
        counts = spread((1, 2, 3, 5, 9), *seed)
        if device is GPU:
            grid = [(shape, next(dtypes), 5) for shape in shapes(routine, GPU_SQUARES, GPU_TALL)]
        else:
            batches = spread((1, 2, 3, 7, 9, 17), *seed)
            grid = [
                (shape, next(dtypes), next(batches)) for shape in shapes(routine, SQUARES, TALL)
            ]
            # One matrix and a group of them have separate kernels at each small size and type.
            small_batches = (1, 11) if path == "kernel" else (2,)
            grid += itertools.product(SMALL_SQUARES, routine.dtypes, small_batches)
        for shape, dtype, batch in grid:
            yield Case(routine, dtype, *shape, next(counts), batch, next(variants), device, path)


@parametrize("case", sized_cases())
@pytest.mark.sampled
def test_size(case):
    case.verify()


def option_cases():
    """The planner lowers options for both devices, so the GPU needs only the samples."""
    for routine, device, path in settings(lambda routine: routine.options):
        if device is CPU:
            dtypes = spread(routine.dtypes[-2:], routine, path)
            for options, (m, n) in itertools.product(routine.every_variant(), [(6, 4), (5, 10)]):
                yield Case(routine, next(dtypes), *routine.fit(m, n), 3, 3, options, CPU, path)
    yield from samples()


@parametrize("case", option_cases())
def test_options(case):
    case.verify()


def right_hand_side_cases():
    for i, case in enumerate(samples(lambda routine: routine.rhs)):
        counts = (1, 4, 16, 17, 33, 65, 300) if case.device is CPU else (1, 70)
        yield case.but(nrhs=counts[i % len(counts)], batch=min(case.batch, 9))


@parametrize("case", right_hand_side_cases())
def test_right_hand_sides_in_panels(case):
    case.verify()


@parametrize("case", (case for case in samples() if case.m == case.n <= 6))
def test_every_tail_of_the_batch(case):
    inputs = case.but(batch=33).make()
    for batch in (*range(1, 10), 15, 16, 17, 31, 32, 33):
        part = {name: None if a is None else a[:batch] for name, a in inputs.items()}
        case.but(batch=batch).verify(part, out="C")


def threaded_cases():
    """Enough work to be shared out, with threads across the batch and inside one matrix."""
    for routine, device, path in settings():
        if device is CPU:
            dtypes, variants = spread(routine.dtypes, path), spread(routine.every_variant(), path)
            threads = spread((2, 3, 16), routine, path)
            for n, batch in [(3, 3001), (12, 130)] + [(150, 1)] * (path != "kernel"):
                yield Case(
                    routine, next(dtypes), n, n, 2, batch, next(variants), CPU, path, next(threads)
                )


@parametrize("case", threaded_cases())
@pytest.mark.sampled
def test_threads(case):
    distinct = case.but(batch=min(case.batch, 23))
    inputs, copies = distinct.make(), np.arange(case.batch) % distinct.batch
    results = case.run(
        {name: None if a is None else a[copies] for name, a in inputs.items()}, out="C"
    )
    first = {name: None if a is None else a[: distinct.batch] for name, a in results.items()}
    distinct.check(inputs, first)
    for name, array in results.items():
        assert array is None or np.array_equal(array, array[copies], equal_nan=True), name


def planned_path(case, inputs):
    """For these inputs of 2 x 2 problems, had they the sizes of `case`."""
    xp = case.device.xp
    sizes = {1: case.n - 1, 2: case.n, 3: case.nrhs}
    arrays = {
        name: None
        if a is None
        else xp.empty((case.batch, *(sizes.get(size, size) for size in a.shape[1:])), a.dtype)
        for name, a in inputs.items()
    }
    return case.plan(arrays).path


def threshold_cases():
    for routine, device in itertools.product(ROUTINES.values(), DEVICES):
        dtypes = spread(routine.dtypes, routine, device)
        for batch in (1, 16) if device is CPU else (64,):
            yield Case(routine, next(dtypes), 2, 2, 3, batch, device=device)


@parametrize("case", threshold_cases())
@pytest.mark.sampled
def test_either_side_of_each_change_of_path(case):
    template = case.but(batch=1).make()
    plans = {n: planned_path(case.but(m=n, n=n), template) for n in range(2, 135)}
    changes = [n for n in plans if n - 1 in plans and plans[n] != plans[n - 1]]
    for n in {size for change in changes for size in (change - 1, change)} or {70}:
        sized = case.but(m=n, n=n)
        inputs = sized.but(batch=1).make()
        repeated = {k: None if a is None else a.repeat(case.batch, 0) for k, a in inputs.items()}
        last = {name: None if a is None else a[-1:] for name, a in sized.run(repeated).items()}
        sized.check(inputs, last)


def empty_cases():
    for routine, device, path in settings():
        seed = routine, device, path
        dtypes, variants = spread(routine.dtypes, *seed), spread(routine.every_variant(), *seed)
        sizes = [(*shape, 2, 3) for shape in shapes(routine, [(0, 0)], [(3, 0)])]
        sizes += [(3, 3, 2, 0), (0, 0, 0, 0)] + [(3, 3, 0, 2)] * bool(routine.rhs)
        sizes = [size for size in sizes if routine.takes_empty or 0 not in size[:2]]
        for size in sizes * (1 if device is GPU else 2):
            yield Case(routine, next(dtypes), *size, next(variants), device, path)


@parametrize("case", empty_cases())
def test_empty(case):
    case.verify()
    case.verify(out="padded")


LONG = 2_000_000_000
VAST = 10**15


@pytest.mark.parametrize("path", ["auto", "vendor"])
@pytest.mark.parametrize(
    ("name", "shapes", "options", "expected"),
    [
        ("linalg.inv", [(VAST, 0, 0)], {}, [(VAST, 0, 0)]),
        ("linalg.eigvals", [(VAST, 0, 0)], {}, [(VAST, 0)]),
        ("linalg.matmul", [(VAST, 0, 3), (3, 3)], {}, [(VAST, 0, 3)]),
        ("linalg.matmul", [(0, 0), (0, VAST)], {}, [(0, VAST)]),
        ("linalg.qr", [(LONG, 0)], {}, [(LONG, 0), (0, 0)]),
        ("linalg.svdvals", [(2, LONG, 0)], {}, [(2, 0)]),
        ("lapack.gesv", [(2, 0, 0), (0, VAST)], {}, [(2, 0, VAST), (2,)]),
        ("lapack.getrf", [(2, 0, LONG)], {}, [(2, 0, LONG), (2, 0), (2,)]),
        ("lapack.gesdd", [(2, 0, LONG)], {"vectors": False}, [(2, 0), (2,)]),
        ("lapack.gelsd", [(2, LONG, 0), (LONG, 0)], {}, [(2, 0, 0), (2, 0), (2,), (2,)]),
    ],
)
def test_an_empty_array_may_have_axes_too_long_to_walk(name, shapes, options, expected, path):
    results = attrgetter(name)(lapackwrap)(*map(np.empty, shapes), **options, path=path)
    arrays = [a for a in results if a is not None] if isinstance(results, tuple) else [results]
    assert [a.shape for a in arrays] == expected
    assert not any(a.any() for a in arrays)


@parametrize("case", (c for c in on(CPU, samples()) if c.m == c.n == 3))
def test_one_matrix_without_a_batch_axis(case):
    case.but(batch=1).verify(batch_shape=())
    case.but(batch=1).verify(batch_shape=(), layout="F", out="sliced")


def missing_paths():
    choices = itertools.product(ROUTINES.values(), DEVICES, ("kernel", "vendor"))
    for routine, device, path in choices:
        if not routine.has_path(device, path):
            yield Case(routine, "float64", 3, 3, device=device, path=path)
    # The CPU's kernels end at 160 x 160.
    yield Case(ROUTINES["getrf"], "float64", 161, 160, batch=1, path="kernel")


@parametrize("case", missing_paths())
def test_a_path_that_does_not_exist_is_refused(case):
    with pytest.raises(NotImplementedError, match=case.routine.name):
        case.verify()
