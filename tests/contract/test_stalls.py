"""Matrices on which LAPACK's real shifts stall, or nearly do and gather rounding error."""

import numpy as np
import pytest

from table import ROUTINES, Case


def coupled_rotations(dtype, n, damping):
    """Equal rotations, each joined to the next by one small number. Any few of these may stall."""
    couplings = 2.0 ** -np.arange(2, np.finfo(dtype).nmant + 3, 1 / 16)
    above = np.where(np.arange(n - 1) % 2, couplings[:, None], 1)
    upper = np.eye(n, k=1) * np.pad(above, [(0, 0), (1, 0)])[:, None]
    return (upper - upper.mT - damping * np.eye(n)).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("n", "damping"), [(4, 0), (4, 0.5), (5, 0), (6, 0)])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("geev", {"left": True}),
        ("geev", {"right": False}),
        ("gees", {}),
        ("gees", {"vectors": False}),
    ],
)
@pytest.mark.sampled
def test_weakly_coupled_rotations(device, name, options, n, damping, dtype):
    a = coupled_rotations(dtype, n, damping)
    Case(ROUTINES[name], dtype, n, n, batch=len(a), options=options, device=device).verify({"a": a})
