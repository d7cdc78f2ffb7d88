"""Writes the C file that holds the sources which NVRTC compiles at run time.

Usage: embed.py OUTPUT ROOT PUBLIC_HEADER SOURCE...
"""

import hashlib
import os
import re
import sys
from pathlib import Path

# NVRTC has no C library. Headers shared with the host need only this much of it.
STAND_INS = {
    "stdbool.h": b"",
    "stddef.h": b"",
    "string.h": b"",
    "stdint.h": b"""#pragma once
typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long int64_t;
typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;
typedef unsigned long uint64_t, uintptr_t;
""",
}


def literal(text: bytes) -> str:
    """Spell bytes as a C string, a line of text to a line of source."""

    def escape(byte: int) -> str:
        return chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}"

    lines = text.splitlines(keepends=True) or [b""]
    return "\n".join('"' + "".join(map(escape, line)) + '"' for line in lines)


def read(path: Path, root: Path) -> bytes:
    """Read a source, naming its includes from the root: NVRTC knows nothing of folders."""

    def from_root(include: re.Match[str]) -> str:
        for folder in (path.parent, root):
            if (folder / include[1]).exists():
                return f'#include "{os.path.relpath(folder / include[1], root)}"'
        return include[0]

    return re.sub(r'#include "(.+?)"', from_root, path.read_text("utf-8")).encode()


def main(output: str, root: str, public_header: str, *paths: str) -> None:
    sources = STAND_INS | {"lapackwrap.h": Path(public_header).read_bytes()}
    sources |= {os.path.relpath(p, root): read(Path(p), Path(root)) for p in paths}
    names = ",\n".join(literal(name.encode()) for name in sources)
    texts = ",\n".join(map(literal, sources.values()))
    digest = hashlib.sha256((names + texts).encode()).hexdigest()
    Path(output).write_text(
        f"const int lw_source_count = {len(sources)};\n"
        f'const char lw_source_digest[] = "{digest}";\n'
        f"const char *const lw_source_names[] = {{\n{names}}};\n"
        f"const char *const lw_source_texts[] = {{\n{texts}}};\n"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
