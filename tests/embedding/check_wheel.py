"""Checks that a wheel carries notices for what it bundles, and a true record of its files.

tools/check-install runs this.
"""

import base64
import csv
import hashlib
import sys
import zipfile
from pathlib import PurePath

with zipfile.ZipFile(sys.argv[1]) as wheel:
    files = {PurePath(name).name: name for name in wheel.namelist()}
    notices = "".join(wheel.read(files[name]).decode() for name in files if "LICENSE" in name)
    record = list(csv.reader(wheel.read(files["RECORD"]).decode().splitlines()))
    assert sorted(name for name, _, _ in record) == sorted(wheel.namelist())
    for name, digest, _ in record:
        found = base64.urlsafe_b64encode(hashlib.sha256(wheel.read(name)).digest()).decode()
        assert name == files["RECORD"] or digest == "sha256=" + found.rstrip("="), name

libraries = {name for name in files if ".so" in name and ".cpython-" not in name}
assert libraries == {"liblapackwrap.so.0", "private_openblas.so", "xla_handlers.so"}, libraries
for component in ("OpenBLAS", "LAPACK", "GCC runtime library"):
    assert f"Name: {component}" in notices, f"no notice for {component}"
print("the wheel has the notices of OpenBLAS and of what is linked into it")
