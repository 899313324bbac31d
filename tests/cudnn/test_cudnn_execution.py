"""What reaches cuDNN when a plan runs, as a stand-in for it and for the driver sees it."""

import ctypes
import json
import threading
from functools import partial

import pytest
from cudnn_cases import CASES, Case, attention, attention_backward, product
from cudnn_stand_ins import Cudnn, Driver, buffers_for, execute, in_own_process, open_backend


class Bench:
    def __init__(self, sm=90, version=91900):
        self.driver = Driver(sm)
        self.stand_in = Cudnn(self.driver, version)
        self.cudnn = open_backend()
        self.seen = []
        self.stand_in.on_execute = self.seen.append

    def listed(self, describe, **options):
        case = Case(self.cudnn, describe, **options)
        case.graph.build()
        case.graph.create_execution_plans([self.cudnn.heur_mode.A, self.cudnn.heur_mode.FALLBACK])
        return case

    def built(self, describe, **options):
        case = self.listed(describe, **options)
        case.graph.build_plans()
        case.buffers = buffers_for(case, self.driver)
        case.workspace = self.driver.allocate(case.graph.get_workspace_size())
        case.run = partial(execute, case, case.buffers, case.workspace)
        return case

    def names(self, describe):
        graph = self.listed(describe).graph
        return [graph.get_plan_name_at_index(i) for i in range(graph.get_execution_plan_count())]

    def handle_on(self, stream):
        handle = self.cudnn.create_handle()
        self.cudnn.set_stream(handle=handle, stream=stream)
        return handle


def address_at(execution, attribute):
    found = next(each[attribute] for each in execution["operations"] if attribute in each)
    return execution["addresses"][found[0].one("ATTR_TENSOR_UNIQUE_ID")]


@in_own_process
def test_passes_buffers_scalars_workspace_and_stream():
    bench = Bench()
    case = bench.built(CASES["layernorm"])
    epsilon = ctypes.c_float(0.5)
    case.buffers["epsilon"] = ctypes.addressof(epsilon)
    descriptors, finalized = len(bench.stand_in.descriptors), len(bench.stand_in.finalized)
    for stream in (7, 0, 8):
        case.run(handle=bench.handle_on(stream))
    assert [each["stream"] for each in bench.seen] == [7, 0, 8]
    last = bench.seen[-1]
    assert sorted(last["addresses"].values()) == sorted(case.buffers.values())
    assert address_at(last, "ATTR_OPERATION_NORM_FWD_EPSILON_DESC") == ctypes.addressof(epsilon)
    end = case.workspace + case.graph.get_workspace_size()
    assert case.workspace <= last["workspace"] <= end - Cudnn.WORKSPACE
    assert last["workspace"] % 256 == 0
    assert last["has_context"] and not bench.driver.contexts()
    # A call makes a variant pack and nothing else, and frees it.
    assert bench.stand_in.finalized[finalized:] == ["BACKEND_VARIANT_PACK_DESCRIPTOR"] * 3
    assert len(bench.stand_in.descriptors) == descriptors

    bench.stand_in.on_execute = lambda execution: 5000
    with pytest.raises(RuntimeError, match=r"eng0.*A_STATUS: a reason"):
        case.run()

    case = bench.built(CASES["attention_backward plain"])
    bench.stand_in.on_execute = bench.seen.append
    case.run()
    sums, dq = sorted(
        set(bench.seen[-1]["addresses"].values())
        & set(range(case.workspace, case.workspace + case.graph.get_workspace_size(), 256))
    )
    assert bench.seen[-1]["workspace"] + Cudnn.WORKSPACE <= sums <= dq - 4 * 2 * 4 * 128
    assert dq + 4 * 2 * 4 * 128 * 64 <= case.workspace + case.graph.get_workspace_size()

    case = bench.built(CASES["matmul_fp8_amax"])
    ctypes.memset(case.buffers["amax"], 255, 8)
    case.run()
    assert ctypes.string_at(case.buffers["amax"], 8) == bytes(4) + b"\xff" * 4
    assert json.loads(bench.cudnn.create_device_properties(0).serialize()) == {"deviceVer": 900}


