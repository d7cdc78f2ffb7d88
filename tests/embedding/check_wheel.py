"""Checks that a wheel carries notices for what it bundles. tools/check-install runs this."""

import sys
import zipfile
from pathlib import PurePath

with zipfile.ZipFile(sys.argv[1]) as wheel:
    files = {PurePath(name).name: name for name in wheel.namelist()}
    notices = "".join(wheel.read(files[name]).decode() for name in files if "LICENSE" in name)

libraries = {name for name in files if ".so" in name and ".cpython-" not in name}
assert libraries == {"liblapackwrap.so.0", "private_openblas.so"}, libraries
for component in ("OpenBLAS", "LAPACK", "GCC runtime library"):
    assert f"Name: {component}" in notices, f"no notice for {component}"
print("the wheel has the notices of OpenBLAS and of what is linked into it")
