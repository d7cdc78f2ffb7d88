"""What a fresh installation must do with NumPy alone. tools/check-install runs this."""

import subprocess
import sys
from pathlib import Path

import numpy as np

import lapackwrap
from lapackwrap import linalg


def check(name, got, want):
    error = np.abs(got - want).max() / np.abs(want).max()
    assert error < 30 * want.shape[-2] * np.finfo(want.dtype).eps, (name, error)


rng = np.random.default_rng(0)
for count, n in [(100_000, 3), (2000, 8), (2, 200)]:
    for dtype in (np.float32, np.float64):
        samples = rng.normal(size=(count, n, n)).astype(dtype)
        covariances = samples @ samples.mT / n + np.eye(n, dtype=dtype)
        w, v = linalg.eigh(covariances)
        check("eigh", v * w[:, None, :] @ v.mT, covariances)
        check("solve", covariances @ linalg.solve(covariances, samples), samples)
        u, s, vh = linalg.svd(samples)
        check("svd", u * s[:, None, :] @ vh, samples)

for header in ("lapackwrap.h", "lapackwrap_capsule.h"):
    assert Path(lapackwrap.get_include(), header).is_file(), header
subprocess.run([sys.executable, "-c", "from lapackwrap import batched, core, single"], check=True)
print(f"the main job runs on Python {sys.version.split()[0]} with NumPy {np.__version__}")
