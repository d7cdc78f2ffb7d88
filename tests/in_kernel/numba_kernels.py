"""A trial as a numba-cuda kernel, which moves its operands to local or shared memory and back."""

import inspect

import numpy as np

from lapackwrap import device

from .compilers import numba_cuda
from .header_kernels import GUARD, common_info, geometry

METHODS = {
    "potrf": (device.CholeskySolver, "factorize"),
    "potrs": (device.CholeskySolver, "solve"),
    "getrf": (device.LUPivotSolver, "factorize"),
    "getrs": (device.LUPivotSolver, "solve"),
    "trsm": (device.TriangularSolver, "solve"),
    "gtsv": (device.TridiagonalSolver, "solve"),
    "geqrf": (device.QRFactorize, "factorize"),
    "gelqf": (device.LQFactorize, "factorize"),
    "orgqr": (device.QRFactorize, "form_q"),
    "orglq": (device.LQFactorize, "form_q"),
    "ormqr": (device.QRMultiply, "multiply"),
    "ormlq": (device.LQMultiply, "multiply"),
    "gels": (device.LeastSquaresSolver, "solve"),
    "syevd": (device.EigenSolver, "solve"),
    "stevd": (device.TridiagonalEigenSolver, "solve"),
}


def make_solver(trial):
    kind, options, level = METHODS[trial.name][0], trial.options, trial.level
    if kind is device.LUPivotSolver and not options.pop("pivot"):
        kind = device.LUSolver
    if trial.is_static and "nrhs" in inspect.signature(kind).parameters:
        options["nrhs"] = trial.case.nrhs
    if level.threads:
        options |= {"block_dim": level.threads, "batches_per_block": level.matrices}
    return kind(trial.size, trial.case.dtype, "block" if level.threads else "thread", **options)


def operand_lines(trial, operand):
    """The lines that declare and fill it, and those that copy it back."""
    level, name, sizes = trial.level, operand.name, operand.values.shape[1:]
    stack = (level.matrices,) * (level.matrices > 1)
    shape = (*stack, *sizes)
    flips = operand.is_matrix and not trial.is_row_major
    stored = shape[::-1] if flips else shape
    padded, part = tuple(n + 1 for n in stored), ", ".join(f":{n}" for n in stored)
    array = (
        f"cuda.{'shared' if level.threads else 'local'}.array({padded}, np.{operand.values.dtype})"
    )
    indices = ", ".join("ij"[: len(sizes)])
    here = f"{name}[{'k, ' * len(stack)}{indices}]"
    there = f"all_{name}[group * {level.matrices} + k, {indices}]"
    share = "cuda.threadIdx.x, {}, cuda.blockDim.x" if level.threads else "{}"
    ranges = [level.matrices, share.format(sizes[0]), *sizes[1:]]
    loops = [f"{' ' * depth}for {'kij'[depth]} in range({r}):" for depth, r in enumerate(ranges)]
    indent = " " * len(loops)
    declaration = f"{name} = {array}[{part}]{'.T' * flips}"
    return [declaration, *loops, f"{indent}{here} = {there}"], [*loops, f"{indent}{there} = {here}"]


def make_function(trial):
    """The kernel's Python function, its solver, and operands of the types that it takes."""
    solver = make_solver(trial)
    operands = list(trial.operands(trial.case.make(), solver.workspace_size))
    loads, stores = zip(*(operand_lines(trial, operand) for operand in operands), strict=True)
    names = [operand.name for operand in operands]
    body = [
        f"group = cuda.{'blockIdx' if trial.level.threads else 'threadIdx'}.x",
        *(line for lines in loads for line in lines),
        f"info[cuda.grid(1)] = solver.{METHODS[trial.name][1]}({', '.join(names)})",
        *(line for lines in stores for line in lines),
    ]
    scope = {"cuda": numba_cuda(), "np": np, "solver": solver, "__name__": __name__}
    header = f"def kernel({', '.join(f'all_{name}' for name in names)}, info):"
    exec("\n ".join([header, *body]), scope)
    return scope["kernel"], solver, operands


class NumbaKernel:
    def __init__(self, trial):
        self.cuda = numba_cuda()
        function, solver, _ = make_function(trial)
        self.work_size = solver.workspace_size
        self.blocks, self.threads = geometry(trial.level)
        self.kernel = self.cuda.jit(function)

    def __call__(self, operands):
        arrays = [self.cuda.to_device(operand.values) for operand in operands]
        info = self.cuda.to_device(np.full(self.blocks * self.threads, GUARD, np.int32))
        self.kernel[self.blocks, self.threads](*arrays, info)
        return [array.copy_to_host() for array in arrays], common_info(info.copy_to_host())
