"""Arrays placed in memory in many ways, with guard values all around them."""

import numpy as np

LAYOUTS = ("C", "F", "padded", "padded_F", "sliced", "negative", "batch_last")
MARGIN = 64


def steps_of(layout, shape, batch_axes):
    """The step of each axis in elements, and how many elements the whole spans."""
    batch, core = list(range(batch_axes)), list(range(batch_axes, len(shape)))
    slowest_first = {
        "F": batch + core[::-1],
        "padded_F": batch + core[::-1],
        "batch_last": core + batch,
    }.get(layout, batch + core)
    steps, span = [0] * len(shape), 1
    for axis in reversed(slowest_first):
        steps[axis] = span * (2 if layout == "sliced" else 1)
        span = steps[axis] * max(shape[axis], 1) + (3 if layout.startswith("padded") else 0)
    return [-step for step in steps] if layout == "negative" else steps, span


def guard_value(dtype):
    """NaN spoils whatever reads it, and no index is as negative as this."""
    if dtype.itemsize == 1:
        return 99
    return -(2**30) if dtype.kind == "i" else np.nan


def same_bits(a, b):
    return a.shape == b.shape and a.tobytes() == b.tobytes()


class Placed:
    """`array` is a view on the device, in the middle of a buffer of guard values."""

    def __init__(self, values, device, layout="C", batch_axes=1):
        steps, span = steps_of(layout, values.shape, batch_axes)
        first = -sum(min(s, 0) * max(n - 1, 0) for s, n in zip(steps, values.shape, strict=True))
        self._indices = np.full(values.shape, MARGIN + first)
        for grid, step in zip(np.indices(values.shape, sparse=True), steps, strict=True):
            self._indices += grid * step
        self._before = np.full(span + 2 * MARGIN, guard_value(values.dtype), values.dtype)
        self._before[self._indices] = values
        self._device = device
        self._buffer = device.put(self._before)
        self.array = device.view(self._buffer, values.shape, MARGIN + first, steps)

    def is_untouched(self):
        return same_bits(self._device.get(self._buffer), self._before)

    def read(self):
        """The array's values now. Nothing around it may have changed."""
        after = self._device.get(self._buffer)
        values = np.asarray(after[self._indices])
        after[self._indices] = self._before[self._indices]
        assert same_bits(after, self._before), "memory outside a result was written"
        return values
