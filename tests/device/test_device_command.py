"""`crosswarp device` with names, and saved machines in other commands."""

import json

import pytest
from support import crosswarp, write_tree
from system_trees import RX_7900, ask, clean_environment

sanitize = pytest.mark.sanitize


@sanitize
def test_a_product_has_the_facts_of_its_architecture():
    product, plain = json.loads(ask("MI300X", "gfx942", "--json").stdout)["gpus"]
    assert product["facts"] == plain["facts"]
    assert {"bf16", "tf32", "fp8", "fp8-fnuz"} <= set(plain["facts"]["features"])
    assert {"name": "Instinct MI300A", "pci_ids": ["0x74a0"]} in plain["facts"]["products"]
    text = ask("MI300X").stdout
    assert "74a1" in text and "Sources:" in text


@sanitize
def test_a_comparison_marks_what_differs():
    rows = [" ".join(line.split()) for line in ask("H100", "MI300X").stdout.splitlines()]
    assert {"* lanes 32 64", "* fp8 yes, OCP yes, FNUZ", "bf16 yes yes"} <= set(rows)


@sanitize
def test_json_keeps_the_order_of_the_names():
    gpus = json.loads(ask("MI300X", "H100", "gfx1100", "--json").stdout)["gpus"]
    assert [(gpu["arch"], gpu["index"]) for gpu in gpus] == [
        ("gfx942", 0),
        ("sm_90", 0),
        ("gfx1100", 1),
    ]


@sanitize
def test_the_list_runs_from_sm_50_to_gfx1250():
    names = [line.split()[0] for line in ask("--list").stdout.splitlines()[1:]]
    assert names == [gpu["arch"] for gpu in json.loads(ask("--list", "--json").stdout)["gpus"]]
    assert (names[0], names[-1]) == ("sm_50", "gfx1250") and {"sm_121", "gfx900"} <= set(names)


@sanitize
@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("MI30X", "MI300X"),
        ("gfx943", "gfx942"),
        ("H10", "H100"),
        ("7900xtz", "RX 7900 XTX"),
        ("RTX 6000", "RTX 6000 Ada (sm_89)"),
        ("gfx1100:xnack+", "write it as gfx1100"),
        ("", "--list"),
        ("x" * 1000, "at most 200"),
    ],
)
def test_an_unknown_name_suggests_near_ones(name, said):
    result = ask(name)
    assert (result.returncode, result.stdout) == (2, "")
    assert said in result.stderr


@pytest.fixture
def saved(tree, tmp_path):
    """Of its three GPUs, a program sees two Radeons."""
    tree.amd_gpu(1)
    tree.amd_gpu(2, **RX_7900)
    tree.amd_gpu(3, **RX_7900)
    tree.amd_link(2, 3, 2)
    file = tmp_path / "my machine.json"
    file.write_text(tree.text("--json", HIP_VISIBLE_DEVICES="2,1,9"))
    return file


@sanitize
def test_a_saved_machine_reads_back_whatever_the_variables_here(saved):
    expected = json.loads(saved.read_text()) | {"origin": "saved"}
    for result in (
        ask("--json", saved),
        ask("--json", "--machine", saved, HIP_VISIBLE_DEVICES="0"),
        ask("--json", CROSSWARP_MACHINE=saved),
    ):
        assert json.loads(result.stdout) == expected


@sanitize
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_passed_through_windows_reads_the_same(saved, encoding):
    expected = ask(saved).stdout
    saved.write_text(saved.read_text(), encoding=encoding, newline="\r\n")
    assert ask(saved).stdout == expected != ""


