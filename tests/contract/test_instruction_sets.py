"""A slice of the table again for each instruction set, which is chosen once per process."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from devices import CPU
from table.design import on, samples

from . import test_bytes, test_failures, test_many_columns, test_row_products, test_unguarded

NEEDED_FLAGS = {
    "baseline": set(),
    "avx2": {"avx2", "fma"},
    "avx512": {"avx512dq", "avx512vl"},
}


def run_slice():
    for sample in on(CPU, samples()):
        if sample.path == "kernel":
            for dtype in sample.routine.dtypes:
                case = sample.but(dtype=dtype)
                print(case, flush=True)
                case.verify(layout="mixed" if case.m != case.n else "C", out="C")
            sample.verify(layout="batch_last", out="batch_last")
            sample.but(batch=1).verify()
            for scale in sample.routine.scales[:1]:
                sample.verify(sample.make(scale=scale))
            if sample.routine.spoil:
                inputs, expected = test_failures.spoil(sample)
                test_failures.check_spoilt(sample, inputs, sample.run(inputs), expected)
    for case in test_unguarded.cases(sizes=(3, 4, 7, 13)):
        print(case, flush=True)
        test_unguarded.test_scales_mixed_in_a_batch(case, np.random.default_rng(0))
        test_unguarded.test_failures_in_a_batch(case)
    for case in test_row_products.cases():
        print(case, flush=True)
        test_row_products.test_every_length_of_row(case)
        test_row_products.test_every_length_of_sum(case)
    for case in test_many_columns.cases(lambda routine: routine.name == "gesv"):
        print(case, flush=True)
        test_many_columns.test_columns(case)
    for sizes in test_bytes.SIZES:
        print("bytes", sizes, flush=True)
        test_bytes.test_sizes_signs_and_layouts(CPU, sizes, "auto", np.random.default_rng(0))


@pytest.mark.parametrize("name", NEEDED_FLAGS)
@pytest.mark.wide
@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has several")
def test_instruction_set(name):
    if not NEEDED_FLAGS[name] <= set(Path("/proc/cpuinfo").read_text().split()):
        pytest.skip(f"this processor lacks {name}")
    variables = os.environ | {"LAPACKWRAP_SIMD": name, "PYTHONPATH": os.pathsep.join(sys.path)}

    def python(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments], env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-200:] + done.stderr
        return done.stdout

    report = python("-m", "lapackwrap")
    if name == "avx512" and "Instruction set: avx2" in report:
        pytest.skip("an untuned build has no AVX-512 kernels")
    assert f"Instruction set: {name}" in report
    python("-c", f"import {__name__} as tests; tests.run_slice()")
