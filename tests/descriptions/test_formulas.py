"""The planner follows a description whose sizes come from its parameters."""

import os
import subprocess
from pathlib import Path

import pytest

import lapackwrap
from generator import planner
from lapackwrap._paths import LIBRARY, library_directory
from spec.common import INTEGER, REAL, RHS, SOLUTION, SQUARE
from spec.model import Array, Parameter, Routine, Trait

HERE = Path(__file__).parent
HUGE = 2**63 - 1


def described(name, **fields):
    return Routine(name=name, module="lapack", place=0, primitive="GESV", doc="", **fields)


def integers(*names):
    return [Parameter(name, INTEGER, is_required=True) for name in names]


BANDED = described(
    "banded",
    inputs=[Array("ab", "kl + ku + 1, n", "A"), RHS],
    parameters=integers("kl", "ku"),
    results=[SOLUTION],
)
RANGED = described(
    "ranged",
    inputs=[SQUARE],
    parameters=[Parameter("t", REAL, is_required=True), *integers("il", "iu")],
    # Neither type is that of its slot.
    results=[Array("w", "iu - il + 1", "TAU", Trait.REAL), Array("v", "n, iu - il + 1", "D")],
)


@pytest.fixture(scope="module")
def describe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formulas")
    (folder / "rows.inc").write_text(f"{planner.row(BANDED)}\n{planner.row(RANGED)}\n")
    includes = [folder, HERE.parents[1] / "src" / "core", lapackwrap.get_include()]
    command = [os.environ.get("CC", "cc"), "-Wall", "-Wextra", "-Werror", HERE / "describe.c"]
    command += ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
    command += [f"-I{include}" for include in includes]
    command += [Path(library_directory(), LIBRARY), f"-Wl,-rpath,{library_directory()}"]
    subprocess.run([*command, "-o", folder / "describe"], check=True)

    def run(*arguments):
        return subprocess.check_output([folder / "describe", *map(str, arguments)], text=True)

    return run


def test_band_widths(describe):
    assert describe("banded", 4, 9, 2, 1) == "x has 16 bytes by 9 2\ninfo has 4 bytes by\n"


@pytest.mark.parametrize(("kl", "ku", "rows"), [(1, 1, 3), (-5, 1, 0), (HUGE, HUGE, HUGE)])
def test_a_wrong_band_is_refused_with_its_formula(describe, kl, ku, rows):
    assert describe("banded", 4, 9, kl, ku) == (
        f"banded: ab has shape (4, 9), but must end in ({rows}, 9), which is (kl + ku + 1, n)\n"
    )


@pytest.mark.parametrize(("il", "iu", "count"), [(2, 4, 3), (4, 2, 0), (HUGE, -HUGE, 0)])
def test_an_index_range(describe, il, iu, count):
    w, v, _ = describe("ranged", 5, 5, il, iu).splitlines()
    assert (w, v) == (f"w has 8 bytes by {count}", f"v has 16 bytes by 5 {count}")


def test_a_result_too_large_for_memory_is_refused(describe):
    assert "w would be too large" in describe("ranged", 5, 5, -HUGE, HUGE)


@pytest.mark.parametrize("shape", ["k", "n * 2", "t"])
def test_the_generator_refuses_what_is_not_a_size(shape):
    parameters = [Parameter("t", REAL)]
    routine = described(
        "bad", inputs=[SQUARE], parameters=parameters, results=[Array("x", shape, "U")]
    )
    with pytest.raises(ValueError, match="is not a size"):
        planner.row(routine)
