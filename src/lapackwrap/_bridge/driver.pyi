from collections.abc import Callable, Mapping
from typing import Any, Literal, SupportsComplex, SupportsFloat, TypeVar, final, overload

from typing_extensions import disjoint_base

from lapackwrap._bridge.call import Signature
from lapackwrap._bridge.plan import Probe as Probe

_Results = TypeVar("_Results", bound=tuple[Any, ...])

@disjoint_base
class Driver(Signature):
    def __call__(
        self,
        inputs: tuple[Any, ...],
        flags: int = 0,
        skip: int = 0,
        out: Any = None,
        copy: bool | None = None,
        threads: int | None = None,
        stream: Any = None,
        path: str | Probe = "auto",
        parameters: tuple[SupportsComplex | SupportsFloat | None, ...] = (),
        info: Literal["always", "failed", "never"] = "always",
        name: str | None = None,
        dtype: str | None = None,
        screen: Callable[[], None] | None = None,
    ) -> tuple[Any, ...]: ...

@final
class Routine(Driver):
    def __init__(self, name: str) -> None: ...
    @overload
    def quick(
        self,
        options: Mapping[str, object],
        a: object,
        b: object = None,
        flags: int = 0,
        skip: int = 0,
        /,
    ) -> Any: ...
    @overload
    def quick(
        self,
        options: Mapping[str, object],
        a: object,
        b: object,
        flags: int,
        skip: int,
        cls: type[_Results],
        /,
    ) -> _Results | None: ...
