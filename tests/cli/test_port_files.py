"""Nothing is lost: what `port` does to the files around it."""

import os
import shutil
import stat
import subprocess

import pytest
from support import crosswarp, ids, port, snapshot, write_tree

pytestmark = pytest.mark.sanitize

CUDA = (
    "// caf\xe9\n#include <cuda_runtime.h>\n#define F(p) \\\n  cudaFree(p)\n"
    "int x = __CUDA_ARCH__;\n"
)
HIP = (
    "// caf\xe9\n#include <crosswarp/nvcc.h>\n#define F(p) \\\n  hipFree(p)\n"
    "int x = CROSSWARP_CUDA_ARCH;\n"
)
FORMS = {
    "utf8": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "latin1": lambda text: text.encode("latin-1"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf16": lambda text: (text + "// \U0001f600").replace("\n", "\r\n").encode("utf-16"),
    "utf16-big": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf16-no-bom": lambda text: text.encode("utf-16-le"),
    "no-last-newline": lambda text: text.rstrip().encode(),
}


@pytest.fixture
def source(tmp_path):
    files = {"a.cu": CUDA, "sub dir/b c.cu": CUDA, "data.bin": bytes(range(256)) * 3000}
    return write_tree(tmp_path / "src", files)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.mark.parametrize("form", FORMS)
def test_a_file_keeps_its_form(form, tmp_path, out):
    write_tree(tmp_path, {"a.cu": FORMS[form](CUDA)})
    assert port(tmp_path / "a.cu", out)["exit"] == 0
    assert (out / "a.cu").read_bytes() == FORMS[form](HIP)


def test_inserted_lines_use_the_files_line_ending(tmp_path, out):
    port(write_tree(tmp_path / "src", {"a.cu": b"\xef\xbb\xbfint x;\r\n"}), out)
    expected = b"\xef\xbb\xbf#include <crosswarp/nvcc.h>\r\n#line 1\r\nint x;\r\n"
    assert (out / "a.cu").read_bytes() == expected


def test_source_is_untouched_and_everything_is_mirrored(source, out):
    (source / "a.cu").chmod(0o750)
    (source / "data.bin").chmod(0o444)
    (source / "empty").mkdir(0o700)
    write_tree(source, {".git/HEAD": "x", "odd\nname\\.txt": "y"})
    before = snapshot(source)
    assert port(source, out)["exit"] == 0
    assert snapshot(source) == before
    assert (out / "data.bin").read_bytes() == before["data.bin"]
    assert (out / "odd\nname\\.txt").read_text() == "y"
    assert not (out / ".git").exists()
    for name in ("a.cu", "data.bin", "empty"):
        assert (out / name).stat().st_mode == (source / name).stat().st_mode


def test_only_the_compat_headers_in_use_are_copied(tmp_path, out):
    report = port(write_tree(tmp_path / "src", {"a.h": "\n#if CUDA_VERSION > 9000\n#endif\n"}), out)
    assert report["compat_headers"] == ["crosswarp/version.h"]
    assert sorted(snapshot(out)) == ["a.h", "crosswarp/version.h"]


def test_unchanged_outputs_keep_their_timestamps(source, out):
    port(source, out)
    for path in out.rglob("*"):
        os.utime(path, (1000, 1000))
    (source / "a.cu").write_text(CUDA + "int y;\n")
    port(source, out)
    touched = [p.name for p in out.rglob("*") if p.is_file() and p.stat().st_mtime != 1000]
    assert sorted(touched) == [".manifest", "a.cu"]


@pytest.mark.parametrize("name", ["a.cu", "data.bin", "crosswarp/nvcc.h"])
def test_an_edited_output_is_kept_until_forced(name, source, out):
    port(source, out)
    ported = (out / name).read_bytes()
    (out / name).write_text("mine")
    for _ in range(2):
        assert ids(port(source, out)) == ["output-edited"]
        assert (out / name).read_text() == "mine"
    assert ids(port(source, out, "--force")) == []
    assert (out / name).read_bytes() == ported


def test_an_edit_that_blocks_a_new_port_is_an_error(source, out):
    port(source, out)
    (out / "a.cu").write_text("mine")
    (source / "a.cu").write_text(CUDA + "int y;\n")
    report = port(source, out)
    assert (report["exit"], ids(report)) == (1, ["output-conflict"])
    assert (out / "a.cu").read_text() == "mine"


def test_a_file_that_was_there_first_is_kept(source, out):
    write_tree(out, {"a.cu": "mine", "crosswarp/.manifest": "garbage\n\0"})
    assert ids(port(source, out)) == ["output-conflict"]
    assert (out / "a.cu").read_text() == "mine"


def test_a_newer_manifest_is_refused(source, out):
    write_tree(out, {"crosswarp/.manifest": "crosswarp manifest 2\n"})
    result = crosswarp("port", source, "-o", out)
    assert result.returncode == 2 and "newer crosswarp" in result.stderr


def test_a_version_1_manifest_is_read(tmp_path, out):
    manifest = "crosswarp manifest 1\ne6c632b61e964e1f 00000000 a.txt\n"
    write_tree(out, {"a.txt": "a", "crosswarp/.manifest": manifest})
    assert ids(port(write_tree(tmp_path / "src", {"a.txt": "b"}), out)) == []
    assert (out / "a.txt").read_text() == "b"


def test_stale_outputs_go_unless_edited_or_from_another_source(source, out, tmp_path):
    port(source, out)
    port(write_tree(tmp_path, {"extra.cu": CUDA}) / "extra.cu", out)
    (out / "a.cu").write_text("mine")
    (source / "a.cu").unlink()
    shutil.rmtree(source / "sub dir")
    assert port(source, out)["removed"] == ["sub dir/b c.cu"]
    assert sorted(os.listdir(out)) == ["a.cu", "crosswarp", "data.bin", "extra.cu"]


def test_links_are_mirrored_and_never_followed(source, out, tmp_path):
    write_tree(tmp_path, {"elsewhere/x.cuh": CUDA})
    links = {"loop": "loop", "up": ".", "alias.cu": "a.cu", "dangling": "nowhere"}
    for name, target in (links | {"abs.cu": source / "a.cu", "away": "../elsewhere"}).items():
        (source / name).symlink_to(target)
    out = out / "deeper"
    assert ids(port(source, out)) == ["link-leaves-tree"]
    assert {name: os.readlink(out / name) for name in links} == links
    assert (out / "abs.cu").read_text() == HIP
    assert (out / "away/x.cuh").read_text() == CUDA


def test_a_link_in_the_output_cannot_lead_writes_to_the_source(source, out):
    out.mkdir()
    (out / "sub dir").symlink_to(source / "sub dir")
    (out / "a.cu").symlink_to(source / "a.cu")
    before = snapshot(source)
    assert port(source, out)["exit"] == 1
    assert port(source, out, "--force")["exit"] == 0
    assert snapshot(source) == before
    assert (out / "sub dir/b c.cu").read_text() == HIP


def test_an_output_inside_the_source_is_not_ported_into_itself(source):
    for _ in range(2):
        assert port(source, source / "hip")["exit"] == 0
    assert sorted(os.listdir(source / "hip")) == ["a.cu", "crosswarp", "data.bin", "sub dir"]


def test_an_output_that_would_overwrite_the_source_is_refused(source):
    write_tree(source, {"src/a.cu": "other"})
    before = snapshot(source)
    for given, out in ((source, source), (source / "a.cu", source), (source, source.parent)):
        assert crosswarp("port", given, "-o", out, "--force").returncode == 2
    assert snapshot(source) == before


@pytest.mark.parametrize(
    "broken", ["k<<<1, 2(x);\n", 'auto s = "abc;\n', "/* open\n", 'R"x(abc)";\n', "char c = 'a;\n"]
)
def test_an_unterminated_construct_fails_only_its_own_file(broken, source, out):
    text = "int a = cudaSuccess;\n\n" + broken
    report = port(write_tree(source, {"bad.cu": text}), out)
    assert report["exit"] == 1
    assert [(f["id"], f["file"], f["line"]) for f in report["findings"]] == [
        ("unterminated", "bad.cu", 3)
    ]
    assert (out / "bad.cu").read_text() == text
    assert (out / "a.cu").read_text() == HIP


def test_limits_and_odd_files_are_findings(source, out):
    write_tree(source, {"deep.cu": "(" * 100_000, "binary.cu": b"\x7fELF\0\0\0\1", "huge.cu": ""})
    os.truncate(source / "huge.cu", (64 << 20) + 1)
    os.mkfifo(source / "pipe.cu")
    assert ids(port(source, out)) == [
        "binary-source",
        "nested-too-deep",
        "file-error",
        "special-file",
    ]
    assert (out / "a.cu").read_text() == HIP


def test_a_header_outside_what_is_ported_is_reported(tmp_path, out):
    write_tree(tmp_path, {"a.cu": '#include "b.h"\n#include "c.h"\n', "b.h": CUDA})
    assert ids(port(tmp_path / "a.cu", out)) == ["header-not-ported"]


def test_in_place_can_be_undone(source):
    (source / "a.cu").chmod(0o640)
    before = snapshot(source)
    for _ in range(2):
        assert crosswarp("port", source, "--in-place").returncode == 0
        assert (source / "a.cu").read_text() == HIP
    assert crosswarp("undo", source).returncode == 0
    assert snapshot(source) == before
    assert stat.S_IMODE((source / "a.cu").stat().st_mode) == 0o640
    assert not (source / "crosswarp").exists()
    assert crosswarp("undo", source).returncode == 2


def test_undo_keeps_later_edits_until_forced(source):
    crosswarp("port", source, "--in-place")
    (source / "a.cu").write_text("mine")
    edited = snapshot(source)
    result = crosswarp("undo", source)
    assert result.returncode == 2 and "a.cu has been edited" in result.stderr
    assert snapshot(source) == edited
    assert crosswarp("undo", source, "--force").returncode == 0
    assert (source / "a.cu").read_text() == CUDA


def test_the_patch_applies_and_gives_the_port(source, out):
    write_tree(source, {f"{form}.cu": FORMS[form](CUDA) for form in FORMS if "16" not in form})
    write_tree(source, {"long.cu": "".join("cudaFree(0);\n" + "x;\n" * n for n in range(12))})
    port(source, out)
    before = snapshot(source)
    patch = crosswarp("port", source, "--diff").stdout
    assert snapshot(source) == before
    subprocess.run(["git", "apply", "--whitespace=nowarn"], cwd=source, input=patch, check=True)
    assert snapshot(source) == snapshot(out)
