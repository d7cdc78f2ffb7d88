"""The routines' part of lapackwrap.h, and the table of all its functions for C extensions."""

import inspect
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from generator import shapes, text
from spec import FAMILIES, OTHER_PLACES, ROUTINES
from spec.model import Array, Choice, CoreFlag, Routine, Trait

TEMPLATE = Path(__file__).resolve().parents[2] / "src/core/include/lapackwrap.h.in"


class Function(NamedTuple):
    name: str  # without lw_
    returns: str  # ends in a space or a star, so that a name can follow it
    parameters: list[str]


def function_of(routine: Routine) -> Function:
    parameters = [
        "lw_context *context",
        *(f"const lw_array *{array.name}" for array in routine.inputs),
        *(f"{parameter.kind.in_c} {parameter.name}" for parameter in routine.parameters),
        *(f"const lw_array *{array.name}" for array in routine.all_results),
        "uint32_t flags",
    ]
    return Function(routine.name, "int ", parameters)


def flags_of(routine: Routine, only_public: bool = False) -> list[str]:
    flags: list[str | None] = []
    for option in routine.options:
        if isinstance(option, Choice):
            flags += option.flags.values()
        elif not (only_public and isinstance(option, CoreFlag) and not option.is_public):
            flags.append(option.flag)
    return [f"LW_{flag}" for flag in dict.fromkeys(flags) if flag]


def _operand(array: Array) -> str:
    axes = shapes.usual_axes(array)
    words = f"{shapes.subject(array.name, array)} ({', '.join(axes)}){shapes.type_word(array)}"
    if Trait.OP_SIDE in array.traits and len(set(axes)) > 1:
        words += f" or with LW_RIGHT ({', '.join(reversed(axes))})"
    words += f" over {array.over}" if array.over else ""
    return text.unbroken(words + (" or null" if array.is_optional else ""))


def _prototype(routine: Routine) -> str:
    summary, *notes = text.paragraphs(routine, "C")
    sides = (", ".join(map(_operand, side)) for side in (routine.inputs, routine.results))
    if flags := flags_of(routine, only_public=True):
        notes.append(f"Flags: {', '.join(flags)}.")
    if routine.takes_half:
        notes.append("Takes half precision.")
    comment = text.comment([summary, " -> ".join(sides) + ".", *notes])
    parameters = function_of(routine).parameters
    return comment + "\n" + text.bracketed(f"LW_API int lw_{routine.name}(", parameters, ");")


def prototypes(module: str) -> str:
    sections = []
    for family in FAMILIES[module]:
        title, *notes = (inspect.getdoc(family) or "").split("\n\n")
        sections.append(text.comment([f"---- {title.removesuffix('.')} ----", *notes]))
        sections += [_prototype(ROUTINES[name]) for name in vars(family) if name in ROUTINES]
    return "\n\n".join(sections)


@cache
def without_comments() -> str:
    """The whole header, with no blank lines either."""
    whole = re.sub(r"\$(\w+)_prototypes", lambda m: prototypes(m[1]), TEMPLATE.read_text("utf-8"))
    return re.sub(r"\n\s*\n", "\n", re.sub(r" */\*.*?\*/", "", whole, flags=re.S)).strip()


def enums() -> dict[str, dict[str, str]]:
    """The value of each member of each."""
    return {
        name: dict(re.findall(r"(LW_\w+) = ([^,\n]*[^,\s])", body))
        for name, body in re.findall(r"typedef enum (\w+) \{(.*?)\}", without_comments(), re.S)
    }


def functions() -> list[Function]:
    """Every function of the header, in the order of their places."""
    places = OTHER_PLACES | {name: routine.place for name, routine in ROUTINES.items()}
    if sorted(places.values()) != list(range(len(places))):
        raise ValueError(f"the functions must take the places 0 to {len(places) - 1}, one each")
    found = re.findall(r"^LW_API (.*?)lw_(\w+)\((?:void\)|([^)]*))", without_comments(), re.M)
    declared = [
        Function(name, returns, re.findall(r"\w[^,]*", parameters))
        for returns, name, parameters in found
    ]
    return sorted(declared, key=lambda function: places[function.name])


def capsule_members() -> str:
    return "\n".join(
        text.bracketed(f"    {returns}(*{name})(", parameters or ["void"], ");")
        for name, returns, parameters in functions()
    )
