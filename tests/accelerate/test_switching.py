"""Switching on and off: nesting, imports, versions, threads, forks and the command line."""

import os
import subprocess
import sys
import textwrap
import threading
import types
import warnings
from collections import Counter

import numpy as np
import pytest

import lapackwrap
from lapackwrap._integrations import accelerate as package
from lapackwrap._integrations.accelerate.switch import Switch


@pytest.fixture
def events(tmp_path, monkeypatch):
    """Makes "toy" 1.2 the one default library, not yet imported, and lists what happens to it."""
    (tmp_path / "toy.py").write_text("__version__ = '1.2.0+cpu'")
    (tmp_path / "toy-1.2.0.dist-info").mkdir()
    (tmp_path / "toy-1.2.0.dist-info" / "METADATA").write_text("Name: toy\nVersion: 1.2.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    seen = []

    def install(library, force):
        seen.append("forced" if force else "on")
        return lambda: seen.append("off")

    adapter = types.ModuleType("adapter")
    vars(adapter).update(TESTED=((1, 0), (1, 10)), install=install, counts=Counter)
    monkeypatch.setitem(sys.modules, f"{package.__name__}.toy", adapter)
    switches = {"toy": Switch("toy"), "numpy": package.SWITCHES["numpy"]}
    monkeypatch.setattr(package, "SWITCHES", switches)
    yield seen
    sys.modules.pop("toy", None)


def test_a_library_is_switched_when_the_program_imports_it(events):
    finders = list(sys.meta_path)
    with lapackwrap.accelerate("toy"):
        assert "toy" not in sys.modules and events == []
        toy = __import__("toy")
        assert events == ["on"]
    assert events == ["on", "off"]
    assert sys.meta_path == finders
    assert "lapackwrap" not in type(toy.__loader__).__module__


def test_undo_ends_the_wait_for_an_import(events):
    finders = list(sys.meta_path)
    lapackwrap.accelerate().undo()
    assert sys.meta_path == finders
    __import__("toy")
    assert events == []


def test_the_last_undo_switches_off_in_any_order(events):
    __import__("toy")
    first, second = lapackwrap.accelerate(), lapackwrap.accelerate()
    with lapackwrap.accelerate(force=True):
        first.undo()
        first.undo()
    assert events == ["on", "off", "forced", "off", "on"]
    second.undo()
    assert events[5:] == ["off"]


@pytest.mark.parametrize("is_imported", [False, True])
def test_an_untested_version_is_left_alone(events, is_imported):
    sys.modules[f"{package.__name__}.toy"].TESTED = (1, 3), (1, 10)
    if is_imported:
        __import__("toy")
    with pytest.raises(RuntimeError, match=r"toy 1\.2\.0.* tested with 1\.3 to 1\.10"):
        lapackwrap.accelerate("numpy", "toy")
    assert not is_numpy_on()
    with pytest.warns(RuntimeWarning, match="toy 1.2.0") as caught:
        for _ in range(2):
            with lapackwrap.accelerate():
                __import__("toy")
    assert len(caught) == 1 and events == []


def test_a_library_that_is_unknown_or_missing_is_refused(monkeypatch):
    with pytest.raises(ValueError, match="choose from numpy, torch, jax"):
        lapackwrap.accelerate("scipy")
    monkeypatch.setitem(package.SWITCHES, "absent", Switch("absent"))
    with pytest.raises(ImportError, match="absent"):
        lapackwrap.accelerate("absent")


def is_numpy_on():
    before = package.SWITCHES["numpy"].counts()
    np.linalg.inv(np.eye(2))
    return package.SWITCHES["numpy"].counts() != before


def test_the_report_covers_its_own_span():
    with lapackwrap.accelerate("numpy") as outer:
        np.linalg.inv(np.eye(2))
        with lapackwrap.accelerate("numpy") as inner:
            assert str(inner.report()) == "lapackwrap saw no calls."
            np.linalg.inv(np.eye(2))
        np.linalg.det(np.zeros((3, 3)))
    assert not is_numpy_on()
    assert inner.report() == [("numpy.linalg.inv", (2, 2), 1, 0, "")]
    assert str(outer.report()).splitlines() == [
        "function          size  taken  left  reason",
        "numpy.linalg.det  3x3       0     1  singular or not finite",
        "numpy.linalg.inv  2x2       2     0",
    ]


def test_calls_are_counted_past_the_sizes_that_are_told_apart():
    with lapackwrap.accelerate("numpy") as acceleration:
        for rows in range(1, 401):
            np.linalg.svdvals(np.zeros((rows, 0)))
    assert sum(row.left for row in acceleration.report()) == 400
    assert acceleration.report()[0].size == ()


@pytest.mark.parametrize("name", ["numpy", "torch"])
def test_threads_call_and_switch_at_once(name):
    library = pytest.importorskip(name)
    a = library.asarray(np.tile(np.diag([2.0, 4.0]), (200, 1, 1)))
    is_over, results = threading.Event(), set()

    def call():
        while not is_over.is_set():
            results.add(float(library.linalg.inv(a).sum()))

    def switch():
        for turn in range(10):
            lapackwrap.accelerate(name, force=turn % 2).undo()

    callers = [threading.Thread(target=call) for _ in range(2)]
    switchers = [threading.Thread(target=switch) for _ in range(2)]
    for thread in callers + switchers:
        thread.start()
    for thread in switchers:
        thread.join()
    is_over.set()
    for thread in callers:
        thread.join()
    assert results == {150}
    assert not is_numpy_on()


def test_a_fork_waits_for_a_switch_and_the_child_can_switch(events):
    __import__("toy")
    has_begun = threading.Event()

    def slow_install(library, force):
        has_begun.set()
        threading.Event().wait(0.05)
        events.append("on")
        return lambda: None

    sys.modules[f"{package.__name__}.toy"].install = slow_install
    thread = threading.Thread(target=lapackwrap.accelerate)
    thread.start()
    has_begun.wait()
    with warnings.catch_warnings(action="ignore"):  # of forking with threads
        child = os.fork()
    if not child:
        try:
            with lapackwrap.accelerate("numpy"):
                os._exit(0 if events == ["on"] and is_numpy_on() else 1)
        finally:
            os._exit(2)
    thread.join()
    assert os.waitpid(child, 0)[1] == 0


def run(folder, *arguments):
    command = [sys.executable, "-m", "lapackwrap", "run", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=200)


@pytest.mark.parametrize("program", [["app/main.py"], ["-m", "app.main"]], ids=" ".join)
def test_run(tmp_path, program):
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "main.py").write_text(
        textwrap.dedent("""
            import os, sys, numpy
            assert not {"torch", "jax"} & set(sys.modules)
            print(__name__, os.path.relpath(sys.path[0]), *sys.argv[1:])
            sys.exit(int(numpy.linalg.det([[7]]).round()))
        """)
    )
    done = run(tmp_path, "--report", *program, "--report", "-m", "x")
    assert done.returncode == 7, done.stderr
    assert done.stdout == f"__main__ {'.' if '-m' in program else 'app'} --report -m x\n"
    assert done.stderr.splitlines()[1].split() == ["numpy.linalg.det", "1x1", "1", "0"]


