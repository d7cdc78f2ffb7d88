from collections.abc import Callable
from typing import Any, final

from lapackwrap._arrays.axes import Core
from lapackwrap.linalg._calls.failures import Failures
from lapackwrap.linalg._types import Array, Options, Results

@final
class Direct:
    def __init__(
        self,
        name: str,
        routine: str,
        cores: tuple[Core, ...],
        results: str,
        named: type[tuple[Any, ...]] = ...,
        wrapped: str = "",
        failures: Failures | None = None,
        retries: bool = False,
        promote: Callable[..., str] | None = None,
        finite: str = "",
    ) -> None: ...
    def run(
        self,
        options: Options,
        inputs: tuple[Array, ...],
        flags: int = 0,
        check_finite: bool = True,
        parameters: tuple[float | None, ...] = (),
        /,
    ) -> Any: ...
    def inspect(
        self, options: Options, flags: int, check_finite: bool, inputs: Results, results: Results
    ) -> Results: ...
    def __call__(self, name: str, options: Options, *arguments: Any) -> Results: ...
