import os
import subprocess
from pathlib import Path

import pytest
from system_trees import GPU_VARIABLE, SystemTree


@pytest.fixture(autouse=True)
def no_gpu_variables(monkeypatch):
    for name in filter(GPU_VARIABLE.fullmatch, list(os.environ)):
        monkeypatch.delenv(name)


@pytest.fixture
def tree(tmp_path):
    return SystemTree(tmp_path / "a machine")


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    """The folder with a library for each C file of stand_ins/."""
    folder = tmp_path_factory.mktemp("stand-ins")
    for source in Path(__file__).with_name("stand_ins").glob("*.c"):
        output = folder / f"{source.stem}.so"
        subprocess.run(["cc", "-shared", "-fPIC", source, "-o", output, "-ldl"], check=True)
    return folder
