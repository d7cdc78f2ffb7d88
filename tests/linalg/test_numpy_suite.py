"""NumPy's own installed tests of numpy.linalg, run against our functions."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.wide

HERE = Path(__file__).parent
MODULES = [
    "numpy.linalg.tests.test_linalg",
    "numpy.linalg.tests.test_regression",
    "numpy.linalg.tests.test_deprecations",
    "numpy.matrixlib.tests.test_matrix_linalg",
]
# Slow tests of what we do not replace.
UNRELATED = ["xerbla", "sdot_bug", "blas64", "openblas_threading"]


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    folder = tmp_path_factory.mktemp("numpy")
    (folder / "pytest.ini").write_text("[pytest]\nmarkers = slow\n")
    command = [sys.executable, "-m", "pytest", "-p", "numpy_swap", "--noconftest", "--tb=short"]
    command += ["-c", "pytest.ini", "--assert=plain", "-k", f"not ({' or '.join(UNRELATED)})"]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(HERE), *map(os.path.abspath, sys.path)]),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "NUMPY_SWAP_REPORT": str(folder / "report.json"),
    }
    run = subprocess.run(
        [*command, "--pyargs", *MODULES],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert run.returncode in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED), run.stdout
    return json.loads((folder / "report.json").read_text())


def test_numpy_tests_reach_every_function(outcome):
    untested = {"LinAlgError", "vecdot"}  # NumPy tests that as a ufunc
    assert set(outcome["called"]) | untested == set(np.linalg.__all__)
    assert len(outcome["passed"]) > 250


def test_numpy_tests_pass_but_for_listed_differences(outcome):
    assert not outcome["failed"], "\n\n".join(map("\n".join, outcome["failed"].items()))
    manual = (HERE.parents[1] / "docs" / "differences.md").read_text()
    for difference in outcome["excused"].values():
        assert f"| {difference} |" in manual
    # Three tests ask single precision for its last bit, six want real eigenvalues, and one counts
    # a rounding error towards a rank.
    assert len(outcome["excused"]) <= 15, outcome["excused"]
