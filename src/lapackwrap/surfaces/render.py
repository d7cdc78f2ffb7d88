"""Fills the templates beside this file from lapackwrap.h and table.txt.

Usage: render.py HEADER OUTPUT...
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from Cython import Tempita

HERE = Path(__file__).parent
RANKS = {"number": 0, "vector": 1, "matrix": 2}
ELEMENT_TYPES = {"": "scalar", "real": "real", "complex": "complex_scalar", "int": "int32_t"}


@dataclass(frozen=True)
class Parameter:
    type: str  # ends in a space or a star, so that a name can follow it
    name: str

    def __str__(self) -> str:
        return self.type + self.name


@dataclass(frozen=True)
class Function:
    """A prototype of the header, with the table's description of its operands."""

    name: str
    returns: str
    parameters: list[Parameter]
    operands: str

    @property
    def has_info(self) -> bool:
        return any(parameter.name == "info" for parameter in self.parameters)


@dataclass(frozen=True)
class Argument:
    """A parameter of single or batched, and the expression that hands it to the core."""

    declaration: str
    expression: str


def parse_parameters(text: str) -> list[Parameter]:
    return [Parameter(*pair) for pair in re.findall(r"\s*([^,]*[ *])(\w+)(?:,|$)", text)]


def read_functions(header: str, table: str) -> list[Function]:
    prototypes = {
        name: (returns, parse_parameters(" ".join(parameters.split())))
        for returns, name, parameters in re.findall(r"^LW_API (.*?)lw_(\w+)\(([^)]*)", header, re.M)
    }
    rows = re.findall(r"^(\w+) *(.*)$", table, re.M)
    if unmatched := prototypes.keys() ^ {name for name, _ in rows}:
        raise SystemExit(f"lapackwrap.h and table.txt disagree about {sorted(unmatched)}")
    return [Function(name, *prototypes[name], operands) for name, operands in rows]


def read_enums(header: str) -> dict[str, list[str]]:
    return {
        name: re.findall(r"(LW_\w+) =", body)
        for name, body in re.findall(r"typedef enum (\w+) \{(.*?)\}", header, re.S)
    }


def operands_of(function: Function) -> Iterator[tuple[str, int]]:
    """The qualified element type and the rank of each array of a call."""
    for qualifier, side in zip(("const ", ""), function.operands.split("->"), strict=True):
        for operand in side.split(","):
            kind, _, shape = operand.strip().rpartition(" ")
            yield qualifier + ELEMENT_TYPES[kind], RANKS[shape]
    if function.has_info:
        yield "int32_t", 0


def array_argument(name: str, slot: int, element: str, rank: int) -> Argument:
    if rank == 0:
        return Argument(f"{element} *{name}", f"FROM_POINTER(arrays + {slot}, {name})")
    return Argument(
        f"{element}[{', '.join(':' * rank)}] {name}",
        f"FROM_VIEW(arrays + {slot}, {name}, {rank}, <{element} *>NULL)",
    )


def arguments_of(function: Function, batch_rank: int) -> list[Argument]:
    """Everything between the context and the flags."""
    parameters = function.parameters[1:-1]
    names = [parameter.name for parameter in parameters if "lw_array" in parameter.type]
    arrays = {
        name: array_argument(name, slot, element, rank + batch_rank)
        for slot, (name, (element, rank)) in enumerate(
            zip(names, operands_of(function), strict=True)
        )
    }

    def scalar_argument(parameter: Parameter) -> Argument:
        if parameter.type == "lw_scalar ":
            return Argument(f"scalar {parameter.name}", f"FROM_SCALAR({parameter.name})")
        return Argument(str(parameter), parameter.name)

    return [arrays.get(parameter.name) or scalar_argument(parameter) for parameter in parameters]


def signature_of(function: Function, batch_rank: int) -> str:
    arguments = arguments_of(function, batch_rank)
    if function.has_info and batch_rank == 0:
        arguments.pop()  # one matrix's info is the return value
    declarations = ", ".join(argument.declaration for argument in arguments)
    return f"cdef int {function.name}({declarations}, unsigned flags) noexcept nogil"


def render(output: Path, header: str, functions: list[Function]) -> None:
    batch_ranks = {"single": 0, "batched": 1}
    stem = "views" if output.stem in batch_ranks else output.stem
    text = Tempita.sub(  # type: ignore[no-untyped-call]
        (HERE / f"{stem}{output.suffix}.in").read_text(),
        header=header,
        enums=read_enums(header),
        functions=functions,
        dense=[function for function in functions if function.operands],
        batch_rank=batch_ranks.get(output.stem),
        arguments_of=arguments_of,
        signature_of=signature_of,
        commas=lambda items: ", ".join(map(str, items)),
    )
    # An unchanged file keeps its date, so that what depends on it is not rebuilt.
    if not output.exists() or output.read_text() != text:
        output.write_text(text)


def main(header_path: str, *outputs: str) -> None:
    text = re.sub(r" */\*.*?\*/", "", Path(header_path).read_text(), flags=re.S)
    header = re.sub(r"\n\s*\n", "\n", text).strip()
    functions = read_functions(header, (HERE / "table.txt").read_text())
    for output in outputs:
        render(Path(output), header, functions)


if __name__ == "__main__":
    main(*sys.argv[1:])
