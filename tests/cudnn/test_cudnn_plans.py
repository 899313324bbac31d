"""The real cuDNN builds plans for an H100 that is only described. Nothing runs."""

import json
import re
from functools import partial

import pytest
from cudnn_cases import CASES, FILTER, IMAGE, WINDOW, Case, channels_last, convolve, image, product
from cudnn_stand_ins import (
    CONSTANTS,
    HERE,
    import_frontend,
    in_own_process,
    load_driver_without_gpus,
    open_backend,
    skip,
)

H100 = (HERE / "h100-device-properties.json").read_text()
# cuDNN has no engine for these on an H100.
BEYOND_H100 = {
    "grouped_matmul_scatter",
    "matmul_block_scaled",
    "rmsnorm_quantize",
    "attention blocks",
    "batchnorm_inference",
}


def open_h100():
    """The module, and a function that makes a graph for the H100."""
    load_driver_without_gpus()
    cudnn = open_backend(H100)
    properties = cudnn.create_device_properties(H100)

    def describe(function, **options):
        graph = Case(cudnn, function, device_property=properties, **options).graph
        graph.build()
        return graph

    probe = describe(CASES["convolution"])
    probe.create_execution_plans([cudnn.heur_mode.A])
    if int(re.search(r"cuDNN 9\.(\d+)", probe.explain())[1]) < 19:
        skip("needs cuDNN 9.19")
    return cudnn, describe


def plan_names(graph):
    return [graph.get_plan_name_at_index(i) for i in range(graph.get_execution_plan_count())]


def steps(graph):
    return re.findall(r"step \d+: (\w+) (?:runs|fuses)", graph.explain())


def build_on_cudnn(names):
    cudnn, describe = open_h100()
    for name in names:
        graph = describe(CASES[name])
        graph.create_execution_plans([cudnn.heur_mode.A, cudnn.heur_mode.FALLBACK])
        graph.build_plans()
        assert steps(graph) == ["cudnn"], graph.explain()
        assert "cuDNN's eng" in graph.explain()


MAIN = [
    ["convolution", "matmul", "matmul_bias_relu", "layernorm", "layernorm_backward"],
    ["attention causal", "attention_backward causal"],
]


@pytest.mark.parametrize("names", MAIN, ids=lambda names: names[0])
@in_own_process
def test_builds_h100_plans(names):
    build_on_cudnn(names)


@pytest.mark.thorough
@in_own_process
def test_builds_h100_plans_for_every_other_case():
    build_on_cudnn(name for name in CASES if name not in {*BEYOND_H100, *MAIN[0], *MAIN[1]})


@in_own_process
def test_heuristics_take_each_case_whole():
    cudnn, describe = open_h100()
    for name in CASES.keys() - BEYOND_H100:
        graph = describe(CASES[name])
        graph.create_execution_plans([cudnn.heur_mode.A])
        assert steps(graph) == ["cudnn"], f"{name}: {graph.explain()}"


@in_own_process
def test_splits_a_graph_and_gives_reasons():
    cudnn, describe = open_h100()

    def with_mask(c):
        y = c.output("Y", convolve(c))
        c.output("mask", c.graph.cmp_gt(y, c.scalar("limit"), name="gt"), kind="BOOLEAN")

    graph = describe(with_mask)
    graph.create_execution_plans([cudnn.heur_mode.A])
    graph.build_plans()
    assert [step == "cudnn" for step in steps(graph)] == [True, False], graph.explain()
    assert "cudnn declined 'gt'" in graph.explain()

    graph = describe(lambda c: c.output("C", product(c, "INT64"), kind="INT64"))
    graph.create_execution_plans([cudnn.heur_mode.A])
    assert "cudnn" not in steps(graph)
    assert re.search("cudnn declined .*CUDNN_STATUS_", graph.explain()), graph.explain()

    def pool_rows(c):
        x = c.input("X", [4, 32, 16], layout=channels_last)
        c.output("Y", c.graph.reduction(x, cudnn.reduction_mode.MAX), [4, 32, 1])

    graph = describe(pool_rows)
    graph.create_execution_plans([cudnn.heur_mode.A])
    assert "cudnn" not in steps(graph)


