import sysconfig

import pytest
from consumers import PACKAGE, PYTHON, build_extension, build_program, copy_example, figures, run

import lapackwrap

WARNINGS = "-Wall -Wextra -pedantic -Werror"


def built(name, factory):
    project = copy_example(name, factory.mktemp(name))
    build_extension(project)
    return project


@pytest.fixture(scope="module")
def als(tmp_path_factory):
    return built("cython_als", tmp_path_factory)


@pytest.fixture(scope="module")
def spectra(tmp_path_factory):
    return built("c_extension", tmp_path_factory)


def message_of(project, call):
    code = f"import numpy as np\ntry:\n {call}\nexcept Exception as error:\n print(repr(error))"
    return run(PYTHON, "-c", code, cwd=project)


@pytest.mark.wide
@pytest.mark.parametrize("threads", ["1", "4"])
def test_als_recovers_the_users(als, threads):
    errors = figures(run(PYTHON, "main.py", cwd=als, OMP_NUM_THREADS=threads))
    # The ridge of 1e-9 is what moves the answer.
    assert errors["error in prange"] < 1e-9
    assert errors["error in one batch"] < 1e-9


@pytest.mark.wide
def test_als_reports_failures_and_errors(als):
    solve = "import als; als.solve_stored(np.array([[[1.]], [[-1.]]]), np.ones((2, {}, 1)))"
    assert "users [1] have" in message_of(als, solve.format(1))
    assert "ValueError('posv: b has shape (2, 5, 1)" in message_of(als, solve.format(5))


def test_extension_finds_the_stresses(spectra):
    errors = figures(run(PYTHON, "main.py", cwd=spectra))
    assert errors["error of the principal stresses"] < 1e-13


def test_extension_reads_the_last_error(spectra):
    call = "import spectra; spectra.eigenvalues(np.ones((2, 3)), np.ones(2))"
    assert "ValueError('syevd: a has shape (2, 3)" in message_of(spectra, call)


@pytest.mark.parametrize("project", [pytest.param("als", marks=pytest.mark.wide), "spectra"])
def test_extensions_do_not_link_the_core(project, request):
    (module,) = request.getfixturevalue(project).glob("*.so")
    assert "lapackwrap" not in run("readelf", "--dynamic", module)
    assert " lw_" not in run("nm", "--dynamic", "--undefined-only", module)


@pytest.mark.parametrize(
    ("old", "new"),
    [("LW_API_VERSION 1", "LW_API_VERSION 2"), ("} lw_api;", "void (*later)(void); } lw_api;")],
    ids=["another version", "a longer table"],
)
def test_extension_built_for_another_table_is_refused(old, new, tmp_path):
    project = copy_example("c_extension", tmp_path)
    header = (PACKAGE / "include" / "lapackwrap_capsule.h").read_text()
    (project / "lapackwrap_capsule.h").write_text(header.replace(old, new))
    includes = [
        f"-I{x}" for x in (project, lapackwrap.get_include(), sysconfig.get_path("include"))
    ]
    run("cc", "-shared", "-fPIC", *includes, "spectra.c", "-o", "spectra.so", cwd=project)
    assert "upgrade lapackwrap or rebuild" in message_of(project, "import spectra")


@pytest.mark.parametrize("name", ["c_program", "cpp_program"])
def test_program_supplies_its_own_memory(name, tmp_path):
    project = copy_example(name, tmp_path)
    run("make", cwd=project, PYTHON=PYTHON, CFLAGS=WARNINGS, CXXFLAGS=WARNINGS)
    assert "libpython" not in run("ldd", project / "main")

    found = figures(run("env", "-i", project / "main"))
    assert found["error with a workspace"] < 1e-12
    assert found["error with an allocator"] < 1e-12
    assert found["bytes allocated with a workspace"] == 0
    assert found["bytes allocated with an allocator"] > 0


@pytest.mark.parametrize(("language", "standard"), [("c", "c11"), ("c++", "c++11")])
def test_headers_compile_strictly(language, standard):
    for header in ("lapackwrap.h", "lapackwrap_capsule.h"):
        options = [f"-std={standard}", *WARNINGS.split(), "-Wconversion", "-Wcast-qual"]
        paths = ["-I", lapackwrap.get_include(), "-isystem", sysconfig.get_path("include")]
        source = ["-include", header, "-x", language, "/dev/null"]
        run("cc", "-fsyntax-only", *options, *paths, *source)


@pytest.fixture(scope="module")
def counts(tmp_path_factory):
    source = __file__.replace("test_examples.py", "count_calls.c")
    found = figures(run(build_program(source, tmp_path_factory.mktemp("counts"), "-rdynamic")))
    # Otherwise the counting itself would be broken.
    assert found["allocations for a large matrix"] > 0
    assert found["locks for a large matrix"] > 0
    return found


def test_one_small_matrix_takes_no_lock_and_no_heap(counts):
    assert counts["allocations for small matrices"] == 0
    assert counts["locks for small matrices"] == 0


def test_repeated_calls_reuse_the_workspace(counts):
    assert counts["workspaces for a large matrix"] > 0
    assert counts["workspaces for repeating it"] == 0
