"""One call of a public function: its common keywords, and the failures that it met."""

from collections.abc import Callable, Iterable

from lapackwrap._arrays.generic import all_finite
from lapackwrap._arrays.libraries import library_of
from lapackwrap._bridge.driver import Routine
from lapackwrap._errors import Traced
from lapackwrap._flags import NO_COPY, PATH_KERNEL, PATH_VENDOR
from lapackwrap._options import Out, Path, Stream
from lapackwrap.linalg._calls.failures import NONFINITE_MESSAGE, Failures, report
from lapackwrap.linalg._types import Array, Results

_PATHS = {"auto": 0, "vendor": PATH_VENDOR, "kernel": PATH_KERNEL}


class PublicCall:
    __slots__ = (
        "copy",
        "failures",
        "info",
        "info_out",
        "name",
        "out",
        "path",
        "raises",
        "stream",
        "threads",
    )

    def __init__(
        self,
        name: str,
        /,
        errors: str = "raise",
        out: Out = None,
        copy: bool | None = None,
        threads: int | None = None,
        stream: Stream = None,
        path: Path = "auto",
        **unknown: object,
    ) -> None:
        if unknown:
            raise TypeError(f"{name}() got an unexpected keyword argument {min(unknown)!r}")
        if errors not in ("raise", "nan"):
            raise ValueError(f"{name}: errors must be 'raise' or 'nan', not {errors!r}")
        self.name = name
        self.raises = errors == "raise"
        self.out = out
        self.copy = copy
        self.threads = threads
        self.stream = stream
        self.path = path
        self.failures: Failures | None = None
        self.info: Array = None
        self.info_out: Array = None

    def outputs(self, count: int) -> Results:
        """The `out=` array, or None, of each of `count` results. One more is kept for `info`."""
        if self.out is None:
            return (None,) * count
        given = self.out if isinstance(self.out, tuple) else (self.out,)
        if len(given) not in (count, count + 1):
            raise ValueError(
                f"{self.name}: out has {len(given)} entries, but needs {count}, one for each "
                "result, and may end in one more for info"
            )
        if len(given) > count:
            self.info_out = given[count]
        return given[:count]

    def run(
        self,
        routine: Routine,
        inputs: tuple[Array, ...],
        flags: int = 0,
        skip: int = 0,
        out: Results | None = None,
        failures: Failures | None = None,
        dtype: str | None = None,
        parameters: tuple[float | None, ...] = (),
    ) -> Results:
        """The function's main routine. `out` and the results have a place for those skipped.

        With `failures`, its `info` is kept to be reported once all the work is queued.
        """
        self.failures = failures if self.raises else None
        if self.out is None:
            out = None
        elif out is not None and self.info_out is not None:
            out = (*out, self.info_out)
        needs_info = self.info_out is not None
        try:
            results: Results = routine(
                inputs,
                flags,
                skip,
                out,
                self.copy,
                self.threads,
                self.stream,
                self.path,
                parameters,
                "always" if needs_info else "failed" if self.failures else "never",
                self.name,
                dtype,
            )
        except Traced as refusal:
            self.check_traceable(refusal)
            results = ()
        if not results:
            inspect = self._report_now if self.failures else None
            results = self.trace(
                routine, inputs, flags, skip, parameters, lambda *_: dtype, inspect
            )
        self.info = results[-1]
        return results[:-1]

    def check_traceable(self, refusal: Traced) -> None:
        if self.out is not None or self.stream is not None or self.path not in _PATHS:
            reason = str(refusal).partition(";")[0]
            raise TypeError(f"{reason}; out=, stream= and explain need plain arrays") from None

    def trace(
        self,
        routine: Routine,
        inputs: tuple[Array, ...],
        flags: int,
        skip: int,
        parameters: tuple[float | None, ...],
        promote: Callable[..., str | None] | None,
        inspect: Callable[[Results, Results], Results] | None,
    ) -> Results:
        """The routine as an operator of the framework whose array the driver has refused."""
        from lapackwrap._integrations.traced import run_traced

        flags |= _PATHS[self.path] | (0 if self.copy is None else NO_COPY)
        return run_traced(
            self.name, routine, inputs, flags, skip, parameters, self.threads, promote, inspect
        )

    def _report_now(self, inputs: Results, results: Results) -> Results:
        self.info = results[-1]
        if self.failures and self.may_have_failed():
            report(self.name, self.failures, self.host_info())
        return results

    def assist(self, routine: Routine, inputs: tuple[Array, ...], flags: int = 0) -> Results:
        """A further routine, which `path=` and `copy=` are not about."""
        return routine(inputs, flags, threads=self.threads, stream=self.stream, name=self.name)

    def require_finite(self, arrays: Iterable[Array]) -> None:
        """SciPy's `check_finite`, for a routine that does not screen its operands itself."""
        for array in arrays:
            library_of(array).refuse_capture(self.name, array, self.stream)
            if not all_finite(array, self.stream):
                raise ValueError(NONFINITE_MESSAGE)

    def may_have_failed(self) -> bool:
        if self.info is None:
            return False
        return not library_of(self.info).is_seen_to_be_zero(self.info, self.stream)

    def host_info(self) -> Array:
        """A NumPy array, which a GPU is waited for."""
        return library_of(self.info).to_host(self.info, self.stream)
