import gc
import zlib

import hypothesis
import numpy as np
import pytest

from devices import DEVICES, GPU, why_no_gpu

# Failed assertions in the table then show their values, as they do in a test.
pytest.register_assert_rewrite("table")

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--wide", action="store_true", help="run every case of the sampled tests")
    parser.addoption("--quick", action="store_true", help="the build lacks the tuned kernels")


def pytest_collection_modifyitems(config, items):
    """Keeps every fifth problem of a sampled test, on all of its routes."""
    if config.getoption("wide"):
        return
    turns, kept, dropped = {}, [], []
    for item in items:
        turn = int(item.get_closest_marker("wide") is not None)
        if item.get_closest_marker("sampled") and hasattr(item, "callspec"):
            problem = str({k: v for k, v in item.callspec.params.items() if k != "route"})
            problems = turns.setdefault(item.function, {})
            # Skipping a place now and then keeps this out of step with a parameter of five values.
            turn = problems.setdefault(problem, len(problems) + len(problems) // 25)
        (dropped if turn % 5 else kept).append(item)
    items[:] = kept
    config.hook.pytest_deselected(items=dropped)


def pytest_collection_finish():
    """Or each full collection of garbage would walk tens of thousands of test items."""
    gc.freeze()


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and (reason := why_no_gpu()):
        pytest.skip(reason)


@pytest.fixture(params=[pytest.param(d, id=d.name, marks=d.marks) for d in DEVICES])
def device(request):
    """Runs a test on the CPU with NumPy and on the GPU with CuPy."""
    return request.param


@pytest.fixture
def cupy():
    """CuPy, for a test marked gpu."""
    return GPU.xp


@pytest.fixture
def unpooled(cupy):
    """Each array is an allocation of its own, so that memcheck sees where it ends."""
    with cupy.cuda.using_allocator(None):
        yield


@pytest.fixture
def rng(request):
    """A generator seeded by the test's name."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))
