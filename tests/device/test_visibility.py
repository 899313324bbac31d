"""The variables that choose and rename GPUs. Each machine has GPUs on the buses 1, 2 and 3."""

import pytest
from system_trees import RX_7900, note_ids

pytestmark = pytest.mark.sanitize
CUDA, ROCR, HIP = "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"

# The value, and what CUDA, ROCr and HIP each make of it.
LISTS = [
    ("", [], [], []),
    ("-1", [], [], []),
    ("2,0", [3, 1], [3, 1], [3, 1]),
    ("0,2,-1,1", [1, 3], [1, 3], [1, 3]),
    ("1,3,0", [2], [2], [2]),
    ("1,", [2], [2], [2]),
    ("1,,0", [2], [2], [2]),
    ("all", [], [], []),
    ("1gpu2,0", [2, 1], [], []),
    ("0, 1", [1, 2], [1, 2], [1]),
    ("01", [2], [2], []),
    ("+1", [2], [2], []),
    ("0x1", [1], [2], []),
    ('"1,0"', [], [], [2, 1]),
    ("1,1,0", [], [2], [2, 1]),
    ("GPU-abc03,GPU-abc01", [3, 1], [3, 1], [3, 1]),
    ("GPU-abc0", [], [], [1]),
    ("gpu-ABC02", [], [2], []),
    ("GPU-ABC02", [], [2], []),
    ("GPU-abc0200000000000", [], [2], [2]),
    ("GPU-abc02000000000000", [], [], []),
    ("GPU-abc02,0", [2], [2, 1], [2, 1]),
    ("0,GPU-abc02", [1], [1, 2], [1, 2]),
    ("GPU-abc02,GPU-f,GPU-abc01", [2], [2], [2]),
    ("GPU-abc01,GPU-abc01,GPU-abc02", [], [1], [1, 2]),
]


@pytest.fixture
def nvidia(tree):
    for bus in (1, 2, 3):
        tree.nvidia_gpu(bus, Device_Minor=4 - bus)
    return tree


@pytest.fixture
def amd(tree):
    tree.amd_cpu()
    for node in (1, 2, 3):
        tree.amd_gpu(node)
    return tree


def test_cuda_reads_its_list(nvidia):
    assert nvidia.seen() == [1, 2, 3]
    assert {row[0]: nvidia.seen(**{CUDA: row[0]}) for row in LISTS} == {
        row[0]: row[1] for row in LISTS
    }


@pytest.mark.parametrize(("variable", "column"), [(ROCR, 2), (HIP, 3), (CUDA, 3)])
def test_rocr_and_hip_read_their_lists(amd, variable, column):
    assert amd.seen() == [1, 2, 3]
    seen = {row[0]: amd.seen(**{variable: row[0]}) for row in LISTS}
    assert seen == {row[0]: row[column] for row in LISTS}


@pytest.mark.parametrize(
    ("variables", "seen", "notes"),
    [
        ({ROCR: "2,1", HIP: "1"}, [2], ["variable-conflict"]),
        ({ROCR: "2", CUDA: "2"}, [], ["variable-conflict", "variable-invalid"]),
        ({HIP: "1", CUDA: "2"}, [2], ["variable-conflict"]),
        ({HIP: "1", CUDA: "1"}, [2], []),
        ({HIP: "", CUDA: "1"}, [], ["variable-conflict", "variable-hides-all"]),
        ({"GPU_DEVICE_ORDINAL": "1"}, [1, 2, 3], ["variable-ignored"]),
        ({"HSA_OVERRIDE_GFX_VERSION": "gfx1030"}, [], ["variable-invalid"]),
    ],
)
def test_amds_variables_together(amd, variables, seen, notes):
    assert amd.seen(**variables) == seen
    machine = amd.machine(**variables)
    assert (note_ids(machine), machine["variables"]) == (notes, variables)


def test_a_note_names_the_entry_that_ended_the_list(amd):
    assert f"in {HIP}='0,7,1', '7' names no GPU" in amd.text(**{HIP: "0,7,1"})


def test_amds_variables_do_not_touch_nvidias_gpus(nvidia):
    assert nvidia.seen(**{HIP: "1", ROCR: ""}) == [1, 2, 3]
    assert note_ids(nvidia.machine(**{HIP: "1"})) == ["variable-ignored"]


def test_the_order_of_unlike_gpus_is_certain_only_by_bus(nvidia):
    nvidia.nvidia_gpu(4, 0x20B0, Model="NVIDIA A100")
    assert note_ids(nvidia.machine()) == ["variable-order"]
    assert note_ids(nvidia.machine(CUDA_DEVICE_ORDER="PCI_BUS_ID")) == []


def test_the_override_renames_every_gpu_or_one_node(amd):
    def names(**variables):
        return [gpu["arch"] + gpu["features"] for gpu in amd.machine(**variables)["gpus"]]

    amd.amd_gpu(3, **RX_7900)
    mi300 = "gfx942:sramecc+:xnack-"
    assert names(HSA_OVERRIDE_GFX_VERSION="10.3.0") == ["gfx1030"] * 3
    assert names(HSA_OVERRIDE_GFX_VERSION_2="9.0.10") == [
        mi300,
        "gfx90a:sramecc+:xnack-",
        "gfx1100",
    ]
    both = {"HSA_OVERRIDE_GFX_VERSION": "10.3.0", "HSA_OVERRIDE_GFX_VERSION_3": "11.0.1"}
    assert names(**both) == ["gfx1030", "gfx1030", "gfx1101"]
    assert amd.machine(**both)["gpus"][0]["hardware_arch"] == "gfx942"
    assert names(HSA_XNACK="1") == ["gfx942:sramecc+:xnack+"] * 2 + ["gfx1100"]
