"""NVRTC, nvcc and numba-cuda, none of which needs a GPU to compile."""

import importlib.util
import shutil
from pathlib import Path

import numpy as np
import pytest

import lapackwrap

OLDEST_ARCHITECTURE = "75"


def compile_cubin(source, architecture=OLDEST_ARCHITECTURE):
    """The cubin, or None, and the log."""
    nvrtc = pytest.importorskip("cuda.bindings.nvrtc", reason="needs cuda-python and NVRTC")
    _, program = nvrtc.nvrtcCreateProgram(source.encode(), b"user.cu", 0, [], [])
    options = [f"-arch=sm_{architecture}".encode(), f"-I{lapackwrap.get_include()}".encode()]
    (error,) = nvrtc.nvrtcCompileProgram(program, len(options), options)

    def fetch(size_of, get):
        buffer = bytes(size_of(program)[1])
        get(program, buffer)
        return buffer

    log = fetch(nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog).rstrip(b"\0").decode()
    cubin = None if error else fetch(nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN)
    nvrtc.nvrtcDestroyProgram(program)
    return cubin, log


def find_nvcc():
    wheels = importlib.util.find_spec("nvidia")
    roots = wheels.submodule_search_locations if wheels else []
    in_wheels = (shutil.which("nvcc", path=Path(root, "cu13", "bin")) for root in roots)
    return shutil.which("nvcc") or next(filter(None, in_wheels), None) or pytest.skip("needs nvcc")


def numba_cuda():
    if not importlib.util.find_spec("numba_cuda"):
        pytest.skip("needs numba-cuda")
    if np.lib.NumpyVersion(np.__version__) >= "2.5.0":
        pytest.skip("numba-cuda 0.30 compiles no kernel under NumPy 2.5")
    return importlib.import_module("numba.cuda")
