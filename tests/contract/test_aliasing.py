"""Inputs are never written, except in place, and any other overlap is refused."""

import contextlib
import ctypes
import itertools
import mmap

import numpy as np
import pytest

from devices import CPU
from table.case import arrays_of, present
from table.design import crossed, on, parametrize, samples
from table.layouts import LAYOUTS, Placed


def in_place_cases():
    cases = [case for case in samples() if case.fits_in_place()]
    yield from crossed(on(CPU, cases), LAYOUTS, 3)
    yield from ((case, "C") for case in cases if case.device.is_gpu)
    for case in on(CPU, cases):
        if case.routine.rhs:
            yield case.but(nrhs=70, batch=3), "C"


@parametrize("case layout", in_place_cases())
def test_in_place(case, layout):
    case.verify(layout=layout, in_place=True)


def fenced(array, at_end):
    """A copy on read-only pages, which touches an unreadable page at one end."""
    page = mmap.PAGESIZE
    size = -(-array.nbytes // page) * page
    memory = np.frombuffer(mmap.mmap(-1, size + 2 * page), np.uint8)
    start = page + (size - array.nbytes if at_end else 0)
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    protect = ctypes.CDLL(None).mprotect
    protect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
    assert protect(memory.ctypes.data, len(memory), 0) == 0
    assert protect(memory.ctypes.data + page, size, mmap.PROT_READ) == 0
    copy.flags.writeable = False
    return copy


@parametrize("case", on(CPU, samples()))
def test_inputs_are_neither_written_briefly_nor_read_beyond(case):
    inputs = case.make()
    for at_end, order in [(True, "C"), (True, "F"), (False, "C")]:
        arrays = dict(inputs)
        for name, a in present(inputs).items():
            flip = order == "F" and a.ndim == 3
            arrays[name] = fenced(a.mT, at_end).mT if flip else fenced(a, at_end)
        case.check(inputs, case.fetch(case.call(arrays, copy=False)))


def square_cases():
    """Square with as many right-hand sides, so that most operands have one shape."""
    for case in samples():
        if case.m == case.n <= 6 and case.path != "vendor":
            yield case.but(m=3, n=3, nrhs=3, batch=4, options=case.routine.few_variants()[0])
            yield case.but(m=3, n=3, nrhs=3, batch=4, options=case.routine.few_variants()[-1])


@contextlib.contextmanager
def refused(case, *placed):
    with pytest.raises(ValueError, match=case.routine.name):
        yield
    for array in placed:
        assert array is None or array.is_untouched()


def alike(a, b):
    return a.shape == b.shape and a.dtype == b.dtype


@parametrize("case", square_cases())
def test_overlap_is_refused(case):
    sources, targets = case.place(case.make()), case.place(case.blank_results())
    inputs, out = arrays_of(sources), arrays_of(targets)
    everything = [*sources.values(), *targets.values()]

    for (result, target), (name, source) in itertools.product(
        present(out).items(), present(inputs).items()
    ):
        if not alike(target, source):
            continue
        views = [source[::-1]] + ([source.swapaxes(1, 2)] if source.ndim == 3 else [])
        if (result, name) not in [*case.routine.in_place.items(), ("jpvt", "jpvt"), ("q", "a")]:
            views.append(source)
        for view in views:
            with refused(case, *everything):
                case.call(inputs, out | {result: view})
        longer = Placed(np.concatenate([case.device.get(source)] * 2), case.device)
        with refused(case, longer, *everything):
            case.call(inputs | {name: longer.array[:4]}, out | {result: longer.array[3:7]})

    for (_, first), (result, second) in itertools.combinations(present(out).items(), 2):
        if alike(first, second):
            with refused(case, *everything):
                case.call(inputs, out | {result: first})

    for result, target in present(out).items():
        flat = target.reshape(-1)
        steps = [stride // flat.itemsize for stride in target.strides]
        for first_step in {0, steps[0] - 1}:
            with refused(case, *everything):
                view = case.device.view(flat, target.shape, 0, [first_step, *steps[1:]])
                case.call(inputs, out | {result: view})


@parametrize("case", (case for case in square_cases() if case.fits_in_place()))
def test_interleaved_arrays_that_share_no_element_are_accepted(case):
    inputs = case.make()
    result, name = next(iter(case.routine.in_place.items()))
    both = case.device.put(np.stack([inputs[name]] * 2, axis=1))
    arrays = {key: case.device.put(a) for key, a in inputs.items()} | {name: both[:, 0]}
    out = {key: case.device.put(a) for key, a in case.blank_results().items()}
    case.check(inputs, case.fetch(case.call(arrays, out | {result: both[:, 1]})))
    assert np.array_equal(case.device.get(both[:, 0]), inputs[name])
