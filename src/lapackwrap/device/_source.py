"""Calls of lapackwrap_device.cuh, and the CUDA source through which a kernel makes one.

Only integers and names from this package are written into the source.
"""

import dataclasses
import hashlib
import os
from typing import Any, Literal

import numpy as np

from lapackwrap._paths import get_include

# An axis whose length the array tells at run time.
ANY = -1
AXES = 3

C_TYPES = {
    "float32": "float",
    "float64": "double",
    "complex64": "detail::complex<float>",
    "complex128": "detail::complex<double>",
    "int32": "int",
}


@dataclasses.dataclass(frozen=True)
class Operand:
    """An argument for one matrix: to the header, a view or a pointer to consecutive entries."""

    name: str
    shape: tuple[int, ...]
    kind: Literal["element", "real", "index"] = "element"
    is_view: bool = False
    is_written: bool = True
    # For right-hand sides, the axis that counts them, which a single one may lack.
    count_axis: int | None = None

    def read_only(self) -> "Operand":
        return dataclasses.replace(self, is_written=False)

    def dtype(self, element: np.dtype[Any]) -> np.dtype[Any]:
        if self.kind == "index":
            return np.dtype(np.int32)
        return np.finfo(element).dtype if self.kind == "real" else element

    def as_single(self) -> "Operand":
        """The same with one right-hand side, unless the solver was told another number."""
        return dataclasses.replace(self, shape=tuple(1 if n == ANY else n for n in self.shape))


@dataclasses.dataclass(frozen=True)
class Routine:
    name: str
    options: tuple[str, ...]
    operands: tuple[Operand, ...]


@dataclasses.dataclass(frozen=True)
class HeaderCall:
    routine: Routine
    dtype: np.dtype[Any]
    threads: int | None  # of the block, or None at thread level
    matrices: int

    def source(self) -> tuple[str, str]:
        """The name and text of a C function, which takes each operand as a stack of matrices."""
        execution = "thread" if self.threads is None else f"block<{self.threads}, {self.matrices}>"
        options = " | ".join(f"device::{option}" for option in self.routine.options) or "0"
        operands = self.routine.operands
        lines = [
            "using namespace lapackwrap;",
            f"using execution = device::{execution};",
            f"int index = {'execution::matrix_index()' if self.matrices > 1 else 0};",
            *(line for operand in operands for line in self._receive(operand)),
            f"return device::{self.routine.name}<execution, {options}>("
            + ", ".join(o.name if o.is_view else f"{o.name}.data" for o in operands)
            + ");",
        ]
        parameters = ", ".join(
            f"char *{o.name}_data, " + ", ".join(f"long long {word}" for word in _words(o))
            for o in operands
        )
        definition = f"({parameters}) {{\n" + "".join(f"    {line}\n" for line in lines) + "}\n"
        name = (
            f"lapackwrap_{self.routine.name}_{hashlib.sha256(definition.encode()).hexdigest()[:16]}"
        )
        return name, f'{_includes()}extern "C" __device__ int {name}{definition}'

    def _receive(self, operand: Operand) -> list[str]:
        name, words = operand.name, _words(operand)
        element = ("" if operand.is_written else "const ") + C_TYPES[operand.dtype(self.dtype).name]
        rows, cols = (*operand.shape, 1)[:2]
        conditions = [f"{name}.fits"] + [f"{name}.is_consecutive()"] * (not operand.is_view)
        if name == "work":
            conditions.append(f"work.count >= {rows}")
            rows = ANY
        array = f"{{{name}_data, {{{', '.join(words[:AXES])}}}, {{{', '.join(words[AXES:])}}}}}"
        return [
            f"detail::operand<{element}, {rows}, {cols}> {name}({array}, {self.matrices}, index);",
            f"if (!({' && '.join(conditions)})) return detail::bad_shape;",
        ]


def _words(operand: Operand) -> list[str]:
    return [f"{operand.name}_{what}{axis}" for what in ("size", "stride") for axis in range(AXES)]


def _includes() -> str:
    # numba-cuda has no include path but a global one, and #include has no escapes.
    folder = get_include()
    if '"' in folder or not folder.isprintable():
        raise ImportError(f"CUDA source cannot include headers from {folder!r}")
    headers = "lapackwrap_device.cuh", "lapackwrap_detail/arrays.cuh"
    return "".join(f'#include "{os.path.join(folder, header)}"\n' for header in headers)
