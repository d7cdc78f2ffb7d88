"""How `explain` gets a plan out of an ordinary call."""

from typing import NamedTuple


class Plan(NamedTuple):
    """What a call would do."""

    path: str
    threads: int
    workspace_bytes: int
    copies: tuple[str, ...]


class Probe:
    """Given as `path=`, makes the first routine that it reaches raise `Planned` instead of run."""

    def __init__(self, path: object) -> None:
        self.path = path


class Planned(BaseException):
    """Not an Exception, so that no handler between the routine and `explain` takes it."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
