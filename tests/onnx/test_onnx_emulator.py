"""The provider's path for a GPU: its allocator, copies and uploads, on the emulator."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

# The back end at the time of the import decides which devices there are.
PROGRAM = """
import numpy as np, crosswarp.onnxruntime as ort
from small_models import *

gpu, host = (device for device in ort.get_ep_devices() if device.ep_name == OURS)
assert gpu.device.type == ort.OrtHardwareDeviceType.GPU
assert [each.ep_metadata["backend"] for each in (gpu, host)] == ["emulator", "cpu"]

b = Builder()
x = b.Reshape(b.input("x", ["size"]), b.input("shape", [2], np.int64))
y = b.Relu(linear(b, x, 8, 8))
z = b.Softmax(linear(b, getattr(b, FOREIGN)(y), 8, 8))
model = b.model(z, y, x, (b.Shape(z), np.int64))
inputs = {"x": floats(24), "shape": np.array([3, 8])}
ours, theirs = our_session(ort, model), their_session(ort, model)
found = ort.assignment(model)
assert (found.backend, found.subgraph_count) == ("emulator", 2)
for scale in (1, -2):
    assert_alike(ours, theirs, inputs | {"x": scale * inputs["x"]})
assert_alike(ours, theirs, {"x": floats(0), "shape": np.array([-1, 8])})

# Tensors can stay on the device.
binding, place = ours.io_binding(), ("gpu", 0, gpu.device.vendor_id)
on_device = ort.OrtValue.ortvalue_from_numpy(inputs["x"], *place)
binding.bind_ortvalue_input("x", on_device)
binding.bind_cpu_input("shape", inputs["shape"])
result = ort.OrtValue.ortvalue_from_shape_and_type([3, 8], np.float32, *place)
binding.bind_ortvalue_output(z, result)
ours.run_with_iobinding(binding)
np.testing.assert_allclose(binding.copy_outputs_to_cpu()[0], theirs.run([z], inputs)[0], atol=1e-5)

assert_alike(our_session(ort, model, backend="cpu"), theirs, inputs)
options = session_options(ort)
options.add_provider_for_devices([host], {"backend": "emulator"})
assert_alike(ort.InferenceSession(model, options, enable_fallback=0), theirs, inputs)

for wrong, message in [({"backend": "cpu"}, "cannot use"), ({"device_id": "1"}, "GPU 0")]:
    options = session_options(ort)
    options.add_provider_for_devices([gpu], wrong)
    try:
        ort.InferenceSession(model, options, enable_fallback=0)
    except Exception as error:
        assert message in str(error), error
    else:
        raise AssertionError(wrong)
print("PASS")
"""

WHOLE_MODELS = """
import crosswarp.onnxruntime as ort
from small_models import *

images = {"x": floats(2, 3, 9, 9)}
for model, inputs in (transformer(layers=1), tokens(2, 5)), (convolutional(), images):
    assert {node.op for node in ort.assignment(model).left} <= {"Gather"}
    assert_alike(our_session(ort, model), their_session(ort, model), inputs)
print("PASS")
"""


@pytest.mark.usefixtures("ort", "run")
@pytest.mark.parametrize(
    "program",
    [
        pytest.param(PROGRAM, id="layers"),
        pytest.param(WHOLE_MODELS, id="models", marks=pytest.mark.thorough),
    ],
)
def test_the_emulator_is_a_device_with_memory_of_its_own(program):
    # With the memory check, a kernel fails on any address that is not the device's.
    variables = {"CROSSWARP_BACKEND": "emulator", "CROSSWARP_MEMCHECK": "1"}
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=Path(__file__).parent,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert (done.returncode, done.stdout) == (0, "PASS\n"), done.stderr
