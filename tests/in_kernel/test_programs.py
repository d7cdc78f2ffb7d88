"""The examples, and the manual's programs, that solve inside a kernel."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from .compilers import compile_cubin, numba_cuda

EXAMPLES = Path(__file__).parents[2] / "examples"
MANUAL = EXAMPLES.parent / "docs" / "device.md"


def listing(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL.read_text(), re.S)[1]


def figures(example):
    output = subprocess.check_output([sys.executable, "main.py"], cwd=EXAMPLES / example, text=True)
    return {name: float(x) for name, x in (line.split(": ") for line in output.splitlines())}


@pytest.mark.wide
def test_the_raw_kernel_compiles():
    cubin, log = compile_cubin((EXAMPLES / "rawkernel_kriging" / "kriging.cu").read_text())
    assert cubin and not log, log


@pytest.mark.gpu
def test_kriging_agrees_with_numpy():
    found = figures("rawkernel_kriging")
    assert found["failed"] == 0
    assert found["difference from NumPy"] < 1e-11


@pytest.mark.gpu
def test_newton_converges_in_every_cell():
    numba_cuda()
    found = figures("numba_newton")
    assert found["failed"] == 0
    assert found["largest residual"] < 1e-12


def test_the_manuals_kernel_compiles():
    cubin, log = compile_cubin(listing("cpp"))
    assert cubin and not log, log


@pytest.mark.gpu
def test_the_manuals_numba_program_solves():
    numba_cuda()
    scope = {"__name__": "manual"}
    exec(listing("python"), scope)
    distances = np.subtract.outer(np.arange(12), np.arange(12))
    a = 1 / (1 + distances**2) + np.arange(1000)[:, None, None] * np.eye(12)
    assert not scope["info"].copy_to_host().any()
    assert np.abs(a @ scope["x"].copy_to_host()[:, :, None] - 1).max() < 1e-13
