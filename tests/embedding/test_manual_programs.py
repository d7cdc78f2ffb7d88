"""The manual's C and Cython, each fragment in the least program that gives it its variables."""

import re
import sysconfig
from pathlib import Path

import pytest
from consumers import PYTHON, run

import lapackwrap

DOCS = Path(__file__).parents[2] / "docs"
INCLUDES = [f"-I{lapackwrap.get_include()}", f"-I{sysconfig.get_path('include')}"]

WITH_A_WORKSPACE = """
    x[1][0] = 0;
    if (lw_gesv(context, &as, &bs, &xs, &infos, 0) == 0) printf("%g\\n", x[1][0]);
}"""

EXTENSION = """
#include <Python.h>
#include <lapackwrap_capsule.h>
PyMODINIT_FUNC PyInit_manual(void) {
    double a = 2, b = 8, x = 0;
    lw_array as = lw_matrix(&a, LW_FLOAT64, 1, 1), bs = lw_vector(&b, LW_FLOAT64, 1);
    lw_array xs = lw_vector(&x, LW_FLOAT64, 1);
    %s
    printf("%%g\\n", x);
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "manual"};
    return PyModule_Create(&module);
}
"""

CYTHON = """
{whole_function}
from libc.stdint cimport int32_t
from lapackwrap cimport batched

def one(double[:, :] a, double[:, :] u, double[:] s, double[:, :] vh, double[:] w):
    cdef double determinant
{single}
    return determinant

def many(float[:, :, :] a, float[:, :, :] b, float[:, :, :] c, float[:, :, :] x, int32_t[:] info):
    cdef float alpha = 2, beta = 3
{batched}

cdef void build_system(Py_ssize_t cell, double *jacobian, double *b) noexcept nogil:
    cdef int i
    for i in range(36):
        jacobian[i] = cell * (i % 7 == 0)
        b[i % 6] = 8

{with_pointers}
def cell(Py_ssize_t number, double[::1] solution):
    return solve_cell(number, &solution[0])
"""

CYTHON_CHECKS = """
import manual, numpy as np
from numpy.testing import assert_allclose

a, x = np.array([[5.0, 4], [4, 5]]), np.empty((2, 2))
assert manual.solve(a, a, x) == 0
assert_allclose(x, np.eye(2), atol=1e-15)

u, vh, (s, w) = np.empty((3, 2, 2))
assert_allclose(manual.one(a, u, s, vh, w), 9)
assert_allclose([*s, *w, *(u * s @ vh).flat], [9, 1, 1, 9, *a.flat])

a, b, c, x = np.float32([[[[1, 2], [0, 1]]], [np.eye(2)], [np.eye(2)], [np.eye(2)]])
manual.many(a, b, c, x, np.empty(1, np.int32))
assert_allclose([x[0], c[0]], [[[1, -2], [0, 1]], [[5, 0], [4, 5]]])

solution = np.empty(6)
assert (manual.cell(4, solution), *solution) == (0, *[2] * 6)
"""


def listings(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.S | re.M)


def test_c(tmp_path):
    program, workspace, capsule = listings("c.md", "c")
    command = listings("c.md", "sh")[0].replace("python", PYTHON)
    longer = "#include <stdlib.h>\n" + program.removesuffix("}\n") + workspace + WITH_A_WORKSPACE
    for source, output in [(program, "-6 8\n"), (longer, "-6 8\n-6\n")]:
        (tmp_path / "main.c").write_text(source)
        run("sh", "-c", command, cwd=tmp_path)
        assert run(tmp_path / "a.out") == output

    (tmp_path / "manual.c").write_text(EXTENSION % capsule)
    run("cc", "-shared", "-fPIC", *INCLUDES, "manual.c", "-o", "manual.so", cwd=tmp_path)
    assert run(PYTHON, "-c", "import manual", cwd=tmp_path) == "4\n"


@pytest.mark.wide
def test_cython(tmp_path):
    whole_function, calls, with_pointers = listings("cython.md", "cython")
    bodies = {
        module: "\n".join(f"    {line}" for line in calls.splitlines() if line.startswith(module))
        for module in ("single", "batched")
    }
    source = CYTHON.format(whole_function=whole_function, with_pointers=with_pointers, **bodies)
    (tmp_path / "manual.pyx").write_text(source)
    run(PYTHON, "-m", "Cython.Build.Cythonize", "-i", "manual.pyx", cwd=tmp_path, CFLAGS="-O0 -g0")
    run(PYTHON, "-c", CYTHON_CHECKS, cwd=tmp_path)
