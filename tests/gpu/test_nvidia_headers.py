"""Our prototypes against NVIDIA's own headers, which needs no GPU."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lapackwrap

HERE = Path(__file__).parent
CORE = HERE.parents[1] / "src" / "core"

# Where each toolkit's wheels keep them.
FOLDERS = {
    "cuda_12": ["cuda_runtime", "cuda_nvcc", "cuda_nvrtc", "cublas", "cusparse", "cusolver"],
    "cuda_13": ["cu13"],
}


@pytest.fixture(params=FOLDERS)
def compile_against_headers(request, tmp_path):
    headers = [
        Path(entry, "nvidia", name, "include")
        for entry in sys.path
        for name in FOLDERS[request.param]
    ]
    for needed in ("crt/host_config.h", "cusolverDn.h"):
        if not any((folder / needed).exists() for folder in headers):
            pytest.skip("needs the headers of cuda-toolkit[crt,cudart,cusolver,nvcc,nvrtc]")
    # cuda_fp16.h includes this header of another wheel, and uses none of it in C.
    (tmp_path / "nv").mkdir()
    (tmp_path / "nv" / "target").touch()

    def compile_with(core):
        includes = [f"-I{path}" for path in (core, lapackwrap.get_include(), tmp_path)]
        command = [
            os.environ.get("CC", "cc"),
            "-fsyntax-only",
            "-w",
            *includes,
            *(f"-isystem{folder}" for folder in headers),
        ]
        return subprocess.run([*command, HERE / "prototypes.c"], capture_output=True, text=True)

    return compile_with


def test_our_declarations_are_nvidias(compile_against_headers):
    result = compile_against_headers(CORE)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("header", "right", "wrong", "named"),
    [
        ("cuda/nvidia/library/nvidia.h", "int64_t *pivots", "int *pivots", "cusolverDnXgetrf"),
        ("cuda/nvidia/library/nvidia.h", "R tolerance", "double tolerance", "cusolverSpScsrlsvqr"),
        ("cuda/nvidia/library/nvidia.h", "C(CUDA_C_32F, 4)", "C(CUDA_C_32F, 3)", "CUDA_C_32F"),
        ("cuda/runtime/driver.h", "F(cuMemFree, _v2,", "F(cuMemFree, ,", "cuMemFree"),
    ],
)
def test_a_wrong_declaration_is_caught(
    compile_against_headers, tmp_path, header, right, wrong, named
):
    core = Path(shutil.copytree(CORE, tmp_path / "core"))
    (core / header).write_text((core / header).read_text().replace(right, wrong))
    assert f'"{named}"' in compile_against_headers(core).stderr
