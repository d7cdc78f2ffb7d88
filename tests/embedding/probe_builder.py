"""Writes and builds a Cython consumer of every routine that the installed .pxd files declare."""

import importlib.util
import re
from pathlib import Path

from consumers import PACKAGE, build_extension
from Cython import Tempita

TYPES = {
    "float32": {"scalar": "float32", "real": "float32", "complex_scalar": "complex64"},
    "float64": {"scalar": "float64", "real": "float64", "complex_scalar": "complex128"},
    "complex64": {"scalar": "complex64", "real": "float32", "complex_scalar": "complex64"},
    "complex128": {"scalar": "complex128", "real": "float64", "complex_scalar": "complex128"},
}

SETUP = """\
from Cython.Build import cythonize
from setuptools import setup

setup(ext_modules=cythonize("probe.pyx", language_level=3))
"""


def declarations(module):
    """The parameters of each routine, without context and flags."""
    text = (PACKAGE / f"{module}.pxd").read_text()
    pattern = r"^cdef int (?:lw_)?(\w+)\((?:lw_context \*context, )?(.*), \w+ flags\)"
    return {
        name: re.split(r", (?!:)", parameters)
        for name, parameters in re.findall(pattern, text, re.M)
    }


def view_call(module, name, parameters, types):
    elements = [
        parameter.removeprefix("const ").split("[")[0].split()[0] for parameter in parameters
    ]
    chosen = ", ".join(types[element] for element in dict.fromkeys(elements) if element in types)
    arguments = (
        f"<{types.get(element, element)} *>address(x[{i}])" if "*" in parameter else f"x[{i}]"
        for i, (parameter, element) in enumerate(zip(parameters, elements, strict=True))
    )
    return f"{module}.{name}[{chosen}]({', '.join(arguments)}, flags)"


def core_call(name, parameters):
    arguments, slot = [], 0
    for i, parameter in enumerate(parameters):
        if "lw_array" in parameter:
            arguments.append(f"describe(slots + {slot}, x[{i}])")
            slot += 1
        else:
            arguments.append(f"pair(x[{i}])" if "lw_scalar" in parameter else f"x[{i}]")
    return f"core.lw_{name}(NULL, {', '.join(arguments)}, flags)"


def build(folder):
    dispatchers = {
        f"{module}_{dtype}": {
            name: view_call(module, name, parameters, types)
            for name, parameters in declarations(module).items()
        }
        for module in ("single", "batched")
        for dtype, types in TYPES.items()
    }
    core = declarations("core")
    dispatchers["call_core"] = {
        name: core_call(name, core[name]) for name in declarations("single")
    }
    constants = re.findall(r"(LW_\w+) =", (PACKAGE / "include" / "lapackwrap.h").read_text())

    template = Path(__file__).with_name("probe.pyx.in").read_text()
    source = Tempita.sub(template, dispatchers=dispatchers, constants=constants)
    (folder / "probe.pyx").write_text(source)
    (folder / "setup.py").write_text(SETUP)
    build_extension(folder)

    spec = importlib.util.spec_from_file_location("probe", *folder.glob("probe.*.so"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
