"""The ways in which a user's matrices reach an engine, for tests that bring their own inputs."""

import dataclasses

import numpy as np
import pytest

from devices import CPU, GPU, Device
from lapackwrap import lapack
from table import DTYPES
from table.banded import stored


@dataclasses.dataclass(frozen=True)
class Route:
    """Calls a function on a batch of NumPy arrays, as a whole or a matrix at a time."""

    device: Device
    path: str
    is_batched: bool = True

    def __str__(self):
        return f"{self.device}-{self.path}" + ("" if self.is_batched else "-alone")

    def __call__(self, function, *arrays, **options):
        """A tuple of NumPy arrays if the function returns several, with a batch axis."""
        if self.is_batched:
            return self._run(function, arrays, options)
        each = [self._run(function, items, options) for items in zip(*arrays, strict=True)]
        if not isinstance(each[0], tuple):
            return np.stack(each)
        # The residuals of one problem in lstsq may be empty.
        parts = zip(*each, strict=True)
        return tuple(np.stack(p) if len({np.shape(x) for x in p}) == 1 else None for p in parts)

    def _run(self, function, arrays, options):
        results = function(*map(self.device.put, arrays), path=self.path, **options)
        get = self.device.get
        return tuple(map(get, results)) if isinstance(results, tuple) else get(results)


ROUTES = (
    Route(CPU, "auto"),
    Route(CPU, "auto", is_batched=False),
    Route(CPU, "vendor"),
    Route(GPU, "auto"),
    Route(GPU, "vendor"),
    Route(GPU, "vendor", is_batched=False),
)

every_route = pytest.mark.parametrize(
    "route", [pytest.param(route, id=str(route), marks=route.device.marks) for route in ROUTES]
)
# An order at which only the GPU has yet other eliminations.
MEDIUM_ORDER = pytest.param(60, marks=pytest.mark.gpu)
every_dtype = pytest.mark.parametrize("dtype", DTYPES)


def is_complex(dtype):
    return np.dtype(dtype).kind == "c"


def normal(rng, dtype, *shape):
    """In double precision, and complex if the type is."""
    parts = rng.standard_normal((2, *shape))
    return parts[0] + 1j * parts[1] if is_complex(dtype) else parts[0]


def band_solution(route, a, b, width):
    banded = route if route.device is CPU else Route(route.device, "auto")
    return banded(lapack.gbsv, stored(a, width, width), b, kl=width, ku=width)
