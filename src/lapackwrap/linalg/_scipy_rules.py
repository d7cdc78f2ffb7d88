"""Where scipy.linalg's conventions differ from NumPy's."""

from operator import index
from typing import Any

from lapackwrap._arrays.generic import shape_of
from lapackwrap._flags import CONJ_TRANS, TRANS
from lapackwrap._options import Array

_SINGLE = frozenset(
    {"bool", "int8", "uint8", "int16", "uint16", "float16", "bfloat16", "float32", "complex64"}
)
_TRANSPOSES: dict[int | str, int] = {
    0: 0,
    1: TRANS,
    2: CONJ_TRANS,
    "N": 0,
    "T": TRANS,
    "C": CONJ_TRANS,
}


def arithmetic_type(*names: str, force_complex: bool = False) -> str:
    """The least LAPACK type that holds all of these dtypes, or failing that the widest."""
    is_single = _SINGLE.issuperset(names)
    if force_complex or any(name.startswith("complex") for name in names):
        return "complex64" if is_single else "complex128"
    return "float32" if is_single else "float64"


def transpose_flag(name: str, trans: int | str) -> int:
    if trans not in _TRANSPOSES:
        raise ValueError(f"{name}: trans must be 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")
    return _TRANSPOSES[trans]


def index_range(name: str, option: str, given: Any, a: Array) -> tuple[int, int]:
    """The first and last eigenvalue of `a` that are wanted, counted from 1 and not from 0."""
    try:
        low, high = map(index, given)
    except (TypeError, ValueError):
        raise ValueError(f"{name}: {option} must be two integers, not {given!r}") from None
    n = (shape_of(a) or (0,))[-1]
    if low < 0 or low > high or high >= n:
        raise ValueError(
            f"Requested eigenvalue indices are not valid ({name}: {option} is ({low}, {high}), "
            f"but 0 <= start <= end <= {n - 1} must hold)"
        )
    return low + 1, high + 1
