"""Systems for which no scaling of the rows gives pivots that keep every row's residual small."""

import numpy as np


def uneven_systems(rng, dtype, count, n, nrhs, width=None, is_hermitian=False):
    """Entries of many sizes, in scattered units, with solutions that are not in those units.

    Unrefined, about one solution in ten misses, and one inverse in a hundred. Order 3 misses less.
    """
    decades, bits = (5, 20) if np.finfo(dtype).bits == 32 else (10, 50)
    turns = np.exp(2j * np.pi * rng.random((count, n, n)))
    signs = turns if np.dtype(dtype).kind == "c" else np.sign(turns.real)
    a = signs * 10 ** rng.uniform(-decades, 0, signs.shape)
    distance = abs(np.subtract.outer(range(n), range(n)))
    # Elimination fills these gaps, and what it leaves there is large beside some rows' own terms.
    a *= (distance <= (width or n)) & ((distance <= 1) | (rng.random(a.shape) < 0.15))
    a += np.eye(n) * 3 * 10.0**-decades
    levels = np.tile(np.linspace(-bits, bits, n), (2, count, 1))
    rows, columns = 2 ** rng.permuted(levels, axis=-1)
    a *= rows[:, :, None] * (rows if is_hermitian else columns**0.4)[:, None, :]
    if is_hermitian:
        a = np.tril(a) + np.tril(a).conj().mT
    a = a.astype(dtype)
    return a, (a @ rng.uniform(1, 2, (count, n, nrhs))).astype(dtype)


def assert_small_in_every_row(a, b, x, info):
    """Then x solves a system whose every entry is near the given one, whatever the units."""
    tolerance = 30 * (1 + a.shape[-1] / 100) * np.finfo(x.dtype).eps
    wide = np.complex128 if x.dtype.char in "fF" else np.clongdouble
    a, b, x = (np.asarray(operand, wide) for operand in (a, b, x))
    assert not info.any()
    assert (abs(b - a @ x) / (abs(b) + abs(a) @ abs(x))).max() < tolerance
