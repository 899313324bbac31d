"""ONNX's own node tests, for each operator and type in docs/onnx-operators.md."""

import collections
import dataclasses
import importlib
import json
import pkgutil
import re
import warnings
from pathlib import Path

import numpy as np
import pytest
from small_models import NO_FALLBACK, OURS, session_options, their_session

MANUAL = (Path(__file__).parents[2] / "docs/onnx-operators.md").read_text()


def rows_under(heading):
    table = MANUAL.partition(f"## {heading}\n")[2].partition("| --- |")[2].partition("\n\n")[0]
    return [[cell.strip() for cell in row.split("|")[1:3]] for row in table.splitlines()[1:]]


SETS = dict(rows_under("Types"))
LISTED = {
    op: {name for word in types.split(", ") for name in SETS.get(word, word).split(", ")}
    for ops, types in rows_under("Operators")
    for op in re.findall(r"`(\w+)`", ops)
}
NUMPY_NAMES = {"float": "float32", "double": "float64"}
# Inputs that ONNX's cases give at run time, and that models hold as constants.
SETTINGS = {"Slice": [1, 2, 3, 4], "Gather": [1], "Trilu": [1], "Range": [0, 1, 2], "Dropout": [2]}


@dataclasses.dataclass
class Case:
    name: str
    model: object
    inputs: dict
    outputs: list
    rtol: float
    atol: float

    @property
    def node(self):
        return self.model.graph.node[0]

    @property
    def dtype(self):
        return self.inputs[self.node.input[self.node.op_type == "Where"]].dtype

    def copy(self, suffix):
        model = type(self.model)()
        model.CopyFrom(self.model)
        return dataclasses.replace(self, name=f"{self.name} {suffix}", model=model)


def newest_accepted(ort):
    """The opset and IR version."""
    import onnx

    text = '<ir_version: {1}, opset_import: ["": {0}]> g (float x) => (float y) {{ y = Neg(x) }}'

    def loads(*versions):
        try:
            their_session(ort, onnx.parser.parse_model(text.format(*versions)).SerializeToString())
        except Exception:
            return False
        return True

    opset = next(n for n in range(onnx.defs.onnx_opset_version(), 0, -1) if loads(n, 8))
    return opset, next(n for n in range(onnx.IR_VERSION, 0, -1) if loads(opset, n))


@pytest.fixture(scope="module")
def cases(ort):
    """By operator. Importing a module of ONNX's makes its cases, and those of all take long."""
    import onnx
    from onnx.backend.test.case import node

    wanted = {op.lower() for op in LISTED} | {"lessequal", "greaterequal", "rangeop"}
    with warnings.catch_warnings(action="ignore"):
        for module in pkgutil.iter_modules(node.__path__):
            if module.name.replace("_", "") in wanted:
                importlib.import_module(f"{node.__name__}.{module.name}")

    def arrays(values):
        convert = onnx.numpy_helper.to_array
        return [convert(x) if isinstance(x, onnx.TensorProto) else x for x in values]

    opset, ir_version = newest_accepted(ort)
    found = collections.defaultdict(list)
    for made in node._NodeTestCases:
        model, [(inputs, outputs)] = made.model, made.data_sets
        model.ir_version = min(model.ir_version, ir_version)
        for entry in model.opset_import:
            entry.version = min(entry.version, opset)
        feed = {
            info.name: np.asarray(x) if np.isscalar(x) else x
            for info, x in zip(model.graph.input, arrays(inputs), strict=True)
        }
        key = "expanded" if "_expanded" in made.name else model.graph.node[0].op_type
        found[key].append(Case(made.name, model, feed, arrays(outputs), made.rtol, made.atol))
    return found


def with_constant_settings(case):
    from onnx import numpy_helper

    case = case.copy("with constant settings")
    graph, ports = case.model.graph, case.node.input
    names = {ports[place] for place in SETTINGS[case.node.op_type] if place < len(ports)}
    for info in [info for info in graph.input if info.name in names]:
        graph.initializer.append(numpy_helper.from_array(case.inputs[info.name], info.name))
        graph.input.remove(info)
    return case


def feed_of(case):
    return {info.name: case.inputs[info.name] for info in case.model.graph.input}


