"""NVML and amd-smi, as the stand-ins of stand_ins/ play them."""

import json

import pytest
from system_trees import ask, note_ids

pytestmark = pytest.mark.sanitize


@pytest.fixture
def nvml(tree, stand_ins):
    tree.install(stand_ins / "nvml.so", "libnvidia-ml.so.1")
    return tree


@pytest.fixture
def smi(tree, stand_ins):
    tree.install(stand_ins / "amd_smi.so", "libamd_smi.so")
    return tree


def links(machine):
    bus = [int(gpu["pci_address"][5:7]) for gpu in machine["gpus"]]
    return {
        (*sorted((bus[link["from"]], bus[link["to"]])), link["kind"]) for link in machine["links"]
    }


def test_nvml_alone_describes_a_machine(nvml, tmp_path):
    log = tmp_path / "calls"
    machine = nvml.machine(CALL_LOG=log)
    assert (machine["nvidia_driver"], machine["cuda_version"]) == ("575.57.08", "12.9")
    gpu = next(gpu for gpu in machine["gpus"] if gpu["index"] == 0)
    facts = [gpu[name] for name in ("name", "arch", "uuid", "pci_id", "memory_bytes")]
    assert facts == ["NVIDIA H100 on bus 1", "sm_90", "GPU-abc01-0000", "0x2330", 80 << 30]
    assert links(machine) == {(1, 2, "nvlink"), (1, 3, "pcie"), (2, 3, "pcie")}
    calls = log.read_text().split()
    assert (calls[0], calls[-1]) == ("nvmlInit_v2", "nvmlShutdown")


def test_the_loaders_path_finds_nvml(stand_ins, tmp_path):
    (tmp_path / "libnvidia-ml.so.1").symlink_to(stand_ins / "nvml.so")
    assert "NVIDIA H100 on bus 2" in ask("--full", LD_LIBRARY_PATH=tmp_path).stdout


def test_nvml_is_opened_only_when_it_is_needed(nvml, tmp_path):
    log = tmp_path / "calls"
    nvml.nvidia_gpu(1)
    nvml.text(CALL_LOG=log)
    nvml.nvidia_gpu(2, 0xFFF0)
    nvml.machine("--quick", CALL_LOG=log)
    assert not log.exists()
    assert "NVIDIA H100 on bus 2" in nvml.text()


@pytest.mark.parametrize("failing", ["", "nvmlDeviceGetPciInfo_v3=3"])
def test_nvmls_gpus_are_matched_with_the_files_whatever_its_order(nvml, failing):
    for bus in (1, 2, 3, 4):
        nvml.nvidia_gpu(bus)
    gpus = nvml.machine(FAILING=failing)["gpus"]
    assert [(gpu["name"][-5:], gpu["index"]) for gpu in gpus[:3]] == [
        ("bus 1", 0),
        ("bus 2", 1),
        ("bus 3", 2),
    ]
    assert [gpu["unusable"] for gpu in gpus[3:]] == ["NVML cannot open it"]


@pytest.mark.parametrize(
    ("failing", "said", "seen"),
    [
        ("nvmlInit_v2=9", "the driver is not loaded", [1]),
        ("nvmlDeviceGetCount_v2=999", "error 999", [1]),
        ("nvmlDeviceGetHandleByIndex_v2=4", "no permission", [1, 3]),
        ("nvmlDeviceGetP2PStatus=3", "note[link-unknown]", [1, 2, 3]),
    ],
)
def test_a_failure_of_nvml_is_a_note(nvml, failing, said, seen):
    nvml.nvidia_gpu(1)
    assert said in nvml.text("--full", FAILING=failing)
    assert nvml.seen(FAILING=failing) == seen


def test_an_unsupported_query_leaves_its_fact_to_the_pci_id_or_unknown(nvml):
    assert nvml.machine(FAILING="nvmlDeviceGetMemoryInfo=3")["gpus"][0]["memory_bytes"] == 0
    assert (
        nvml.machine(FAILING="nvmlDeviceGetCudaComputeCapability=3")["gpus"][0]["arch"] == "sm_90"
    )


def test_a_mig_uuid_chooses_its_gpu(nvml):
    assert nvml.seen(CUDA_VISIBLE_DEVICES="MIG-abc83") == [3]
    assert nvml.seen(CUDA_VISIBLE_DEVICES="MIG-abc01") == []


@pytest.mark.parametrize("library", ["cut short", "without functions"])
def test_a_broken_library_costs_only_its_own_facts(tree, stand_ins, library):
    tree.nvidia_gpu(1)
    other = (stand_ins / "amd_smi.so").read_bytes()
    tree.write({"usr/lib/libnvidia-ml.so.1": other[:40] if library == "cut short" else other})
    machine = tree.machine()
    assert (machine["gpus"][0]["arch"], note_ids(machine)) == ("sm_90", ["nvml-failed"])


def test_amd_smi_alone_describes_a_machine(smi, tmp_path):
    log = tmp_path / "calls"
    smi.write({"dev/kfd": ""})
    machine = smi.machine(CALL_LOG=log)
    assert [(gpu["arch"], gpu["memory_bytes"]) for gpu in machine["gpus"]] == [
        ("gfx942", 190 << 30)
    ] * 3
    assert links(machine) == {(1, 2, "xgmi"), (1, 3, "pcie"), (2, 3, "pcie")}
    calls = log.read_text().split()
    assert (calls[0], calls[-1]) == ("amdsmi_init", "amdsmi_shut_down")


def test_amd_smi_is_matched_by_address_and_adds_no_withheld_gpu(smi):
    smi.amd_gpu(1, gfx_target_version=None, device_id=None, banks=[])
    smi.amd_gpu(2)
    gpus = smi.machine(HIP_VISIBLE_DEVICES="1")["gpus"]
    assert [
        (gpu["name"][-5:], gpu["arch"], gpu["memory_bytes"] >> 30, gpu["index"]) for gpu in gpus
    ] == [
        ("bus 1", "gfx942", 190, None),
        ("bus 2", "gfx942", 192, 0),
    ]


def test_amd_smi_is_not_opened_when_the_topology_is_enough(smi, tmp_path):
    smi.amd_gpu(1)
    assert "gfx942" in smi.text(CALL_LOG=tmp_path / "calls")
    assert not (tmp_path / "calls").exists()


@pytest.mark.parametrize(
    ("failing", "note"),
    [("amdsmi_init=34", "amd-smi-failed"), ("amdsmi_topo_get_link_type=2", "link-unknown")],
)
def test_a_failure_of_amd_smi_is_a_note(smi, failing, note):
    smi.amd_gpu(1)
    smi.amd_gpu(2)
    machine = json.loads(smi.text("--json", FAILING=failing))
    assert (note_ids(machine), machine["links"], len(machine["gpus"])) == ([note], [], 2)
