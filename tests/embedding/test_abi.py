import abi
import pytest
from consumers import PACKAGE


@pytest.fixture(scope="module")
def current():
    return abi.current_facts()


def test_every_promise_is_kept(current):
    broken = sorted(abi.promised_facts() - current)
    assert not broken, "built consumers rely on:\n" + "\n".join(broken)


def test_every_addition_is_deliberate(current):
    added = sorted(current - abi.promised_facts())
    assert not added, "to keep these for good, run tests/embedding/abi.py:\n" + "\n".join(added)


def test_the_core_exports_only_its_own_names():
    symbols = abi.exported_symbols(abi.LIBRARY)
    assert "lw_gesv" in symbols
    assert [symbol for symbol in symbols if not symbol.startswith("lw_")] == []


def test_extension_modules_export_only_their_entry_points():
    modules = list(PACKAGE.rglob("*.cpython-*.so"))
    assert modules
    for module in modules:
        entry_point = "PyInit_" + module.name.split(".")[0]
        symbols = abi.exported_symbols(module)
        assert [x for x in symbols if not x.startswith("__pyx_module_is_main")] == [entry_point]
