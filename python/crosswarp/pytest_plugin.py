"""`@pytest.mark.requires_gpu` and `--as-gpu`.

pytest loads this wherever crosswarp is installed. So until a test or the command line asks for it,
it imports nothing, prints nothing and looks at no GPU.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import pytest

from crosswarp import Error

if TYPE_CHECKING:
    from crosswarp.device import Machine

_MARKER = "requires_gpu"
_MARKER_HELP = (
    f"{_MARKER}(*needs, count=1): skip the test unless the first `count` GPUs meet every need, "
    'such as "fp8", "amd", "sm_80+" or "gfx942|gfx950" (crosswarp)'
)
_VARIABLE = "CROSSWARP_MACHINE"
_FAULT = "_crosswarp_fault"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("crosswarp").addoption(
        "--as-gpu",
        dest="crosswarp_gpu",
        metavar="GPU",
        help="choose tests as if on this GPU (MI300X, 8xH100, none), or on the machine in a file "
        "from `crosswarp device --json`",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # A conftest.py may already read the flags of crosswarp.testing.
    _pretend(early_config, early_config.known_args_namespace.crosswarp_gpu)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", _MARKER_HELP)
    _pretend(config, config.option.crosswarp_gpu)


def pytest_report_header(config: pytest.Config) -> list[str]:
    gpu = config.option.crosswarp_gpu
    return [] if gpu is None else [f"crosswarp: choosing tests as if on {gpu}"]


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    marked = [(item, mark) for item in items for mark in item.iter_markers(_MARKER)]
    if marked:
        _judge(config, marked)
    if config.option.crosswarp_gpu is not None and config.option.collectonly:
        # A listing does not show skips, so it leaves those tests out.
        config.hook.pytest_deselected(items=[item for item in items if _is_skipped(item)])
        items[:] = [item for item in items if not _is_skipped(item)]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if fault := getattr(item, _FAULT, None):
        pytest.fail(f"{_MARKER}: {fault}", pytrace=False)


def _pretend(config: pytest.Config, gpu: str | None) -> None:
    """Sets the variable, which crosswarp.testing and the tests' own subprocesses then follow."""
    if gpu is None:
        return
    from crosswarp._core import device

    description = os.fsencode(gpu)
    try:
        device.load(description)
    except Error as error:
        raise pytest.UsageError(f"--as-gpu: {error}") from None
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    patch.setenv(_VARIABLE, os.path.abspath(gpu) if device.names_a_file(description) else gpu)


def _judge(config: pytest.Config, marked: list[tuple[pytest.Item, pytest.Mark]]) -> None:
    from crosswarp.device import current

    try:
        machine = current(libraries="if_needed")
    except Error as error:
        raise pytest.UsageError(str(error)) from None
    is_shared = any(
        line != _MARKER_HELP and line.split(":")[0].split("(")[0].strip() == _MARKER
        for line in config.getini("markers")
    )
    for item, mark in marked:
        # A project that declares a marker of this name may mean something else by it.
        if is_shared and not mark.args and not mark.kwargs and machine.origin == "discovered":
            continue
        try:
            if reason := _unmet(machine, mark):
                item.add_marker(pytest.mark.skip(reason=reason))
        except Error as error:
            if not is_shared:
                setattr(item, _FAULT, str(error))


def _unmet(machine: Machine, mark: pytest.Mark) -> str:
    count = mark.kwargs.get("count", 1)
    is_count = isinstance(count, int) and 1 <= count < 2**32
    if (
        mark.kwargs.keys() - {"count"}
        or not is_count
        or not all(isinstance(need, str) for need in mark.args)
    ):
        raise Error(
            "it takes needs as strings, and a count of 1 or more",
            f'write {_MARKER}("fp8", count=2); or, if the marker is your project\'s own, list it '
            "under `markers` in pytest's configuration",
        )
    return machine.unmet(*mark.args, count=count)


def _is_skipped(item: pytest.Item) -> bool:
    """Conditions that are strings are pytest's to evaluate, so they count as false."""
    owners = (getattr(item, "cls", None), getattr(item, "function", None))
    conditions = [
        condition
        for mark in item.iter_markers("skipif")
        for condition in (*mark.args, mark.kwargs.get("condition"))
    ]
    return (
        item.get_closest_marker("skip") is not None
        or any(getattr(owner, "__unittest_skip__", False) for owner in owners)
        or any(condition for condition in conditions if not isinstance(condition, str))
    )
