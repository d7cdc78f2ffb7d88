"""Turns the descriptions into text. Each `$name` in a template is one of the parts below."""

from collections.abc import Callable
from pathlib import Path
from string import Template

from generator import cython, header, planner, python


def parts(output: Path) -> dict[str, Callable[[], str]]:
    """Templates that serve two modules learn which one from the output's path."""
    module, package = output.stem, output.absolute().parent.name
    return {
        "lapack_prototypes": lambda: header.prototypes("lapack"),
        "blas_prototypes": lambda: header.prototypes("blas"),
        "capsule_members": header.capsule_members,
        "lowerings": planner.lowerings,
        "algorithms": planner.algorithms,
        "row_declarations": planner.row_declarations,
        "rows": planner.rows,
        "row_addresses": planner.row_addresses,
        "entry_points": planner.entry_points,
        "header_text": cython.header_text,
        "header_enums": cython.header_enums,
        "core_declarations": cython.core_declarations,
        "capsule_entries": cython.capsule_entries,
        "linked_declarations": cython.linked_declarations,
        "core_functions": cython.core_functions,
        "module": lambda: module,
        "view_declarations": lambda: cython.view_declarations(module),
        "view_functions": lambda: cython.view_functions(module),
        "flag_values": python.flag_values,
        "choices": python.choices,
        "result_tuples": python.result_tuples,
        "tuple_names": python.tuple_names,
        "forms": python.forms,
        "constant_options": python.constant_options,
        "functions": lambda: python.functions(package),
        "function_names": lambda: python.function_names(package),
        "public_names": lambda: python.public_names(package),
        "aliases": lambda: python.aliases(package),
    }


def render(template: Path, output: Path) -> None:
    source = Template(template.read_text("utf-8"))
    wanted = {name: part for name, part in parts(output).items() if f"${name}" in source.template}
    text = source.substitute({name: part() for name, part in wanted.items()})
    # An unchanged file keeps its date, so that what depends on it is not rebuilt.
    if not output.exists() or output.read_text("utf-8") != text:
        output.write_text(text, "utf-8")
