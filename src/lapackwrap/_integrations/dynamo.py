"""Lets `torch.compile` put the functions of `linalg` in its graph without reading their code."""

from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

_OLDEST_VERSION = "2.6"
_CONSTANTS = (bool, int, float, str, type(None))


def register(linalg: ModuleType) -> None:
    import torch

    if torch.__version__ < _OLDEST_VERSION:
        return
    for name in linalg.__all__:
        if isinstance(function := getattr(linalg, name), FunctionType):
            substitute = torch.compiler.substitute_in_graph(function, skip_signature_check=True)
            substitute(_stand_in(function))


def _stand_in(function: Callable[..., Any]) -> Callable[..., Any]:
    import torch

    takes_errors = "options" in function.__annotations__

    def in_graph(*arguments: Any, **options: Any) -> Any:
        return function(*arguments, **({"errors": "nan"} if takes_errors else {}) | options)

    torch.compiler.allow_in_graph(in_graph)
    outside_graph = torch.compiler.disable(function)

    def choose(*arguments: Any, **options: Any) -> Any:
        needs_values = options.get("errors") == "raise" or options.get("out") is not None
        given = _leaves([*arguments, *options.values()])
        tensors = [x for x in given if not isinstance(x, _CONSTANTS)]
        if needs_values or not tensors or not all(isinstance(x, torch.Tensor) for x in tensors):
            return outside_graph(*arguments, **options)
        return in_graph(*arguments, **options)

    return choose


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in _leaves(item)]
    return [value]
