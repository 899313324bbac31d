"""Build files go through each of port's outputs as sources do."""

import shutil
import subprocess

import pytest
from support import ROOT, crosswarp, ids, port, snapshot, write_tree

pytestmark = pytest.mark.sanitize

MIXED = ROOT / "tests/buildfiles/mixed"
BUILD_FILES = ["CMakeLists.txt", "Makefile", "config.mk", "find_cuda/CMakeLists.txt"]


def test_patch_mirror_and_port_in_place_agree(tmp_path):
    report = port(MIXED, tmp_path / "mirror")
    ported = {file["path"] for file in report["files"] if file["status"] == "ported"}
    assert ported >= set(BUILD_FILES)
    helpers = {"crosswarp/hip.mk", "crosswarp/hip.cmake", "crosswarp/find_cuda.cmake"}
    assert helpers <= set(report["compat_headers"])

    patched = shutil.copytree(MIXED, tmp_path / "patched")
    patch = crosswarp("port", patched, "--diff").stdout
    subprocess.run(["patch", "-p1", "-s"], cwd=patched, input=patch, check=True)
    assert snapshot(patched) == snapshot(tmp_path / "mirror")

    in_place = shutil.copytree(MIXED, tmp_path / "in-place")
    crosswarp("port", in_place, "--in-place")
    assert snapshot(in_place) == snapshot(tmp_path / "mirror")
    assert crosswarp("port", in_place, "--diff").stdout == b""
    crosswarp("undo", in_place)
    assert snapshot(in_place) == snapshot(MIXED)


@pytest.mark.parametrize("name", BUILD_FILES)
def test_crlf_a_bom_and_latin_1_change_nothing_else(name, tmp_path):
    def dressed(text):
        return b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n") + b"# caf\xe9\r\n"

    source = shutil.copytree(MIXED, tmp_path / "src")
    port(source, tmp_path / "clean")
    (source / name).write_bytes(dressed((source / name).read_bytes()))
    port(source, tmp_path / "out")
    assert (tmp_path / "out" / name).read_bytes() == dressed(snapshot(tmp_path / "clean")[name])


def test_a_build_file_ports_on_its_own(tmp_path):
    port(MIXED / "config.mk", tmp_path)
    assert "NVCC = $(HIPCC)\n" in (tmp_path / "config.mk").read_text()
    assert (tmp_path / "crosswarp/hip.mk").exists()


def test_excluded_and_generated_build_files_stay(tmp_path):
    rule = "a: a.cu\n\tnvcc a.cu\n"
    files = {
        "crosswarp.toml": 'version = 1\nexclude = ["vendor/"]\n',
        "vendor/Makefile": rule,
        "build/Makefile": "# CMAKE generated file: DO NOT EDIT!\n" + rule,
    }
    source = write_tree(tmp_path / "src", files)
    port(source, tmp_path / "out")
    assert snapshot(tmp_path / "out") == snapshot(source)


def test_a_comment_silences_a_finding(tmp_path):
    line = "NVCCFLAGS = -prec-div=false"
    files = {"a.mk": line + "\n", "b.mk": line + "  # crosswarp: ignore[build-flag]\n"}
    report = port(write_tree(tmp_path / "src", files), tmp_path / "out")
    assert [(f["file"], f["line"], f["id"]) for f in report["findings"]] == [
        ("a.mk", 1, "build-flag")
    ]


def test_a_cmake_file_that_never_ends_is_reported(tmp_path):
    files = {"CMakeLists.txt": 'project(a CUDA)\nset(CMAKE_CUDA_FLAGS "-G)\n'}
    assert ids(port(write_tree(tmp_path / "src", files), tmp_path / "out")) == ["build-step"]
