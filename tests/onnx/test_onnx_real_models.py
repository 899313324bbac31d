"""Real models, from the folder that $CROSSWARP_ONNX_MODELS names."""

import os
from pathlib import Path

import pytest


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["all-MiniLM-L6-v2", "resnet-50", "gpt2"])
def test_it_matches_the_cpu_provider_with_nearly_all_arithmetic_on_ours(ort, name):
    folder = os.environ.get("CROSSWARP_ONNX_MODELS")
    if not folder or not Path(folder, f"{name}.onnx").exists():
        pytest.skip(f"no {name}.onnx in $CROSSWARP_ONNX_MODELS")
    run = ort.examine(Path(folder, f"{name}.onnx"), tolerance=1e-3, timing_seconds=0)
    assert run.ok and run.share_taken >= 0.9, (run.outputs, run.share_taken)
