"""lapackwrap.linalg on Dask arrays."""

import dataclasses
import importlib
import os
from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lapackwrap
from lapackwrap import linalg
from linalg_calls import CASES, as_tuple, assert_same, operands

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")
Task = importlib.import_module("lapackwrap._integrations.dask")._Task

every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)


def forbid_computing(*args, **options):
    raise AssertionError("a Dask array was computed")


def along_batch(array, size):
    return da.from_array(array, chunks={0: size} if array.ndim > 1 or len(array) > 6 else -1)


def compute(results, **options):
    return dask.compute(*as_tuple(results), **options)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        # Dask sets its workers' malloc and thread limits in this process, and leaves them there.
        mock.patch.dict(os.environ),
        distributed.LocalCluster(n_workers=2, processes=True, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@every_case
@pytest.mark.sampled
def test_stays_lazy_and_agrees_on_a_cluster(rng, client, case):
    arrays = operands(case, rng, (7,))
    expected = case.call(*arrays)
    with dask.config.set(scheduler=forbid_computing):
        lazy = case.call(*(along_batch(x, 3 + i) for i, x in enumerate(arrays)))
    assert getattr(lazy, "_fields", None) == getattr(expected, "_fields", None)
    for result, reference in zip(as_tuple(lazy), as_tuple(expected), strict=True):
        assert isinstance(result, da.Array)
        assert (result.shape, result.dtype) == (reference.shape, reference.dtype)
    assert_same(compute(lazy, scheduler=client), expected)


@every_case
def test_one_matrix_and_operands_in_memory(rng, case):
    first, *others = operands(case, rng, ())
    lazy = case.call(da.from_array(first), *others)
    assert_same(compute(lazy, scheduler="sync"), case.call(first, *others))


def test_both_workers_share_a_batch(rng, client):
    a = rng.standard_normal((64, 50, 3, 3))
    x = client.persist(linalg.solve(along_batch(a, 2), np.ones(3)))
    client.gather(client.futures_of(x))
    holders = {worker for workers in client.who_has(x).values() for worker in workers}
    assert len(holders) == 2
    assert os.getpid() not in client.run(os.getpid).values()
    assert_same(x.compute(scheduler=client), linalg.solve(a, np.ones(3)))


def test_a_failure_comes_back_from_a_worker(client):
    a = np.tile(np.eye(2), (6, 1, 1))
    a[4] = 0
    with pytest.raises(lapackwrap.LinAlgError, match="Singular matrix") as caught:
        linalg.inv(along_batch(a, 3)).compute(scheduler=client)
    assert_array_equal(caught.value.info, [0, 1, 0])
    assert "one chunk" in caught.value.__notes__[0]
    inverse = linalg.inv(along_batch(a, 3), errors="nan").compute(scheduler=client)
    assert_array_equal(np.isnan(inverse).any(axis=(1, 2)), np.arange(6) == 4)


@pytest.mark.parametrize(("options", "threads"), [({}, 1), ({"threads": 2}, 2)])
def test_a_task_has_one_thread_unless_told(monkeypatch, options, threads):
    limits = []
    results = Task.results

    def record(task, chunks):
        def operation(name, options, *arguments):
            limits.append(options["threads"])
            return task.operation(name, options, *arguments)

        return results(dataclasses.replace(task, operation=operation), chunks)

    lazy = linalg.inv(along_batch(np.tile(np.eye(2), (8, 1, 1)), 2), **options)
    monkeypatch.setattr(Task, "results", record)
    lazy.compute(scheduler="threads")
    assert limits == [threads] * 4


def test_calls_with_other_options_are_other_tasks(rng):
    a = along_batch(rng.standard_normal((8, 3, 3)), 4)
    names = [linalg.eigvalsh(a, uplo).name for uplo in "LLU"]
    assert names[0] == names[1] != names[2]


def test_a_batch_of_unknown_length(rng):
    a = rng.standard_normal((8, 3, 3))
    lazy = along_batch(a, 4)
    determinants = linalg.det(lazy[lazy[:, 0, 0] > 0])
    assert_same(determinants.compute(scheduler="sync"), linalg.det(a[a[:, 0, 0] > 0]))


def test_a_chunked_matrix_is_told_how_to_rechunk():
    a = da.ones((8, 4, 4), chunks=(2, 4, 2))
    with pytest.raises(ValueError, match=r"\.rechunk\(\{-1: -1\}\)"):
        linalg.svdvals(a)
    assert linalg.svdvals(a.rechunk({-1: -1})).chunks == ((2,) * 4, (4,))


def test_bad_calls_fail_before_computing():
    a = da.ones((8, 4, 3), chunks=(2, 4, 3))
    with pytest.raises(np.linalg.LinAlgError, match="must be square"):
        linalg.inv(a)
    with pytest.raises(ValueError, match="matmul"):
        linalg.matmul(a, a)
    with pytest.raises(TypeError, match="arrays in memory"):
        linalg.svdvals(a, out=np.empty((8, 3)))
