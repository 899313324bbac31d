"""Constructs the files of the kernel's drivers, and asks `crosswarp device` about them."""

import json
import os
import re

from support import crosswarp, write_tree

NODES = "sys/class/kfd/kfd/topology/nodes"
GPU_VARIABLE = re.compile(
    r".*_VISIBLE_DEVICES|HSA_.*|CUDA_DEVICE_ORDER|GPU_DEVICE_.*|CROSSWARP_(MACHINE|SYSROOT)"
)
MI300X = {
    "cpu_cores_count": 0,
    "simd_count": 1216,
    "max_waves_per_simd": 8,
    "lds_size_in_kb": 64,
    "wave_front_size": 64,
    "simd_per_cu": 4,
    "gfx_target_version": 90402,
    "vendor_id": 4098,
    "device_id": 29857,
    "domain": 0,
    "hive_id": 0,
    "max_engine_clk_fcompute": 2100,
    "local_mem_size": 0,
    "num_xcc": 8,
}
RX_7900 = {"gfx_target_version": 110000, "device_id": 0x744C, "wave_front_size": 32}
BANNER = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.65.06  Release Build\n"


def lines(values):
    return "".join(f"{name} {value}\n" for name, value in values.items() if value is not None)


def clean_environment(**variables):
    kept = {name: value for name, value in os.environ.items() if not GPU_VARIABLE.fullmatch(name)}
    return kept | {name: str(value) for name, value in variables.items()}


def ask(*arguments, **variables):
    """The finished `crosswarp device ARGUMENTS`, with its output as text."""
    result = crosswarp("device", *arguments, env=clean_environment(**variables))
    result.stdout = result.stdout.decode()
    return result


def note_ids(machine):
    return [note["id"] for note in machine["notes"]]


class SystemTree:
    def __init__(self, root):
        self.root = root
        root.mkdir()

    def write(self, files):
        write_tree(self.root, files)

    def amd_node(self, node, gpu_id, properties):
        self.write(
            {
                f"{NODES}/{node}/gpu_id": f"{gpu_id}\n",
                f"{NODES}/{node}/properties": lines(properties),
            }
        )

    def amd_cpu(self, node=0):
        self.amd_node(node, 0, {"cpu_cores_count": 96, "simd_count": 0})

    def amd_gpu(self, node, banks=((1, 192 << 30),), **changes):
        """It sits on bus `node`, and its UUID is GPU-abcNN and zeros. None leaves a field out."""
        own = {
            "location_id": node << 8,
            "drm_render_minor": 128 + node,
            "unique_id": (0xABC00 + node) << 44,
        }
        self.amd_node(node, 1000 + node, MI300X | own | changes)
        self.write({"dev/kfd": "", f"dev/dri/renderD{128 + node}": ""})
        for number, (heap, size) in enumerate(banks):
            bank = lines({"heap_type": heap, "size_in_bytes": size})
            self.write({f"{NODES}/{node}/mem_banks/{number}/properties": bank})

    def amd_link(self, first, second, kind, folder="io_links"):
        for here, there in ((first, second), (second, first)):
            link = {"type": kind, "node_from": here, "node_to": there, "max_bandwidth": 64000}
            self.write({f"{NODES}/{here}/{folder}/{there}/properties": lines(link)})

    def pci(self, address, vendor, device, driver=None, kind=0x030200):
        folder = f"sys/bus/pci/devices/{address}"
        values = {"vendor": vendor, "device": device, "class": kind}
        self.write({f"{folder}/{name}": f"{value:#x}\n" for name, value in values.items()})
        if driver:
            (self.root / folder / "driver").symlink_to(f"../../drivers/{driver}")

    def nvidia_gpu(self, bus, pci_id=0x2330, **changes):
        """Its minor number is `bus`, and its UUID is GPU-abcNN-0000."""
        address = f"0000:{bus:02x}:00.0"
        information = {
            "Model": "NVIDIA H100 80GB HBM3",
            "IRQ": 18,
            "GPU UUID": f"GPU-abc{bus:02x}-0000",
            "Bus Location": address,
            "Device Minor": bus,
            "GPU Excluded": "No",
        } | {name.replace("_", " "): value for name, value in changes.items()}
        text = "".join(
            f"{key}: \t {value}\n" for key, value in information.items() if value is not None
        )
        self.write(
            {
                "proc/driver/nvidia/version": BANNER + "GCC version:  gcc version 12.2.0\n",
                f"proc/driver/nvidia/gpus/{address}/information": text,
                "dev/nvidiactl": "",
                f"dev/nvidia{bus}": "",
            }
        )
        if pci_id:
            self.pci(address, 0x10DE, pci_id, "nvidia")

    def install(self, library, name):
        (self.root / "usr/lib").mkdir(parents=True, exist_ok=True)
        (self.root / "usr/lib" / name).symlink_to(library)

    def text(self, *arguments, **variables):
        result = ask(*arguments, CROSSWARP_SYSROOT=self.root, **variables)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    def machine(self, *arguments, **variables):
        """The JSON, from the kernel's files alone unless a library has been installed."""
        quick = [] if arguments or (self.root / "usr/lib").exists() else ["--quick"]
        return json.loads(self.text("--json", *quick, *arguments, **variables))

    def seen(self, **variables):
        """The buses of the GPUs that a program would see, in its order."""
        gpus = [gpu for gpu in self.machine(**variables)["gpus"] if gpu["index"] is not None]
        assert sorted(gpu["index"] for gpu in gpus) == list(range(len(gpus)))
        return [
            int(gpu["pci_address"][5:7], 16) for gpu in sorted(gpus, key=lambda gpu: gpu["index"])
        ]
