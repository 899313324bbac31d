"""Breaks real environments as public bug reports did, and mends them with doctor's own fixes.

For each case it installs a healthy environment with uv, breaks it, sees the reported symptom, asks
doctor, pastes each fix into a shell, and sees the symptom go. It needs about 20 GB and no GPU.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

TORCH = "torch==2.8.0 numpy"
ORT = "onnxruntime-gpu[cuda,cudnn]==1.23.2"
ORT_SESSION = """import onnxruntime as ort, onnxruntime.datasets as examples
ort.InferenceSession(examples.get_example('mul_1.onnx'), providers=['CUDAExecutionProvider'])"""
CUDNN_PARTS = """import ctypes, os, torch
ctypes.CDLL('libcudnn.so.9').cudnnGetVersion()
files = [line.split()[-1] for line in open('/proc/self/maps') if 'libcudnn' in line]
mapped = set(map(os.path.dirname, files))
print('cuDNN is mapped from', len(mapped), 'folders')"""
JAX_CUDNN = """import jax_plugins.xla_cuda12 as plugin
plugin._load_nvidia_libraries()
from jax_cuda12_plugin import _versions as versions
print('cuDNN too old:', versions.cudnn_get_version() < versions.cudnn_build_version())"""
ROUND_LIMIT = 3


@dataclass
class Case:
    fault: str
    report: str
    healthy: str
    damage: str
    """Shell commands, with the environment active. $SITE is its site-packages."""
    probe: str
    symptom: str


CASES = {
    "old-nvjitlink": Case(
        "library-shadowed",
        "pytorch/pytorch#131312",
        "torch==2.5.1 numpy",
        "uv pip install --target old nvidia-nvjitlink-cu12==12.1.105\n"
        "export LD_LIBRARY_PATH=$PWD/old/nvidia/nvjitlink/lib",
        "import torch",
        "undefined symbol: __nvJitLink",
    ),
    "two-nccls": Case(
        "package-overlap",
        "rwth-i6/returnn#1802",
        TORCH,
        "uv pip install nvidia-nccl-cu11==2.14.3",
        "import torch",
        "undefined symbol: nccl",
    ),
    "two-onnxruntimes": Case(
        "package-overlap",
        "microsoft/onnxruntime#26996",
        ORT,
        "uv pip install onnxruntime==1.23.2",
        ORT_SESSION,
        "is not in available provider names",
    ),
    "one-uninstalled": Case(
        "package-files-missing",
        "microsoft/onnxruntime#3326",
        ORT,
        "uv pip install onnxruntime==1.23.2\nuv pip uninstall onnxruntime",
        ORT_SESSION,
        "has no attribute|No module named",
    ),
    "wheels-off-path": Case(
        "library-not-on-path",
        "microsoft/onnxruntime#25609",
        ORT,
        "",
        ORT_SESSION,
        "cannot open shared object file",
    ),
    "cuda-11-build": Case(
        "library-wrong-major",
        "microsoft/onnxruntime#21684",
        ORT,
        "uv pip install onnxruntime-gpu==1.18.0 'numpy<2'",
        ORT_SESSION,
        "cannot open shared object file",
    ),
    "newer-torchaudio": Case(
        "symbol-missing",
        "deepbeepmeep/Wan2GP#1479",
        TORCH,
        "uv pip install --no-deps torchaudio==2.9.1",
        "import torchaudio",
        "undefined symbol",
    ),
    "old-abi-torchaudio": Case(
        "cxx-abi-mismatch",
        "pytorch/audio#2532",
        TORCH,
        "uv pip install --no-deps torchaudio==2.5.1",
        "import torchaudio",
        "undefined symbol",
    ),
    "cut-short": Case(
        "library-corrupt",
        "pytorch/pytorch#585",
        TORCH,
        # The file is a hard link into uv's cache, so it is replaced and not changed.
        'cd "$SITE/nvidia/cufft/lib"\nhead -c 9000000 libcufft.so.11 > cut\nmv cut libcufft.so.11',
        "import torch",
        "signal 7",
    ),
    "stub-driver": Case(
        "driver-stub",
        "numba/numba#8985",
        "cupy-cuda12x[ctk]",
        'mkdir stubs\ncp "$CUDA_HOME/lib64/stubs/libcuda.so" stubs/libcuda.so.1\n'
        "export LD_LIBRARY_PATH=$PWD/stubs",
        "import cupy; cupy.cuda.runtime.getDeviceCount()",
        "stub library",
    ),
    "two-cudnns": Case(
        "cudnn-parts-mixed",
        "pytorch/pytorch#119989",
        TORCH,
        "uv pip install --no-deps --target old nvidia-cudnn-cu12==9.1.0.70\n"
        "export LD_LIBRARY_PATH=$PWD/old/nvidia/cudnn/lib",
        CUDNN_PARTS,
        "mapped from 2 folders",
    ),
    "old-cudnn-for-jax": Case(
        "package-version-mismatch",
        "jax-ml/jax#16038",
        "jax[cuda12]",
        "uv pip install --no-deps nvidia-cudnn-cu12==9.1.0.70",
        JAX_CUDNN,
        "too old: True",
    ),
}


class Shell:
    """Runs commands in an active environment, and keeps the variables that they leave."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.venv = folder / "venv"
        site = self.venv / f"lib/python3.{sys.version_info.minor}/site-packages"
        self.variables = os.environ | {"VIRTUAL_ENV": str(self.venv), "SITE": str(site)}
        self.variables.pop("LD_LIBRARY_PATH", None)
        self.variables["PYTHONPYCACHEPREFIX"] = str(folder.parent / "bytecode")

    def run(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, cwd=self.folder, env=self.variables, capture_output=True, text=True
        )

    def paste(self, script: str) -> None:
        done = self.run("sh", "-ec", f"{{ :\n{script}\n}} >&2 || exit\nenv -0")
        if done.returncode != 0:
            raise SystemExit(f"{script}\nfailed: {done.stderr}")
        self.variables = dict(each.split("=", 1) for each in done.stdout.split("\0")[:-1])

    def shows(self, case: Case) -> bool:
        done = self.run(self.venv / "bin/python", "-c", case.probe)
        return bool(
            re.search(case.symptom, f"{done.stdout}{done.stderr} signal {-done.returncode}")
        )

    def faults(self, crosswarp: Path) -> list[dict[str, str]]:
        done = self.run(crosswarp, "doctor", "--json", "--arch", "sm_90", "--driver", "580.65.06")
        return [each for each in json.loads(done.stdout)["findings"] if each["severity"] != "note"]


