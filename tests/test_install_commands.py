"""Our name on a package index is not ours, so nothing may send an installer there for it."""

import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = (".ci", "docs", "examples", "src", "tests", "tools")

# The name as a requirement: not part of a path, and with no URL after it.
NAME = r"(?<![\w/.-])lapackwrap(?![\w/.-]|(\[[\w,]*\])? *@)"
INSTALLER = r"\b(pip[3x]?|uv|conda|mamba|poetry|pdm|pixi) +(install|add|download|wheel)\b"
BY_NAME = re.compile(
    rf"{INSTALLER}([^\n#`]|\\\n)*?{NAME}"
    rf"|{NAME}(\[[a-z]| *[<>~=!]= *\d)"
    rf"|(requires?|dependencies) *= *[\[(](\"[^\"]*\"|'[^']*'|#.*|[\s,])*?[\"']{NAME}"
    rf"|^{NAME}$",
    re.IGNORECASE | re.MULTILINE,
)


@pytest.mark.parametrize(
    ("text", "is_by_name"),
    [
        ("pip install lapackwrap", True),
        ("python -m pip install -U numpy \\\n  'LapackWrap'", True),
        ("uv add lapackwrap", True),
        ("get 'lapackwrap[cuda]'", True),
        ("lapackwrap>=0.1", True),
        ('requires = [\n  "a[b]",  # why\n  "lapackwrap",\n]', True),
        ("numpy\nlapackwrap\n", True),
        ("pip install ./lapackwrap  # lapackwrap itself", False),
        ("pip install 'lapackwrap[cuda] @ git+file:///clone'", False),
        ("import lapackwrap\n", False),
    ],
)
def test_the_pattern(text, is_by_name):
    assert bool(BY_NAME.search(text)) == is_by_name


def test_nothing_asks_an_index_for_our_name():
    nested = (path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))
    texts = {
        str(path.relative_to(ROOT)): path.read_text(errors="replace")
        for path in (*ROOT.iterdir(), *nested)
        if path.is_file() and path != Path(__file__) and path.suffix not in (".pyc", ".png")
    }
    assert "README.md" in texts
    assert {name: found[0] for name in texts if (found := BY_NAME.search(texts[name]))} == {}


@pytest.mark.parametrize("file", ["docs/gpu.md", "src/core/cuda/runtime/library.c"])
@pytest.mark.parametrize("extra", ["cuda12", "cuda13"])
def test_the_remedy_installs_the_libraries_of_the_cuda_extra(file, extra):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    (toolkit,) = (each for each in extras[extra] if each.startswith("cuda-toolkit"))
    assert toolkit in (ROOT / file).read_text()
