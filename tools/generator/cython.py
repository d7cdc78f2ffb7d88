"""The Cython modules: `core` from the header, `single` and `batched` from the descriptions."""

import re
import textwrap

from generator import header, shapes
from spec import ROUTINES
from spec.model import Array, Routine, Trait

_ELEMENTS = {Trait.REAL: "real", Trait.COMPLEX: "complex_scalar", Trait.INT32: "int32_t"}
_BATCH_RANKS = {"single": 0, "batched": 1}


def header_text() -> str:
    return textwrap.indent(header.without_comments(), "    ")


def header_enums() -> str:
    return "\n\n".join(
        "\n        ".join([f"    enum:  # {name}", *members])
        for name, members in header.enums().items()
    )


def _core_signature(function: header.Function) -> str:
    name, returns, parameters = function
    return f"cdef {returns}lw_{name}({', '.join(parameters)}) noexcept nogil"


def core_declarations() -> str:
    return "\n".join(map(_core_signature, header.functions()))


def capsule_entries() -> str:
    return "\n".join(f"        lw_{function.name}," for function in header.functions())


def linked_declarations() -> str:
    return "\n".join(
        f'    {returns}linked_{name} "lw_{name}"({", ".join(parameters)})'
        for name, returns, parameters in header.functions()
    )


def _core_function(function: header.Function) -> str:
    names = (re.split(r"\W", parameter)[-1] for parameter in function.parameters)
    call = f"linked_{function.name}({', '.join(names)})"
    statement = call if function.returns == "void " else f"return {call}"
    return f"{_core_signature(function)}:\n    {statement}"


def core_functions() -> str:
    return "\n\n\n".join(map(_core_function, header.functions()))


def _array(array: Array, position: int, qualifier: str, batch_rank: int) -> tuple[str, str]:
    element = next((name for trait, name in _ELEMENTS.items() if trait in array.traits), "scalar")
    element, name, rank = qualifier + element, array.name, len(shapes.axes(array)) + batch_rank
    if rank == 0:
        return f"{element} *{name}", f"FROM_POINTER(arrays + {position}, {name})"
    return (
        f"{element}[{', '.join(':' * rank)}] {name}",
        f"FROM_VIEW(arrays + {position}, {name}, {rank}, <{element} *>NULL)",
    )


def _arguments(routine: Routine, module: str) -> list[tuple[str, str]]:
    """The declaration of each, and the expression that hands it to the core."""
    count, batch_rank = len(routine.inputs), _BATCH_RANKS[module]
    arrays = [
        _array(array, i, "const " if i < count else "", batch_rank)
        for i, array in enumerate(routine.operands)
    ]
    parameters = [
        (f"scalar {p.name}", f"FROM_SCALAR({p.name})")
        if p.kind.name == "scalar"
        else (f"{p.kind.in_c} {p.name}", p.name)
        for p in routine.parameters
    ]
    return [*arrays[:count], *parameters, *arrays[count:]]


def _returns_info(routine: Routine, module: str) -> bool:
    return routine.has_info and module == "single"


def _view_signature(routine: Routine, module: str) -> str:
    declarations = [declaration for declaration, _ in _arguments(routine, module)]
    if _returns_info(routine, module):
        declarations.pop()
    return f"cdef int {routine.name}({', '.join(declarations)}, unsigned flags) noexcept nogil"


def _view_function(routine: Routine, module: str) -> str:
    expressions = ", ".join(expression for _, expression in _arguments(routine, module))
    call = f"core.lw_{routine.name}(NULL, {expressions}, flags)"
    body = [f"return {call}"]
    if _returns_info(routine, module):
        body = [
            "cdef int32_t verdict = 0",
            "cdef int32_t *info = &verdict",
            f"cdef int status = {call}",
            "return status if status < 0 else verdict",
        ]
    arrays = f"cdef core.lw_array[{len(routine.operands)}] arrays"
    return "\n    ".join([f"{_view_signature(routine, module)}:", arrays, *body])


def view_declarations(module: str) -> str:
    return "\n".join(_view_signature(routine, module) for routine in ROUTINES.values())


def view_functions(module: str) -> str:
    return "\n\n\n".join(_view_function(routine, module) for routine in ROUTINES.values())