def try_case(case: Case, folder: Path, crosswarp: Path) -> bool:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    shell = Shell(folder)
    shell.run("uv", "venv", "--python", sys.executable, shell.venv).check_returncode()
    shell.run("uv", "pip", "install", *case.healthy.split()).check_returncode()
    shell.paste(case.damage)
    was_broken = shell.shows(case)
    faults = shell.faults(crosswarp)
    named = [each["id"] for each in faults]
    for _ in range(ROUND_LIMIT):
        if faults:
            print(
                f"  {faults[0]['id']}: {faults[0]['message']}\n  $ {faults[0]['fix']}", flush=True
            )
            shell.paste(faults[0]["fix"])
            faults = shell.faults(crosswarp)
    is_named = named[:1] == [case.fault]
    is_mended = not faults and not shell.shows(case)
    print(f"  symptom seen: {was_broken}; findings: {named}; mended: {is_mended}")
    shutil.rmtree(folder)
    return was_broken and is_named and is_mended


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder to work in; its case/ is replaced")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--crosswarp", type=Path, default=Path("build/bin/crosswarp"))
    options = parser.parse_args()
    if not shutil.which("uv"):
        parser.error("uv is not on PATH: pip install uv")
    passed = 0
    for name in options.only:
        print(f"{name} ({CASES[name].report})", flush=True)
        passed += try_case(
            CASES[name], options.work.resolve() / "case", options.crosswarp.resolve()
        )
    print(f"{passed} of {len(options.only)} were named and mended")
    sys.exit(passed != len(options.only))


if __name__ == "__main__":
    main()
