"""Turns a built wheel into the one to release: tagged by auditwheel, and a tenth smaller.

Usage: python tools/release/repair.py WHEEL FOLDER [auditwheel's options]

Needs the group `release` of pyproject.toml. STRIP names the `strip` for another architecture.
"""

import base64
import hashlib
import os
import struct
import subprocess
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

import deflate
from elftools.elf.elffile import ELFFile

OPENBLAS = "lapackwrap/lib/private_openblas.so"
# It reads a wheel for any architecture, but offers only the tags of the one that it runs on.
AUDITWHEEL = """
import platform, runpy, sys
machine = sys.argv.pop(1)
platform.machine = lambda: machine
runpy.run_module("auditwheel", run_name="__main__")
"""


def trimmed(library: bytes, scratch: Path) -> bytes:
    """Without what only a debugger reads. Nothing in OpenBLAS throws or calls back."""
    path = scratch / "library.so"
    path.write_bytes(library)
    subprocess.run([os.environ.get("STRIP", "strip"), path], check=True)
    with path.open("r+b") as file:
        elf = ELFFile(file)
        # Removed, they would leave a header that sends an unwinder to unmapped memory.
        for section in list(map(elf.get_section_by_name, [".eh_frame_hdr", ".eh_frame"])):
            file.seek(section["sh_offset"])
            file.write(bytes(section["sh_size"]))
    return path.read_bytes()


def record_line(name: str, content: bytes) -> bytes:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return b"%s,sha256=%s,%d" % (name.encode(), digest, len(content))


def write_zip(path: Path, entries: list[zipfile.ZipInfo], contents: dict[str, bytes]) -> None:
    """zipfile takes no other compressor, and libdeflate's best is 5% smaller than zlib's."""
    version, utf8, unix, first_day = 20, 1 << 11, 3 << 8, 1 << 5 | 1
    files, directory = bytearray(), bytearray()
    for entry in entries:
        name, content = entry.filename.encode(), contents[entry.filename]
        packed = deflate.deflate_compress(content, 12)
        fields = struct.pack("<5H", version, utf8, zipfile.ZIP_DEFLATED, 0, first_day)
        fields += struct.pack("<3I2H", zlib.crc32(content), len(packed), len(content), len(name), 0)
        directory += b"PK\1\2" + struct.pack("<H", unix | version) + fields
        directory += struct.pack("<3H2I", 0, 0, 0, entry.external_attr, len(files)) + name
        files += b"PK\3\4" + fields + name + packed
    end = struct.pack("<4H2IH", 0, 0, len(entries), len(entries), len(directory), len(files), 0)
    path.write_bytes(files + directory + b"PK\5\6" + end)


def repair(built: str, folder: Path, options: list[str], scratch: Path) -> None:
    machine = Path(built).stem.rpartition("linux_")[2]
    auditwheel = [sys.executable, "-c", AUDITWHEEL, machine, "repair", "-z", "1"]
    subprocess.run([*auditwheel, "--wheel-dir", scratch, *options, built], check=True)
    (tagged,) = scratch.glob("*.whl")
    with zipfile.ZipFile(tagged) as wheel:
        entries = [entry for entry in wheel.infolist() if not entry.is_dir()]
        contents = {entry.filename: wheel.read(entry) for entry in entries}

    (record,) = (name for name in contents if name.endswith(".dist-info/RECORD"))
    old_line = record_line(OPENBLAS, contents[OPENBLAS])
    contents[OPENBLAS] = trimmed(contents[OPENBLAS], scratch)
    contents[record] = contents[record].replace(old_line, record_line(OPENBLAS, contents[OPENBLAS]))
    folder.mkdir(parents=True, exist_ok=True)
    write_zip(folder / tagged.name, entries, contents)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        repair(sys.argv[1], Path(sys.argv[2]), sys.argv[3:], Path(temporary))
