"""Gathers the pages, and what they link to, and runs Sphinx on them.

The pages are plain Markdown, so that they read as well in the repository. Their copies keep their
places, and a link to source code leads to a page that lists it.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from . import reference

# A page of docs/ that is not named here ends the guide.
NAVIGATION = {
    "Start": ["docs/install.md", "docs/tutorial.md", "docs/jobs.md", "docs/accelerate.md"],
    "For users of": [
        f"docs/{name}.md" for name in ("numpy", "frameworks", "ecosystem", "cython", "c", "device")
    ],
    "Guide": [
        f"docs/{name}.md"
        for name in (
            "routines",
            "functions",
            "layouts",
            "failures",
            "differences",
            "threads",
            "gpu",
        )
    ],
    "Reference": [f"reference/{name}.md" for name in reference.PAGES],
    "Project": ["docs/performance.md", "CHANGELOG.md", "docs/architecture.md", "CONTRIBUTING.md"],
}

LANGUAGES = {".py": "python", ".pyx": "cython", ".c": "c", ".h": "c", ".cpp": "cpp", ".cu": "cuda"}
# Code comes first, so that what only looks like a link in it is passed over.
CODE_OR_LINK = re.compile(
    r"```.*?```|`[^`\n]*`|\]\((?P<path>[^#:()\s]+)(?P<anchor>#[^)]*)?\)", re.S
)
LONE_LINK = re.compile(r"(?<=\n\n)\[`[^`\n]+`\]\((?P<path>[^:()\s]+\.py)\)$(?!\n.)", re.MULTILINE)


class Sources:
    """Sphinx's source folder. Every `page` is a path within it and within the repository."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.root, self.folder = root, folder
        self.pages: set[str] = set()

    def write(self, page: str, text: str) -> None:
        self.pages.add(page)
        self._place(page).write_text(text, encoding="utf-8")

    def add(self, path: Path) -> Path:
        """Copies or lists a path of the repository, and returns where a link to it should lead."""
        if (path / "README.md").exists():
            path /= "README.md"
        target = path if path.suffix in (".md", ".png") else path.with_name(f"{path.name}.md")
        page = target.relative_to(self.root).as_posix()
        if page in self.pages:
            return target
        self.pages.add(page)
        if path.suffix == ".png":
            shutil.copy(path, self._place(page))
        elif path.suffix == ".md":
            self.write(page, self._with_links_followed(path))
        else:
            self.write(page, self._listing(path))
        return target

    def _place(self, page: str) -> Path:
        (self.folder / page).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / page

    def _with_links_followed(self, page: Path) -> str:
        def found(link: re.Match[str]) -> Path:
            if not (path := (page.parent / link["path"]).resolve()).exists():
                raise SystemExit(f"{page}: there is no {link['path']}")
            return path

        def followed(link: re.Match[str]) -> str:
            if link["path"] is None:
                return link[0]
            return f"]({os.path.relpath(self.add(found(link)), page.parent)}{link['anchor'] or ''})"

        # A paragraph that is only a link to a script shows the script.
        text = LONE_LINK.sub(lambda link: fenced(found(link)), page.read_text(encoding="utf-8"))
        return CODE_OR_LINK.sub(followed, text)

    def _listing(self, path: Path) -> str:
        title = f"# {path.relative_to(self.root)}\n\n"
        if path.is_file():
            return title + fenced(path)
        # Whatever else lies there may have been built.
        files = [
            f for f in path.iterdir() if f.suffix in LANGUAGES or f.stem in ("Makefile", "meson")
        ]
        return title + "\n".join(f"## {file.name}\n\n{fenced(file)}" for file in sorted(files))


def fenced(file: Path) -> str:
    return f"```{LANGUAGES.get(file.suffix, 'text')}\n{file.read_text(encoding='utf-8')}```\n"


def navigation(pages: Iterable[str]) -> tuple[str, set[str]]:
    """The tables of contents, and the pages that are in none."""
    present = {page for page in pages if page.endswith(".md")}
    unnamed = present.difference(*NAVIGATION.values())
    further = sorted(page for page in unnamed if page.startswith("docs/"))
    text = ""
    for caption, named in (NAVIGATION | {"Guide": NAVIGATION["Guide"] + further}).items():
        entries = "".join(f"{page}\n" for page in named if page in present)
        text += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}```\n"
    return text, unnamed.difference(further)


def gather(root: Path, folder: Path) -> None:
    sources = Sources(root, folder)
    for page in (*root.glob("*.md"), *root.glob("docs/**/*.md")):
        sources.add(page)
    for name, describe in reference.PAGES.items():
        sources.write(f"reference/{name}.md", describe())
    contents, orphans = navigation(sources.pages)
    sources.write("index.md", (folder / "README.md").read_text(encoding="utf-8") + contents)
    for page in orphans:
        text = (folder / page).read_text(encoding="utf-8")
        sources.write(page, f"---\norphan: true\nnosearch: true\n---\n\n{text}")


def build(root: Path, folder: Path) -> int:
    """Starts afresh, since Sphinx repeats no warning about a page that has not changed."""
    shutil.rmtree(folder, ignore_errors=True)
    gather(root, folder / "source")
    options = ["--quiet", "--fail-on-warning", "--conf-dir", str(Path(__file__).parent)]
    options += ["--doctree-dir", str(folder / "doctrees")]
    command = [sys.executable, "-m", "sphinx", *options, folder / "source", folder / "html"]
    if status := subprocess.run(command, check=False).returncode:
        return status
    print(f"The manual is at {folder / 'html' / 'index.html'}")
    return 0
