"""AMD's GPUs, from KFD's files."""

import errno

import pytest
from system_trees import NODES, RX_7900, note_ids

sanitize = pytest.mark.sanitize


@sanitize
def test_no_gpu_is_an_ordinary_answer(tree):
    assert tree.text() == "No GPU was found.\n"
    machine = tree.machine("--full")
    assert (machine["schema"], machine["gpus"], machine["notes"]) == (1, [], [])


@sanitize
def test_a_node_gives_every_fact(tree):
    tree.amd_cpu()
    tree.amd_gpu(
        1,
        domain=2,
        location_id=0xC1 * 256 + 3 * 8 + 5,
        unique_id=2**64 - 2,
        hive_id=2**63,
        a_new_field=7,
    )
    tree.write({"sys/module/amdgpu/version": "6.10.5\n"})
    machine = tree.machine()
    expected = {
        "index": 0,
        "name": "AMD Instinct MI300X",
        "arch": "gfx942",
        "features": ":sramecc+:xnack-",
        "uuid": "GPU-fffffffffffffffe",
        "pci_address": "0002:c1:03.5",
        "pci_id": "0x74a1",
        "memory_bytes": 192 << 30,
        "compute_units": 304,
        "lanes": 64,
        "waves_per_simd": 8,
        "shared_bytes": 65536,
        "dies": 8,
        "clock_mhz": 2100,
        "hive": "0x8000000000000000",
    }
    [gpu] = machine["gpus"]
    assert {name: gpu[name] for name in expected} == expected
    assert (machine["amd_driver"], machine["notes"]) == ("6.10.5", [])
    row = "0 AMD Instinct MI300X gfx942:sramecc+:xnack- 192.0 GiB 304 0002:c1:03.5"
    assert tree.text().splitlines()[1].split() == row.split()


@sanitize
@pytest.mark.parametrize(
    ("version", "arch"),
    [
        (90010, "gfx90a"),
        (90402, "gfx942"),
        (110001, "gfx1101"),
        (120500, "gfx1250"),
        (None, "gfx942"),
    ],
)
def test_the_version_or_else_the_pci_id_gives_the_architecture(tree, version, arch):
    tree.amd_gpu(1, gfx_target_version=version)
    assert tree.machine()["gpus"][0]["arch"] == arch


@sanitize
def test_an_architecture_newer_than_the_database_is_kept_without_facts(tree):
    tree.amd_gpu(1, gfx_target_version=140000, device_id=1)
    machine = tree.machine()
    assert [(gpu["arch"], gpu["index"], gpu["facts"]) for gpu in machine["gpus"]] == [
        ("gfx1400", 0, None)
    ]
    assert note_ids(machine) == ["arch-unknown"]


@sanitize
def test_nodes_go_in_numeric_order_and_cpus_do_not_count(tree):
    tree.amd_cpu(0)
    tree.amd_gpu(10)
    tree.amd_gpu(2)
    tree.amd_gpu(3, simd_count=0)
    tree.amd_node(4, 0, {"simd_count": 4})
    assert tree.seen() == [2, 10]
    assert len(tree.machine()["gpus"]) == 2


@sanitize
def test_the_topology_is_also_found_under_devices(tree):
    tree.amd_gpu(1)
    (tree.root / "sys/devices").mkdir()
    (tree.root / "sys/class").rename(tree.root / "sys/devices/virtual")
    assert tree.seen() == [1]


@sanitize
def test_each_partition_is_a_gpu(tree):
    for part in range(2):
        tree.amd_gpu(1 + part, location_id=0x500 + part, simd_count=152, num_xcc=1, unique_id=0)
    gpus = tree.machine()["gpus"]
    assert [(gpu["pci_address"], gpu["compute_units"], gpu["uuid"]) for gpu in gpus] == [
        ("0000:05:00.0", 38, ""),
        ("0000:05:00.1", 38, ""),
    ]


@sanitize
def test_memory_is_the_sum_of_the_two_video_heaps(tree):
    tree.amd_gpu(1, banks=[(0, 1000), (1, 200), (2, 30), (3, 4)])
    assert tree.machine()["gpus"][0]["memory_bytes"] == 230


@sanitize
def test_the_revision_tells_products_of_one_id_apart(tree):
    tree.amd_gpu(1, **RX_7900)
    assert "7900 XT or Radeon RX 7900 XTX" in tree.machine()["gpus"][0]["name"]
    tree.write(
        {
            "sys/bus/pci/devices/0000:01:00.0/revision": "0xc8\n",
            "usr/share/libdrm/amdgpu.ids": "1.0.0\n744C,\tCC,\tThe XT\n744C,\tC8,\tThe XTX\n",
        }
    )
    assert tree.machine()["gpus"][0]["name"] == "The XTX"


