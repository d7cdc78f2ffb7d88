"""The Python examples of the manual's pages run as written, in order.

Those in C and Cython are in embedding/, and those of device.md in in_kernel/.
"""

import doctest
import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"
PACKAGES_NEEDED = {
    "ecosystem.md": ["numba", "dask.array"],
    "frameworks.md": ["torch", "jax"],
    "threads.md": ["threadpoolctl"],
}


def pages():
    for page in ["../README.md", *sorted(path.name for path in DOCS.glob("*.md"))]:
        if page != "device.md" and "```python" in (DOCS / page).read_text(encoding="utf-8"):
            yield pytest.param(page, marks=[pytest.mark.gpu] if page == "gpu.md" else [])


@pytest.mark.parametrize("page", list(pages()))
def test_page(page, tmp_path, monkeypatch):
    for package in PACKAGES_NEEDED.get(page, []):
        pytest.importorskip(package)
    monkeypatch.chdir(tmp_path)
    text = (DOCS / page).read_text(encoding="utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert examples
    scope = {"__name__": "__main__"}
    for example in examples:
        if not example.startswith(">>>"):
            exec(example, scope)
            continue
        session = doctest.DocTestParser().get_doctest(example, scope, page, None, None)
        report = []
        outcome = doctest.DocTestRunner(verbose=False).run(
            session, out=report.append, clear_globs=False
        )
        assert not outcome.failed, "".join(report)
        scope = session.globs
