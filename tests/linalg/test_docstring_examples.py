"""The examples in the manual's pages on linalg and the ecosystem."""

import doctest
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    ("page", "modules"), [("differences.md", []), ("ecosystem.md", ["numba", "dask.array"])]
)
def test_page(page, modules):
    for module in modules:
        pytest.importorskip(module)
    outcome = doctest.testfile(str(DOCS / page), module_relative=False)
    assert outcome.attempted
    assert not outcome.failed
