"""Inputs on which NVIDIA's routines, called plainly, return wrong results and no failure."""

import itertools

import numpy as np
import pytest

from devices import GPU
from table import DTYPES, ROUTINES, Case
from table.design import crossed, parametrize

pytestmark = pytest.mark.gpu

REFLECTING = [
    ("geqrf", {}),
    ("sytrd", {}),
    ("syevd", {}),
    ("syevd", {"vectors": False}),
    ("gesvd", {}),
    ("gesvd", {"vectors": False}),
    ("gesdd", {}),
]


def cases(variants, sizes):
    for (name, options), dtype, (n, batch) in itertools.product(variants, DTYPES, sizes):
        if dtype in ROUTINES[name].dtypes:
            yield Case(ROUTINES[name], dtype, n, n, 3, batch, options, GPU, "vendor")


@parametrize("case", cases(REFLECTING, [(40, 1), (150, 1), (66, 3), (66, 24)]))
def test_a_column_whose_squares_are_subnormal(case):
    """As an outlier makes in a matrix of Gaussian kernels."""
    limits, inputs = np.finfo(case.dtype), case.make()
    tiny = 2.0 ** (limits.minexp // 2 - limits.nmant // 3)
    inputs["a"][:, 1:, 0] *= tiny
    inputs["a"][:, 0, 1:] *= tiny
    if case.routine.name == "geqrf":
        inputs["a"][:, 1:, 0], inputs["a"][:, 0, 1] = 0, 1
        inputs["a"][:, 1:, 1] *= tiny
    case.verify(inputs)


@parametrize("case", cases(REFLECTING, [(41, 1), (150, 1), (66, 3)]))
def test_rank_one_whose_remainders_shrink_to_nothing(case):
    case.verify(case.make(structure="ones"))


@parametrize(
    "case structure",
    crossed(
        cases([("syevd", {}), ("stevd", {})], [(131, 1), (66, 3), (30, 3)]), ["clustered", "ones"]
    ),
)
def test_close_eigenvalues_ascend_and_have_orthogonal_vectors(case, structure):
    case.verify(case.make(structure=structure))


@parametrize("case", cases([("getrf", {})], [(7, 1), (7, 40), (100, 1), (100, 4), (300, 1)]))
def test_factors_go_on_past_a_zero_pivot(case):
    inputs = case.make(structure="ties")
    inputs["a"][:, :, case.n // 2] = 0
    case.verify(inputs)
