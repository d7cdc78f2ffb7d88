"""Seeded searches among the calls and the entries that the table's cover leaves out."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from table import ROUTINES, Case
from table.case import present, select
from table.design import paths
from table.layouts import LAYOUTS, same_bits

# On a GPU nearly every example would compile a kernel, so these run on the CPU.
every_routine = pytest.mark.parametrize("routine", ROUTINES.values(), ids=str)
TAKE_ANY_MATRIX = ["getrf", "geqrf", "gelqf", "geqp3", "gehrd", "gesdd", "gesvd", "gelsd"]
TAKE_ANY_MATRIX += ["syevd", "syevx", "sytrd", "stevd"]


@st.composite
def cases(draw, routine, sizes):
    return Case(
        routine,
        draw(st.sampled_from(routine.dtypes)),
        *routine.fit(draw(sizes), draw(sizes)),
        nrhs=draw(st.integers(1, 6)),
        batch=draw(st.integers(1, 10)),
        options=draw(st.sampled_from(routine.every_variant())),
        path=draw(st.sampled_from(("auto", *paths(routine)))),
    )


def fill(inputs, names, palette, seed):
    """Overwrites the named inputs with entries drawn from a few values."""
    rng = np.random.default_rng(seed)
    for array in (inputs[name] for name in names):
        for part in (array.real, array.imag) if np.iscomplexobj(array) else (array,):
            part[...] = rng.choice(palette, array.shape)


@every_routine
@settings(max_examples=25)
@given(data=st.data())
def test_any_call(routine, data):
    case = data.draw(cases(routine, st.integers(0 if routine.takes_empty else 1, 20)))
    layouts = st.sampled_from((*LAYOUTS, "mixed"))
    scale = data.draw(st.sampled_from(("one", *routine.scales)))
    case.verify(
        case.make(data.draw(st.integers(0, 999)), scale),
        layout=data.draw(layouts),
        out=data.draw(st.none() | layouts),
        in_place=case.fits_in_place() and data.draw(st.booleans()),
    )


@pytest.mark.parametrize("routine", [ROUTINES[name] for name in TAKE_ANY_MATRIX], ids=str)
@settings(max_examples=60)
@given(data=st.data())
def test_any_finite_entries(routine, data):
    """Few distinct values, of any magnitudes, give ties, exact zeros, underflow and low rank."""
    case = data.draw(cases(routine, st.integers(1, 10)))
    case = case.but(options=case.options | ({"pivot": True} if "pivot" in case.options else {}))
    case = case.but(options={k: v for k, v in case.options.items() if k != "_window"})
    real = np.finfo(case.dtype)
    largest = 2.0 ** (real.maxexp - 16)
    palette = data.draw(
        arrays(real.dtype, 3, elements=st.floats(-largest, largest, width=real.bits))
    ).astype(float)
    if routine.name == "gelsd":
        # Keeps the solution within range.
        palette = np.append(palette, 1) / max(np.abs(palette).max(), 1)
    inputs = case.make()
    fill(inputs, routine.screened, np.append(palette, 0), data.draw(st.integers(0, 999)))
    if routine.name == "gelsd":
        inputs["a"][:, 0, 0] = 1
    case.verify(inputs)


@every_routine
@settings(max_examples=15)
@given(data=st.data())
def test_no_entries_hang_a_routine_or_reach_a_neighbour(routine, data):
    case = data.draw(cases(routine, st.integers(1, 10))).but(batch=6)
    real = np.finfo(case.dtype)
    extremes = [0, 1, real.max, -real.max, real.smallest_subnormal, np.nan, np.inf]
    palette = data.draw(st.lists(st.sampled_from(extremes), min_size=1, max_size=3))
    inputs = case.make()
    before = case.run(inputs)
    floats = [name for name, array in present(inputs).items() if array.dtype.kind != "i"]
    fill(select(inputs, np.s_[::2]), floats, palette, data.draw(st.integers(0, 999)))
    for name, array in present(case.run(inputs, out="C")).items():
        assert same_bits(array[1::2], before[name][1::2]), name
