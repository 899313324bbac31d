"""Counts the arithmetic of a run, from the shapes in ONNX Runtime's profile of it."""

import json
import math
import tempfile
from pathlib import Path
from typing import Any

from crosswarp.onnxruntime._assignment import Model, open_session
from crosswarp.onnxruntime._inputs import Arrays
from crosswarp.onnxruntime._runtime import PROVIDER, runtime

_WITHOUT_ARITHMETIC = {
    *("Concat", "ConstantOfShape", "Dropout", "Expand", "Flatten", "Gather", "GatherElements"),
    *("GatherND", "Identity", "If", "Loop", "MemcpyFromHost", "MemcpyToHost", "Pad", "Reshape"),
    *("Scan", "Shape", "Size", "Slice", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"),
}


def _operations(op: str, inputs: list[list[int]], outputs: list[list[int]]) -> float:
    """Two for each multiply-add of a product, and otherwise one for each element."""
    if op in _WITHOUT_ARITHMETIC or not inputs or not outputs:
        return 0
    first, result = math.prod(inputs[0]), math.prod(outputs[0])
    weights = inputs[min(3 if op == "QLinearConv" else 1, len(inputs) - 1)]
    if op.endswith("Gemm"):
        return 2 * first * outputs[0][-1]
    if "MatMul" in op:
        return 2 * result * inputs[0][-1]
    if op == "ConvTranspose":
        return 2 * first * math.prod(weights[1:])
    if op in ("Conv", "ConvInteger", "FusedConv", "QLinearConv"):
        return 2 * result * math.prod(weights[1:])
    if op.endswith("Attention") and len(weights) == 2:  # It projects its input too.
        return 2 * first * weights[1] + 4 * result * inputs[0][-2]
    if op.endswith("Attention"):
        return 4 * result * (weights if len(weights) > 2 else inputs[0])[-2]
    if op in ("LSTM", "GRU", "RNN"):
        return 2 * math.prod(inputs[0][:2]) * (math.prod(weights) + math.prod(inputs[2]))
    if op == "Einsum" and len(inputs) == 2:
        # For a batch of products, the geometric mean counts the batch one and a half times.
        shared = zip(inputs[0][:-2], weights, outputs[0], strict=False)
        batch = math.prod(a for a, b, c in shared if a == b == c) or 1
        return 2 * math.sqrt(first * math.prod(weights) * result / batch)
    return max(first, result)


def operations_of_other_providers(
    model: Model, provider: str | tuple[str, Any], inputs: Arrays
) -> float:
    """Of one run in a session with `provider`, those that crosswarp's does not do."""
    with tempfile.TemporaryDirectory() as folder:
        options = runtime.SessionOptions()
        # The graph is then the one that providers are offered, and shows its weights' shapes.
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.add_session_config_entry("session.disable_prepacking", "1")
        options.enable_profiling = True
        options.profile_file_prefix = str(Path(folder, "profile"))
        options.log_severity_level = 4
        session = open_session(model, options, provider)
        session.run(None, inputs)
        text = Path(session.end_profiling()).read_text(errors="replace")

    def shapes(tensors: list[dict[str, list[int]]]) -> list[list[int]]:
        return [dims for tensor in tensors for dims in tensor.values()]

    nodes = [event.get("args", {}) for event in json.loads(text, strict=False)]
    return sum(
        _operations(
            node["op_name"], shapes(node["input_type_shape"]), shapes(node["output_type_shape"])
        )
        for node in nodes
        if "input_type_shape" in node and node["provider"] != PROVIDER
    )
