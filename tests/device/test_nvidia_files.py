"""NVIDIA's GPUs, from /proc/driver/nvidia."""

import pytest
from system_trees import BANNER, note_ids

pytestmark = pytest.mark.sanitize


def test_the_files_and_the_pci_id_identify_a_gpu(tree):
    tree.nvidia_gpu(7)
    machine = tree.machine()
    expected = {
        "index": 0,
        "name": "NVIDIA H100 80GB HBM3",
        "arch": "sm_90",
        "uuid": "GPU-abc07-0000",
        "pci_address": "0000:07:00.0",
        "device_node": "/dev/nvidia7",
        "lanes": 32,
        "memory_bytes": 0,
    }
    assert {name: machine["gpus"][0][name] for name in expected} == expected
    assert (machine["nvidia_driver"], machine["notes"]) == ("580.65.06", [])
    assert "--full" in tree.text()


@pytest.mark.parametrize(
    ("banner", "version"),
    [
        (
            "NVRM version: NVIDIA UNIX x86_64 Kernel Module  470.256.02  Thu May  2 2024\n",
            "470.256.02",
        ),
        ("NVRM version: NVIDIA UNIX aarch64 Kernel Module  550.78  Sun Apr 14 2024\n", "550.78"),
        (BANNER[: BANNER.index("65.06") + 1], ""),
        ("", ""),
    ],
)
def test_the_banner_gives_a_whole_version_or_none(tree, banner, version):
    tree.write({"proc/driver/nvidia/version": banner})
    machine = tree.machine()
    assert machine["nvidia_driver"] == version
    assert note_ids(machine) == ([] if version else ["file-truncated"])


def test_the_name_gives_the_architecture_only_without_a_pci_id(tree):
    tree.nvidia_gpu(1, None, Model="Tesla V100-SXM2-16GB")
    tree.nvidia_gpu(2, 0xFFF0)
    machine = tree.machine()
    assert [gpu["arch"] for gpu in machine["gpus"]] == ["sm_70", ""]
    assert "arch-unknown" in note_ids(machine)


@pytest.mark.parametrize("uuid", [None, "GPU-????????-????-????-????-????????????"])
def test_the_uuid_may_be_absent(tree, uuid):
    tree.nvidia_gpu(1, GPU_UUID=uuid)
    assert [(gpu["uuid"], gpu["index"]) for gpu in tree.machine()["gpus"]] == [("", 0)]


def test_excluded_gpus_and_those_that_a_container_lacks_are_not_numbered(tree):
    tree.nvidia_gpu(1, GPU_Excluded="Yes")
    tree.nvidia_gpu(2)
    tree.nvidia_gpu(3)
    (tree.root / "dev/nvidia2").unlink()
    assert tree.seen() == tree.seen(CUDA_VISIBLE_DEVICES="0") == [3]
    reasons = [gpu["unusable"] for gpu in tree.machine()["gpus"]]
    assert reasons == ["the driver excludes it", "/dev/nvidia2 is missing", ""]


def test_a_name_cut_short_is_not_believed(tree):
    tree.nvidia_gpu(1, None)
    tree.write({"proc/driver/nvidia/gpus/0000:01:00.0/information": "Model: \t NVIDIA A10"})
    machine = tree.machine()
    assert (machine["gpus"][0]["name"], machine["gpus"][0]["arch"]) == ("", "")
    assert note_ids(machine) == ["file-truncated", "arch-unknown"]


def test_each_vendor_numbers_its_own(tree):
    tree.amd_gpu(1)
    tree.nvidia_gpu(2)
    assert [(gpu["vendor"], gpu["index"]) for gpu in tree.machine()["gpus"]] == [
        ("nvidia", 0),
        ("amd", 0),
    ]
