"""The main job on real data, beside NumPy."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import sklearn.datasets
from numpy.lib.stride_tricks import sliding_window_view

import lapackwrap
from benchmarks.libraries import gpu_name, home, to_numpy
from benchmarks.report import duration, markdown, ratio
from benchmarks.timing import best_time, let_threads_rest

WINDOW = 5
# Flat patches have a singular covariance.
RIDGE = 1e-4


def colour_covariances() -> tuple[Any, Any]:
    """For each pixel, the covariance of the colours around it and its offset from their mean."""
    image = sklearn.datasets.load_sample_image("china.jpg") / 255
    windows = sliding_window_view(image, (WINDOW, WINDOW), axis=(0, 1)).reshape(-1, 3, WINDOW**2)
    offsets = windows - windows.mean(axis=2, keepdims=True)
    return offsets @ offsets.mT / WINDOW**2, offsets[:, :, [WINDOW**2 // 2]]


def norm(a: Any) -> Any:
    return np.linalg.matrix_norm(a, ord=1)


def relative(error: Any, scale: Any) -> float:
    return float((norm(error) / np.maximum(scale, np.finfo(float).tiny)).max())


def decomposition_residual(a: Any, u: Any, s: Any, vh: Any) -> float:
    errors = [relative((u * s[:, None]) @ vh - a, norm(a))]
    errors += [relative(q.mT @ q - np.eye(a.shape[-1]), 1) for q in (u, vh)]
    return float(np.max(errors))


RESIDUALS: dict[str, Callable[..., float]] = {
    "eigh": lambda a, w, v: decomposition_residual(a, v, w, v.mT),
    "solve": lambda a, b, x: relative(a @ x - b, norm(a) * norm(x)),
    "svd": decomposition_residual,
}


def main() -> int:
    covariances, offsets = colour_covariances()
    digits = np.ascontiguousarray(sklearn.datasets.load_digits().images)
    deficient = np.count_nonzero(lapackwrap.linalg.matrix_rank(digits) < 8)
    print(f"eigh, solve: 3x3 colour covariances around {len(covariances):,} pixels of a photograph")
    print(f"svd: {len(digits):,} 8x8 handwritten digits, {deficient:,} of them rank-deficient\n")
    tasks = {
        "eigh": [covariances],
        "solve": [covariances + RIDGE * np.eye(3), offsets],
        "svd": [digits],
    }
    devices = {"cpu": "CPU"} | ({"gpu": gpu} if (gpu := gpu_name()) else {})

    rows = [["float64", "device", "path", "time", "NumPy", "ratio", "worst residual"]]
    all_accurate = True
    for name, inputs in tasks.items():
        let_threads_rest()
        numpy_time = best_time(functools.partial(getattr(np.linalg, name), *inputs))
        for device, label in devices.items():
            arrays = [home(device).module.asarray(array) for array in inputs]
            ours = getattr(lapackwrap.linalg, name)
            let_threads_rest()
            seconds = best_time(functools.partial(ours, *arrays), home(device).wait)
            results = ours(*arrays) if name != "solve" else [ours(*arrays)]
            residual = RESIDUALS[name](*inputs, *map(to_numpy, results))
            all_accurate &= residual < 30 * inputs[0].shape[-1] * np.finfo(float).eps
            times = [duration(seconds), duration(numpy_time), ratio(numpy_time / seconds)]
            rows.append(
                [name, label, lapackwrap.explain(ours, *arrays).path, *times, f"{residual:.1e}"]
            )
    print(markdown(rows))
    if not all_accurate:
        print("\nA residual is over 30 n eps.")
    return int(not all_accurate)
