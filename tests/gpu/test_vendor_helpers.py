"""The kernels around NVIDIA's routines compile with the real NVRTC, which needs no GPU."""

import re
import runpy
from pathlib import Path

import pytest

import lapackwrap

CORE = Path(__file__).parents[2] / "src" / "core"
LARGE = CORE / "cuda" / "large"


def embedded_sources():
    embed = runpy.run_path(CORE / "cuda" / "embed.py")
    paths = [path for suffix in ("h", "cu", "cuh") for path in CORE.rglob(f"*.{suffix}")]
    sources = {str(path.relative_to(CORE)): embed["read"](path, CORE) for path in paths}
    sources["lapackwrap.h"] = Path(lapackwrap.get_include(), "lapackwrap.h").read_bytes()
    return embed["STAND_INS"] | sources


@pytest.mark.parametrize("file", sorted(str(p.relative_to(LARGE)) for p in LARGE.rglob("*.cu")))
@pytest.mark.parametrize(("is_double", "is_complex", "architecture"), [(0, 0, 75), (1, 1, 90)])
@pytest.mark.sampled
def test_a_file_compiles_and_has_the_entries_that_are_launched(
    file, is_double, is_complex, architecture
):
    nvrtc = pytest.importorskip("cuda.bindings.nvrtc", reason="needs cuda-python and NVRTC")
    sources = embedded_sources()
    main = f'#include "cuda/large/{file}"'.encode()
    names = [name.encode() for name in sources]
    _, program = nvrtc.nvrtcCreateProgram(main, b"main.cu", len(names), [*sources.values()], names)
    macros = f"-DIS_DOUBLE={is_double} -DIS_COMPLEX={is_complex} -DTERMS=4 -DSIGNS=1"
    options = f"-arch=sm_{architecture} -std=c++17 -default-device {macros}".encode().split()
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
    log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
    nvrtc.nvrtcGetProgramLog(program, log)
    assert (status, log.decode().strip("\0")) == (0, "")

    cubin = bytearray(nvrtc.nvrtcGetCUBINSize(program)[1])
    nvrtc.nvrtcGetCUBIN(program, cubin)
    host_code = "".join(path.read_text() for path in CORE.rglob("*.c"))
    launched = re.findall(rf'"cuda/large/{file}",\s*"(\w+)"', host_code)
    launched += re.findall(r'launch\(chunk, "(\w+_bytes)"', host_code) * ("bytes" in file)
    assert launched and all(f".text.{entry}\0".encode() in cubin for entry in launched)
