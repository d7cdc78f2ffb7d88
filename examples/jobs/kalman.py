"""Many Kalman filters that share a model."""

import numpy as np


def run(la, f, h, q, r, x, p, measurements):
    """Returns the log-likelihood of each filter's measurements."""
    likelihood = 0
    for z in measurements:
        x, p = la.matmul(f, x), la.matmul(la.matmul(f, p), f.T) + q
        surprise, hp = z - la.matmul(h, x), la.matmul(h, p)
        s = la.matmul(hp, h.T) + r
        gain = la.solve(s, hp).mT
        x, p = x + la.matmul(gain, surprise), p - la.matmul(gain, hp)
        distance = la.matmul(surprise.mT, la.solve(s, surprise))[:, 0, 0]
        likelihood -= (distance + la.slogdet(s)[1] + len(r) * np.log(2 * np.pi)) / 2
    return likelihood


def generate(n=6, batch=10_000):
    """Positions and velocities, seen through n / 2 sensors for five steps."""
    normal, m = np.random.default_rng(0).standard_normal, n // 2
    f, h = np.eye(n) + np.eye(n, k=m) / 10, normal((m, n))
    q, r = np.eye(n) / 10, np.eye(m) / 2
    x, spread = normal((batch, n, 1)), normal((batch, n, 2 * n))
    return f, h, q, r, x, spread @ spread.mT, normal((5, batch, m, 1))
