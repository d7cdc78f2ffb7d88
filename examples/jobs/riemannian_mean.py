"""The mean of covariances in their own geometry, as used to classify EEG recordings."""

import numpy as np


def run(la, covariances):
    """Returns the mean after three steps from the arithmetic one."""

    def function_of(a, function):
        w, v = la.eigh(a)
        return la.matmul(v * function(w)[..., None, :], v.mT)

    mean = covariances.mean(0)
    for _ in range(3):
        root, whiten = function_of(mean, np.sqrt), function_of(mean, lambda w: w**-0.5)
        step = function_of(la.matmul(la.matmul(whiten, covariances), whiten), np.log).mean(0)
        mean = la.matmul(la.matmul(root, function_of(step, np.exp)), root)
    return mean


def generate(n=22, batch=400):
    """Short recordings from n electrodes."""
    signals = np.random.default_rng(0).standard_normal((batch, n, 2 * n))
    return (signals @ signals.mT,)
