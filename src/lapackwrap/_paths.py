"""Where the installed headers and the core library are."""

import os

LIBRARY = "liblapackwrap.so.0"


def _directory_of(*parts: str) -> str:
    # Slow to import. It also finds the files of an editable install, which are scattered.
    from importlib.resources import files

    resource = files("lapackwrap")
    for part in parts:
        resource = resource.joinpath(part)
    return os.path.dirname(str(resource))


def get_include() -> str:
    """The directory of `lapackwrap.h` and our other headers, for a build system's include path.

    >>> import os
    >>> "lapackwrap.h" in os.listdir(lapackwrap.get_include())
    True
    """
    return _directory_of("include", "lapackwrap.h")


def library_directory() -> str:
    return _directory_of("lib", LIBRARY)