@in_own_process
def test_passes_on_engines_knobs_and_notes():
    cudnn, describe = open_h100()
    modes, notes = cudnn.heur_mode, cudnn.numerical_note

    def listed(*heuristics, name="convolution_filter_gradient"):
        graph = describe(CASES[name])
        graph.create_execution_plans(list(heuristics))
        return graph

    def chosen(graph):
        graph.build_plans()
        return re.search(r"^plan \d+: (\S+),", graph.explain(), re.MULTILINE)[1]

    quick, everything = plan_names(listed(modes.A)), plan_names(listed(modes.A, modes.FALLBACK))
    is_cudnns = [
        re.fullmatch(r"cudnn:eng\d+(_k\d+=-?\d+)*", name) is not None for name in everything
    ]
    assert len(set(everything)) == len(everything) > len(quick) > 3
    assert is_cudnns == sorted(is_cudnns, reverse=True) and not is_cudnns[-1]
    assert plan_names(listed(modes.B))[0].startswith("cudnn:eng")

    graph = listed(modes.A, modes.FALLBACK)
    first = chosen(graph)
    assert notes.TENSOR_CORE in graph.get_numerical_notes()
    graph.deselect_engines([first])
    second = chosen(graph)
    assert second != first

    loaded = Case(cudnn, device_property=cudnn.create_device_properties(H100)).graph
    loaded.deserialize(graph.serialize())
    assert plan_names(loaded) == [second]
    assert loaded.get_workspace_size() == graph.get_workspace_size()

    graph.deselect_numeric_notes([notes.TENSOR_CORE])
    assert chosen(graph).startswith("cudnn:")
    assert notes.TENSOR_CORE not in graph.get_numerical_notes()

    engine = int(re.search(r"eng(\d+)", first)[1])
    by_id = describe(CASES["convolution_filter_gradient"])
    assert by_id.get_engine_count() > engine
    values = dict(re.findall(r"_k(\d+)=(-?\d+)", first))
    choices = {
        knob.type: int(values[str(CONSTANTS[f"KNOB_TYPE_{knob.type.name}"])])
        for knob in by_id.get_knobs_for_engine(engine)
    }
    by_id.create_execution_plan(engine, choices)
    assert choices and plan_names(by_id) == [first]


@pytest.mark.thorough
@in_own_process
def test_lists_the_frontends_plans_in_its_order():
    cudnn, describe = open_h100()
    theirs = import_frontend(90)
    properties = theirs.create_device_properties(H100)
    for name in CASES.keys() - BEYOND_H100:
        peer = Case(theirs, CASES[name], device_property=properties).graph
        peer.validate()
        peer.build_operation_graph()
        peer.create_execution_plans([theirs.heur_mode.A, theirs.heur_mode.FALLBACK])
        expected = [f"cudnn:{each}" for each in dict.fromkeys(plan_names(peer))]
        graph = describe(CASES[name])
        graph.create_execution_plans([cudnn.heur_mode.A, cudnn.heur_mode.FALLBACK])
        assert plan_names(graph)[: len(expected)] == expected, (name, plan_names(graph), expected)


