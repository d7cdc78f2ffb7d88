"""Rigid alignment of many frames to one reference, by Kabsch's method."""

import numpy as np


def run(la, frames, reference):
    """Returns the rotations r that bring `frames @ r` nearest to a centred reference."""
    u, _, vh = la.svd(la.matmul(frames.mT, reference))
    u[..., -1] *= np.sign(la.det(la.matmul(u, vh)))[:, None]  # a mirror is no rotation
    return la.matmul(u, vh)


def generate(n=3, batch=30_000):
    """A molecule of 20 atoms that tumbles and shakes."""
    normal = np.random.default_rng(0).standard_normal
    reference = normal((20, n))
    reference -= reference.mean(0)
    turns = np.linalg.qr(normal((batch, n, n))).Q
    turns[..., -1] *= np.linalg.det(turns)[:, None]
    return reference @ turns + normal((batch, 20, n)) / 10, reference
