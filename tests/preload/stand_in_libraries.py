"""Small real libraries with the vendors' names, laid out as their packages are."""

import functools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

CUDA = {
    12: {
        "cuda_runtime": ["libcudart.so.12"],
        "cublas": ["libcublasLt.so.12", "libcublas.so.12"],
        "nvjitlink": ["libnvJitLink.so.12"],
        "cusparse": ["libcusparse.so.12"],
        "cufft": ["libcufft.so.11"],
        "curand": ["libcurand.so.10"],
    },
    13: {
        "cu13": [
            *("libcudart.so.13", "libcublasLt.so.13", "libcublas.so.13", "libnvJitLink.so.13"),
            *("libcusparse.so.12", "libcufft.so.12", "libcurand.so.10"),
        ]
    },
}
CUDNN = ["libcudnn.so.9", "libcudnn_graph.so.9", "libcudnn_ops.so.9", "libcudnn_adv.so.9"]
STEERING = (
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "CUDA_HOME",
    "ROCM_PATH",
    "CONDA_PREFIX",
    "VIRTUAL_ENV",
)


@functools.cache
def compiled(soname, needs, code, flags):
    with tempfile.TemporaryDirectory() as folder:
        for name in needs:
            Path(folder, name).write_bytes(compiled(name, (), "", ("-shared",)))
        link = ["-L.", "-Wl,--no-as-needed", *(f"-l:{name}" for name in needs), *flags]
        command = ["cc", "-xc", "-", "-fPIC", f"-Wl,-soname,{soname}", *link, "-o", "out"]
        subprocess.run(command, input=code.encode(), cwd=folder, check=True)
        return Path(folder, "out").read_bytes()


def library(path, needs=(), code="", soname=None, flags=("-shared",)):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(compiled(soname or path.name, tuple(needs), code, tuple(flags)))
    path.chmod(0o755)
    return path


def needs_of(name, major):
    if name.startswith("libcudnn_") and "graph" not in name:
        return ["libcudnn_graph.so.9"]
    first = {"libcublas": "libcublasLt", "libcusparse": "libnvJitLink"}.get(name.split(".")[0])
    return [f"{first}.so.{major}"] if first else []


def record(site, name, version, files):
    folder = site / f"{name.replace('-', '_')}-{version}.dist-info"
    folder.mkdir(parents=True)
    (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (folder / "RECORD").write_text("".join(f"{file.relative_to(site)},,\n" for file in files))


def cuda_wheels(site, major, cudnn=True):
    for part, names in CUDA[major].items():
        for name in names:
            library(site / "nvidia" / part / "lib" / name, needs_of(name, major))
    if cudnn:
        files = [library(site / "nvidia/cudnn/lib" / name, needs_of(name, major)) for name in CUDNN]
        record(site, f"nvidia-cudnn-cu{major}", "9.1.0", files)


def toolkit(folder, major):
    for name in [*(name for names in CUDA[major].values() for name in names), *CUDNN]:
        library(folder / name, needs_of(name, major))
    return folder


def module(site, package, needs, **options):
    file = library(site / package / "_C.so", needs, **options)
    record(site, package, "1.0", [file])
    return file


def clean_environment(**variables):
    kept = {name: value for name, value in os.environ.items() if name not in STEERING}
    return kept | {name: str(value) for name, value in variables.items()}


PRELUDE = """
import ctypes, json, os, sys
def mapped():
    paths = {line[line.index("/"):-1] for line in open("/proc/self/maps") if "/" in line}
    return {os.path.basename(path): path for path in sorted(paths)}
def opens(path):
    try:
        return bool(ctypes.CDLL(str(path)))
    except OSError:
        return False
"""


def in_new_process(code, **variables):
    """The value of `answer` after `code`, in a Python that has loaded no GPU library yet."""
    program = f"{PRELUDE}\n{code}\nprint(json.dumps(answer, default=str))"
    done = subprocess.run(
        [sys.executable, "-c", program],
        capture_output=True,
        text=True,
        env=clean_environment(**variables),
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])
