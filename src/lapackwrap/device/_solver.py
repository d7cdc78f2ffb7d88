"""What the solver classes share: their arguments, their launch and their memory."""

import math
import operator
from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn, TypeAlias, dataclass_transform

import numpy as np

from lapackwrap import _flags, _options
from lapackwrap.device._source import ANY, HeaderCall, Operand, Routine

Execution: TypeAlias = Literal["thread", "block"]
Shape: TypeAlias = tuple[int, ...]

DTYPES = tuple(map(np.dtype, ("float32", "float64", "complex64", "complex128")))
WARP = 32
MOST_THREADS = 1024
USUAL_THREADS = 128
# numba-cuda does not ask for the more that some cards have.
SHARED_BYTES = 48 << 10
# CUDA reserves this much local memory for every thread that the card can hold.
THREAD_BYTES = 64 << 10
# For the sums and maxima of a team of several warps.
REDUCTION_BYTES = 1 << 10


class _Constants:
    """What a solver tells back, besides its arguments. It has the shapes of its own operands."""

    threads_per_matrix: int
    pivot_size: int
    tau_size: int
    workspace_size: int
    shared_memory_bytes: int
    a_shape: Shape
    b_shape: Shape
    c_shape: Shape
    d_shape: Shape
    dl_shape: Shape
    du_shape: Shape
    e_shape: Shape
    piv_shape: Shape
    tau_shape: Shape
    v_shape: Shape
    w_shape: Shape
    work_shape: Shape

    # A method's call of the header, or the reason that this solver cannot make it.
    _calls: dict[str, HeaderCall | str]
    _constants: dict[str, Any]


@dataclass_transform(kw_only_default=True)
class _WithFields(_Constants):
    def __init_subclass__(cls) -> None:
        dataclass(cls, eq=False, repr=False, kw_only=True)


