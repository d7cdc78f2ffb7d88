"""A matrix gets the same bits wherever it is in the batch and whatever is beside it."""

import numpy as np
import pytest

from lapackwrap import linalg
from table import DTYPES
from table.case import present
from table.design import parametrize, samples
from table.layouts import same_bits


@parametrize("case", (case for case in samples() if case.is_reproducible))
def test_results_do_not_depend_on_neighbours_or_position(case, rng):
    inputs = case.make()
    alone = case.run(inputs)
    kept = rng.permutation(case.batch)[: case.batch // 2]
    places = rng.permutation(case.batch)[: len(kept)]
    crowds = [case.make(1, scale=scale) for scale in case.routine.scales[::2]]
    crowds += [case.make(2, structure=name) for name in case.routine.structures[1::4]]
    crowds += [case.make(3), case.make(4)]
    for array in present(crowds[-1]).values():
        array[...] = -1 if array.dtype.kind == "i" else np.nan
    for crowd in crowds:
        for name, array in present(crowd).items():
            array[places] = inputs[name][kept]
        for name, array in present(case.run(crowd)).items():
            assert same_bits(array[places], alone[name][kept]), name


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("name", "rows", "n", "batch"),
    [
        *((name, n, n, 131) for name in ("solve", "matmul") for n in (3, 48, 200)),
        ("lstsq", 2000, 12, 17),
    ],
)
def test_position_does_not_matter_beside_a_shared_matrix(rng, dtype, name, rows, n, batch):
    """The batch of lstsq goes in chunks of 16."""
    a = rng.standard_normal((rows, n)).astype(dtype)
    b = np.tile(a @ rng.standard_normal((n, 1)).astype(dtype), (batch, 1, 1))
    results = getattr(linalg, name)(a, b, threads=1)
    for array in results if name == "lstsq" else [results]:
        assert (array == array[0]).all()
