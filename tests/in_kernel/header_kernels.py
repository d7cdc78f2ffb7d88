"""A trial as a CUDA C++ kernel, which moves its operands to local or shared memory and back."""

import tempfile

import numpy as np

from .compilers import compile_cubin
from .trials import BATCH

PRELUDE = """\
#include <lapackwrap_device.cuh>
namespace lw = lapackwrap::device;
struct pair_of_floats { float re, im; };
"""
C_TYPES = {
    "float32": "float",
    "float64": "double",
    "complex64": "pair_of_floats",
    "complex128": "double2",
    "int32": "int",
}
OPTIONS = {
    ("lower", False): "upper",
    ("trans", "T"): "trans",
    ("trans", "C"): "conj_trans",
    ("side", "R"): "right",
    ("unit_diagonal", True): "unit_diagonal",
    ("pivot", False): "no_pivot",
    ("vectors", False): "no_vectors",
}
# Follows each row, column or vector, and must come back.
GUARD = 777


def workspace(trial):
    """Its size as the manual gives it, and as the header does."""
    m, n = trial.size
    return {
        "gtsv": (5 * n, f"lw::gtsv_work<{n}>"),
        "orgqr": (m * (n | 1) + n, f"lw::orgqr_work<{m}, {n}>"),
        "orglq": (n * (m | 1) + m, f"lw::orglq_work<{m}, {n}>"),
        "syevd": (n * (n | 1) + 6 * n, f"lw::syevd_work<{n}>"),
        "stevd": (4 * n, f"lw::stevd_work<{n}>"),
    }.get(trial.name, (0, "0"))


def arranged(trial, array):
    return array.mT if array.ndim == 3 and not trial.is_row_major else array


def guarded(trial, operand):
    widths = [(0, 0)] * (operand.values.ndim - 1) + [(0, 1)]
    return np.pad(arranged(trial, operand.values), widths, constant_values=GUARD).copy("C")


def argument(trial, operand):
    pointer = f"({'' if operand.result else 'const '}{C_TYPES[operand.values.dtype.name]} *)"
    pointer += f"{operand.name}[team]"
    if (trial.name, operand.name) == ("stevd", "d"):
        return f"lw::column<{trial.case.n}>({pointer})"
    if not operand.is_matrix:
        return pointer
    _, rows, cols = operand.values.shape
    view = "lw::row_major" if trial.is_row_major else "lw::col_major"
    leading = guarded(trial, operand).shape[-1]
    if trial.is_static:
        return f"{view}<{rows}, {cols}, {leading}>({pointer})"
    return f"{view}<{rows}, {cols}>({pointer}, {leading} * gridDim.y)"


def source(trial, name="trial"):
    """The kernel has no barrier of its own, so the routine's must suffice."""
    level = trial.level
    work_size, work_constant = workspace(trial)
    operands = list(trial.operands(trial.case.make(), work_size))
    options = " | ".join(f"lw::{OPTIONS[o]}" for o in trial.options.items() if o in OPTIONS)
    if level.threads:
        execution, memory = f"lw::block<{level.threads}, {level.matrices}>", "__shared__"
        team, share = f"{execution}::matrix_index()", "int i = threadIdx.x; i < {}; i += blockDim.x"
    else:
        execution, memory, team, share = "lw::thread", "", "0", "int i = 0; i < {}; i++"
    parameters, loads, stores = [], [], []
    for operand in operands:
        kind, size = C_TYPES[operand.values.dtype.name], guarded(trial, operand)[0].size
        total, here = level.matrices * size, f"{operand.name}[i / {size}][i % {size}]"
        there, loop = f"all_{operand.name}[group * {total} + i]", f"for ({share.format(total)})"
        parameters.append(f"{kind} *all_{operand.name}")
        loads.append(f"{memory} {kind} {operand.name}[{level.matrices}][{size}];")
        loads.append(f"{loop} {here} = {there};")
        stores.append(f"{loop} {there} = {here};")
    arguments = ", ".join(argument(trial, operand) for operand in operands)
    return "\n".join(
        [
            f"static_assert({work_constant} == {work_size});",
            f'extern "C" __global__ void {name}({", ".join(parameters)}, int *info) {{',
            f"int group = {'blockIdx' if level.threads else 'threadIdx'}.x, team = {team};",
            *loads,
            "info[blockIdx.x * blockDim.x + threadIdx.x] =",
            f"    lw::{trial.name}<{execution}, {options or 0}>({arguments});",
            *stores,
            "}\n",
        ]
    )


def geometry(level):
    return (BATCH // level.matrices, level.threads) if level.threads else (1, BATCH)


def common_info(info):
    """Of each matrix, from that of each thread."""
    info = info.reshape(BATCH, -1)
    assert (info == info[:, :1]).all(), "a team disagrees on its info"
    return info[:, 0]


def load(cupy, text, name):
    """Compiled by NVRTC itself, since CuPy would flush subnormal floats to zero."""
    cubin, log = compile_cubin(PRELUDE + text, cupy.cuda.Device().compute_capability)
    assert cubin and not log, log
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(cubin)
        file.flush()
        return cupy.RawModule(path=file.name).get_function(name)


class HeaderKernel:
    def __init__(self, cupy, trial):
        self.cupy, self.trial, self.work_size = cupy, trial, workspace(trial)[0]
        self.function = load(cupy, source(trial), "trial")
        self.blocks, self.threads = geometry(trial.level)

    def __call__(self, operands):
        arrays = [self.cupy.array(guarded(self.trial, operand)) for operand in operands]
        info = self.cupy.full(self.blocks * self.threads, GUARD, np.int32)
        self.function((self.blocks,), (self.threads,), (*arrays, info))
        arrays = [array.get() for array in arrays]
        assert all((array[..., -1] == GUARD).all() for array in arrays), "a write out of bounds"
        return [arranged(self.trial, a[..., :-1]) for a in arrays], common_info(info.get())
