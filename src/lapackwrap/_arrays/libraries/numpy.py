"""ndarrays, and whatever NumPy can turn into one."""

import sys
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lapackwrap._arrays.libraries.base import Library
from lapackwrap._arrays.room import require_for_nested
from lapackwrap._arrays.view import CPU, View, view_of

_WITHOUT_MEMORY = (list, tuple, range, int, float, complex)


class NumPy(Library):
    xp = np

    def __init__(self, check_item: Callable[[Any], None]) -> None:
        self._check_item = check_item

    def device_of(self, array: Any) -> int:
        # numpy.ma is slow to import, and no masked array exists before it is.
        if isinstance(array, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())):
            raise TypeError("a masked array's mask would be ignored; pass .filled() or .data")
        return CPU

    def view(self, array: Any, device: int, stream: int | None) -> View:
        view = view_of(self.to_host(array))
        if isinstance(array, _WITHOUT_MEMORY):
            view.defect = f"a {type(array).__name__}"
        return view

    def view_for_writing(self, array: Any, device: int, stream: int | None) -> View:
        if not isinstance(array, np.ndarray):
            try:
                array = memoryview(array)
            except TypeError:
                raise TypeError(f"a {type(array).__name__} is no array or buffer") from None
        return view_of(np.asarray(array))

    def empty(
        self, shape: tuple[int, ...], dtype: str, device: int, stream: int | None
    ) -> tuple[Any, int]:
        result = np.empty(shape, dtype)
        return result, result.ctypes.data

    def astype(self, array: Any, dtype: str) -> Any:
        return np.require(array, dtype, ["ALIGNED", "ENSUREARRAY"])

    def to_host(self, array: Any, stream: Any = None) -> NDArray[Any]:
        if not isinstance(array, (list, tuple, range)):
            return np.asarray(array)
        require_for_nested(array)
        values = np.asarray(array)  # which refuses a list that holds itself
        if "torch" in sys.modules:
            self._check_items(array)
        return values

    def _check_items(self, level: Sequence[Any]) -> None:
        """NumPy reads the tensors in a list without a word about their tangents or a trace."""
        while kinds := set(map(type, level)) - {float, int, complex}:
            if kinds - {list, tuple}:
                for item in level:
                    self._check_item(item)
            level = [*chain.from_iterable(x for x in level if isinstance(x, list | tuple))]

    def from_host(self, values: NDArray[Any], like: Any, dtype: str | None = None) -> Any:
        return np.asarray(values, dtype)
