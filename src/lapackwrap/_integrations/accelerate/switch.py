"""Keeps one library switched on while it is imported and somebody asks for it."""

import importlib
import os
import re
import sys
import threading
import warnings
from collections import Counter
from collections.abc import Callable
from types import ModuleType
from typing import Protocol, cast

from lapackwrap._integrations import imports
from lapackwrap._integrations.accelerate.report import Call

LOCK = threading.RLock()
# So that no child starts with a library half switched, or with a lock that nobody will release.
os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release)


class Adapter(Protocol):
    """A library's module in this package. Importing it must not import the library."""

    TESTED: tuple[tuple[int, int], tuple[int, int]]  # the oldest and the newest (major, minor)

    def install(self, library: ModuleType, force: bool) -> Callable[[], None]:
        """Switches the library on and returns what switches it off. Both run under the lock, in
        turn, while other threads may be calling the library."""

    def counts(self) -> Counter[Call]:
        """All the calls seen since the process started."""


class Request:
    def __init__(self, force: bool) -> None:
        self.force = force


class Switch:
    def __init__(self, name: str) -> None:
        self._name = name
        self._requests: list[Request] = []
        self._library: ModuleType | None = None  # once it is wholly imported
        self._stop_watching: Callable[[], None] | None = None
        self._uninstall: Callable[[], None] | None = None
        self._is_forced = False
        self._has_warned = False

    def add(self, request: Request, is_required: bool) -> None:
        if is_required and (objection := self._objection(self._version())):
            raise RuntimeError(objection)
        with LOCK:
            self._requests.append(request)
            self._settle()
        if sys.modules.get(self._name) is not None:
            # Outside the lock, because this waits for a thread that is still importing it.
            self._arrive(importlib.import_module(self._name))

    def remove(self, request: Request) -> None:
        with LOCK:
            self._requests = [other for other in self._requests if other is not request]
            self._settle()

    def counts(self) -> Counter[Call]:
        with LOCK:
            return Counter() if self._library is None else self._adapter().counts()

    def _adapter(self) -> Adapter:
        return cast(Adapter, importlib.import_module(f"{__package__}.{self._name}"))

    def _version(self) -> str:
        if sys.modules.get(self._name) is not None:
            return str(importlib.import_module(self._name).__version__)
        from importlib import metadata  # slow to import

        return metadata.version(self._name)

    def _objection(self, version: str) -> str | None:
        oldest, newest = self._adapter().TESTED
        if oldest <= tuple(map(int, re.findall(r"\d+", version)[:2])) <= newest:
            return None
        tested = " to ".join(dict.fromkeys("{}.{}".format(*end) for end in (oldest, newest)))
        return f"lapackwrap does not accelerate {self._name} {version}: it was tested with {tested}"

    def _arrive(self, library: ModuleType) -> None:
        with LOCK:
            self._library = library
            self._settle()

    def _settle(self) -> None:
        """Brings the import hook and the library in line with the requests."""
        is_awaited = bool(self._requests) and self._library is None
        if is_awaited and not self._stop_watching:
            self._stop_watching = imports.watch(self._name, self._arrive)
        elif self._stop_watching and not is_awaited:
            self._stop_watching()
            self._stop_watching = None

        force = any(request.force for request in self._requests)
        if self._uninstall and (not self._requests or force != self._is_forced):
            self._uninstall()
            self._uninstall = None
        if self._uninstall or not self._requests or self._library is None:
            return
        if not (objection := self._objection(str(self._library.__version__))):
            self._uninstall = self._adapter().install(self._library, force)
            self._is_forced = force
        elif not self._has_warned:
            self._has_warned = True
            warnings.warn(objection, RuntimeWarning, stacklevel=1)
