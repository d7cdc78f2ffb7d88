"""The tables of docs/routines.md say what the descriptions in spec/ say."""

import inspect
import re
from pathlib import Path

import pytest

import lapackwrap
from spec import ROUTINES

PAGE = (Path(__file__).parents[2] / "docs" / "routines.md").read_text(encoding="utf-8")
IN_PYTHON = [routine for routine in ROUTINES.values() if routine.is_in_python]
COMMON_KEYWORDS = ("out", "copy", "threads", "stream", "path")


def section(module):
    return PAGE.partition(f"\n## `lapackwrap.{module}`")[2].partition("\n## ")[0]


def rows(module):
    """Routine -> its cells by heading. A name without arguments shares those before it."""
    found = {}
    for table in re.findall(r"(?:^\|.*\n)+", section(module), re.MULTILINE):
        headings, _, *lines = (line.split("|")[1:-1] for line in table.splitlines())
        for line in lines:
            cells = {key.strip(): cell.strip() for key, cell in zip(headings, line, strict=True)}
            arguments = None
            for name, own in re.findall(r"`(\w+)(?:\((.*?)\))?`", cells["Routine"]):
                arguments = own or arguments
                found[name] = cells | {"Arguments": arguments}
    return found


def quoted(names):
    return f"`{', '.join(names)}`" if names else ""


@pytest.mark.parametrize("module", ["lapack", "blas"])
def test_every_function_has_a_row_and_every_alias_a_mention(module):
    aliases = {alias for r in IN_PYTHON if r.module == module for alias in r.aliases}
    assert set(rows(module)) == set(getattr(lapackwrap, module).__all__) - aliases
    assert {alias for alias in aliases if f"`{alias}`" not in section(module)} == set()


@pytest.mark.parametrize("routine", IN_PYTHON, ids=lambda routine: routine.name)
def test_row(routine):
    row = rows(routine.module)[routine.name]
    function = getattr(getattr(lapackwrap, routine.module), routine.name)
    arguments = (
        name if parameter.default is parameter.empty else f"{name}={parameter.default!r}"
        for name, parameter in inspect.signature(function).parameters.items()
        if name not in COMMON_KEYWORDS
    )
    assert row["Arguments"] == ", ".join(arguments).replace("'", '"')
    if routine.module == "blas":
        assert row["Half precision"] == ("yes" if routine.takes_half else "")
    else:
        assert row["Results"] == quoted([result.name_in_python for result in routine.results])
        assert row["Over"] == quoted([result.over for result in routine.results if result.over])
