from collections.abc import Sequence
from typing import Any, Final

from numpy.typing import NDArray
from typing_extensions import disjoint_base

CPU: Final[int]

@disjoint_base
class View:
    defect: str | None
    def __init__(
        self,
        array: Any,
        pointer: int,
        dtype: str,
        device: int,
        shape: Sequence[int],
        strides: Sequence[int] | None,
        unit: int = 1,
        *,
        readonly: bool = False,
        owner: object = None,
    ) -> None: ...
    @property
    def array(self) -> Any: ...
    @property
    def pointer(self) -> int: ...
    @property
    def dtype(self) -> str: ...
    @property
    def device(self) -> int: ...
    @property
    def ndim(self) -> int: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def itemsize(self) -> int: ...
    @property
    def readonly(self) -> bool: ...
    def span(self, itemsize: int) -> int: ...
    def conjugate(self) -> None: ...
    def with_layout(
        self, shape: Sequence[int], strides: Sequence[int] | None, offset: int = 0
    ) -> View: ...

def are_plain_matrices(one: object, other: object) -> bool: ...
def view_of(array: NDArray[Any]) -> View: ...
