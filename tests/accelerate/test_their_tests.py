"""NumPy's own tests and PyTorch's own samples, with the switch on and with it forced."""

import os
import subprocess
import sys
from collections import Counter

import pytest

import lapackwrap

pytestmark = pytest.mark.wide

NUMPY_MODULES = [
    "numpy.linalg.tests.test_linalg",
    "numpy.linalg.tests.test_regression",
    "numpy.linalg.tests.test_deprecations",
    "numpy.matrixlib.tests.test_matrix_linalg",
]
# Slow tests of what we do not replace.
UNRELATED = ["TestNorm", "TestMultiDot", "xerbla", "sdot_bug", "blas64", "openblas_threading"]
RUN_PYTEST = """
import sys, lapackwrap, pytest
with lapackwrap.accelerate("numpy", force={force}) as acceleration:
    status = pytest.main(sys.argv[1:])
print(sum(row.taken for row in acceleration.report()))
sys.exit(status)
"""


@pytest.mark.parametrize("force", [False, True])
def test_numpys_suite(force, tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\nmarkers = slow\n")
    command = [sys.executable, "-c", RUN_PYTEST.format(force=force), "-q", "-c", "pytest.ini"]
    command += ["--noconftest", "--assert=plain", "--tb=short"]
    # The stacks take most of the time, and their sizes are taken whether forced or not.
    skipped = UNRELATED if force else [*UNRELATED, "generalized"]
    command += ["-k", f"not ({' or '.join(skipped)})", "--pyargs", *NUMPY_MODULES]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(done.stdout.split()[-1]) > 1000


TORCH_NAMES = """
    bmm matmul cholesky_solve svd lu lu_solve logdet pinverse matrix_exp
    linalg.cholesky linalg.cholesky_ex linalg.cond linalg.det linalg.slogdet linalg.eigh
    linalg.eigvalsh linalg.inv linalg.inv_ex linalg.lu_factor linalg.lu_factor_ex linalg.lu_solve
    linalg.matrix_power linalg.matrix_rank linalg.pinv linalg.qr linalg.solve linalg.solve_ex
    linalg.solve_triangular linalg.svd linalg.svdvals linalg.tensorinv linalg.tensorsolve
""".split()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_pytorchs_samples(dtype, place):
    torch = pytest.importorskip("torch")
    pytest.importorskip("expecttest")
    from torch.testing._internal.common_methods_invocations import op_db

    def outcome(operator, sample):
        """The forms of the results, and what does not depend on signs: values and gradients."""
        results = operator(sample.input, *sample.args, **sample.kwargs)
        forms = [(r.dtype, r.shape, r.stride()) for r in leaves(results)]
        values = leaves(sample.output_process_fn_grad(results))
        loss = sum(value.abs().square().sum() for value in values if value.requires_grad)
        inputs = [x for x in leaves([sample.input, sample.args]) if x.requires_grad]
        if torch.is_tensor(loss):
            values += torch.autograd.grad(loss, inputs, allow_unused=True)
        return forms, values

    def leaves(tree):
        return [x for x in torch.utils._pytree.tree_leaves(tree) if torch.is_tensor(x)]

    operators = [operator for operator in op_db if operator.name in TORCH_NAMES]
    assert {operator.name for operator in operators} == set(TORCH_NAMES)
    taken = Counter()
    for operator in operators:
        has_gradient = operator.supports_autograd
        samples = list(operator.sample_inputs(place, getattr(torch, dtype), has_gradient))
        expected = [outcome(operator, sample) for sample in samples]
        for force in (False, True):
            with lapackwrap.accelerate("torch", force=force) as acceleration:
                for sample, (forms, values) in zip(samples, expected, strict=True):
                    our_forms, our_values = outcome(operator, sample)
                    assert our_forms == forms, (operator.name, sample)
                    torch.testing.assert_close(
                        {operator.name: our_values}, {operator.name: values}, equal_nan=True
                    )
            taken[force] += sum(row.taken for row in acceleration.report())
    assert taken[True] > max(taken[False], 1000)
    assert taken[False] > (500 if place == "cpu" else 0)