@in_own_process
def test_threads_that_run_at_once_have_their_own_handles():
    bench = Bench()
    together = threading.Barrier(2, timeout=60)

    def meet(execution):
        bench.seen.append(execution)
        together.wait()

    bench.stand_in.on_execute = meet
    runs = [bench.built(CASES[name]).run for name in ("matmul", "convolution")]
    threads = [
        threading.Thread(target=run, kwargs={"handle": bench.handle_on(stream)})
        for stream, run in enumerate(runs, 1)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len({each["handle"] for each in bench.seen}) == 2
    assert {each["stream"] for each in bench.seen} == {1, 2}


@in_own_process
def test_misaligned_buffers_go_through_aligned_copies():
    bench = Bench()
    case = bench.built(CASES["matmul"])
    case.buffers["A"] += 2
    case.buffers["C"] += 6
    ctypes.memmove(case.buffers["A"], b"input", 5)
    ctypes.memmove(case.buffers["C"], b"......gap", 9)

    def copy_a_to_c(execution):
        a, b, c = (address_at(execution, f"ATTR_OPERATION_MATMUL_{port}DESC") for port in "ABC")
        assert a % 16 == c % 16 == 0 and b == case.buffers["B"]
        ctypes.memmove(c, a, 5)

    bench.stand_in.on_execute = copy_a_to_c
    allocations = len(bench.driver.memory)
    case.run()
    assert ctypes.string_at(case.buffers["C"], 9) == b"input.gap"
    assert len(bench.driver.memory) == allocations

    bench.driver.capturing.add(9)
    with pytest.raises(ValueError, match=r"'A' is not aligned to 16 bytes.*captured"):
        case.run(handle=bench.handle_on(9))

    bench.stand_in.on_execute = bench.seen.append
    case = bench.built(CASES["attention causal ragged"])
    case.buffers["Q"] += 2
    with pytest.raises(ValueError, match=r"'Q' is not aligned.*ragged"):
        case.run()

    case = bench.built(CASES["matmul_fp8_amax"])
    case.buffers["descale"] += 4
    case.run(handle=bench.handle_on(9))
    assert case.buffers["descale"] in bench.seen[-1]["addresses"].values()


@in_own_process
def test_plans_are_cudnns_configurations():
    bench = Bench()
    cudnn, stand_in = bench.cudnn, bench.stand_in

    def engine_after(change, describe=CASES["matmul"], **options):
        case = bench.listed(describe, **options)
        change(case.graph)
        case.graph.build_plans()
        execute(case, buffers_for(case, bench.driver), bench.driver.allocate(2 * Cudnn.WORKSPACE))
        return bench.seen[-1]["engine"]

    stand_in.finalized.clear()
    assert bench.names(CASES["matmul"])[:2] == ["cudnn:eng0", "cudnn:eng1"]
    assert engine_after(lambda graph: None) == 0
    assert engine_after(lambda graph: graph.deselect_engines(["eng0"])) == 1
    unordered = [cudnn.numerical_note.NONDETERMINISTIC]
    assert engine_after(lambda graph: graph.deselect_numeric_notes(unordered)) == 1
    # One query for each mode serves all of these graphs.
    assert stand_in.finalized.count("BACKEND_ENGINEHEUR_DESCRIPTOR") == 2
    stand_in.finalized.clear()
    assert engine_after(lambda graph: graph.deselect_workspace_greater_than(0)) == 1
    assert stand_in.finalized.count("BACKEND_EXECUTION_PLAN_DESCRIPTOR") == 1

    stand_in.unbuildable = {0}
    assert engine_after(lambda graph: None) == 1
    stand_in.unbuildable = set()

    def choose(graph):
        graph.create_execution_plan(1, {cudnn.knob_type.STAGES: 3})
        graph.build_plan_at_index(graph.get_execution_plan_count() - 1)
        loaded = cudnn.pygraph()
        loaded.deserialize(graph.serialize())
        assert loaded.get_plan_name_at_index(0) == "cudnn:eng1_k14=3"

    assert engine_after(choose) == 1

    cache = cudnn.create_kernel_cache()
    case = bench.listed(CASES["layernorm"], kernel_cache=cache)
    case.graph.build_plans(cudnn.build_plan_policy.ALL)
    stand_in.on_execute = lambda execution: threading.Event().wait(
        0 if execution["engine"] else 0.1
    )
    pack = {case.tensors[name]: at for name, at in buffers_for(case, bench.driver).items()}
    case.graph.deselect_engines(bench.names(CASES["layernorm"])[2:])
    case.graph.autotune(pack)
    stand_in.on_execute = bench.seen.append
    restored = cudnn.create_kernel_cache()
    restored.deserialize(cache.serialize())
    assert engine_after(lambda graph: None, CASES["layernorm"], kernel_cache=restored) == 1
    assert "ATTR_EXECUTION_PLAN_KERNEL_CACHE" in bench.seen[-1]["plan"]


@in_own_process
def test_claims_the_largest_group_that_cudnn_takes():
    bench = Bench()

    def chain(c):
        c.output("C", c.graph.exp(c.graph.relu(product(c), name="relu"), name="exp"))

    bench.stand_in.takes = lambda operations: len(operations) < 3
    text = bench.listed(chain).graph.explain()
    assert "step 1: cudnn fuses '0' (matmul), 'relu' (relu_fwd)\n" in text, text
    assert "cudnn declined 'exp'" in text and "step 2: cudnn" not in text


@in_own_process
def test_tensors_of_a_lower_rank_keep_their_meaning():
    bench = Bench()

    def dims_at(attribute):
        found = next(each for each in bench.seen[-1]["operations"] if attribute in each)
        return found.one(attribute)["ATTR_TENSOR_DIMENSIONS"]

    def flat(c):
        y = c.graph.add(
            c.graph.matmul(c.input("A", [8, 16]), c.input("B", [16, 32])), c.input("b", [32])
        )
        c.output("C", c.graph.gen_index(y, axis=1))

    bench.built(flat).run()
    assert dims_at("ATTR_OPERATION_MATMUL_ADESC") == [1, 8, 16]
    assert dims_at("ATTR_OPERATION_POINTWISE_BDESC") == [1, 1, 32]
    details = bench.seen[-1]["operations"][-1].one("ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR")
    assert details["ATTR_POINTWISE_AXIS"] == [2]

    def padded(c, **options):
        inputs = [c.input(name, [2, 4, 128, 64]) for name in "QKV"]
        lengths = {
            name: c.input(name, [2], "INT32", **options) for name in ("seq_len_q", "seq_len_kv")
        }
        o, _ = c.graph.sdpa(*inputs, generate_stats=False, use_padding_mask=True, **lengths)
        c.output("O", o)

    bench.built(padded).run()
    assert dims_at("ATTR_OPERATION_SDPA_FWD_SEQ_LEN_QDESC") == [2, 1, 1, 1]
    assert (
        "not a packed array" in bench.listed(partial(padded, layout=lambda _: [2])).graph.explain()
    )


@in_own_process
def test_both_passes_draw_the_same_dropout_mask():
    bench = Bench(sm=80)

    def users_of_cudnn(features, width):
        passes = (attention, attention_backward)
        names = [bench.names(partial(each, features=features, width=width)) for each in passes]
        return [
            {name.startswith("cudnn:") for name in each if name != "reference"} for each in names
        ]

    assert users_of_cudnn("dropout", 64) == [{True}, {True}]
    # On sm_80, cuDNN's backward pass takes no head of this size, though its forward pass does.
    assert [True in each for each in users_of_cudnn("plain", 256)] == [True, False]
    assert [True in each for each in users_of_cudnn("dropout", 256)] == [False, False]

    bench.stand_in.takes = lambda operations: False
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("CROSSWARP_BACKEND")
        graph = bench.listed(partial(attention_backward, features="causal dropout")).graph
        with pytest.raises(bench.cudnn.cudnnGraphNotSupportedError, match="dropout mask"):
            graph.build_plans()


@pytest.mark.parametrize(
    ("sm", "version", "refused"),
    [
        (75, 91900, {"attention plain": "sm_80"}),
        (90, 90100, {"attention plain": "9.10.2", "grouped_matmul": "9.15.0"}),
        (80, 91700, {"attention causal ragged": "sm_90", "attention fp8 causal": "sm_90"}),
    ],
)
@in_own_process
def test_declines_beyond_the_frontends_limits(sm, version, refused):
    bench = Bench(sm, version)
    for name, reason in refused.items():
        lines = bench.listed(CASES[name]).graph.explain().splitlines()
        assert any("cudnn declined" in line and reason in line for line in lines), lines
