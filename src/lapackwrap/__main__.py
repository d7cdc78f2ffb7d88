"""`python -m lapackwrap`: runs a program faster, reports on this installation, or prints flags."""

import argparse
import atexit
import os
import pkgutil
import runpy
import shlex
import sys
import types
from pathlib import Path

import lapackwrap
from lapackwrap import _info, _paths


def _print_flags_or_info(options: argparse.Namespace) -> None:
    flags = [f"-I{lapackwrap.get_include()}"] if options.cflags else []
    if options.libs:
        directory = _paths.library_directory()
        # A wheel holds no symbolic links, so the library has only its versioned name.
        flags += [f"-L{directory}", f"-l:{_paths.LIBRARY}", f"-Wl,-rpath,{directory}"]
    print(shlex.join(flags) if flags else _info.report())


def _run(program: list[str], is_module: bool, wants_report: bool) -> None:
    acceleration = lapackwrap.accelerate()
    if wants_report:
        atexit.register(lambda: print(acceleration.report(), file=sys.stderr))
    sys.argv[:] = program
    # The public functions of runpy take __main__ away again, which threads and exit handlers need.
    run_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    path = os.path.abspath(program[0])
    if is_module:
        run_as_main(program[0])
    elif pkgutil.get_importer(path):  # a folder or a zip file
        if not sys.flags.safe_path:
            del sys.path[0]  # the working folder
        sys.path.insert(0, path)
        run_as_main("__main__", alter_argv=False)
    else:
        if not sys.flags.safe_path:
            sys.path[0] = os.path.dirname(os.path.realpath(path))
        main.__file__ = path
        exec(compile(Path(path).read_bytes(), path, "exec"), vars(main))


def _main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m lapackwrap", description="With no command and no option, the same as info."
    )
    parser.add_argument("--cflags", action="store_true", help="print the compiler's flags")
    parser.add_argument("--libs", action="store_true", help="print the linker's flags")
    commands = parser.add_subparsers(dest="command")
    commands.add_parser("info", help="report the libraries, instruction set, threads and GPUs")
    run = commands.add_parser(
        "run",
        help="run a program under lapackwrap.accelerate()",
        usage="%(prog)s [--report] (script.py | -m module) [arguments]",
        prog=f"{parser.prog} run",
    )
    run.add_argument("--report", action="store_true", help="at exit, list the calls taken and left")
    run.add_argument("-m", action="store_true", dest="is_module", help="the program is a module")
    run.add_argument("program", nargs=argparse.REMAINDER, help="the program and its arguments")
    options = parser.parse_args()
    if options.command != "run":
        _print_flags_or_info(options)
    elif not options.program:
        run.error("name a script, or a module after -m")
    elif not options.is_module and not os.path.exists(options.program[0]):
        run.error(f"no such file: {options.program[0]}")
    else:
        _run(options.program, options.is_module, options.report)


if __name__ == "__main__":
    _main()
