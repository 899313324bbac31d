"""We give cuDNN the operation graph that NVIDIA's frontend gives it, with the same data.

frontend_graphs.json has a digest of what frontend 1.18.0 gives for each case. Where that package
is installed the graphs themselves are compared, and CROSSWARP_UPDATE_DIGESTS=1 rewrites the file.
"""

import ctypes
import difflib
import hashlib
import json
import math
import os
import re
from pathlib import Path

import pytest
from cudnn_cases import CASES, Case
from cudnn_stand_ins import (
    CONSTANTS,
    HERE,
    Cudnn,
    Descriptor,
    Driver,
    buffers_for,
    execute,
    import_frontend,
    in_own_process,
    open_backend,
)

DIGESTS = HERE / "frontend_graphs.json"
# The GPU, cuDNN's version, and the cases: the others are there for what differs on them.
SETTINGS = {
    "sm_90": (90, 91900, list(CASES)),
    "sm_100": (100, 91900, ["attention_backward causal deterministic"]),
    "sm_80": (80, 91900, ["attention_backward causal gqa ragged totals"]),
    "cuDNN 9.12": (90, 91200, ["attention plain", "attention_backward causal gqa odd"]),
}


def lines_of(execution, buffers):
    """A line for each operation and tensor, free of uids and addresses."""
    names = {address: name for name, address in buffers.items()}
    numbers, lines = {}, []

    def tensor(descriptor):
        uid = descriptor.one("ATTR_TENSOR_UNIQUE_ID")
        if uid not in numbers:
            numbers[uid] = number = len(numbers)
            address = execution["addresses"].get(uid)
            count = math.prod(descriptor["ATTR_TENSOR_DIMENSIONS"])
            is_constant = address and address not in names and count <= 16
            source = (
                ctypes.string_at(address, 4 * count).hex() if is_constant else names.get(address)
            )
            lines.append(f"t{number} {source} {attributes(descriptor)}")
        return f"t{numbers[uid]}"

    def value(item):
        if not isinstance(item, Descriptor):
            return item
        return tensor(item) if "ATTR_TENSOR_UNIQUE_ID" in item else attributes(item)

    def attributes(descriptor):
        return {
            name: [value(item) for item in items]
            for name, items in sorted(descriptor.items())
            if name != "ATTR_TENSOR_UNIQUE_ID" and items[0] is not False
        }

    # The frontend lists these last, wherever they are.
    operations = sorted(execution["operations"], key=lambda each: "BLOCK_SCALE" in each.kind)
    for operation in operations:
        lines.append(f"{operation.kind} {attributes(operation)}")
    knobs = execution["plan"].one("ATTR_EXECUTION_PLAN_ENGINE_CONFIG")
    choices = sorted(str(attributes(each)) for each in knobs.get("ATTR_ENGINECFG_KNOB_CHOICES", []))
    return [*lines, f"engine {execution['engine']} {choices}"]


def lowered(module, name, stand_in):
    handle = module.create_handle()
    case = Case(module, CASES[name], handle=handle)
    case.graph.build([module.heur_mode.A])
    buffers = buffers_for(case, stand_in.driver)
    found = []
    stand_in.on_execute = lambda execution: found.append(lines_of(execution, buffers))
    execute(case, buffers, stand_in.driver.allocate(case.graph.get_workspace_size()), handle=handle)
    assert len(found) == 1, f"{name} is not one plan of cuDNN"
    return found[0]


def digest(lines):
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]


@pytest.mark.parametrize("setting", SETTINGS)
@in_own_process
def test_operation_graphs_have_the_frontends_digests(setting):
    sm, version, names = SETTINGS[setting]
    stand_in = Cudnn(Driver(sm), version)
    ours = open_backend()
    expected = json.loads(DIGESTS.read_text())[setting]
    wrong = [name for name in names if digest(lowered(ours, name, stand_in)) != expected[name]]
    assert not wrong, wrong


@pytest.mark.thorough
@pytest.mark.parametrize("setting", SETTINGS)
@in_own_process
def test_operation_graphs_equal_the_frontends(setting):
    sm, version, names = SETTINGS[setting]
    stand_in = Cudnn(Driver(sm), version)
    ours, theirs = open_backend(), import_frontend(sm)
    theirs._pybind_module._set_dlhandle_cudnn(stand_in.library._handle)
    differences, digests = [], {}
    for name in names:
        expected = lowered(theirs, name, stand_in)
        digests[name] = digest(expected)
        actual = lowered(ours, name, stand_in)
        differences += difflib.unified_diff(expected, actual, name, "ours", n=0, lineterm="")
    if os.environ.get("CROSSWARP_UPDATE_DIGESTS") == "1":
        known = json.loads(DIGESTS.read_text()) | {setting: digests}
        DIGESTS.write_text(json.dumps(known, indent=2) + "\n")
    assert not differences, "\n".join(differences)


def test_constants_are_those_of_nvidias_header():
    folders = [
        Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include"),
        Path("/usr/include"),
    ]
    headers = [path for folder in folders for path in folder.glob("cudnn_graph.h")]
    if not headers:
        pytest.skip("needs cudnn_graph.h")
    text = headers[0].read_text().replace("CUDNN_DEPRECATED_ENUM", "")
    declared = {name: int(value) for name, value in re.findall(r"CUDNN_(\w+)\s*=\s*(\d+)", text)}
    if int(re.search(r"CUDNN_GRAPH_MINOR (\d+)", text)[1]) < 19:
        pytest.skip("needs the header of cuDNN 9.19")
    assert len(CONSTANTS) > 300
    assert {name: declared.get(name) for name in CONSTANTS} == CONSTANTS
