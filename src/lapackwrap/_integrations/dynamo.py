"""Lets `torch.compile` put the functions of `linalg` in its graph without reading their code."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType, ModuleType
from typing import Any

_CONSTANTS = (bool, int, float, str, type(None))


def register(linalg: ModuleType) -> None:
    import torch

    from lapackwrap._integrations import traced

    try:
        traced.load("torch")  # a saved program needs the operator before any call is made
    except traced.TooOld:
        return
    for name in linalg.__all__:
        if isinstance(function := getattr(linalg, name), FunctionType):
            substitute = torch.compiler.substitute_in_graph(function, skip_signature_check=True)
            substitute(_stand_in(function))


def _stand_in(function: Callable[..., Any]) -> Callable[..., Any]:
    import torch

    takes_errors = "options" in function.__annotations__

    def in_graph(level: int, *arguments: Any, **options: Any) -> Any:
        defaults = {"errors": "nan"} if takes_errors else {}
        options = defaults | {key: _fixed(value) for key, value in options.items()}
        with _in_dual_level(level):
            return function(*map(_fixed, arguments), **options)

    torch.compiler.allow_in_graph(in_graph)
    dual_level = torch.compiler.assume_constant_result(_dual_level)
    outside_graph = torch.compiler.disable(function)

    def choose(*arguments: Any, **options: Any) -> Any:
        needs_values = options.get("errors") == "raise" or options.get("out") is not None
        given = _leaves([*arguments, *options.values()])
        tensors = [x for x in given if not isinstance(x, _CONSTANTS)]
        if needs_values or not tensors or not all(isinstance(x, torch.Tensor) for x in tensors):
            return outside_graph(*arguments, **options)
        return in_graph(dual_level(), *arguments, **options)

    return choose


def _fixed(value: Any) -> Any:
    """A number that the compiler has made a symbol goes back to its value."""
    import torch

    return {torch.SymInt: int, torch.SymFloat: float}.get(type(value), lambda x: x)(value)


def _dual_level() -> int:
    """0 in forward mode, and otherwise -1."""
    from torch.autograd import forward_ad

    return int(forward_ad._current_level)


@contextmanager
def _in_dual_level(level: int) -> Iterator[None]:
    """A graph enters forward mode without telling Python, where tangents would then be missed."""
    from torch.autograd import forward_ad

    if level <= forward_ad._current_level:
        yield
        return
    forward_ad._current_level = level
    try:
        yield
    finally:
        forward_ad._current_level = -1


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in _leaves(item)]
    return [value]