@pytest.mark.parametrize("program", [["app/__main__.py"], ["app"], ["-m", "app"]], ids=" ".join)
def test_run_shows_a_program_what_python_would(tmp_path, program):
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "__main__.py").write_text(
        textwrap.dedent("""
            import atexit, pickle, sys
            class Checkpoint: pass
            atexit.register(lambda: print(pickle.dumps(Checkpoint())))
            print(__file__, __spec__ and __spec__.name, sys.path[0], sys.argv)
        """)
    )
    plain = subprocess.check_output([sys.executable, *program], cwd=tmp_path, text=True)
    done = run(tmp_path, *program)
    assert (done.stdout, done.stderr) == (plain, "")


def test_run_names_a_missing_module_in_one_line(tmp_path):
    done = run(tmp_path, "-m", "absent")
    assert done.returncode == 1 and done.stderr == f"{sys.executable}: No module named absent\n"


@pytest.mark.parametrize(("arguments", "message"), [([], "name a script"), (["a.py"], "no such")])
def test_run_needs_a_program(tmp_path, arguments, message):
    done = run(tmp_path, *arguments)
    assert done.returncode == 2 and message in done.stderr


@pytest.mark.wide
def test_pytorch_is_switched_in_silence_as_it_is_imported(tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "main.py").write_text("import torch; torch.svd(torch.eye(3))")
    lines = run(tmp_path, "--report", "main.py").stderr.splitlines()
    assert [line.split() for line in lines[1:]] == [["torch.linalg.svd", "3x3", "1", "0"]]
