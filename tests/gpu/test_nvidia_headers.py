"""Our prototypes against NVIDIA's own headers, which needs no GPU."""

import importlib.util
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import lapackwrap

HERE = Path(__file__).parent
CORE = HERE.parents[1] / "src" / "core"


@pytest.fixture
def compile_against_headers(tmp_path):
    wheels = importlib.util.find_spec("nvidia")
    folders = (
        [Path(root, "cu13", "include") for root in wheels.submodule_search_locations]
        if wheels
        else []
    )
    headers = [folder for folder in folders if (folder / "crt" / "host_config.h").exists()]
    if not headers or not (headers[0] / "cusolverDn.h").exists():
        pytest.skip("needs the headers of cuda-toolkit[crt,cudart,cusolver,nvrtc]")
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
            "-isystem",
            headers[0],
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
