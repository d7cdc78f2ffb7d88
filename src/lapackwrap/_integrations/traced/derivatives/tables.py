"""The tables that the other modules of this folder fill, by the name of a routine."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

Rule: TypeAlias = Callable[..., Any]
_F = TypeVar("_F", bound=Rule)


class Derivative(NamedTuple):
    rule: Rule
    needs: tuple[str, ...]


DERIVATIVES: dict[str, Derivative] = {}
ADJOINTS: dict[str, Rule] = {}
MAPS: dict[str, Rule] = {}


def _entering(table: dict[str, Any], names: tuple[str, ...], entry: Rule) -> Callable[[_F], _F]:
    def enter(rule: _F) -> _F:
        table.update(dict.fromkeys(names, entry(rule)))
        return rule

    return enter


def derivative(*routines: str, needs: str = "") -> Callable[[_F], _F]:
    """For a function of the call, its inputs, the results that it `needs` and the inputs' tangents.

    It returns the tangent of the result, or a tuple that has one for each result that the call
    wants. Trailing entries may be left off."""
    return _entering(DERIVATIVES, routines, lambda rule: Derivative(rule, tuple(needs.split())))


def adjoint_of(*routines: str) -> Callable[[_F], _F]:
    """For a routine that derivatives apply to tangents: a function of the call, the result's
    cotangent and the inputs, with None for the tangent. It returns the cotangent of that."""
    return _entering(ADJOINTS, routines, lambda rule: rule)


def linear_map(*names: str) -> Callable[[_F], _F]:
    """For the value of a map that has rules of its own, as a function of the call and inputs."""
    return _entering(MAPS, names, lambda rule: rule)
