"""A call has no more threads than CPUs, whatever was asked for."""

import os

import numpy as np
import pytest
import threadpoolctl

import lapackwrap
from lapackwrap import lapack
from lapackwrap._bridge import runtime

from .processes import compile_c, isolated, our_openblas, run_python, thread_count
from .systems import THREADED, solve, system

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")


def planned_threads(**keywords):
    """For OpenBLAS's threads, and for the pool's."""
    shapes = [(2000, 2000), (1_000_000, 8, 8)]
    return [
        lapackwrap.explain(lapack.det, np.broadcast_to(1.0, shape), **keywords).threads
        for shape in shapes
    ]


def use_both_kinds_of_threads(**keywords):
    solve(*system(THREADED), **keywords)
    solve(*system(64, (40,)), **keywords)


def keep_two_cpus():
    cpus = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, cpus)
    return cpus


def masks_of_all_threads():
    return [os.sched_getaffinity(int(thread)) for thread in os.listdir("/proc/self/task")]


@pytest.mark.native
@pytest.mark.parametrize(
    "way", ["OMP_NUM_THREADS", "LAPACKWRAP_NUM_THREADS", "set", "keyword", "threadpoolctl"]
)
@isolated
def test_asking_for_too_many(way):
    keep_two_cpus()
    our_openblas()
    keywords = {"threads": 40} if way == "keyword" else {}
    if way == "set":
        lapackwrap.set_num_threads(40)
    elif way == "threadpoolctl":
        pools = threadpoolctl.ThreadpoolController()
        ours = [p["filepath"] for p in pools.info() if "numpy" not in p["filepath"]]
        pools.select(filepath=ours).limit(limits=40)
        assert lapackwrap.get_num_threads() == 40
    elif way != "keyword":
        os.environ[way] = "40"
        lapackwrap.set_num_threads(None)
        assert lapackwrap.get_num_threads() == 2
    assert planned_threads(**keywords) == [2, 2]
    use_both_kinds_of_threads(**keywords)
    assert thread_count() == 3


@pytest.mark.parametrize("threads", [None, 2])
@isolated
def test_the_mask_is_followed_as_it_changes(threads):
    cpus = keep_two_cpus()
    for mask in (cpus, cpus[:1], cpus):
        os.sched_setaffinity(0, mask)
        assert planned_threads(threads=threads) == [len(mask)] * 2
        use_both_kinds_of_threads(threads=threads)


@isolated
def test_the_reason_that_the_report_gives():
    keep_two_cpus()
    for variable, count, reason in [
        ("OMP_NUM_THREADS", "40", "the CPUs that this thread may use"),
        ("OMP_NUM_THREADS", "1", "OMP_NUM_THREADS"),
        ("LAPACKWRAP_NUM_THREADS", "1", "LAPACKWRAP_NUM_THREADS"),
    ]:
        os.environ[variable] = count
        lapackwrap.set_num_threads(None)
        assert runtime.thread_reason() == reason


@pytest.mark.wide
def test_a_main_thread_that_openmp_has_bound():
    pytest.importorskip("torch")
    source = """
import os, torch
from openblas.test_cpus import planned_threads
assert len(os.sched_getaffinity(0)) == 1
assert planned_threads() == planned_threads(threads=2) == [1, 1]
"""
    run_python(source, OMP_NUM_THREADS="2", OMP_PROC_BIND="true", OMP_PLACES="threads")


@pytest.mark.native
@isolated
def test_workers_that_restart_from_a_bound_thread_get_the_cpus_of_a_later_caller():
    """A fork ends OpenBLAS's workers, and any setting of its count starts them again."""
    cpus = keep_two_cpus()
    solve(*system(THREADED))
    if not (child := os.fork()):
        os._exit(0)
    os.waitpid(child, 0)
    os.sched_setaffinity(0, cpus[:1])
    our_openblas().scipy_openblas_set_num_threads64_(1)
    assert masks_of_all_threads() == [{cpus[0]}] * 2
    os.sched_setaffinity(0, cpus)
    solve(*system(THREADED))
    assert masks_of_all_threads() == [set(cpus)] * 2


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 3, reason="needs two different pairs of CPUs")
@isolated
def test_workers_move_to_the_cpus_of_their_caller():
    cpus = sorted(os.sched_getaffinity(0))[-2:]
    keep_two_cpus()
    use_both_kinds_of_threads()
    os.sched_setaffinity(0, cpus)
    for _ in range(100):  # a worker may come too late for a call
        use_both_kinds_of_threads()
        if masks_of_all_threads() == [set(cpus)] * 3:
            return
    pytest.fail(f"the masks are {masks_of_all_threads()}")


def v1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": 100_000}


def v2(folder, quota):
    return {f"{folder}/cpu.max": f"{quota} 100000"}


USUAL = "sys/fs/cgroup"
V1_GROUPS = "5:cpuset:/other\n4:cpu,cpuacct:/pod/job\n0::/"
# The process's groups, its mounts, the files in them, and the threads that follow.
TREES = {
    "no quota": ("0::/a", "", v2(f"{USUAL}/a", "max"), 48),
    "no /proc": (None, None, v2(USUAL, 300_000), 3),
    "rounded up": ("0::/", "", v2(USUAL, 250_000), 3),
    "more than the CPUs": ("0::/", "", v2(USUAL, 9_900_000), 48),
    "own group": ("0::/a/b:c", "", v2(f"{USUAL}/a/b:c", 400_000) | v2(f"{USUAL}/a", 900_000), 4),
    "ancestor": (
        "0::/a/b/c",
        "",
        v2(f"{USUAL}/a/b/c", 800_000) | v2(f"{USUAL}/a/b", "max") | v2(f"{USUAL}/a", 500_000),
        5,
    ),
    "sibling": ("0::/a/b", "", v2(f"{USUAL}/a/c", 100_000), 48),
    "version 2 elsewhere": (
        "0::/a",
        "30 20 0:26 / /mnt/cgroup rw shared:4 - cgroup2 none rw",
        v2("mnt/cgroup/a", 600_000),
        6,
    ),
    "version 1": (
        V1_GROUPS,
        "",
        v1(f"{USUAL}/cpu/pod/job", -1)
        | v1(f"{USUAL}/cpu/pod", 700_000)
        | v1(f"{USUAL}/cpu/other", 1),
        7,
    ),
    "version 1 in a container": (
        V1_GROUPS,
        f"31 20 0:27 /pod /{USUAL}/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
        "32 20 0:27 /po /mnt/cgroup ro - cgroup cgroup rw,cpu,cpuacct",
        v1(f"{USUAL}/cpu,cpuacct/job", 200_000) | v1("mnt/cgroup", 1),
        2,
    ),
}


@pytest.fixture(scope="module")
def pretend(tmp_path_factory):
    library = tmp_path_factory.mktemp("pretend") / "pretend.so"
    return compile_c("pretend.c", library, "-shared", "-fPIC")


@pytest.mark.parametrize("tree", TREES)
def test_the_least_quota_above_the_process_counts(tree, pretend, tmp_path):
    groups, mounts, files, threads = TREES[tree]
    for name, text in (files | {"proc/self/cgroup": groups, "proc/self/mountinfo": mounts}).items():
        if text is not None:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
    source = f"""
from openblas.test_cpus import planned_threads, runtime
found = planned_threads() + planned_threads(threads=60)
assert found == [{threads}] * 4, found
assert ("quota" in runtime.thread_reason()) == {threads < 48}
"""
    run_python(source, LD_PRELOAD=pretend, PRETEND_ROOT=str(tmp_path))