@sanitize
@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda text: text[:-20], "cut short"),
        (lambda text: "[" * 100_000, "more than 32 deep"),
        (lambda text: '{"schema": 1, "files": []}', "does not describe a machine"),
        (lambda text: text.replace('"schema": 1', '"schema": 2'), "upgrade"),
        (lambda text: text.replace('"index": 1', '"index": "1"'), "gpus[1].index"),
        (lambda text: text.replace('"arch": "gfx942"', '"arch": "gfx942 -O0"'), "gpus[0].arch"),
        (lambda text: text.replace('"to": 2', '"to": 3'), "links[0]"),
    ],
)
def test_a_damaged_file_is_refused_with_the_place(saved, edit, said):
    saved.write_text(edit(saved.read_text()))
    result = ask("--machine", saved)
    assert result.returncode == 2
    assert str(saved) in result.stderr and said in result.stderr


@sanitize
def test_a_file_named_like_a_gpu_needs_its_folder(saved, monkeypatch):
    monkeypatch.chdir(saved.parent)
    saved.rename("H100")
    assert "sm_90" in ask("--machine", "H100").stdout
    assert "gfx1100" in ask("--machine", "./H100").stdout


@sanitize
def test_port_aims_at_the_visible_gpus_of_a_machine(saved, tmp_path):
    write_tree(tmp_path, {"a.cu": "int main() {}\n", "cc": "#!/bin/sh\n"})
    (tmp_path / "cc").chmod(0o755)

    def targets(*arguments, **variables):
        check = ["--check", "--json", "--compiler", tmp_path / "cc"]
        environment = clean_environment(CROSSWARP_CACHE_DIR=tmp_path / "cache", **variables)
        result = crosswarp("port", tmp_path / "a.cu", *check, *arguments, env=environment)
        return (
            result.stderr
            if result.returncode == 2
            else [each["arch"] for each in json.loads(result.stdout)["checks"]]
        )

    assert targets("--machine", saved) == targets(CROSSWARP_MACHINE=saved) == ["gfx1100"]
    assert targets("--arch", "MI250X", "--machine", saved) == ["gfx90a"]
    assert targets("--arch", "native", CROSSWARP_SYSROOT=tmp_path / "a machine") == [
        "gfx942",
        "gfx1100",
    ]
    assert "no AMD GPU" in targets("--machine", "H100")


def test_a_build_aims_at_a_product_or_a_machine(hipcxx, saved):
    def targets(*arguments, **variables):
        command = ["env", *arguments, "--", "printenv", "CROSSWARP_ARCH"]
        result = crosswarp(*command, env=clean_environment(**variables))
        return result.stdout.decode().strip() or result.stderr

    assert targets("--arch", "MI250X,gfx90a") == "gfx90a"
    assert targets("--machine", saved, CROSSWARP_ARCH="gfx90a") == "gfx1100"
    assert targets(CROSSWARP_MACHINE=saved) == "gfx1100"
    assert targets(CROSSWARP_MACHINE=saved, CROSSWARP_ARCH="gfx90a") == "gfx90a"
    assert "no AMD GPU" in targets("--machine", "H100")


def test_the_emulator_plays_the_machine_with_the_databases_limits(run, saved, tmp_path):
    program = """#include <cstdio>
int main() {
  int count;
  cudaDeviceProp p;
  cudaGetDeviceCount(&count);
  cudaGetDeviceProperties(&p, 0);
  printf("[%d, %d, %zu, %d, %d, %d, %d]", count, p.warpSize, p.sharedMemPerBlock,
         p.maxThreadsPerBlock, p.maxThreadsPerMultiProcessor, p.maxThreadsDim[2], p.maxGridSize[1]);
}
"""
    result = run(write_tree(tmp_path, {"a.cu": program}) / "a.cu", "--machine", saved)
    assert result.returncode == 0, result.stderr
    facts = json.loads(saved.read_text())["gpus"][1]["facts"]
    limits = [facts[name] for name in ("lanes", "shared_bytes", "block_threads", "unit_threads")]
    assert json.loads(result.stdout) == [2, *limits, facts["block_size"][2], facts["grid_size"][1]]
    assert "give --wave" in run(tmp_path / "a.cu", "--machine", "H100").stderr
