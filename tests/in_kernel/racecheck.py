"""Runs a function of the tests in a process of its own, under compute-sanitizer's racecheck."""

import os
import re
import shutil
import subprocess
import sys

import pytest

# The sanitizer is slow, so trials are dealt out to this many processes.
PARTS = 8


def hazards(function, *arguments):
    """How many were found, and the report. The arguments must be literals."""
    sanitizer = shutil.which("compute-sanitizer") or pytest.skip("needs compute-sanitizer")
    code = f"import {function.__module__} as tests; tests.{function.__name__}(*{arguments!r})"
    result = subprocess.run(
        [sanitizer, "--tool=racecheck", sys.executable, "-c", code],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
    )
    report = result.stdout + result.stderr
    summary = re.search(r"RACECHECK SUMMARY: (\d+) hazard", report)
    assert result.returncode == 0 and summary, report
    return int(summary[1]), report
