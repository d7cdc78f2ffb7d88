"""Writes the private headers that lapackwrap_device.cuh includes, side by side in one folder.

Usage: export.py FOLDER SOURCE...

They end up in users' programs, where our FOR or TILE must not appear, and where a user's
`#define BLOCK 256` must not reach them. NVRTC cannot save and restore a macro, so every name that
begins with a capital gets a prefix.
"""

import re
import sys
from pathlib import Path

COMMENT_OR_STRING = r'/\*.*?\*/|//[^\n]*|"[^"\n]*"'


def exported(source: str) -> str:
    flat = re.sub(r'#include ".*/', '#include "', source)
    names = re.compile(rf"({COMMENT_OR_STRING})|\b[A-Z]\w*", re.S)
    return names.sub(lambda found: found[1] or f"LAPACKWRAP_DETAIL_{found[0]}", flat)


def main(folder: str, *sources: str) -> None:
    for source in map(Path, sources):
        Path(folder, source.name).write_text(exported(source.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
