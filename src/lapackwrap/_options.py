"""The options of `lapack` and `blas`: their types, and the flags that they become."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from lapackwrap import _flags

# An ndarray, a buffer, a list, or any array with DLPack or the CUDA array interface.
Array: TypeAlias = Any
Out: TypeAlias = Array | tuple[Array | None, ...] | None
Stream: TypeAlias = Any
Path: TypeAlias = Literal["auto", "vendor", "kernel"]
Trans: TypeAlias = Literal["N", "T", "C"]
Side: TypeAlias = Literal["L", "R"]

_TRANS = {"N": 0, "T": _flags.TRANS, "C": _flags.CONJ_TRANS}
_TRANS_B = {"N": 0, "T": _flags.TRANS_B, "C": _flags.CONJ_TRANS_B}
CHOICES: dict[str, Mapping[Any, int]] = {
    "trans": _TRANS,
    "trans_a": _TRANS,
    "trans_b": _TRANS_B,
    "side": {"L": 0, "R": _flags.RIGHT},
    "sort": {
        None: 0,
        "lhp": _flags.SORT_LHP,
        "rhp": _flags.SORT_RHP,
        "iuc": _flags.SORT_IUC,
        "ouc": _flags.SORT_OUC,
    },
    "reorder": {
        None: 0,
        "rcm": _flags.REORDER_RCM,
        "amd": _flags.REORDER_AMD,
        "metis": _flags.REORDER_METIS,
    },
}


def choice(routine: str, option: str, value: object) -> int:
    try:
        return CHOICES[option][value]
    except (KeyError, TypeError):
        choices = ", ".join(map(repr, CHOICES[option]))
        raise ValueError(f"{routine}: {option} must be one of {choices}, not {value!r}") from None


def switch(routine: str, option: str, value: object) -> bool:
    # LAPACK's letters are all true, so lower="U" or vectors="N" would mean their opposite.
    if isinstance(value, str):
        raise TypeError(f"{routine}: {option} must be True or False, not {value!r}")
    return bool(value)


def triangle(routine: str, lower: bool) -> int:
    return 0 if switch(routine, "lower", lower) else _flags.UPPER


def pivoting(routine: str, pivot: bool) -> int:
    return 0 if switch(routine, "pivot", pivot) else _flags.NO_PIVOT


def triangular(routine: str, lower: bool, trans: Trans, unit_diagonal: bool) -> int:
    unit = _flags.UNIT_DIAGONAL if switch(routine, "unit_diagonal", unit_diagonal) else 0
    return triangle(routine, lower) | choice(routine, "trans", trans) | unit
