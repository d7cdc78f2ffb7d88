"""The densities of Gaussians, which are most of the work in fitting a mixture."""

import numpy as np


def run(la, points, means, covariances):
    """Returns the logarithm of each Gaussian's density at each point, which is a column."""
    factors = la.cholesky(covariances)
    whitened = la.solve_triangular(factors, points - means, lower=True)
    volumes = np.log(factors.diagonal(0, 1, 2) * np.sqrt(2 * np.pi)).sum(1, keepdims=True)
    return -np.einsum("kij,kij->kj", whitened, whitened) / 2 - volumes


def generate(n=8, batch=20_000):
    """Points in n dimensions, and 16 Gaussians."""
    normal = np.random.default_rng(0).standard_normal
    spread = normal((16, n, 2 * n))
    return normal((n, batch)), normal((16, n, 1)), spread @ spread.mT
