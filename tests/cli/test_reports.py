"""What `port` tells the user, and crosswarp.toml."""

import json
import os
import pty
import subprocess

import pytest
from support import BINARY, ROOT, crosswarp, ids, port, write_tree

pytestmark = pytest.mark.sanitize

UNPORTABLE = "\n\t/* \xe9 */ cuLogsDumpToMemory(a, b, 1);\n"


@pytest.fixture
def source(tmp_path):
    return write_tree(tmp_path / "src", {"a b.cpp": UNPORTABLE.encode("latin-1")})


def test_a_finding_reads_like_a_compilers(source):
    result = crosswarp("port", "src", "-o", "out", cwd=source.parent)
    assert (result.returncode, result.stdout) == (1, b"")
    assert result.stderr.startswith(
        "src/a b.cpp:2:10: error[no-hip-twin]: HIP has no twin of cuLogsDumpToMemory\n"
        "    2 | \t/* \xe9 */ cuLogsDumpToMemory(a, b, 1);\n"
        "      | \t        ^~~~~~~~~~~~~~~~~~\n"
        "  help: "
    )
    assert "     1  error[no-hip-twin]" in result.stderr


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_needs_a_terminal_and_no_NO_COLOR(no_color, coloured, source):
    main, child = pty.openpty()
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run([BINARY, "port", source, "--diff"], stderr=child, env=environment)
    assert (b"\x1b[1;31m" in os.read(main, 4096)) == coloured


def test_json_and_sarif_carry_the_finding(source):
    result = crosswarp("port", "src", "--json", "--sarif", "r.sarif", cwd=source.parent)
    report = json.loads(result.stdout)
    assert report["schema"] == 1
    assert report["summary"]["causes"] == {"no-hip-twin": 1}
    assert report["findings"][0]["source_line"] == UNPORTABLE.strip("\n")
    run = json.loads((source.parent / "r.sarif").read_text())["runs"][0]
    assert run["results"][0]["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "src/a%20b.cpp"},
        "region": {"startLine": 2, "startColumn": 10, "endColumn": 28},
    }


def test_strict_fails_on_warnings(tmp_path):
    write_tree(tmp_path, {"a.cu": "#if __CUDA_ARCH__ >= 900\nint x;\n#endif\n"})
    command = ["port", tmp_path / "a.cu", "--diff"]
    assert crosswarp(*command).returncode == 0
    assert crosswarp(*command, "--strict").returncode == 1
    assert crosswarp(*command, "--strict", "-DCROSSWARP_ASSUMED_ARCH=900").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["port"], "SRC is required"),
        (["port", "."], "-o FOLDER"),
        (["port", "missing", "-o", "out"], "missing: No such file"),
        (["port", ".", "-o", "out", "--in-place"], "excludes"),
        (["port", ".", "-o", "out", "--arch", "sm_80"], "gfx942"),
        (["explain", "no-hip-twins"], "did you mean 'no-hip-twin'"),
        (["frobnicate"], "frobnicate"),
    ],
)
def test_wrong_usage_says_what_to_do(arguments, said, tmp_path):
    result = crosswarp(*arguments, cwd=tmp_path)
    assert result.returncode == 2
    assert said in result.stderr and "help: " in result.stderr
    assert os.listdir(tmp_path) == []


def test_the_findings_page_is_what_explain_prints():
    assert crosswarp("explain", "inline-ptx").stdout.startswith(b"inline-ptx (error): ")
    assert crosswarp("explain", "--markdown").stdout == (ROOT / "docs/findings.md").read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1", "utf-16"])
def test_the_configuration_is_obeyed(encoding, tmp_path):
    config = """version = 1  # caf\xe9
        exclude = ["third_party/", "*.gen.cu"]
        omit = ["/build"]
        [names]
        cuLogsDumpToMemory = "my_copy"
        AT_CUDA_CHECK = "AT_HIP_CHECK"
        [headers]
        "cudnn.h" = "my/dnn.h"
        [[suppress]]
        id = "no-hip-twin"
        path = "old/**/*.cpp"
        reason = "never built"
    """
    unportable = "cuSurfRefGetArray();"
    files = {
        "crosswarp.toml": config.replace("\n", "\r\n").encode(encoding),
        "a.cpp": "#include <cudnn.h>\nAT_CUDA_CHECK(cuLogsDumpToMemory());\n" + unportable,
        "old/b.cpp": unportable,
        "x/third_party/c.cu": "cudaFree(0);",
        "d.gen.cu": "cudaFree(0);",
        "build/junk": "",
    }
    out = tmp_path / "out"
    report = port(write_tree(tmp_path / "src", files), out)
    assert [f["file"] for f in report["findings"]] == ["a.cpp"]
    assert report["summary"]["suppressed"] == 1
    assert (out / "a.cpp").read_text().startswith("#include <my/dnn.h>\nAT_HIP_CHECK(my_copy());")
    assert (out / "x/third_party/c.cu").read_text() == (out / "d.gen.cu").read_text()
    assert (out / "d.gen.cu").read_text() == "cudaFree(0);"
    assert not (out / "build").exists()


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("\nexlude = []", "crosswarp.toml:2: unknown key 'exlude'\n  help: did you mean 'exclude'"),
        ('exclude = "x"', "crosswarp.toml:1: expected a list"),
        ("version = 2\nfuture = 1", "only version 1"),
        ("[names]\ncudaFree = 1", "crosswarp.toml:2: 'cudaFree' must map"),
        ('[[suppress]]\nid = "inline-px"', "did you mean 'inline-ptx'"),
        ("[names", "crosswarp.toml:1: "),
        ("a." * 50_000 + "b = 1", "dots"),
    ],
    ids=range(7),
)
def test_a_bad_configuration_stops_before_anything_is_written(config, said, source, tmp_path):
    write_tree(source, {"crosswarp.toml": config})
    result = crosswarp("port", source, "-o", tmp_path / "out")
    assert result.returncode == 2 and said in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_private_copy_of_the_driver_header_is_reported_and_left_alone(tmp_path):
    rows = [line.split("\t") for line in (ROOT / "data/names.tsv").read_text().splitlines()]
    codes = [row[0] for row in rows if row[2:4] == ["status", "driver"]]
    files = {
        "dynlink.h": f"typedef enum {{ {', '.join(codes)} }} CUresult;\n",
        "a.cpp": '#include "dynlink.h"\nCUresult r = cuInit(0);\n',
    }
    report = port(write_tree(tmp_path / "src", files), tmp_path / "out")
    assert ids(report) == ["own-cuda-declarations"]
    assert (tmp_path / "out/a.cpp").read_text() == files["a.cpp"]