@in_own_process
def test_takes_pooling_sinks_and_batch_statistics():
    cudnn, _ = open_h100()

    def check(function, change):
        """`change` edits the JSON of the graph's last node."""
        stored = json.loads(repr(Case(cudnn, function).graph))
        change(stored["nodes"][-1])
        graph = Case(cudnn, device_property=cudnn.create_device_properties(H100)).graph
        graph.deserialize(json.dumps(stored))
        graph.build()
        graph.create_execution_plans([cudnn.heur_mode.A])
        assert steps(graph) == ["cudnn"], graph.explain()

    def pool(node):
        window = {"window": [2, 2], "stride": [2, 2], "pre_padding": [0, 0], "post_padding": [0, 0]}
        node |= {"tag": "RESAMPLE", "inputs": {"X": 0}, "outputs": {"Y": 1}}
        node["attributes"] = {"mode": "MAXPOOL", "padding_mode": "NEG_INF_PAD", **window}

    check(lambda c: c.output("Y", c.graph.identity(image(c, "X"))), pool)

    def attend(c):
        inputs = [c.input(name, [2, 4, 128, 64]) for name in "QKV"]
        sink = c.input("sink", [1, 4, 1, 1], "FLOAT")
        o, _ = c.graph.sdpa(*inputs, generate_stats=False, bias=sink, attn_scale=0.125)
        c.output("O", o)

    check(attend, lambda node: node["inputs"].update(SINK_TOKEN=node["inputs"].pop("Bias")))

    def with_statistics(c):
        x, scale, bias, w = (
            image(c, name, dims, "HALF")
            for name, dims in zip(
                "xsbw", (IMAGE, [1, 32, 1, 1], [1, 32, 1, 1], FILTER), strict=True
            )
        )
        for step in (partial(c.graph.mul, b=scale), partial(c.graph.add, b=bias), c.graph.relu):
            x = step(x).set_data_type(c.type("HALF"))
        y = c.output("Y", c.graph.conv_fprop(x, w, **WINDOW), kind="HALF")
        for name, total in zip(("sum", "squares"), c.graph.genstats(y), strict=True):
            c.output(name, total, kind="FLOAT")

    check(with_statistics, lambda node: None)

    def finalize(node):
        inputs, outputs = node["inputs"], node["outputs"]
        inputs |= {"SUM": inputs.pop("X"), "SQ_SUM": inputs.pop("PEER_STATS_0")}
        inputs["ACCUM_COUNT"] = inputs.pop("PEER_STATS_1")
        outputs |= {"EQ_SCALE": outputs.pop("Y"), "EQ_BIAS": inputs.pop("PEER_STATS_2")}
        node["tag"] = "BN_FINALIZE"

    def batchnorm_of_sums(c):
        *firsts, squares, bias = (image(c, name, [1, 32, 1, 1], "FLOAT") for name in "abcdefg")
        epsilon, momentum = (c.scalar(name, is_pass_by_value=True) for name in "hi")
        others = [squares, c.scalar("count", kind="INT64", is_pass_by_value=True), bias]
        for index, result in enumerate(c.graph.batchnorm(*firsts, epsilon, momentum, others)):
            c.output(str(index), result, kind="FLOAT")

    check(batchnorm_of_sums, finalize)


@pytest.mark.thorough
@in_own_process
def test_shapes_share_cudnns_kernel_cache():
    cudnn, describe = open_h100()
    cache = cudnn.create_kernel_cache()

    def layer(c, rows):
        product = c.graph.matmul(c.input("A", [1, rows, 128]), c.input("B", [1, 128, 256]))
        c.output("C", c.graph.relu(product))

    for rows in (64, 96, 128):
        graph = describe(partial(layer, rows=rows), kernel_cache=cache)
        graph.create_execution_plans([cudnn.heur_mode.A])
        graph.build_plans()
        assert steps(graph) == ["cudnn"], graph.explain()


@in_own_process
def test_a_described_gpu_runs_nothing():
    cudnn, describe = open_h100()
    graph = describe(CASES["convolution"])
    graph.create_execution_plans([cudnn.heur_mode.A])
    graph.build_plans()
    with pytest.raises(Exception, match="sm_90"):
        graph.execute({1: 256, 2: 512, 3: 1024}, 2048)

    damaged = {key: value for key, value in json.loads(H100).items() if key != "warpSize"}
    properties = cudnn.create_device_properties(json.dumps(damaged))
    with pytest.raises(cudnn.cudnnGraphNotSupportedError, match="CUDNN_STATUS_BAD_PARAM"):
        Case(cudnn, CASES["convolution"], device_property=properties).graph.build(
            [cudnn.heur_mode.A]
        )
