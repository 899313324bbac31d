"""`crosswarp.port()` gives what the command gives, as objects."""

import json
import subprocess
import sys

import crosswarp
import pytest
from crosswarp.port import Finding, Report
from support import BINARY, port, snapshot, write_tree

SOURCES = {
    "a b.cu": b"// caf\xe9\r\nvoid f(void* p) { cudaFree(p); }\r\n",
    "wgmma.cu": '__global__ void k() { asm("wgmma.fence.sync.aligned;"); }\n',
}


@pytest.fixture
def source(tmp_path):
    return write_tree(tmp_path / "src", SOURCES)


def test_files_and_report_are_the_commands(source, tmp_path):
    report = crosswarp.port(source, tmp_path / "python")
    expected = port(source, tmp_path / "command")
    assert isinstance(report, Report) and not report.ok and expected.pop("exit") == 1
    assert json.loads(report.to_json()) == expected
    assert snapshot(tmp_path / "python") == snapshot(tmp_path / "command")
    (error,) = report.errors
    assert isinstance(error, Finding) and (error.file, error.line) == ("wgmma.cu", 1)
    assert f"wgmma.cu:1:{error.column}: error[{error.id}]" in str(error)


def test_a_patch_keeps_the_sources_bytes_and_nothing_is_written(source):
    before = snapshot(source)
    assert b"caf\xe9\r\n" in crosswarp.port(source, diff=True).patch
    assert crosswarp.port(source).patch == b""
    assert snapshot(source) == before


def test_a_port_in_place_names_its_backup(source):
    assert crosswarp.port(str(source), in_place=True).backup
    assert b"hipFree" in (source / "a b.cu").read_bytes()


@pytest.mark.thorough
def test_defines_reach_the_check(tmp_path, hipcxx):
    source = write_tree(tmp_path, {"a.cu": 'static_assert(SIZE == 4, "");\n'})
    assert crosswarp.port(source, check=True, defines={"SIZE": 4}).ok
    assert not crosswarp.port(source, check=True, defines="SIZE=5").ok


def test_what_cannot_be_done_raises_with_a_next_step(source, tmp_path):
    with pytest.raises(crosswarp.Error, match="absent") as raised:
        crosswarp.port(tmp_path / "absent")
    assert raised.value.help
    with pytest.raises(crosswarp.Error, match="gfx942"):
        crosswarp.port(source, arch=["gfx943"])
    with pytest.raises(ValueError, match="only one"):
        crosswarp.port(source, tmp_path / "out", diff=True)


def test_the_module_runs_the_command():
    module = subprocess.check_output([sys.executable, "-m", "crosswarp", "--version"], text=True)
    assert module == subprocess.check_output([BINARY, "--version"], text=True)
    assert module.split() == ["crosswarp", crosswarp.__version__]
