"""Kriging at 100,000 places in one CuPy RawKernel, checked against NumPy."""

from pathlib import Path

import cupy
import numpy as np

import lapackwrap

COUNT, THREADS, NOISE = 100_000, 128, 0.01

source = Path(__file__).with_name("kriging.cu").read_text()
options = ("-std=c++17", f"-I{lapackwrap.get_include()}")
kernel = cupy.RawKernel(source, "estimate_float64", options)

rng = np.random.default_rng(0)
offsets = rng.uniform(-1, 1, (6, 2, COUNT))
values = np.cos(offsets[:, 0]) + offsets[:, 1]

estimates = cupy.empty(COUNT)
arguments = cupy.array(offsets), cupy.array(values), estimates, np.int32(COUNT)
kernel(((COUNT + THREADS - 1) // THREADS,), (THREADS,), arguments)

points = offsets.transpose(2, 0, 1)
a = np.exp(-((points[:, :, None] - points[:, None]) ** 2).sum(-1)) + NOISE * np.eye(6)
weights = np.linalg.solve(a, np.exp(-(points**2).sum(-1, keepdims=True)))[:, :, 0]
print("failed:", np.isnan(estimates.get()).sum())
print("difference from NumPy:", np.abs(estimates.get() - (weights * values.T).sum(-1)).max())
