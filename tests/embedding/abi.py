"""Everything that a built consumer depends on, as lines of text.

Run this file to add what is new to abi.txt. It never removes a line: those are promises.
"""

import re
import sysconfig
import tempfile
from pathlib import Path

from consumers import PACKAGE, build_program, run

SNAPSHOT = Path(__file__).with_name("abi.txt")
LIBRARY = PACKAGE / "lib" / "liblapackwrap.so.0"


def exported_symbols(library):
    return run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()


def header(name):
    return re.sub(r"/\*.*?\*/", "", (PACKAGE / "include" / name).read_text(), flags=re.S)


def one_line(text):
    return " ".join(text.split())


def library_facts():
    yield "soname " + re.search(r"soname: \[(.*)\]", run("readelf", "--dynamic", LIBRARY))[1]
    for symbol in exported_symbols(LIBRARY):
        if not symbol.startswith("lw_private_"):
            yield f"symbol {symbol}"


def declaration_facts():
    text = header("lapackwrap.h")
    for pattern in (r"^LW_API ([^;]*)", r"^(static inline [^{]*)", r"^(typedef [^;{]*);"):
        yield from (f"c {one_line(found)}" for found in re.findall(pattern, text, re.M))
    yield "capsule name " + re.search(r'LW_API_CAPSULE "(.*)"', header("lapackwrap_capsule.h"))[1]


def layout_facts():
    """Values, sizes and offsets as the compiler sees them."""
    text = header("lapackwrap.h") + header("lapackwrap_capsule.h")
    constants = [*re.findall(r"(LW_\w+) =", text), "LW_MAX_DIMS", "LW_API_VERSION"]
    questions = {f"constant {name} =": name for name in constants}
    for struct, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", text, re.S):
        if struct != "lw_api":  # which grows
            questions[f"struct {struct} has size"] = f"sizeof({struct})"
        for member in map(one_line, body.split(";")[:-1]):
            names = re.findall(r"\(\*(\w+)", member) or re.findall(
                r"(\w+)(?:\[\w+\])?(?:,|$)", member
            )
            for name in names:
                questions[f"field {struct}.{name} ({member}) at"] = f"offsetof({struct}, {name})"

    prints = "".join(f'printf("{label} %ld\\n", (long){x});' for label, x in questions.items())
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "layout.c")
        source.write_text(f"#include <lapackwrap_capsule.h>\nint main(void) {{ {prints} }}\n")
        program = build_program(source, Path(folder), "-I", sysconfig.get_path("include"))
        return run(program).splitlines()


def cython_facts():
    """From the text, because Cython's check at import cannot see the rank of a memoryview."""
    for module in ("core", "single", "batched"):
        text = (PACKAGE / f"{module}.pxd").read_text()
        for found in re.findall(r"^cdef (?!extern)([^()]*\([^()]*\)[\w ]*)", text, re.M):
            if not re.search(r" _\w+\(", found):
                yield f"{module} {one_line(found)}"
        for name, members in re.findall(r"^ctypedef fused (\w+):\n((?:    .*\n)+)", text, re.M):
            yield f"{module} fused {name}: " + ", ".join(map(one_line, members.splitlines()))


def current_facts():
    return {*library_facts(), *declaration_facts(), *layout_facts(), *cython_facts()}


def promised_facts():
    return set(SNAPSHOT.read_text().splitlines())


if __name__ == "__main__":
    SNAPSHOT.write_text("".join(f"{fact}\n" for fact in sorted(promised_facts() | current_facts())))
