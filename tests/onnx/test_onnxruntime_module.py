"""`crosswarp.onnxruntime` stands in for ONNX Runtime's module."""

import importlib
import math
import os
import subprocess
import sys

import numpy as np
import pytest
from small_models import (
    NO_FALLBACK,
    OURS,
    THEIRS,
    Builder,
    assert_alike,
    floats,
    perceptron,
    session_options,
    their_session,
    transformer,
)


def python(program, folder, **variables):
    command = [sys.executable, "-c", program]
    env = os.environ | variables
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def test_it_has_every_name_of_onnx_runtimes(ort):
    import onnxruntime

    public = {name for name in dir(onnxruntime) if not name.startswith("_")}
    assert public <= set(ort.__all__) and ort.__version__ == onnxruntime.__version__
    assert ort.SessionOptions is onnxruntime.SessionOptions
    assert issubclass(ort.InferenceSession, onnxruntime.InferenceSession)


@pytest.mark.filterwarnings("error")
def test_it_registers_once(ort):
    importlib.reload(ort)
    assert ort.get_available_providers().count(OURS) == 1
    assert ort.get_available_providers()[0] == OURS


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "arguments, expected",
    [
        ({}, [OURS, THEIRS]),
        ({"providers": [THEIRS]}, [THEIRS]),
        ({"providers": [OURS]}, [OURS, THEIRS]),
        ({"providers": [(OURS, {"threads": 1}), THEIRS]}, [OURS, THEIRS]),
        ({"providers": [OURS, THEIRS], "provider_options": [{"threads": 1}, {}]}, [OURS, THEIRS]),
        ({"providers": [THEIRS, OURS]}, [THEIRS, OURS]),
    ],
)
def test_a_session_prefers_our_provider_unless_told_otherwise(ort, arguments, expected):
    session = ort.InferenceSession(perceptron(), enable_fallback=0, **arguments)
    assert session.get_providers() == expected
    assert_alike(session, their_session(ort, perceptron()), {"x": floats(3, 16)})


def test_options_serve_several_sessions_and_providers_can_change(ort):
    options = session_options(ort)
    for backend in ("reference", "cpu"):
        assert ort.assignment(perceptron(), options, backend=backend).backend == backend
    session = ort.InferenceSession(perceptron(), options)
    for name in (THEIRS, OURS):
        session.set_providers([name])
        assert session.get_providers()[0] == name


def test_the_default_needs_no_cpu_provider(ort):
    session = ort.InferenceSession(perceptron(), session_options(ort, NO_FALLBACK))
    assert session.get_providers()[0] == OURS


def test_an_optimised_model_can_still_be_saved(ort, tmp_path):
    options = session_options(ort)
    options.optimized_model_filepath = str(tmp_path / "saved.onnx")
    assert ort.InferenceSession(perceptron(), options).get_providers() == [THEIRS]
    assert (tmp_path / "saved.onnx").exists()


def test_a_malformed_list_of_providers_is_onnx_runtimes_error(ort):
    with pytest.raises(ValueError, match="strings or"):
        ort.InferenceSession(perceptron(), providers=[OURS, 3], enable_fallback=0)


@pytest.mark.parametrize(
    "stand_in, message",
    [
        ("None", "onnxruntime is not installed"),
        ("types.SimpleNamespace(__version__='1.9.0')", "1.9.0 is too old"),
    ],
)
def test_a_missing_or_old_onnxruntime_says_what_to_install(tmp_path, stand_in, message):
    program = f"import sys, types; sys.modules['onnxruntime'] = {stand_in}\n"
    done = python(program + "import crosswarp.onnxruntime", tmp_path)
    assert message in done.stderr and 'pip install --upgrade "onnxruntime>=1.24"' in done.stderr


@pytest.mark.usefixtures("ort")
def test_a_failure_to_register_is_a_warning(tmp_path):
    (tmp_path / "model.onnx").write_bytes(perceptron())
    program = "import crosswarp.onnxruntime as ort\n"
    program += "print(*ort.InferenceSession('model.onnx').get_providers())"
    done = python(program, tmp_path, CROSSWARP_BACKEND="tpu")
    assert done.stdout.split() == [THEIRS]
    assert f"Failed to register {OURS}" in done.stderr and "'tpu'" in done.stderr


def test_made_up_inputs_are_valid_and_follow_the_seed(ort):
    def inputs(seed):
        return ort.examine(
            transformer(), shapes={"sequence": 6}, seed=seed, timing_seconds=0
        ).inputs

    first, again, other = inputs(1), inputs(1), inputs(2)
    assert first["attention_mask"].shape == (1, 6) and first["attention_mask"].all()
    assert (first["input_ids"] == again["input_ids"]).all()
    assert (first["input_ids"] != other["input_ids"]).any()


def test_the_share_of_arithmetic_is_counted(ort):
    b = Builder()
    taken = b.MatMul(b.input("x", [4, 8]), b.weights(8, 16))
    left = b.MatMul(b.input("y", [4, 8], np.uint64), np.ones((8, 48), np.uint64))
    run = ort.examine(b.model(taken, (left, np.uint64)), timing_seconds=0)
    assert (run.operations, run.share_taken) == (2 * 4 * 8 * (16 + 48), 0.25)


@pytest.mark.parametrize(
    "actual, expected, error",
    [
        ([1.0, math.nan, math.inf], [1.0, math.nan, math.inf], 0),
        ([0.002, 0.001], [0.002, 0.0], 0.5),
        ([1.0, math.nan], [1.0, 2.0], math.inf),
        ([1.0, 2.0], [1.0, math.inf], math.inf),
        ([1000000], [1000001], math.inf),
        ([1.0], [1.0, 1.0], math.inf),
    ],
)
def test_the_error_hides_no_difference(ort, actual, expected, error):
    from crosswarp.onnxruntime._examine import error_of

    assert error_of(np.array(actual), np.array(expected)) == error


@pytest.mark.parametrize("providers", [None, [OURS], [OURS, THEIRS]])
def test_a_replaced_weight_is_never_ignored(ort, providers):
    import onnx.parser

    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 18]>
        g (float[N,1] x) => (float[N,1] y) <float[1,1] w = {1}> { y = MatMul(x, w) }""")
    weight = ort.OrtValue.ortvalue_from_numpy(np.full((1, 1), 7, np.float32))
    options = ort.SessionOptions()
    options.add_initializer("w", weight)
    with pytest.warns(UserWarning, match="add_initializer"):
        session = ort.InferenceSession(model.SerializeToString(), options, providers)
    assert session.get_providers() == [THEIRS]
    assert session.run(None, {"x": np.ones((1, 1), np.float32)})[0].item() == 7
