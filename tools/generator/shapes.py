"""Reads the formulas of shapes, and spells them for the planner and for people."""

import ast

from spec.model import Array, Trait

_FUNCTIONS = {"min": "lw_min", "max": "lw_max", ast.Add: "lw_plus", ast.Sub: "lw_minus"}
_TYPE_WORDS = {Trait.REAL: " real", Trait.COMPLEX: " complex", Trait.INT32: " int32"}


def _parse(formula: str) -> ast.expr:
    return ast.parse(formula, mode="eval").body


def axes(array: Array) -> list[str]:
    """The formula of each."""
    shape = _parse(f"[{array.shape}]")
    assert isinstance(shape, ast.List) and len(shape.elts) <= 2, f"{array.name} has too many axes"
    return [ast.unparse(axis) for axis in shape.elts]


def names_in(formula: str) -> set[str]:
    return {node.id for node in ast.walk(_parse(formula)) if isinstance(node, ast.Name)}


def in_c(formula: str | ast.expr, variables: dict[str, str]) -> str:
    """`variables` has the C expression for each name that may occur."""
    node = _parse(formula) if isinstance(formula, str) else formula
    match node:
        case ast.Constant(int(number)):
            return str(number)
        case ast.Name(name) if name in variables:
            return variables[name]
        case ast.BinOp(x, ast.Add() | ast.Sub() as operator, y):
            return f"{_FUNCTIONS[type(operator)]}({in_c(x, variables)}, {in_c(y, variables)})"
        case ast.Call(ast.Name("min" | "max" as function), [x, y]):
            return f"{_FUNCTIONS[function]}({in_c(x, variables)}, {in_c(y, variables)})"
        case ast.IfExp(ast.Name(flag), x, y):
            return f"flags & LW_{flag} ? {in_c(x, variables)} : {in_c(y, variables)}"
    raise ValueError(f"{ast.unparse(node)!r} is not a size; see Array in spec/model.py")


def usual_axes(array: Array) -> list[str]:
    """The formulas that hold when no flag is given."""
    nodes = map(_parse, axes(array))
    return [ast.unparse(node.orelse if isinstance(node, ast.IfExp) else node) for node in nodes]


def subject(name: str, array: Array) -> str:
    """What has the array's shape."""
    return f"op({name})" if array.traits & (Trait.OP_A | Trait.OP_B) else name


def type_word(array: Array) -> str:
    return "".join(word for trait, word in _TYPE_WORDS.items() if trait in array.traits)
