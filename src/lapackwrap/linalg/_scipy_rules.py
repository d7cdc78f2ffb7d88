"""Where scipy.linalg's conventions differ from NumPy's."""

from lapackwrap._flags import CONJ_TRANS, TRANS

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
