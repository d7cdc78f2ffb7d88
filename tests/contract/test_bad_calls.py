"""A bad call changes no output, and its error names the routine, the operand and the sizes."""

import re

import numpy as np
import pytest

from devices import DEVICES
from table import ROUTINES, Case
from table.case import arrays_of, present
from table.design import parametrize

# With every optional input. Nothing is computed, so a GPU compiles nothing.
CASES = [
    Case(routine, "float64", *routine.fit(6, 4), 3, 5, options, device)
    for routine in ROUTINES.values()
    for options in [{n: 1 for n in ("beta", "_addend", "_fixed") if n in routine.options}]
    for device in DEVICES
]
# No other operand of those calls has to agree with these.
FREE_AXES = {("syrk", "a", 2), ("herk", "a", 2), ("ormlq", "factors", 1), ("pbsv", "ab", 1)}
FREE_AXES |= {("chud", "x", 2)}
FREE_AXES |= {(name, "a", axis) for name in ("cond", "matrix_rank") for axis in (1, 2)}


class BadCalls:
    def __init__(self, case):
        self.case = case
        self.values = case.make()
        self.blanks = case.blank_results()
        self.targets = case.place(self.blanks)

    def refuse(self, error, inputs=(), out=(), **keywords):
        """Makes the call with some NumPy arrays swapped in, and returns the message."""
        put = self.case.device.put
        arrays = {name: put(a) for name, a in (self.values | dict(inputs)).items()}
        out = arrays_of(self.targets) | {name: put(a) for name, a in dict(out).items()}
        with pytest.raises(error, match=self.case.routine.name) as caught:
            self.case.call(arrays, out, **keywords)
        assert all(target.is_untouched() for target in present(self.targets).values())
        return str(caught.value)


def resized(array, axis, size):
    return np.ones((*array.shape[:axis], size, *array.shape[axis + 1 :]), array.dtype)


def mentions(message, *words):
    return all(re.search(rf"\b{word}\b", message) for word in words)


@parametrize("case", CASES)
def test_inputs_of_the_wrong_size(case):
    calls = BadCalls(case)
    for name, array in present(calls.values).items():
        for axis in range(array.ndim):
            if (case.routine.name, name, axis) not in FREE_AXES:
                message = calls.refuse(ValueError, inputs={name: resized(array, axis, 17)})
                assert mentions(message, 17) or mentions(message, "out", 4, 6), message


@parametrize("case", CASES)
def test_inputs_with_too_few_axes(case):
    calls = BadCalls(case)
    for name, array in present(calls.values).items():
        if array.ndim > 1:
            message = calls.refuse(ValueError, inputs={name: np.ones((), array.dtype)})
            assert mentions(message, name), message


@parametrize("case", CASES)
def test_results_of_the_wrong_size(case):
    calls = BadCalls(case)
    for name, array in present(calls.blanks).items():
        for axis in range(array.ndim):
            message = calls.refuse(ValueError, out={name: resized(array, axis, 17)})
            assert mentions(message, 17), message
        # Results do not broadcast.
        calls.refuse(ValueError, out={name: array[:1]})
        calls.refuse(ValueError, out={name: array[0]})


@parametrize("case", CASES)
def test_results_of_the_wrong_type(case):
    calls = BadCalls(case)
    for name, array in present(calls.blanks).items():
        calls.refuse(TypeError, out={name: np.zeros(array.shape, np.int64)})
        calls.refuse(TypeError, out={name: np.zeros(array.shape, np.float32)})


@parametrize("case", (case for case in CASES if not case.device.is_gpu))
def test_read_only_results(case):
    for name in present(case.blank_results()):
        out = case.blank_results()
        out[name].flags.writeable = False
        with pytest.raises(ValueError, match=case.routine.name):
            case.call(case.make(), out)
        for result, blank in present(case.blank_results()).items():
            assert np.array_equal(out[result], blank)


@parametrize("case", CASES)
def test_bad_options(case):
    calls = BadCalls(case)
    words = {"path", "trans", "trans_a", "trans_b", "side", "sort", "norm"}
    for name in words & {"path", *case.routine.options}:
        assert mentions(calls.refuse(ValueError, **{name: "sideways"}), name)
    assert mentions(calls.refuse(ValueError, threads=-1), "threads")
    for name in {"rcond", "tol", "tolerance"} & {*case.routine.options}:
        assert f"{name} is NaN" in calls.refuse(ValueError, **{name: np.nan})
    if case.routine.is_in_python:
        calls.refuse(TypeError, no_such_option=1)
    if "_window" in case.routine.options:
        for ilo, ihi in [(0, 3), (2, 7), (5, 3), (2**40, 3)]:
            assert mentions(calls.refuse(ValueError, ilo=ilo, ihi=ihi), "ilo")


@parametrize("case", (case for case in CASES if case.routine.shape in ("tall", "wide")))
def test_factors_of_the_wrong_way_round(case):
    calls = BadCalls(case)
    factors, q = calls.values["factors"].mT, calls.blanks["q"].mT
    assert mentions(calls.refuse(ValueError, inputs={"factors": factors}, out={"q": q}), 4, 6)
