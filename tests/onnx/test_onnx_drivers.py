"""What the provider asks of a GPU's driver. The stand-in logs each call, and runs no kernel."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

PROGRAM = """
import ctypes, json, sys
driver = ctypes.CDLL(sys.argv[1])
driver.stand_in_log.restype = ctypes.c_char_p
driver.stand_in_set_current(0)
import crosswarp.onnxruntime as ort
from small_models import *

def calls():
    return [line.split(" on ")[0] for line in driver.stand_in_log().decode().splitlines()]

b = Builder()
session = our_session(ort, b.model(b.Add(b.input("x", ["rows", 4]), b.weights(4))))
seen = []
for rows in (2, 2, 3):
    session.run(None, {"x": floats(rows, 4)})
    seen.append(calls())
try:
    session.run(None, {"x": np.zeros((1 << 17, 4), np.float32)})
except Exception as error:
    seen.append(str(error))
del session
print(json.dumps([*seen, calls()]))
"""


@pytest.mark.thorough
@pytest.mark.usefixtures("ort", "hipcxx")
def test_weights_go_up_once_memory_is_used_again_and_its_lack_is_an_error(tmp_path):
    driver, source = tmp_path / "libamdhip64.so.6", ROOT / "tests/gpu/unit/stand_in/driver.cpp"
    flags = ["-std=c++20", "-shared", "-fPIC", f"-Wl,-soname,{driver.name}"]
    subprocess.run(["c++", *flags, source, "-o", driver], check=True)
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, driver],
        cwd=Path(__file__).parent,
        env=os.environ | {"CROSSWARP_BACKEND": "hip"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    first, again, larger, error, last = json.loads(done.stdout)
    assert "copy 16" in first and "copy 16" not in larger
    assert [call.split()[0] for call in again] == ["copy", "wait", "launch", "wait", "copy", "wait"]
    assert "could not allocate a tensor of 2097152 bytes" in error
    assert last.count("free") == sum(call.startswith("allocate") for call in first + larger)
