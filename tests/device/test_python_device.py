"""`crosswarp.device`."""

import crosswarp
import pytest
from crosswarp import device
from system_trees import ask


def test_a_name_gives_facts():
    facts = crosswarp.device("MI300X")
    assert facts == device.find("gfx942") and facts in set(device.architectures())
    assert (facts.name, facts.capability, facts.lanes) == ("gfx942", (9, 4), 64)
    assert facts.has("fp8-fnuz") and not facts.has("mx")
    assert facts.products["Instinct MI300A"] == (0x74A0,)
    assert str(facts) + "\n" == ask("gfx942").stdout
    assert device.compare("H100", "MI300X") + "\n" == ask("H100", "MI300X").stdout


@pytest.mark.parametrize(
    ("call", "error", "said"),
    [
        (lambda: device.find("MI30X"), crosswarp.Error, "MI300X"),
        (lambda: device.find("H100").has("float8"), crosswarp.Error, "fp8"),
        (lambda: device.load("no such.json"), crosswarp.Error, "no such.json"),
        (lambda: device.load("2000xH100"), crosswarp.Error, "at most 1024"),
        (lambda: device.load("H100").amd_targets(), crosswarp.Error, "no AMD GPU"),
        (lambda: device.load("H100").visible("rocm"), ValueError, "'amd'"),
        (lambda: device.discover(libraries="yes"), ValueError, "always"),
    ],
)
def test_wrong_input_is_refused(call, error, said):
    with pytest.raises(error, match=said):
        call()


def test_a_machine_is_discovered_saved_and_loaded(tree, tmp_path, monkeypatch):
    for node in (1, 2, 3):
        tree.amd_gpu(node)
    tree.amd_link(1, 2, 11)
    tree.amd_link(2, 3, 11)
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "1,0")
    machine = device.discover(tree.root)
    first, second, hidden = machine.gpus
    assert machine.visible() == [second, first] and machine.visible("nvidia") == []
    assert (first.runtime_name, first.pci_id) == ("gfx942:sramecc+:xnack-", 0x74A1)
    assert first.facts == device.find("gfx942")
    assert [link.ends for link in machine.links] == [(first, second), (second, hidden)]
    assert machine.fully_connected() and machine.fully_connected([hidden])
    assert not machine.fully_connected(machine.gpus)
    assert [gpu.index for gpu in machine.with_variables(ROCR_VISIBLE_DEVICES="2").gpus] == [
        None,
        None,
        0,
    ]

    file = tmp_path / "caf\udce9"
    file.write_text(machine.to_json())
    assert device.load(file).gpus == machine.gpus
    monkeypatch.setenv("CROSSWARP_MACHINE", str(file))
    assert crosswarp.device().origin == "saved"


@pytest.mark.parametrize(
    ("machine", "need", "is_met"),
    [
        ("MI300X", "fp8", True),
        ("MI300X", "fp8-ocp", False),
        ("MI250X", "fp8", False),
        ("MI300X", "rocm", True),
        ("MI300X", "nvidia", False),
        ("MI325X", "gfx950 | gfx942", True),
        ("MI300X", "gfx942:xnack+", False),
        ("gfx942:xnack+", "gfx942:xnack+", True),
        ("H100", "sm_80+", True),
        ("B200", "9.0+", True),
        ("A100", "sm_86+", False),
        ("gfx1030", "sm_80+", False),
        ("T4,H100", "bf16", False),
        ("T4,MI300X", "bf16", True),
        ("none", "fp16", False),
    ],
)
def test_needs_are_judged_by_the_first_gpu_of_a_vendor(machine, need, is_met):
    assert (device.load(machine).unmet(need) == "") == is_met


def test_count_asks_for_so_many_gpus_that_all_qualify():
    assert device.load("8xMI300X").unmet("fp8", count=8) == ""
    assert device.load("H100,MI300X").unmet(count=2) == "needs 2 GPUs; only 1 can be seen"
    assert (
        device.load("H100,A100").unmet("fp8", count=2) == "needs fp8; GPU 1 is NVIDIA A100 (sm_80)"
    )


@pytest.mark.parametrize(
    ("need", "said"),
    [
        ("FP8", "mean fp8"),
        ("MI30X", "MI300X"),
        ("gfx90a+", "gfx942|gfx950"),
        ("raytracing", "tf32"),
        ("", "empty"),
    ],
)
def test_a_need_that_means_nothing_is_an_error_even_without_a_gpu(need, said):
    with pytest.raises(crosswarp.Error, match=said):
        device.load("none").unmet(need)