@sanitize
def test_type_11_is_xgmi_and_type_2_is_pcie(tree):
    tree.amd_cpu()
    for node in (1, 2, 3):
        tree.amd_gpu(node)
        tree.amd_link(0, node, 2)
    tree.amd_link(1, 2, 11)
    tree.amd_link(1, 2, 2, "p2p_links")
    tree.amd_link(1, 3, 2, "p2p_links")
    tree.amd_link(2, 3, 11, "p2p_links")
    assert [tuple(link.values()) for link in tree.machine()["links"]] == [
        (0, 1, "xgmi", True, 64000),
        (0, 2, "pcie", False, 64000),
        (1, 2, "xgmi", False, 64000),
    ]
    assert "0000:02:00.0 by indirect XGMI to 0000:03:00.0" in tree.text()


@sanitize
def test_a_gpu_without_its_render_node_is_not_numbered(tree):
    for node in (1, 2, 3):
        tree.amd_gpu(node)
    (tree.root / "dev/dri/renderD129").unlink()
    assert tree.seen() == [2, 3]
    assert tree.seen(ROCR_VISIBLE_DEVICES="0") == [2]
    assert "unusable: /dev/dri/renderD129 is missing" in tree.text()
    (tree.root / "dev/kfd").unlink()
    assert tree.seen() == []


@pytest.mark.parametrize(
    ("path", "error", "listed", "said"),
    [
        ("nodes/1/", errno.EPERM, 1, "note[node-withheld]"),
        ("renderD129", errno.EPERM, 2, "no permission to open /dev/dri/renderD129"),
        ("nodes/1/properties", errno.EACCES, 2, "nodes/1/properties: Permission denied"),
        ("nodes/1/gpu_id", errno.EIO, 2, "nodes/1/gpu_id: Input/output error"),
    ],
)
def test_a_refused_gpu_is_not_numbered(tree, stand_ins, path, error, listed, said):
    tree.amd_gpu(1)
    tree.amd_gpu(2)
    refusing = {"LD_PRELOAD": stand_ins / "refusals.so", "REFUSED": path, "REFUSAL": error}
    assert tree.seen(**refusing) == [2]
    assert len(tree.machine(**refusing)["gpus"]) == listed
    assert said in tree.text(**refusing)


@sanitize
def test_a_file_cut_anywhere_gives_right_facts_or_none(tree):
    tree.amd_gpu(1)
    [whole] = tree.machine()["gpus"]
    file = tree.root / NODES / "1/properties"
    text = file.read_text()
    # Before each line's last digit, where a careless reader would take a tenth of the number.
    for end in [0, *(at - 1 for at, c in enumerate(text) if c == "\n")]:
        file.write_text(text[:end])
        machine = tree.machine()
        assert "file-truncated" in note_ids(machine)
        [gpu] = machine["gpus"]
        wrong = {name for name in whole if gpu[name] not in (whole[name], 0, "", "0x0000", None)}
        assert wrong <= {"unusable"}


@sanitize
@pytest.mark.parametrize("damage", ["folder", "missing", "endless"])
def test_an_unreadable_bank_leaves_the_size_unknown(tree, damage):
    tree.amd_gpu(1, banks=[(1, 200), (2, 30)])
    file = tree.root / NODES / "1/mem_banks/1/properties"
    file.unlink()
    if damage == "folder":
        file.mkdir()
    elif damage == "endless":
        file.symlink_to("/dev/zero")
    machine = tree.machine()
    assert (machine["gpus"][0]["memory_bytes"], note_ids(machine)) == (0, ["file-unreadable"])


@sanitize
def test_a_copy_with_crlf_a_bom_and_junk_reads_the_same(tree):
    tree.amd_gpu(1)
    before = tree.machine()
    file = tree.root / NODES / "1/properties"
    text = b"".join(reversed(file.read_bytes().splitlines(keepends=True))) + b"caf\xe9 -1\n\n"
    file.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    tree.write({f"{NODES}/1/gpu_id": "1001", f"{NODES}/notes.txt": ""})
    assert tree.machine() == before


@sanitize
def test_a_gpu_on_the_bus_without_a_driver_gets_a_note(tree):
    tree.pci("0000:01:00.0", 0x1002, 0x74A1, kind=0x120000)
    tree.pci("0000:02:00.0", 0x10DE, 0x2684, "nouveau")
    tree.pci("0000:02:00.1", 0x10DE, 0x22BA, kind=0x040300)
    assert tree.text().splitlines() == [
        "No GPU was found.",
        "note[no-driver]: the AMD GPU at 0000:01:00.0 (gfx942) has no driver",
        "note[no-driver]: the NVIDIA GPU at 0000:02:00.0 (sm_89) has the driver nouveau, which "
        "does not compute",
    ]
