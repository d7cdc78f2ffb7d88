"""Arrays are logical: strides, batch axes and broadcasting change no meaning."""

import numpy as np
import pytest

from devices import CPU, GPU
from table.case import present, select
from table.design import crossed, on, parametrize, samples
from table.layouts import LAYOUTS

# Pairs of (inputs, results), with None for results that the routine allocates.
PAIRS = [(layout, layout) for layout in (*LAYOUTS, "mixed")]
PAIRS += [("F", None), ("batch_last", None), ("C", "batch_last"), ("negative", "padded_F")]
GPU_PAIRS = [("F", "F"), ("batch_last", "batch_last"), ("mixed", "mixed")]


@parametrize(
    "case layouts",
    [*crossed(on(CPU, samples()), PAIRS, 4), *crossed(on(GPU, samples()), GPU_PAIRS, 2)],
)
@pytest.mark.sampled
def test_layout(case, layouts):
    case.verify(layout=layouts[0], out=layouts[1])


def small_samples(where=lambda routine: True):
    """The CPU's samples, and on the GPU those that compile quickly."""
    return (case for case in samples(where) if case.device is CPU or max(case.m, case.n) < 20)


@parametrize(
    "case layout",
    [
        *crossed(on(CPU, samples()), ["C", "padded", "sliced", "batch_last", "negative"], 1),
        *crossed(on(GPU, small_samples()), ["padded"]),
    ],
)
def test_several_batch_axes(case, layout):
    case.but(batch=18).verify(layout=layout, out=layout, batch_shape=(2, 1, 3, 3))


@parametrize("case", (c for c in on(CPU, samples()) if c.m == c.n == 3))
def test_more_batch_axes_than_a_descriptor_holds(case):
    shape = (2, 1, 2, 2, 1, 2, 2, 2, 2)
    case.but(batch=128).verify(layout="padded", batch_shape=shape)


def shared_cases():
    """Each way to share: all but the last input, the last alone, or all."""
    for case in small_samples():
        several = len(present(case.but(batch=0, m=1, n=1).make())) > 1
        for shared in ("front", "last") if several else ("all",):
            yield case, shared


@parametrize("case shared", shared_cases())
def test_broadcast_inputs(case, shared):
    inputs = case.make()
    names = list(present(inputs))
    names = {"front": names[:-1], "last": names[-1:], "all": names}[shared]
    xp, arrays = case.device.xp, {name: case.device.put(a) for name, a in inputs.items()}
    for name in names:
        inputs[name] = np.broadcast_to(inputs[name][1], inputs[name].shape)
    forms = [lambda a: xp.broadcast_to(a[1], a.shape)]
    if shared != "all":
        forms += [lambda a: a[1], lambda a: a[1:2]]
    for form in forms:
        returned = case.call(arrays | {name: form(arrays[name]) for name in names})
        case.check(inputs, case.fetch(returned))


@parametrize("case", small_samples(lambda routine: routine.rhs and routine.has_info))
def test_every_matrix_against_every_right_hand_side(case):
    inputs, rhs = case.but(batch=4).make(), case.routine.rhs
    arrays = {name: case.device.put(a) for name, a in select(inputs, np.s_[:3, None]).items()}
    results = case.fetch(case.call(arrays | {rhs: case.device.put(inputs[rhs])}))
    rows, columns = np.indices((3, 4)).reshape(2, -1)
    case.check(select(inputs, rows) | {rhs: inputs[rhs][columns]}, select(results, (rows, columns)))


@parametrize("case", small_samples(lambda routine: routine.in_place.get("x") == "b"))
def test_a_right_hand_side_of_one_axis_is_a_vector(case):
    inputs = case.but(nrhs=1).make()
    b = inputs["b"][0, :, 0]
    arrays = {name: case.device.put(a) for name, a in (inputs | {"b": b}).items()}
    results = case.fetch(case.call(arrays))
    assert results["x"].shape == (case.batch, case.n)
    inputs["b"][...] = b[:, None]
    case.but(nrhs=1).check(inputs, results | {"x": results["x"][..., None]})


def has_unread_entries(case):
    inputs = case.but(m=3, n=3, batch=1).make(garbage=np.nan)
    return any(np.isnan(a).any() for a in present(inputs).values())


@parametrize("case", filter(has_unread_entries, samples()))
def test_entries_that_are_not_named_are_not_read(case):
    for garbage in (np.nan, np.inf, np.finfo(case.dtype).max):
        case.verify(case.make(garbage=garbage))


HERMITIAN = ("potrf", "posv", "syevd", "sygvd", "sytrd", "sytrf", "sysv", "pstrf")


@parametrize("case", (c for c in samples(lambda r: r.name in HERMITIAN) if "complex" in c.dtype))
def test_a_hermitian_diagonal_is_taken_as_real(case):
    inputs = case.make()
    for name in case.routine.screened:
        inputs[name] += 3j * np.eye(case.n, dtype=case.dtype)
    case.verify(inputs)
