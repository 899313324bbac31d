"""`crosswarp onnx MODEL`."""

import json
import os
import sys

import numpy as np
import pytest
from small_models import FOREIGN, floats, interrupted
from support import crosswarp


@pytest.fixture
def onnx(ort, tmp_path):
    (tmp_path / "a model.onnx").write_bytes(interrupted())

    def call(*arguments, model="a model.onnx", python=sys.executable):
        env = os.environ | {"CROSSWARP_PYTHON": str(python)}
        return crosswarp("onnx", model, *arguments, cwd=tmp_path, env=env)

    return call


def test_it_shows_nodes_reasons_outputs_and_times(onnx):
    done = onnx("--shape", "batch=5", "--seconds", "0.05")
    text = done.stdout.decode()
    assert done.returncode == 0 and not done.stderr, done.stderr
    for part in ["in 2 subgraphs", f"1 {FOREIGN}: ", "foreign", "[5, 8]", "matches", "as fast"]:
        assert part in text


def test_json_with_an_input_from_a_file(onnx, tmp_path):
    np.save(tmp_path / "x.npy", floats(7, 8))
    report = json.loads(onnx("--json", "--input", "x=x.npy", "--seconds", "0").stdout)
    assert (report["schema"], report["ok"], report["seconds"]) == (1, True, None)
    assert report["inputs"] == [{"name": "x", "type": "float32", "shape": [7, 8]}]
    assert [node["op"] for node in report["nodes"] if node["why_not"]] == [FOREIGN]
    assert 0.9 < report["share_taken"] < 1 and report["outputs"][0]["error"] < 1e-5


def test_an_error_above_the_tolerance_is_a_finding(onnx):
    # The reference interpreter sums in double, so some last bits differ.
    done = onnx("--backend", "reference", "--tolerance", "0", "--shape", "x=64,8", "--seconds", "0")
    assert done.returncode == 1 and b"DIFFERS" in done.stdout


def test_nodes_alone(onnx):
    report = json.loads(onnx("--no-run", "--json").stdout)
    assert report["nodes"] and "outputs" not in report


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--shape", "rows=3"], "choose among x, batch"),
        (["--shape", "x=-1"], "is not NAME=SIZES"),
        (["--shape", "x=3,9"], "the CPU provider refuses the inputs"),
        (["--input", "x=none.npy"], "cannot read the array"),
        (["--precision", "fp4"], "f32 or bf16"),
        (["--threads", "many"], "--threads"),
    ],
)
def test_wrong_usage(onnx, arguments, message):
    done = onnx(*arguments)
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr


def test_a_file_that_is_no_model(onnx, tmp_path):
    (tmp_path / "cut.onnx").write_bytes(interrupted()[:100])
    for name, message in [("cut.onnx", "cannot load cut.onnx"), ("none", "there is no file none")]:
        done = onnx(model=name)
        assert done.returncode == 2 and message in done.stderr


def test_it_says_what_to_install(onnx, tmp_path):
    assert "set CROSSWARP_PYTHON" in onnx(python=tmp_path / "none").stderr
    bare = tmp_path / "bare"
    bare.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "$@"\n')
    bare.chmod(0o755)
    done = onnx(python=bare)
    assert done.returncode == 2 and "pip install" in done.stderr, done.stderr


def test_help_and_completions_offer_it():
    assert b"onnx" in crosswarp("--help").stdout
    assert crosswarp("__complete", "onnx", "--sha").stdout.startswith(b"--shape\t")
