"""The provider divides models soundly, and gives the CPU provider's results."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from small_models import (
    FOREIGN,
    NO_FALLBACK,
    Builder,
    assert_alike,
    convolutional,
    floats,
    interrupted,
    linear,
    our_session,
    perceptron,
    their_session,
    tokens,
    transformer,
)


@pytest.fixture
def log(ort, capfd):
    """Gives what has been logged since the last call."""
    ort.set_default_logger_severity(1)
    yield lambda: capfd.readouterr().err
    ort.set_default_logger_severity(2)


def left_of(ort, model):
    found = ort.assignment(model, backend="cpu")
    return {node.op: node.why_not for node in found.left}


def check(ort, model, *runs, config=None):
    ours, theirs = our_session(ort, model, config, backend="cpu"), their_session(ort, model)
    for inputs in runs:
        assert_alike(ours, theirs, inputs)


def test_a_transformer_is_one_subgraph_at_any_batch_and_length(ort):
    found = ort.assignment(transformer(), backend="cpu")
    assert found.subgraph_count == 1 and {node.op for node in found.left} <= {"Gather"}
    check(ort, transformer(), *(tokens(*dims) for dims in [(1, 1), (3, 7), (2, 70), (3, 7)]))


def test_a_convolutional_network_runs_whole_at_any_size(ort):
    sizes = [(1, 3, 16, 16), (3, 3, 9, 21), (0, 3, 16, 16)]
    runs = [{"x": floats(*dims)} for dims in sizes]
    check(ort, convolutional(), *runs, config=NO_FALLBACK)


def test_fixed_shapes_are_built_once_with_the_session(ort, log):
    session = our_session(ort, perceptron(rows=3))
    assert "built the subgraph" in log()
    assert_alike(session, their_session(ort, perceptron(rows=3)), {"x": floats(3, 16)})
    assert "built the subgraph" not in log()


def test_the_last_64_shapes_are_kept(ort, log):
    check(ort, perceptron(), *({"x": floats(rows, 16)} for rows in [*range(1, 66), 2, 1]))
    assert log().count("built the subgraph") == 66


def test_threads_share_a_session(ort):
    ours, theirs = our_session(ort, transformer()), their_session(ort, transformer())
    runs = [tokens(1 + i % 2, 5 + i % 3) for i in range(48)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda inputs: assert_alike(ours, theirs, inputs), runs))


def test_a_foreign_node_cuts_the_model_in_two(ort):
    found = ort.assignment(interrupted())
    assert found.subgraph_count == 2 and [node.name for node in found.left] == ["foreign"]
    check(ort, interrupted(), {"x": floats(3, 8)})


def test_no_path_leaves_a_subgraph_and_comes_back(ort):
    b = Builder()
    x = b.input("x", ["batch", 8])
    left, right = linear(b, x, 8, 8), linear(b, x, 8, 8)
    foreign = getattr(b, FOREIGN)
    model = b.model(b.Mul(left, foreign(right)), b.Sub(right, foreign(left)), left)
    assert ort.assignment(model).subgraph_count == 2
    check(ort, model, {"x": floats(3, 8)})


def test_an_island_that_only_moves_data_is_left(ort):
    b = Builder()
    model = b.model(getattr(b, FOREIGN)(b.Flatten(b.input("x", ["batch", 2, 4]))))
    assert "only move data" in left_of(ort, model)["Flatten"]
    b = Builder()
    assert not left_of(ort, b.model(b.Flatten(b.input("x", ["batch", 2, 4]))))


def test_a_shape_that_is_an_input_counts_by_value(ort):
    b = Builder()
    model = b.model(b.Softmax(b.Reshape(b.input("x", [12]), b.input("shape", [2], np.int64))))
    runs = [{"x": floats(12), "shape": np.array(dims)} for dims in [(3, 4), (2, -1), (3, 4)]]
    check(ort, model, *runs, config=NO_FALLBACK)


def test_a_shape_that_our_own_kernel_computes_is_waited_for(ort):
    b = Builder()
    shape = b.Cast(b.Relu(b.input("sizes", [2])), to=7)
    model = b.model(b.Softmax(b.Reshape(b.Tanh(b.input("x", [12])), shape)))
    sizes = np.array([(3, 4), (6, 2)], np.float32)
    check(ort, model, *({"x": floats(12), "sizes": each} for each in sizes))


def test_outputs_that_are_copies_or_follow_from_shapes(ort):
    b = Builder()
    x = b.input("x", ["batch", 2, 4])
    y = b.Relu(x)
    model = b.model(y, b.Flatten(y), b.Flatten(x), (b.Shape(y), np.int64))
    check(ort, model, *({"x": floats(rows, 2, 4)} for rows in (3, 0, 1)), config=NO_FALLBACK)


def test_an_initializer_that_is_an_input_too_can_be_overridden(ort):
    b = Builder()
    weights = b.input(b.weights(8, 8), [8, 8])
    model = b.model(b.MatMul(b.input("x", [3, 8]), weights))
    given = [{}, {weights: floats(8, 8)}, {weights: -floats(8, 8)}]
    check(ort, model, *({"x": floats(3, 8)} | each for each in given))


def test_graphs_inside_control_flow_read_outer_values_and_constants(ort):
    b, yes, no = Builder(), Builder("yes"), Builder("no")
    shared = b.weights(40, 40)
    hidden = b.Tanh(b.MatMul(b.input("x", ["batch", 40]), shared))
    branches = {
        "then_branch": yes.graph(yes.Relu(yes.MatMul(hidden, shared))),
        "else_branch": no.graph(linear(no, hidden, 40, 40)),
    }
    model = b.model(b.Add(b.If(b.input("choice", [], bool), **branches), hidden))
    found = ort.assignment(model)
    assert [node.op for node in found.left] == ["If"] and found.subgraph_count == 4
    check(ort, model, *({"x": floats(3, 40), "choice": np.array(each)} for each in (True, False)))


def test_weights_in_a_file_of_their_own(ort, tmp_path):
    import onnx

    path = tmp_path / "a model.onnx"
    onnx.save(onnx.load_from_string(perceptron(width=64)), path, save_as_external_data=True)
    assert len(list(tmp_path.iterdir())) == 2
    check(ort, path, {"x": floats(3, 64)}, config=NO_FALLBACK)


def test_strings_are_left(ort):
    b = Builder()
    model = b.model((b.Transpose(b.input("x", [2, 3], object)), object))
    assert "string" in left_of(ort, model)["Transpose"]


def test_the_report_is_json_whatever_the_names(ort, tmp_path):
    b, name = Builder(), 'a "b"\\\n\N{GRINNING FACE}'
    our_session(ort, b.model(b.Relu(b.input("x", [2]), name=name)), report=tmp_path / "a report")
    report = json.loads((tmp_path / "a report").read_bytes())
    assert report["schema"] == 1
    assert [(node["name"], node["subgraph"]) for node in report["nodes"]] == [(name, 0)]


def test_shapes_that_do_not_fit_name_the_node_and_leave_the_session_usable(ort):
    b = Builder()
    model = b.model(b.MatMul(b.input("x", ["m", "k"]), b.input("y", ["j", "n"]), name="product"))
    ours = our_session(ort, model)
    with pytest.raises(Exception, match=r"crosswarp: .*'product'.*'x' \[2,3\]"):
        ours.run(None, {"x": floats(2, 3), "y": floats(4, 5)})
    assert_alike(ours, their_session(ort, model), {"x": floats(2, 3), "y": floats(3, 5)})


@pytest.mark.parametrize(
    "options, message",
    [
        ({"backend": "tpu"}, "backend is 'tpu'"),
        ({"precision": "fp4"}, "f32 or bf16"),
        ({"threads": -1}, "a number from 0"),
        ({"thread": 1}, "no provider option 'thread'"),
        ({"report": "/dev/null/report.json"}, "cannot .*report.json"),
    ],
)
def test_a_bad_option_is_named(ort, options, message):
    with pytest.raises(Exception, match=message):
        our_session(ort, perceptron(), **options)


def test_the_reference_back_end_can_be_chosen(ort):
    assert ort.assignment(perceptron(), backend="reference").backend == "reference"
    ours = our_session(ort, perceptron(), backend="reference")
    assert_alike(ours, their_session(ort, perceptron()), {"x": floats(3, 16)})


def test_bf16_is_close(ort):
    run = ort.examine(
        perceptron(width=128), shapes={"batch": 32}, timing_seconds=0, precision="bf16"
    )
    # Each factor keeps 8 bits, and the softmax magnifies the sums' error.
    assert run.assignment.precision == "bf16" and run.outputs[0].error < 5e-2


@pytest.mark.parametrize("session_threads, given, expected", [(3, {}, 3), (3, {"threads": 1}, 1)])
def test_threads_follow_the_session_unless_given(ort, log, session_threads, given, expected):
    options = ort.SessionOptions()
    options.intra_op_num_threads = session_threads
    b = Builder()
    model = b.model(b.Tanh(b.input("x", [1024, 1024])))
    ort.InferenceSession(model, options, [(ort.PROVIDER, {"backend": "cpu"} | given)])
    assert f" {expected} thread" in log().partition("step 1:")[2]