def converted(x, dtype):
    if dtype.kind in "iu" and x.dtype.kind == "f":
        x = np.clip(x, np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.asarray(x).astype(dtype)


def with_type(case, old, new):
    """The statistics of a layer norm stay floats."""
    from onnx.helper import np_dtype_to_tensor_dtype as number_of

    case = case.copy(f"in {new}")
    graph = case.model.graph
    outputs = graph.output[: 1 if case.node.op_type == "LayerNormalization" else None]
    names = set()
    for info in (*graph.input, *outputs):
        if info.type.tensor_type.elem_type == number_of(old):
            info.type.tensor_type.elem_type = number_of(new)
            names.add(info.name)
    for attribute in case.node.attribute:
        if attribute.name == "to" and attribute.i == number_of(old):
            attribute.i = number_of(new)
    case.inputs = {key: converted(x, new) if key in names else x for key, x in case.inputs.items()}
    pairs = zip(graph.output, case.outputs, strict=True)
    case.outputs = [converted(x, new) if info.name in names else x for info, x in pairs]
    return case


def retyped(ort, case, dtype):
    """The CPU provider gives the results, from the converted inputs and in floats."""
    floats = np.dtype(np.float32)
    if dtype.kind != "f":
        spread = {
            name: np.asarray(x > np.median(x) if dtype.kind == "b" else x * 4, x.dtype)
            for name, x in case.inputs.items()
            if x.dtype == floats and x.size
        }
        case = dataclasses.replace(case, inputs=case.inputs | spread)
    narrow = with_type(case, case.dtype, dtype)
    wide = with_type(case, case.dtype, floats)
    wide.inputs = {key: narrow.inputs[key].astype(x.dtype) for key, x in wide.inputs.items()}
    outputs = their_session(ort, wide.model.SerializeToString()).run(None, feed_of(wide))
    narrow.outputs = [
        converted(x, like.dtype) for x, like in zip(outputs, narrow.outputs, strict=True)
    ]
    return narrow


def why_left(ort, case, report):
    """Nothing if the provider takes every node, and then the results have been checked."""
    options = session_options(ort, NO_FALLBACK)
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    report.unlink(missing_ok=True)
    try:
        providers = [(OURS, {"report": report})]
        model = case.model.SerializeToString()
        session = ort.InferenceSession(model, options, providers, enable_fallback=0)
    except Exception as error:
        assert "crosswarp: " not in str(error), case.name
        session = None
    nodes = json.loads(report.read_text() or "{}").get("nodes", []) if report.exists() else []
    reasons = [node["why_not"] for node in nodes if node["why_not"]]
    if session is None:
        assert reasons or not nodes, f"{case.name} is taken, and does not load"
        return reasons[0] if reasons else "ONNX Runtime cannot load it"
    if reasons and any(
        np.asarray(x).dtype.isbuiltin != 1 for x in (*case.inputs.values(), *case.outputs)
    ):
        return reasons[0]
    for actual, expected in zip(session.run(None, feed_of(case)), case.outputs, strict=True):
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), case.name
        # ONNX's float16 results were rounded at every step, and ours once.
        rtol, atol = (4e-3, 1e-3) if case_has_halves(case) else (case.rtol, case.atol)
        np.testing.assert_allclose(actual, expected, rtol, atol, err_msg=case.name)
        assert expected.dtype.kind == "f" or np.array_equal(actual, expected), case.name
    return reasons[0] if reasons else None


def case_has_halves(case):
    return any(x.dtype == np.float16 for x in case.inputs.values())


def print_reasons(title, reasons):
    print(
        "",
        *(f"{count:4} {title}: {why or 'passed'}" for why, count in reasons.most_common()),
        sep="\n",
    )


@pytest.mark.parametrize("op", LISTED)
def test_each_listed_type_has_cases_and_all_that_are_taken_pass(ort, cases, tmp_path, op):
    report = tmp_path / "report.json"
    reasons, passed, left_for_type = collections.Counter(), [], []
    for case in cases[op]:
        why = why_left(ort, case, report)
        if why and op in SETTINGS:
            case = with_constant_settings(case)
            why = why_left(ort, case, report)
        reasons[why] += 1
        if not why:
            passed.append(case)
        elif why.startswith("its type is int"):
            left_for_type.append(case)
    print_reasons(op, reasons)

    for name in sorted(LISTED[op]):
        dtype = np.dtype(NUMPY_NAMES.get(name, name))
        if any(case.dtype == dtype for case in passed):
            continue
        sources = [case for case in passed if case.dtype == np.float32] or left_for_type
        assert sources, f"no case of {op} is in {name}, or can be converted"
        for case in sources[:: max(len(sources) - 1, 1)]:
            assert why_left(ort, retyped(ort, case, dtype), report) is None, case.name


@pytest.mark.thorough
def test_cases_expanded_from_functions_pass_where_all_nodes_are_taken(ort, cases, tmp_path):
    report = tmp_path / "report.json"
    # Some ask for more than their own nodes can give in floats, such as log(1 + 3e-8).
    expanded = [dataclasses.replace(case, atol=max(case.atol, 1e-7)) for case in cases["expanded"]]
    reasons = collections.Counter(why_left(ort, case, report) for case in expanded)
    print_reasons("expanded", reasons)
    assert reasons[None] >= 100
