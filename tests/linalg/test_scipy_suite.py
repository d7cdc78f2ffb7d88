"""SciPy's own installed tests of the functions that we share, run against ours."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
MODULES = ["test_decomp_lu", "test_decomp_cholesky", "test_decomp::TestQR", "test_batch"]
MODULES += ["test_basic", "test_decomp::TestEigh", "test_decomp::TestEigTridiagonal"]
MODULES += ["test_decomp_ldl"]
RELATED = [
    "test_decomp_ldl or (TestSolve and not (Circulant or Triangular))",
    "TestLU or TestChoFactor or cho_factor or test_cho_solve or test_ldl_cholesky or test_lu",
    "TestQR and (pivoting or shape_dtype or empty) and not (left or right)",
    "TestBatch and test_qr and not test_qr_",
    "TestSolveBanded or TestSolveHBanded or TestEigh or TestEigTridiagonal",
    "TestBatch and (test_eigh or test_solve_banded or test_solveh_banded)",
]
# The tests that may fail, and why, by its name in docs/differences.md.
DIFFERENCES = {
    "test_args": "No warnings",
    "TestSolve::test_diagonal": "No warnings",
    "TestSolve::test_tridiagonal": "No warnings",
    "TestSolve::test_ill_condition_warning": "No warnings",
    "TestSolve::test_overwrite_args": "Ignored",
    "TestSolve::test_scalar_a_and_1D_b": "Scalars",
    "TestSolve::test_singular_scalar": "Scalars",
    "TestSolve::test_structure_detection": "`solve`",  # those that ask for complex to be refused
    "TestLU::test_empty_edge_cases": "Empty `lu`",
    "TestLUFactor::test_hrectangular": "Last digits",  # of an entry that should be zero
    "TestLUFactor::test_hrectangular_complex": "Last digits",
    "TestBatch::test_ldl_cholesky": "Triangles",
    "TestBatch::test_solve_banded": "Band widths",
    "TestEigh::test_eigh_of_sparse": "Refused",
}


@pytest.mark.wide
def test_scipy_tests_pass_but_for_listed_differences(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\n")
    command = [sys.executable, "-m", "pytest", "-p", "scipy_swap", "--noconftest", "--tb=short"]
    command += ["-c", "pytest.ini", "--assert=plain", "-rfp", "-k", " or ".join(RELATED)]
    # SciPy's slowest tests take tens of gigabytes.
    command += ["-m", "not xslow", "--pyargs", *(f"scipy.linalg.tests.{name}" for name in MODULES)]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(HERE), *map(os.path.abspath, sys.path)]),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == pytest.ExitCode.TESTS_FAILED, run.stdout
    failed = set(re.findall(r"^FAILED \S*?::([\w:]+)", run.stdout, re.MULTILINE))
    assert failed and failed <= DIFFERENCES.keys(), run.stdout
    assert run.stdout.count("\nPASSED ") > 200
    manual = (HERE.parents[1] / "docs" / "differences.md").read_text()
    assert [name for name in DIFFERENCES.values() if f"| {name} |" not in manual] == []
