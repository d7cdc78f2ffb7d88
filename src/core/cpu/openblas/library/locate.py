"""Print the paths of scipy-openblas64's library and licence, one a line.

Importing that package would load the library globally, so it is only looked up.
"""

import importlib.metadata
import sys

try:
    files = importlib.metadata.files("scipy-openblas64") or []
except importlib.metadata.PackageNotFoundError:
    sys.exit("install the scipy-openblas64 of pyproject.toml, or pass -Dopenblas=<pkg-config name>")
for name in ("libscipy_openblas64_.so", "LICENSE.txt"):
    print(next(file.locate() for file in files if file.name == name))
