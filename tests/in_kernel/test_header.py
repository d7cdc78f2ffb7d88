"""lapackwrap_device.cuh: what it compiles and refuses anywhere, and what it computes on a GPU."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import lapackwrap
from table import DTYPES

from .compilers import compile_cubin, find_nvcc
from .header_kernels import PRELUDE, HeaderKernel, load, source
from .racecheck import PARTS, hazards
from .trials import (
    BLOCK,
    LEVELS,
    LOCAL,
    REGISTERS,
    SCALARS,
    SIGNATURES,
    TEAMS,
    WARP,
    covering,
    distinct,
    every_variant,
    make_trial,
)

INCLUDE = Path(lapackwrap.get_include())
TRIALS = distinct(
    covering(SIGNATURES, LEVELS, DTYPES)
    + covering(SIGNATURES, [WARP, SCALARS], ["complex128"])
    + every_variant(SIGNATURES, [REGISTERS, TEAMS, LOCAL])
)
SHARED_TRIALS = covering(SIGNATURES, [TEAMS, BLOCK], ["complex64"])


@pytest.mark.gpu
@pytest.mark.parametrize("trial", TRIALS, ids=str)
def test_residuals_and_failures(cupy, trial):
    trial.verify(HeaderKernel(cupy, trial))


@pytest.mark.gpu
def test_a_wrong_block_is_refused_and_changes_nothing(cupy):
    text = """extern "C" __global__ void factor(double *a, int *info) {
        *info = lw::potrf<lw::block<32>>(lw::row_major<1, 1>(a));
    }"""
    factor = load(cupy, text, "factor")
    for block, outcome in {(16,): -100, (64,): -100, (32, 2): -100, (32,): 0}.items():
        a, info = cupy.full(1, 9.0), cupy.ones(1, np.int32)
        factor((1,), block, (a, info))
        assert (info.item(), a.item()) == (outcome, 9 if outcome else 3)


def verify_part(part):
    import cupy

    for trial in SHARED_TRIALS[part::PARTS]:
        trial.verify(HeaderKernel(cupy, trial))


@pytest.mark.gpu
@pytest.mark.parametrize("part", range(PARTS))
def test_racecheck_is_clean(part):
    count, report = hazards(verify_part, part)
    assert count == 0, report


# ---- Without a GPU ----


def every_routine(turn):
    """Each routine once, and among them each type at each level."""
    trials = (
        make_trial(name, DTYPES[(i + turn) % 4], LEVELS[(i // 4 + i + 2 * turn) % 4], i)
        for i, name in enumerate(SIGNATURES)
    )
    return PRELUDE + "".join(source(trial, f"user_{trial.name}") for trial in trials)


@pytest.mark.wide
def test_nvrtc_compiles_every_routine_without_a_warning():
    cubin, log = compile_cubin(every_routine(0))
    assert not log
    assert all(f"user_{name}".encode() in cubin for name in SIGNATURES)


@pytest.mark.wide
def test_nvcc_compiles_every_routine_beside_the_c_header(tmp_path):
    (tmp_path / "user.cu").write_text(
        "#include <complex>\n#include <lapackwrap.h>\n"
        + every_routine(1)
        + "static_assert(+lw::bad_launch == LW_ERROR_ARGUMENT && +lw::nonfinite == LW_NONFINITE);\n"
        + "static_assert(+lw::bad_index == LW_BAD_INDEX);\n"
        + "__global__ void standard(std::complex<float> *a) {\n"
        + "    lw::potrf<lw::thread>(lw::col_major<2, 2>(a));\n}\n"
    )
    warnings = ["-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror"]
    command = [
        find_nvcc(),
        "-std=c++17",
        "-arch=compute_75",
        *warnings,
        f"-I{INCLUDE}",
        "-c",
        "user.cu",
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_macros_and_names_stay_on_their_own_side():
    headers = [INCLUDE / "lapackwrap_device.cuh", *INCLUDE.glob("lapackwrap_detail/*")]
    ours = {name for path in headers for name in re.findall(r"#define (\w+)", path.read_text())}
    assert ours and all(name.startswith("LAPACKWRAP_DETAIL_") for name in ours)
    theirs = {"T", "N", "A", "B", "BLOCK", "TILE", "AT"}
    lines = [
        *(f"#define {name} 7" for name in theirs),
        "#include <lapackwrap_device.cuh>",
        *(f"static_assert({name} == 7);" for name in theirs),
        "__device__ int lw, matrix, block, scalar, LW_OPTION_UPPER;",
        "__global__ void user(float *a) {",
        "    using namespace lapackwrap;",
        "    device::potrf<device::thread>(device::row_major<N, N>(a));",
        "}",
    ]
    cubin, log = compile_cubin("\n".join(lines))
    assert cubin, log


REFUSALS = {
    "potrf<thread>(row_major<2, 3>(x))": "must be square",
    "potrf<thread>(row_major<2, 2>(fixed))": "must not be const",
    "potrf<thread>(row_major<2, 2>((long *)x))": "elements must be float, double",
    "potrf<thread, right>(row_major<2, 2>(x))": "does not take one of these options",
    "potrf<thread>(row_major<4, 4, 3>(x))": "less than the length of a row",
    "potrf<block<48>>(row_major<2, 2>(x))": "a matrix takes 1, 2, 4",
    "potrs<thread>(row_major<2, 2>(x), column<3>(x))": "sizes do not agree",
    "potrs<thread>(row_major<2, 2>(x), column<2>((double *)x))": "the same type",
    "trsm<thread, trans | conj_trans>(row_major<2, 2>(x), column<2>(x))": "exclude each other",
    "getrf<thread>(row_major<2, 2>(x))": "piv is needed",
    "orgqr<thread>(row_major<2, 3>(x), x, x)": "at least as many rows",
    "stevd<thread>(column<2>(x), x, x)": "v is needed",
}


def test_bad_calls_are_refused_with_the_reason():
    calls = "".join(f"{call};\n" for call in REFUSALS)
    cubin, log = compile_cubin(
        f"{PRELUDE}using namespace lw;\n"
        f"__global__ void user(float *x, const float *fixed) {{\n{calls}}}"
    )
    assert not cubin
    reasons = "\n".join(re.findall(r"static assertion failed with (.*)", log))
    assert [reason for reason in REFUSALS.values() if reason not in reasons] == []
