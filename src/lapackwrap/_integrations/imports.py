"""Reacting to an optional package without importing it."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def when_imported(name: str, callback: Callable[[ModuleType], None]) -> None:
    """Calls back with the module: now if it is loaded, otherwise as soon as someone imports it."""
    if sys.modules.get(name) is not None:
        callback(sys.modules[name])
    else:
        watch(name, callback)


def watch(name: str, callback: Callable[[ModuleType], None]) -> Callable[[], None]:
    """Calls back whenever the module has been imported, and returns what ends that."""
    finder = _Finder(name, callback)
    sys.meta_path.insert(0, finder)

    def stop() -> None:
        # A new list, or an import under way in another thread would skip a finder.
        sys.meta_path = [other for other in sys.meta_path if other is not finder]

    return stop


class _Finder:
    def __init__(self, name: str, callback: Callable[[ModuleType], None]) -> None:
        self.name = name
        self.callback = callback

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        finders = list(sys.meta_path)
        if name != self.name or self not in finders:
            return None
        # Only later finders, because another hook like this one may be asking.
        for finder in finders[finders.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None and spec.loader is not None:
                loader: Any = _Loader(spec, self.callback)
                spec.loader = loader
                return spec
        return None


class _Loader:
    """Stands in for a spec's loader until the module runs."""

    def __init__(self, spec: ModuleSpec, callback: Callable[[ModuleType], None]) -> None:
        self._spec = spec
        self._loader: Any = spec.loader
        self._callback = callback

    def __getattr__(self, attribute: str) -> Any:
        return getattr(vars(self).get("_loader"), attribute)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        self._callback(module)
