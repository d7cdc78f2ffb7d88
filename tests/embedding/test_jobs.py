"""The worked examples do what the manual says they do, and their two forms agree."""

import numpy as np
import pytest
import scipy.linalg
import scipy.stats
from consumers import EXAMPLES, PYTHON, figures, run
from numpy.testing import assert_allclose

from examples.jobs import alignment, density, kalman, riemannian_mean
from lapackwrap import linalg


def test_a_filters_likelihood_is_the_joint_density_of_its_measurements():
    f, h, q, r, x, p, z = kalman.generate(batch=3)
    steps, n = len(z), len(f)
    # Each measurement is a linear function of the first state and of the noises until then.
    gain = np.block(
        [
            [h @ np.linalg.matrix_power(f, t - s) * (s <= t) for s in range(steps + 1)]
            for t in range(1, steps + 1)
        ]
    )
    for i, likelihood in enumerate(kalman.run(linalg, f, h, q, r, x, p, z)):
        spread = gain @ scipy.linalg.block_diag(p[i], *[q] * steps) @ gain.T
        joint = scipy.stats.multivariate_normal(
            gain[:, :n] @ x[i, :, 0], spread + np.kron(np.eye(steps), r)
        )
        assert_allclose(likelihood, joint.logpdf(z[:, i].ravel()))


def test_the_densities_are_scipys():
    points, means, covariances = density.generate(batch=5)
    expected = scipy.stats.multivariate_normal(means[3, :, 0], covariances[3]).logpdf(points.T)
    assert_allclose(density.run(linalg, points, means, covariances)[3], expected)


def test_alignment_leaves_only_the_noise():
    frames, reference = alignment.generate(batch=100)
    rotations = alignment.run(linalg, frames, reference)
    assert_allclose(np.linalg.det(rotations), 1)
    assert (frames @ rotations - reference).std() < 0.1
    assert_allclose(linalg.polar(frames.mT @ reference, rotation=True)[0], rotations, atol=1e-12)


def test_the_logarithms_balance_at_the_mean():
    (covariances,) = riemannian_mean.generate(batch=20)

    def imbalance(mean):
        whiten = linalg.fractional_matrix_power(mean, -0.5, hermitian=True)
        return linalg.norm(linalg.logm(whiten @ covariances @ whiten, hermitian=True).mean(0))

    assert (
        imbalance(riemannian_mean.run(linalg, covariances)) < imbalance(covariances.mean(0)) / 100
    )


@pytest.mark.wide
def test_both_forms_agree_at_full_size():
    found = figures(run(PYTHON, "examples/jobs/main.py", cwd=EXAMPLES.parent))
    differences = [value for label, value in found.items() if "difference" in label]
    assert len(differences) == 4 and max(differences) < 1e-10
