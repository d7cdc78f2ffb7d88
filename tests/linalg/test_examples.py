"""The examples in linalg's docstrings and in its pages of the manual."""

import doctest
from pathlib import Path

import pytest

from lapackwrap import linalg

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("name", sorted(set(linalg.__all__) - {"LinAlgError"}))
def test_docstring(name):
    function = getattr(linalg, name)
    assert "Shapes" in function.__doc__
    (example,) = doctest.DocTestFinder().find(function, globs=vars(linalg))
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize(
    ("page", "modules"), [("differences.md", []), ("ecosystem.md", ["numba", "dask.array"])]
)
def test_page(page, modules):
    for module in modules:
        pytest.importorskip(module)
    outcome = doctest.testfile(str(DOCS / page), module_relative=False)
    assert outcome.attempted
    assert not outcome.failed
