"""The array libraries that we are timed beside."""

import functools
import importlib
import importlib.util
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.records import Settings

Function = Callable[..., Any]

# JAX would otherwise take most of the GPU's memory from the others.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


class Library:
    """NumPy or SciPy as it stands, and the base of the others."""

    def __init__(self, name: str, device: str) -> None:
        self.name, self.device = name, device
        self.module = importlib.import_module(name)

    def adopt(self, array: Any) -> Any:
        """The library's own array for one of NumPy's or CuPy's."""
        return array

    def specialize(self, function: Function, arrays: list[Any]) -> Function:
        """The fastest form of function(module, *arrays) for arrays like these."""
        return functools.partial(function, self.module)

    def wait(self, result: Any) -> None:
        pass


class CuPy(Library):
    def wait(self, result: Any) -> None:
        self.module.cuda.runtime.deviceSynchronize()


class Torch(Library):
    def adopt(self, array: Any) -> Any:
        return self.module.from_dlpack(array)

    def wait(self, result: Any) -> None:
        if self.device == "gpu":
            self.module.cuda.synchronize()


class Jax(Library):
    def __init__(self, name: str, device: str) -> None:
        super().__init__(name, device)
        importlib.import_module("jax.scipy.linalg")
        self.module.config.update("jax_enable_x64", True)
        # The default rounds float32 to TF32, which nobody else does here.
        self.module.config.update("jax_default_matmul_precision", "highest")
        self._compiled: dict[Any, Function] = {}

    def adopt(self, array: Any) -> Any:
        if self.device == "gpu":
            return self.module.dlpack.from_dlpack(array)
        return self.module.device_put(array, self.module.devices("cpu")[0])

    def specialize(self, function: Function, arrays: list[Any]) -> Function:
        """Only the shapes and types of `arrays` are used, so this can be done ahead."""
        jax = self.module
        key = (function, *((a.shape, np.dtype(a.dtype)) for a in arrays))
        if key not in self._compiled:
            place = jax.sharding.SingleDeviceSharding(jax.devices(self.device)[0])
            shapes = [jax.ShapeDtypeStruct(a.shape, a.dtype, sharding=place) for a in arrays]
            jitted = jax.jit(functools.partial(function, jax))
            self._compiled[key] = jitted.lower(*shapes).compile()
        compiled = self._compiled[key]
        # On the CPU, calls that are not waited for could overlap.
        return compiled if self.device == "gpu" else lambda *a: jax.block_until_ready(compiled(*a))

    def wait(self, result: Any) -> None:
        self.module.block_until_ready(result)


KINDS = {"cupy": CuPy, "torch": Torch, "jax": Jax}
PEERS = {"cpu": ("numpy", "scipy", "torch", "jax"), "gpu": ("cupy", "torch", "jax")}


@functools.cache
def library(name: str, device: str) -> Library:
    return KINDS.get(name, Library)(name, device)


def home(device: str) -> Library:
    """The library whose arrays we are given."""
    return library("cupy" if device == "gpu" else "numpy", device)


def wanted_peers(device: str, settings: Settings) -> list[str]:
    return [name for name in PEERS[device] if settings.peers is None or name in settings.peers]


def to_numpy(array: Any) -> Any:
    return array.get() if hasattr(array, "get") else array


def gpu_name() -> str | None:
    if not importlib.util.find_spec("cupy"):
        return None
    runtime = importlib.import_module("cupy").cuda.runtime
    try:
        return str(runtime.getDeviceProperties(0)["name"].decode())
    except runtime.CUDARuntimeError:
        return None
