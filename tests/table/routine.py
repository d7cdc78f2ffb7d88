"""What the table says about one routine."""

import itertools

import numpy as np

import lapackwrap

DTYPES = ("float32", "float64", "complex64", "complex128")
TRANS = ("N", "T", "C")
YES_NO = (True, False)
NO_YES = (False, True)

SCALES = ("subnormal", "tiny", "huge", "near_overflow")
NONSINGULAR = ("ill", "clustered", "graded", "graded_up", "identity", "diagonal")
ANY_RANK = (*NONSINGULAR, "deficient", "ones", "zero", "ties", "wilkinson")

_RESULT_KINDS = {
    **dict.fromkeys(("piv", "jpvt", "rank", "sdim", "info"), "index"),
    **dict.fromkeys(("w", "s", "d", "e", "logabsdet"), "real"),
}


class Routine:
    """A subclass describes the routine of its name.

    Shapes are spelt with a letter per axis: m, n, r (right-hand sides), p = min(m, n), e = n - 1.
    Methods get the options as `o`. `check` gets the inputs and options as `given` and the results
    as `got`, both in higher precision.
    """

    module = "lapack"
    shape = "square"  # or "any", "tall" or "wide"
    dtypes = DTYPES
    is_in_python = True
    takes_empty = True
    has_gpu_vendor = True
    # The values to try, the default first. A name with an underscore is for `make` alone.
    options = {}
    # Result -> the input that it may be written over.
    in_place = {}
    # Inputs in which NaN or Inf is reported as -1.
    screened = ()
    reports_nan = False  # even without such inputs
    may_be_nonfinite = ()
    # The input whose columns are separate right-hand sides.
    rhs = None
    scales = SCALES
    structures = ()
    result_kinds = _RESULT_KINDS
    input_kinds = {}

    def results(self, o):
        """Result -> its shape, or None where it is not asked for."""
        raise NotImplementedError

    def make(self, draw, o):
        """Input -> a batch of it, or None."""
        raise NotImplementedError

    def check(self, given, got, bound):
        raise NotImplementedError

    def keywords(self, o, n):
        """Arguments that depend on the size."""
        return {}

    def lengths(self, o, n):
        """More letters for the shapes of its results."""
        return {}

    def expected_info(self, got):
        return 0

    # Subclasses that can fail on finite input define `spoil(matrix, k, o)`, which edits one
    # problem's inputs so that it fails at step k and returns its `info`.
    spoil = None

    def keeps_failed_results(self, o):
        return False

    def dtype_of(self, operand, dtype, kinds=None):
        kind = (self.result_kinds if kinds is None else kinds).get(operand)
        if kind == "index":
            return np.dtype(np.int32)
        if kind == "real":
            return np.finfo(dtype).dtype
        return np.result_type(dtype, np.complex64) if kind == "complex" else np.dtype(dtype)

    def fit(self, m, n):
        """The nearest shape that the routine takes."""
        return {
            "square": (max(m, n),) * 2,
            "any": (m, n),
            "tall": (max(m, n), min(m, n)),
            "wide": (min(m, n), max(m, n)),
        }[self.shape]

    def has_path(self, device, path):
        """Where this is true, a NotImplementedError fails the test that meets it."""
        return path != "vendor" or self.has_gpu_vendor or not device.is_gpu

    def every_variant(self):
        combinations = itertools.product(*self.options.values())
        return [dict(zip(self.options, values, strict=True)) for values in combinations]

    def few_variants(self):
        """The fewest sets of options that hold each value of each option."""
        count = max(map(len, self.options.values()), default=1)
        return [
            {name: values[i % len(values)] for name, values in self.options.items()}
            for i in range(count)
        ]

    @property
    def name(self):
        return type(self).__name__.lower()

    @property
    def function(self):
        return getattr(getattr(lapackwrap, self.module), self.name)

    @property
    def has_info(self):
        return self.module == "lapack"

    def __repr__(self):
        return self.name
