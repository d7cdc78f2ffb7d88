"""Makes this machine's GCC and Python build for an old glibc, on either architecture.

The kernels are tuned for GCC, so zig compiles none of them. It only lends its headers of that glibc
and its stand-ins for the libraries, which have the old versions of the symbols.
"""

import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

GLIBC = 28
QUIET_PIP = {"PIP_QUIET": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}


def run(*command: str | Path, **variables: str) -> None:
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    if status := subprocess.run(command, env=inherited | QUIET_PIP | variables).returncode:
        sys.exit(f"failed with status {status}: {' '.join(map(str, command))}")


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()


def compiler(architecture: str) -> str:
    return f"{architecture}-linux-gnu-gcc"


def write_libraries(zig: Path, architecture: str, folder: Path) -> None:
    """zig makes them in its cache, for the first thing that it links."""
    with tempfile.TemporaryDirectory() as cache:
        run(
            *(zig, "cc", "-target", f"{architecture}-linux-gnu.2.{GLIBC}", "-O2", "-shared"),
            *("-xc", os.devnull, "-o", Path(cache, "empty")),
            ZIG_GLOBAL_CACHE_DIR=cache,
            ZIG_LOCAL_CACHE_DIR=cache,
        )
        folder.mkdir(parents=True, exist_ok=True)
        for library in [*Path(cache).rglob("lib*.so.?"), *Path(cache).rglob("libc_nonshared.a")]:
            shutil.copy(library, folder / (library.name.partition(".so")[0] + ".stub"))
    # The archive comes first, since only its pthread_atfork forgets a library that is unloaded.
    for name in ("m", "pthread", "dl", "c"):
        script = f"GROUP(libc_nonshared.a.stub lib{name}.stub AS_NEEDED(libld.stub))"
        (folder / f"lib{name}.so").write_text(script)


def cross_file(architecture: str, python: Path, tools: Path, libraries: Path) -> str:
    zig = Path(output(tools, "-c", "import ziglang; print(*ziglang.__path__)"))
    if not (libraries / "libc.so").exists():
        write_libraries(zig / "zig", architecture, libraries)
    family = architecture.removesuffix("_64")
    headers = [f"{family}-linux-gnu", "generic-glibc", f"{family}-linux-any", "any-linux-any"]
    flags = [f"-isystem{zig / 'lib' / 'libc' / 'include' / name}" for name in headers]
    flags += [f"-D__GLIBC_MINOR__={GLIBC}"]
    return f"""
[binaries]
c = {[*["ccache"] * bool(shutil.which("ccache")), compiler(architecture)]}
ar = '{architecture}-linux-gnu-ar'
strip = '{architecture}-linux-gnu-strip'
python = '{python}'
cython = '{python.with_name("cython")}'

[built-in options]
c_args = {flags}
c_link_args = ['-L{libraries}']

[properties]
needs_exe_wrapper = true

[host_machine]
system = 'linux'
cpu_family = '{architecture}'
cpu = '{architecture}'
endian = 'little'
"""


def disguise(python: Path, architecture: str, packages: Path) -> dict[str, str]:
    """The variables under which a Python names modules and wheels for the architecture.

    Its headers and NumPy's serve as they are, since both architectures have the same C types.
    """
    dump = "import json, sysconfig; print(json.dumps(sysconfig.get_config_vars()))"
    settings = json.loads(output(python, "-c", dump))
    for name in ("EXT_SUFFIX", "SOABI"):
        settings[name] = settings[name].replace(platform.machine(), architecture)
    (packages / "target_settings.py").write_text(f"build_time_vars = {settings!r}")
    return {
        "PYTHONPATH": str(packages),
        "_PYTHON_SYSCONFIGDATA_NAME": "target_settings",
        "_PYTHON_HOST_PLATFORM": f"linux-{architecture}",
    }
