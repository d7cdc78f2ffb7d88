"""Builds the checkout into a virtual environment, for the commands in this folder.

It needs only the standard library. A second run reinstalls nothing and rebuilds what changed.
"""

import importlib.util
import os
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BUILD = VENV / "build"
QUICK_BUILD = VENV / "quick-build"
PYTHON = VENV / "bin" / "python"


def variables() -> dict[str, str]:
    """The environment of a process inside the venv."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return inherited | {"PATH": f"{PYTHON.parent}{os.pathsep}{os.environ['PATH']}"}


def run(*command: str | Path) -> None:
    status = subprocess.run(command, env=variables(), check=False).returncode
    if status:
        sys.exit(f"failed with status {status}: {' '.join(map(str, command))}")


def requirements(group: str) -> list[str]:
    """A dependency group of pyproject.toml, which older versions of pip cannot read."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    listed = project["build-system"]["requires"] if group == "build" else []
    for entry in project["dependency-groups"][group]:
        listed += [entry] if isinstance(entry, str) else requirements(entry["include-group"])
    return listed


def install(*groups: str) -> None:
    if not PYTHON.exists():
        run(sys.executable, "-m", "venv", VENV)
    wanted = {requirement for group in groups for requirement in requirements(group)}
    record = VENV / "requirements.txt"
    installed = set(record.read_text().splitlines()) if record.exists() else set()
    if not wanted <= installed:
        print(f"Installing the packages for {' and '.join(groups)} into {VENV}", flush=True)
        run(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *wanted)
        record.write_text("\n".join(sorted(wanted | installed)))


def build(warnings_are_errors: bool = False, is_quick: bool = False) -> None:
    """A quick build has each kernel once for each type, and keeps a folder of its own."""
    print("Building lapackwrap; the first time takes a few minutes", flush=True)
    options = {"werror": warnings_are_errors, "tuned": not is_quick, "avx": not is_quick}
    settings = [f"build-dir={QUICK_BUILD if is_quick else BUILD}"]
    settings += [f"setup-args=-D{name}={str(is_on).lower()}" for name, is_on in options.items()]
    run(
        *(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"),
        *("--no-build-isolation", "--no-deps", "--force-reinstall"),
        *(f"--config-settings={setting}" for setting in settings),
        ROOT,
    )


def has_gpu() -> bool:
    return Path("/dev/nvidiactl").exists()


def enter(group: str) -> None:
    """Returns if this interpreter has lapackwrap; otherwise reruns the command in the venv."""
    if importlib.util.find_spec("lapackwrap"):
        return
    install("build", group, *["gpu"] * has_gpu())
    build()
    os.execve(PYTHON, [PYTHON, *sys.argv], variables())
