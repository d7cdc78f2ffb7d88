"""Builds other people's projects against the installed package, away from the checkout."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import lapackwrap

EXAMPLES = Path(__file__).parents[2] / "examples"
PACKAGE = Path(lapackwrap.__file__).resolve().parent
PYTHON = sys.executable


def run(*command, cwd=None, **variables):
    """The output of a command that must succeed."""
    environment = os.environ | {"PYTHONPATH": str(PACKAGE.parent)} | variables
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def copy_example(name, folder):
    ignored = shutil.ignore_patterns("build", "main", "*.so")
    return Path(shutil.copytree(EXAMPLES / name, folder / name, ignore=ignored))


def build_extension(project):
    # Unoptimised, because compiling is nearly all of these tests' time.
    run(PYTHON, "setup.py", "build_ext", "--inplace", cwd=project, CFLAGS="-O0 -g0")


def build_program(source, folder, *options):
    flags = shlex.split(run(PYTHON, "-m", "lapackwrap", "--cflags", "--libs"))
    run("cc", "-std=c11", *options, source, "-o", folder / "program", *flags)
    return folder / "program"


def figures(output):
    """Lines of the form `label: number`."""
    return {label: float(text) for label, text in (x.split(": ") for x in output.splitlines())}
