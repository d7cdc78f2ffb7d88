"""Imports and includes go one way. Those inside functions, stubs and Cython count too."""

import graphlib
import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[1] / "src"

# A folder may import itself and those before it. Modules outside the folders are in no layer.
LAYERS = ["_arrays", "_bridge", "blas", "lapack", "_numba", "_integrations", "linalg", "device"]

IMPORT = re.compile(
    r"^ *(?:from +(?P<origin>[\w.]+) +)?c?import +(?P<names>\([^)]*\)|.*)", re.MULTILINE
)


def imports_under(root):
    """Module -> the modules under `root` that it imports. A .pxd or .pyi is part of its module."""
    texts = {}
    for path in sorted(root.rglob("*")):
        built = path.with_suffix("") if path.name.endswith(".py.in") else path
        if built.suffix in (".py", ".pyi", ".pyx", ".pxd"):
            module = ".".join(built.relative_to(root).with_suffix("").parts)
            texts.setdefault(module.removesuffix(".__init__"), []).append(path.read_text())
    return {
        module: set(imported("\n".join(parts), texts)) & set(texts) - {module}
        for module, parts in texts.items()
    }


def imported(text, modules):
    for origin, names in IMPORT.findall(text):
        assert not origin.startswith("."), "relative imports would not be followed"
        for name in re.findall(r"[\w.*]+", names):
            whole = f"{origin}.{name}" if origin else name
            yield whole if whole in modules else origin


def find_circle(imports):
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def layer_of(module):
    folder = module.removeprefix("lapackwrap.").partition(".")[0]
    return LAYERS.index(folder) if folder in LAYERS else None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("b.py", "def late():\n    from top import a\n"),
        ("b.py", "import os, top.a\n"),
        ("b.pxd", "from top.a cimport (\n    one,\n    two,\n)\n"),
    ],
)
def test_a_circle_is_found(tmp_path, name, text):
    (tmp_path / "top").mkdir()
    (tmp_path / "top" / "a.py").write_text("from top.b import thing\n")
    (tmp_path / "top" / name).write_text(text)
    assert set(find_circle(imports_under(tmp_path))) == {"top.a", "top.b"}


def test_imports_form_no_circle():
    imports = imports_under(SOURCE)
    assert "lapackwrap._bridge.call" in imports["lapackwrap._bridge.driver"]
    assert find_circle(imports) is None


def test_no_folder_imports_a_higher_one():
    imports = imports_under(SOURCE)
    pairs = [(module, other) for module, others in imports.items() for other in others]
    layered = [pair for pair in pairs if None not in map(layer_of, pair)]
    assert layered
    assert [
        (module, other) for module, other in layered if layer_of(other) > layer_of(module)
    ] == []


# The same for the folders of the core. Files outside them are its entry, and may include any.
CORE_LAYERS = ["include", "base", "kernels", "plan", "cpu", "cuda", "compose"]


def includes_of_core():
    core = SOURCE / "core"
    files = [path for path in core.rglob("*") if path.suffix in (".c", ".h", ".cu", ".cuh", ".inc")]
    return {
        path.relative_to(core): {
            found.resolve().relative_to(core)
            for name in re.findall(r'#include "(.+?)"', path.read_text())
            for found in [path.parent / name if (path.parent / name).exists() else core / name]
            if found.exists()
        }
        for path in files
    }


def test_includes_go_down_and_form_no_circle():
    includes = includes_of_core()
    assert find_circle(includes) is None
    pairs = {(a.parts[0], b.parts[0]) for a in includes if a.parent.name for b in includes[a]}
    assert ("cpu", "plan") in pairs and ("cuda", "cpu") not in pairs
    assert [pair for pair in pairs if CORE_LAYERS.index(pair[1]) > CORE_LAYERS.index(pair[0])] == []
