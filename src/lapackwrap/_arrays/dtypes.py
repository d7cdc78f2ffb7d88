"""The type in which a call computes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

HALF = ("float16", "bfloat16")
FULL = ("float32", "float64", "complex64", "complex128")
EXACT = ("bool", *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)))
WITHIN_INT32 = ("bool", "int8", "uint8", "int16", "uint16", "int32")


def common_dtype(
    name: str,
    operands: dict[str, str],
    is_product: bool,
    takes_half: bool,
    has_complex_scalar: bool,
    chosen: str | None,
) -> str:
    """Promotes as `numpy.matmul` does for products, and as `numpy.linalg` does for the rest.

    A `chosen` type overrides that, and takes operands of any precision."""
    allowed = HALF + FULL if takes_half else FULL
    for operand, dtype in operands.items():
        is_rounded = chosen is not None and dtype.startswith(("float", "bfloat", "complex"))
        if dtype not in allowed and dtype not in EXACT and not is_rounded:
            # NumPy's words, for programs that match on them.
            raise TypeError(
                f"{name}: {operand} is {dtype}, which is unsupported in linalg; "
                f"the types are {', '.join(allowed)}"
            )
    if chosen is not None:
        return chosen

    dtypes = set(operands.values())
    if dtypes.issubset(EXACT) or not is_product:
        dtypes = {"float64" if dtype in EXACT else dtype for dtype in dtypes}
    if has_complex_scalar:
        dtypes.add("complex64")
    if "bfloat16" in dtypes:
        if dtypes <= {"bfloat16", "bool", "int8", "uint8"}:
            return "bfloat16"
        dtypes = dtypes - {"bfloat16"} | {"float32"}
    return dtypes.pop() if len(dtypes) == 1 else np.result_type(*dtypes).name


def operand_dtype(name: str, common: str, result: str) -> str:
    """The type to give operands of type `common` so that their product has type `result`."""
    if result not in HALF + FULL or (common.startswith("complex") and "complex" not in result):
        raise TypeError(f"{name}: {common} operands cannot give a result of type {result}")
    return common if common in HALF and result == "float32" else result


def check_integers(name: str, operand: str, dtype: str, shape: Sequence[int]) -> None:
    # An empty list has no integer type to show.
    if dtype not in EXACT and 0 not in shape:
        raise TypeError(f"{name}: {operand} is {dtype}, not an integer type")


def real_dtype(name: str, operand: str, dtype: str, common: str) -> str:
    if dtype not in EXACT and not dtype.startswith(("float", "bfloat")):
        raise TypeError(f"{name}: {operand} is {dtype}, not a real type")
    return np.finfo(common).dtype.name


def name_of(dtype: Any) -> str:
    """The name of a dtype from any library."""
    name = str(dtype).removeprefix("torch.")
    return name if name in HALF + FULL else np.dtype(dtype).name
