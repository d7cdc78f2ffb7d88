"""Finds the principal stresses of rotated copies of one stress tensor."""

import numpy as np
import spectra

principal = np.array([-2.0, 1.0, 5.0])
rotations = np.linalg.qr(np.random.default_rng(0).normal(size=(1000, 3, 3))).Q
stresses = rotations * principal @ rotations.mT

found = np.empty((1000, 3))
if not spectra.eigenvalues(stresses, found):
    raise SystemExit("some tensor is not finite")
print(f"error of the principal stresses: {abs(found - principal).max():.1e}")