class Solver(_WithFields):
    """A subclass adds its keywords as fields, and ends `__post_init__` with `_define`."""

    size: int | tuple[int, int] = field(kw_only=False)
    dtype: Any = field(kw_only=False)
    execution: Execution = field(kw_only=False)
    batches_per_block: int | None = None
    block_dim: int | None = None

    def _define(self, size: int | tuple[int, int], **methods: Routine | str) -> None:
        dtype, execution = self._dtype(), self.execution
        if execution not in ("thread", "block"):
            self._refuse(f"execution must be 'thread' or 'block', not {execution!r}")
        is_block = execution == "block"
        choose_launch = self._block_launch if is_block else self._thread_launch
        batches, threads = choose_launch(int(np.max(size)), **self._launch())
        matrices = batches if is_block else 1

        routines = [routine for routine in methods.values() if isinstance(routine, Routine)]
        operands = {o.name: o.as_single() for routine in routines for o in routine.operands}
        entries = {name: math.prod(o.shape) for name, o in operands.items()}
        memory = matrices * sum(entries[n] * o.dtype(dtype).itemsize for n, o in operands.items())
        if is_block:
            memory += _scratch_bytes(routines, dtype, entries.get("tau", 0), matrices, threads)
        self._check_memory(memory, is_block)

        stack = (matrices,) if matrices > 1 else ()
        constants = {f"{name}_shape": (*stack, *o.shape) for name, o in operands.items()} | {
            "size": size,
            "dtype": dtype,
            "batches_per_block": batches,
            "block_dim": threads,
            "threads_per_matrix": threads // batches,
            "pivot_size": entries.get("piv", 0),
            "tau_size": entries.get("tau", 0),
            "workspace_size": entries.get("work", 0),
            "shared_memory_bytes": memory if is_block else 0,
        }
        calls = {
            name: r
            if isinstance(r, str)
            else HeaderCall(r, dtype, threads if is_block else None, matrices)
            for name, r in methods.items()
        }
        vars(self).update(constants, _constants=constants, _calls=calls)

    def __setattr__(self, name: str, value: object) -> None:
        if "_calls" in vars(self):
            raise AttributeError(f"{self._name} cannot be changed: kernels are compiled from it")
        vars(self)[name] = value

    def __repr__(self) -> str:
        return f"{self._name}(size={self.size}, dtype='{self.dtype}', execution='{self.execution}')"

    @property
    def _numba_type_(self) -> object:
        from lapackwrap.device import _numba

        return _numba.SolverType(self, self._calls, self._constants)

    @property
    def _name(self) -> str:
        return type(self).__name__

    def _refuse(self, reason: str) -> NoReturn:
        raise ValueError(f"{self._name}: {reason}")

    def _on_host(self) -> NoReturn:
        raise RuntimeError(f"{self._name}: methods can be called only inside a numba-cuda kernel")

    # ---- Arguments ----

    def _count(self, name: str, value: Any) -> int:
        if isinstance(value, bool) or not hasattr(value, "__index__"):
            raise TypeError(f"{self._name}: {name} must be an integer, not {value!r}")
        count = int(operator.index(value))
        if count < 1:
            self._refuse(f"{name} must be at least 1, not {count}")
        return count

    def _rectangle(self) -> tuple[int, int]:
        size = self.size
        sizes = tuple(size) if isinstance(size, tuple | list) else (size, size)
        if len(sizes) != 2:
            self._refuse(f"size must be an order or (m, n), not {size!r}")
        return self._count("size", sizes[0]), self._count("size", sizes[1])

    def _order(self) -> int:
        m, n = self._rectangle()
        if m != n:
            self._refuse(f"the matrix must be square, not {m} x {n}")
        return n

    def _dtype(self) -> np.dtype[Any]:
        dtype = self.dtype
        # NumPy would take None for float64.
        if dtype is None or np.dtype(dtype) not in DTYPES:
            names = ", ".join(known.name for known in DTYPES)
            raise TypeError(f"{self._name}: dtype must be one of {names}, not {dtype!r}")
        return DTYPES[DTYPES.index(np.dtype(dtype))]

    def _sides(self, name: str, length: int) -> Operand:
        nrhs, side = vars(self)["nrhs"], vars(self).get("side")
        count = ANY if nrhs is None else self._count("nrhs", nrhs)
        if side == "R":
            return Operand(name, (count, length), is_view=True, count_axis=0)
        return Operand(name, (length, count), is_view=True, count_axis=1)

    def _header_options(self, **changes: object) -> tuple[str, ...]:
        """From the fields that it has."""
        given = vars(self) | changes
        trans, side = given.get("trans", "N"), given.get("side", "L")
        _options.choice(self._name, "trans", trans, _flags.TRANS_CHOICES)
        _options.choice(self._name, "side", side, _flags.SIDE_CHOICES)

        def is_on(name: str, default: bool) -> bool:
            return _options.switch(self._name, name, given.get(name, default))

        is_set = {
            "upper": not is_on("lower", True),
            "trans": trans == "T",
            "conj_trans": trans == "C",
            "right": side == "R",
            "unit_diagonal": is_on("unit_diagonal", False),
            "no_pivot": not is_on("pivot", True),
            "no_vectors": not is_on("vectors", True),
        }
        return tuple(option for option in is_set if is_set[option])

    # ---- The launch, as (matrices, threads) of a block ----

    def _launch(self) -> dict[str, int]:
        launch = {"batches_per_block": self.batches_per_block, "block_dim": self.block_dim}
        counts = {name: self._count(name, n) for name, n in launch.items() if n is not None}
        for name, count in counts.items():
            if count > MOST_THREADS:
                self._refuse(f"{name} is {count}, but a block has at most {MOST_THREADS} threads")
        return counts

    def _thread_launch(
        self, order: int, batches_per_block: int = 0, block_dim: int = 0
    ) -> tuple[int, int]:
        threads = batches_per_block or block_dim or USUAL_THREADS
        if block_dim not in (0, threads):
            self._refuse("a thread takes one matrix, so block_dim must equal batches_per_block")
        return threads, threads

    def _block_launch(
        self, order: int, batches_per_block: int = 1, block_dim: int = 0
    ) -> tuple[int, int]:
        threads = block_dim or batches_per_block * _usual_team(order, batches_per_block)
        team, spare = divmod(threads, batches_per_block)
        if spare or (WARP % team and (batches_per_block > 1 or team % WARP)):
            self._refuse(
                f"{threads} threads cannot be shared by {batches_per_block} matrices: each takes "
                "1, 2, 4, 8, 16 or 32 threads, or a whole block of a multiple of 32"
            )
        return batches_per_block, threads

    def _check_memory(self, needed: int, is_block: bool) -> None:
        if is_block and needed > SHARED_BYTES:
            self._refuse(
                f"it needs {needed} bytes of shared memory, and a block has {SHARED_BYTES}"
            )
        if needed > THREAD_BYTES:
            self._refuse(f"its operands take {needed} bytes, and a thread may have {THREAD_BYTES}")


def _usual_team(order: int, matrices: int) -> int:
    """A thread for about every two rows, in a block small enough to leave each its registers."""
    if matrices == 1:
        return WARP if order <= 2 * WARP else USUAL_THREADS
    team = WARP
    while team > 1 and (team >= order or team * matrices > 2 * USUAL_THREADS):
        team //= 2
    return team


def _scratch_bytes(
    routines: list[Routine], dtype: np.dtype[Any], tau_size: int, matrices: int, threads: int
) -> int:
    """The most shared memory that the header takes for itself."""
    scalings = (threads + 2 * matrices) * np.finfo(dtype).dtype.itemsize
    copies_tau = dtype.kind == "c" and any(routine.name == "ormlq" for routine in routines)
    conjugates = matrices * tau_size * dtype.itemsize if copies_tau else 0
    return scalings + conjugates + (REDUCTION_BYTES if threads > WARP * matrices else 0)


def matrix(name: str, rows: int, cols: int) -> Operand:
    return Operand(name, (rows, cols), is_view=True)


def workspace(entries: int) -> Operand:
    return Operand("work", (entries,))
