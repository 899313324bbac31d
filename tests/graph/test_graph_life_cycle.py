"""A pygraph from its description to its execution: plans, buffers, errors, storage and threads."""

import json
import sys
import threading
import xml.etree.ElementTree as ElementTree
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import crosswarp.cudnn as cudnn
import numpy as np
import pytest

FLOAT = cudnn.data_type.FLOAT
MODES = [cudnn.heur_mode.A, cudnn.heur_mode.FALLBACK]
A, B, BIAS, Y = 1, 2, 3, 4


def new_graph(**settings):
    return cudnn.pygraph("layer", FLOAT, FLOAT, FLOAT, **settings)


def describe_layer(rows=4, **settings):
    g = new_graph(**settings)
    a = g.tensor([1, rows, 8], [rows * 8, 8, 1], name="a", uid=A)
    b = g.tensor([1, 8, 6], [48, 6, 1], name="b", uid=B)
    bias = g.tensor([1, 1, 6], [6, 6, 1], name="shift", uid=BIAS)
    g.relu(g.bias(g.matmul(a, b, name="mm"), bias)).set_output(True).set_name("y").set_uid(Y)
    return g


def built_layer(**settings):
    g = describe_layer(**settings)
    g.build(MODES)
    return g


def buffers(rows=4, seed=0):
    """Small integers, whose sums are exact in any order."""
    rng = np.random.default_rng(seed)
    shapes = {A: (1, rows, 8), B: (1, 8, 6), BIAS: (1, 1, 6)}
    pack = {uid: rng.integers(-4, 5, shape).astype(np.float32) for uid, shape in shapes.items()}
    return pack | {Y: np.full((1, rows, 6), np.nan, np.float32)}


def assert_right(pack):
    np.testing.assert_array_equal(pack[Y], np.maximum(pack[A] @ pack[B] + pack[BIAS], 0))


def assert_runs(g, **sizes):
    pack = buffers(**sizes)
    g.execute(pack, np.full(g.get_workspace_size(), 0xFF, np.uint8))
    assert_right(pack)


def test_every_listed_plan_gives_the_result():
    g = describe_layer()
    g.build()
    assert g.get_execution_plan_count() == 0
    assert g.query_tensor_attributes_of_uid(Y).get_stride() == [24, 6, 1]
    g.create_execution_plans([cudnn.heur_mode.B, cudnn.heur_mode.FALLBACK])
    g.check_support()
    g.build_plans(cudnn.build_plan_policy.ALL)
    names = [g.get_plan_name_at_index(i) for i in range(g.get_execution_plan_count())]
    assert len(names) > 1
    for index in range(len(names)):
        pack, workspace = buffers(), bytearray(g.get_workspace_size_plan_at_index(index))
        g.execute_plan_at_index(pack, workspace, index)
        assert_right(pack)
    g.autotune(buffers(), bytearray(g.get_autotune_workspace_size()))
    assert sorted(g.get_plan_name_at_index(i) for i in range(len(names))) == sorted(names)
    assert_runs(g)


def test_every_engine_gives_the_result_at_the_ends_of_its_knobs():
    probe = describe_layer()
    probe.build()
    assert probe.get_engine_count() > 1
    for engine in range(probe.get_engine_count()):
        knobs = probe.get_knobs_for_engine(engine)
        for end in ("min_value", "max_value"):
            g = describe_layer()
            g.build()
            g.create_execution_plan(engine, {knob.type: getattr(knob, end) for knob in knobs})
            g.check_support()
            g.build_plans()
            assert_runs(g)


@pytest.mark.parametrize(
    ("method", "argument", "named"),
    [
        ("select_numeric_notes", [cudnn.numerical_note.FFT], "FFT"),
        ("select_behavior_notes", [cudnn.behavior_note.CUBLASLT_DEPENDENCY], "CUBLASLT"),
        ("deselect_engines", [""], "name"),
    ],
)
def test_filter_that_leaves_no_plan_is_named(method, argument, named):
    g = describe_layer()
    g.build()
    g.create_execution_plans(MODES)
    getattr(g, method)(argument)
    with pytest.raises(cudnn.cudnnGraphNotSupportedError, match=named):
        g.check_support()
    assert named in cudnn.get_last_error_string()


def test_back_end_can_be_forced_and_asked_for(monkeypatch):
    for name in ("cpu", "reference"):
        monkeypatch.setenv("CROSSWARP_BACKEND", name)
        g = built_layer()
        assert g.backend_name() == name
        assert "mm" in g.explain()
        assert_runs(g)


def test_drawings_and_json_keep_names_as_text():
    name = '<b>"&\\é'
    g = new_graph()
    g.neg(g.tensor([2], [1], name=name)).set_output(True)
    g.build(MODES)
    assert name in "".join(ElementTree.fromstring(g.to_svg()).itertext())
    assert g.to_dot().startswith("digraph")
    described = json.loads(repr(g))
    assert {"context", "nodes", "tensors"} <= described.keys()
    assert described["json_version"] == "1.0"


class Exporter:
    """Offers nothing but DLPack."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


@pytest.mark.parametrize("wrap", [Exporter, memoryview, lambda array: array.ctypes.data])
def test_buffers_may_be_any_exporter_or_an_address(wrap):
    pack = buffers()
    given = {np.int64(uid): wrap(array) for uid, array in pack.items()}
    built_layer().execute(given | {None: None, 99: np.zeros(1)}, None)
    assert_right(pack)


def read_only(array):
    array.flags.writeable = False
    return array


def test_read_only_inputs_are_fine():
    pack = buffers()
    read_only(pack[A])
    built_layer().execute(pack, None)
    assert_right(pack)


@pytest.mark.parametrize(
    ("uid", "change", "words"),
    [
        (A, lambda array: array[:, :3], "'a'.*96"),
        (A, lambda array: array[:, ::-1], "'a'"),
        (Y, lambda array: array[:, :3], "'y'"),
        (B, lambda array: array.astype(np.float64), "'b'.*DOUBLE"),
        (B, lambda array: array.astype(np.complex64), "'b'.*complex64"),
        (B, lambda array: array.astype(">f4"), "'b'"),
        (B, lambda array: array.tolist(), "list.*'b'"),
        (Y, read_only, "'y'.*read-only"),
        (BIAS, lambda array: None, "'shift'"),
        (BIAS, lambda array: 0, "'shift'"),
    ],
)
def test_unfit_buffer_is_refused_by_name(uid, change, words):
    pack = buffers()
    pack[uid] = change(pack[uid])
    with pytest.raises(ValueError, match=words):
        built_layer().execute(pack, None)
    assert np.isnan(pack[Y]).all()


def test_small_workspace_is_refused(monkeypatch):
    monkeypatch.setenv("CROSSWARP_BACKEND", "reference")
    g = built_layer()
    assert g.get_workspace_size() > 1
    with pytest.raises(ValueError, match="workspace"):
        g.execute(buffers(), bytearray(1))


def test_sixteen_bit_integers_carry_bfloat16():
    g = cudnn.pygraph(io_data_type=cudnn.data_type.BFLOAT16, compute_data_type=FLOAT)
    x, y = np.uint16([0x3F80, 0xC040]), np.zeros(2, np.uint16)
    source = g.tensor_like(x)
    result = g.neg(source).set_output(True)
    g.build(MODES)
    g.execute({source: x, result: y}, None)
    assert y.tolist() == [0xBF80, 0x4040]


def test_booleans_are_bits_in_a_buffer_of_that_size():
    x = np.float32([1, -1, -1, 1, 1, 1, -1, 1, -1, 1, 1])
    g = new_graph()
    keep = g.tensor([11], [1], cudnn.data_type.BOOLEAN, name="keep")
    source = g.tensor_like(x)
    positive = g.cmp_gt(source, g.neg(source)).set_output(True).set_data_type(np.bool_)
    kept = g.mul(source, keep).set_output(True)
    g.build(MODES)
    wanted = np.arange(11) % 3 == 0
    for encode in (np.array, np.uint8, lambda mask: np.packbits(mask, bitorder="little")):
        pack = {source: x, keep: encode(wanted), positive: encode(x < 0), kept: np.zeros_like(x)}
        g.execute(pack, None)
        np.testing.assert_array_equal(pack[positive], encode(x > 0))
        np.testing.assert_array_equal(pack[kept], x * wanted)
    for unfit in (np.zeros(1, np.uint8), np.zeros(3, np.uint8), np.zeros(2, bool)):
        with pytest.raises(ValueError, match="'keep'"):
            g.execute(pack | {keep: unfit}, None)


def test_torch_tensors_of_any_type_and_only_on_the_host():
    torch = pytest.importorskip("torch")
    g = cudnn.pygraph(compute_data_type=torch.float32)
    x = torch.tensor([1.0, -3.0], dtype=torch.bfloat16, requires_grad=True)
    y = torch.zeros(2, dtype=torch.float8_e4m3fn)
    source = g.tensor_like(x, "x")
    result = g.neg(source).set_output(True).set_data_type(y.dtype)
    g.build(MODES)
    g.execute({source: x, result: y}, torch.empty(g.get_workspace_size(), dtype=torch.uint8))
    assert y.float().tolist() == [-1, 3]
    for unfit, words in [
        (x.half(), "HALF"),
        (x.to("meta"), "not in host memory"),
        (torch._neg_view(x), "resolve_neg"),
    ]:
        with pytest.raises(ValueError, match=f"'x'.*{words}"):
            g.execute({source: unfit, result: y}, None)
    packed = g.tensor_like(torch.zeros(3, 8, dtype=torch.uint8).view(torch.float4_e2m1fn_x2).T)
    assert (packed.get_dim(), packed.get_stride()) == ([16, 3], [1, 16])


def test_uid_of_an_unused_tensor_is_given_to_no_other():
    g = new_graph()
    unused, x = g.tensor([2], [1], name="unused", uid=1), g.tensor([2], [1])
    y = g.neg(x).set_output(True)
    g.build(MODES)
    result = np.zeros(2, np.float32)
    g.execute({x: np.float32([1, 2]), y: result, unused: np.float32([8, 9])}, None)
    assert result.tolist() == [-1, -2]
    unused.set_uid(x.get_uid())
    with pytest.raises(RuntimeError, match="unused"):
        g.build(MODES)


def test_errors_have_the_frontends_classes():
    g = new_graph()
    g.matmul(g.tensor([1, 2, 3], [6, 3, 1]), g.tensor([1, 4, 2], [8, 2, 1]), name="odd").set_output(
        True
    )
    with pytest.raises(ValueError, match="odd"):
        g.validate()
    g = new_graph()
    g.neg(g.tensor([2], [1], uid=5)).set_output(True).set_uid(5)
    with pytest.raises(RuntimeError, match="5"):
        g.build(MODES)
    with pytest.raises(RuntimeError, match="build"):
        describe_layer().execute(buffers(), None)
    with pytest.raises(cudnn.cudnnGraphNotSupportedError, match="CUDA graph"):
        built_layer().populate_cuda_graph(0, {}, 0, 0)


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda g: g.relu(np.zeros(2)), "tensor_like"),
        (lambda g: g.tensor([2.5], [1]), "dim"),
        (lambda g: g.tensor([2], [1], "float32"), "data type"),
        (lambda g: g.reduction(g.tensor([2], [1]), "ADD"), "reduction_mode"),
        (lambda g: g.build(cudnn.heur_mode.A), "list"),
        (lambda g: g.deselect_engines("name"), "list"),
        (lambda g: g.execute({"a": np.zeros(2)}, None), "tensors or uids"),
        (lambda g: g.execute([np.zeros(2)], None), "dict"),
        (lambda g: g.deserialize(7), "serialize"),
        (lambda g: g.tensor([2], [1], name=None), "string"),
        (lambda g: g.conv_fprop(None, None, pading=[1]), "conv_fprop.*pading"),
        (lambda g: cudnn.pygraph(kernel_cache={}), "create_kernel_cache"),
    ],
)
def test_argument_of_the_wrong_kind_is_explained(misuse, words):
    with pytest.raises(TypeError, match=words):
        misuse(describe_layer())


def test_overrides_hold_for_one_call():
    g = built_layer(is_dynamic_shape_enabled=True)
    overrides = {
        "override_uids": [A, Y],
        "override_shapes": [[1, 7, 8], [1, 7, 6]],
        "override_strides": [[56, 8, 1], [42, 6, 1]],
    }
    for execute in (g.execute, lambda *given, **more: g.execute_plan_at_index(*given, 0, **more)):
        pack = buffers(rows=7)
        execute(pack, None, **overrides)
        assert_right(pack)
    assert_runs(g)
    with pytest.raises(ValueError, match="'a'"):
        g.execute(buffers() | {Y: pack[Y]}, None, **overrides)
    with pytest.raises(ValueError, match="one entry for each"):
        g.execute(buffers(), None, override_uids=[A])


def test_key_ignores_shapes_only_when_they_are_dynamic():
    cache = cudnn.create_kernel_cache()
    assert built_layer().key() == built_layer().key() != built_layer(rows=5).key()
    assert built_layer(kernel_cache=cache).key() == built_layer(rows=5, kernel_cache=cache).key()
    restored = cudnn.create_kernel_cache()
    restored.deserialize(cache.serialize())
    assert_runs(built_layer(rows=9, kernel_cache=restored), rows=9)


@pytest.mark.parametrize("backend", ["", "hip"])
@pytest.mark.parametrize(
    ("variable", "value"), [("CROSSWARP_GRAPH_ARCH", "gfx924"), ("CROSSWARP_HIPBLASLT", "allways")]
)
def test_a_misspelt_setting_for_a_gpu_is_an_error(monkeypatch, backend, variable, value):
    monkeypatch.setenv("CROSSWARP_BACKEND", backend)
    monkeypatch.setenv("CROSSWARP_GRAPH_ARCH", "gfx942")
    monkeypatch.setenv(variable, value)
    with pytest.raises(RuntimeError, match=f"{variable}.*{value}"):
        built_layer()


def test_the_host_never_stands_in_for_a_described_gpu(monkeypatch):
    monkeypatch.delenv("CROSSWARP_BACKEND", raising=False)
    properties = cudnn.create_device_properties('{"arch": "gfx924"}')
    with pytest.raises(RuntimeError, match=r"in the device properties.*gfx924"):
        built_layer(device_property=properties)


def test_stored_plan_runs_by_uid():
    properties = cudnn.create_device_properties(cudnn.create_device_properties(0).serialize())
    original = built_layer(device_property=properties)
    data, handle = original.serialize(), cudnn.create_handle()
    assert type(data) is list
    for arguments in [(data,), (bytes(data),), (handle, data), (None, np.array(data))]:
        g = cudnn.pygraph()
        g.deserialize(*arguments)
        assert g.get_workspace_size() == original.get_workspace_size()
        assert g.get_behavior_notes() == original.get_behavior_notes()
        assert_runs(g)


def test_stored_json_builds_again():
    g = cudnn.pygraph()
    g.deserialize(repr(built_layer()))
    g.build(MODES)
    assert_runs(g)


def test_damaged_graph_is_refused_and_changes_nothing():
    g = built_layer()
    data = bytes(g.serialize())
    flipped = [data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(0, len(data), 37)]
    for damaged in [b"", data[:-1], data + b"x", "{}", repr(g)[:-9], *flipped]:
        with pytest.raises((ValueError, RuntimeError, cudnn.cudnnGraphNotSupportedError)):
            g.deserialize(damaged)
    assert_runs(g)


def test_threads_build_their_own_graphs_and_share_one():
    shared, cache = built_layer(), cudnn.create_kernel_cache()

    def work(seed):
        own = built_layer(rows=1 + seed, kernel_cache=cache)
        for _ in range(5):
            assert_runs(own, rows=1 + seed, seed=seed)
            assert_runs(shared, seed=seed)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))


@pytest.mark.parametrize("step", ["execute", "build_plans"])
def test_gil_is_released(step):
    """With forced switches put off, the other thread runs only if the call lets it."""
    g, pack, ready = built_layer(), buffers(), threading.Event()
    seen = SimpleNamespace(ran=False)
    other = threading.Thread(target=lambda: (ready.wait(), setattr(seen, "ran", True)))
    call = {"execute": lambda: g.execute(pack, None), "build_plans": g.build_plans}[step]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        other.start()
        ready.set()
        assert any(call() or seen.ran for _ in range(10**6))
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize("rows", [slice(None), slice(-1, None), slice(1, -1), slice(-9, 4)])
@pytest.mark.parametrize("height", [3, 6])
def test_a_slice_follows_an_overridden_shape(rows, height):
    g = new_graph(is_dynamic_shape_enabled=True)
    g.neg(g.slice(g.tensor([4, 3], [3, 1], uid=A), [rows, slice(None)])).set_output(True).set_uid(Y)
    g.build(MODES)
    x = np.arange(height * 3, dtype=np.float32).reshape(height, 3)
    y = np.zeros_like(x[rows])
    g.execute({A: x, Y: y}, None, None, [A], [[height, 3]], [[3, 1]])
    np.testing.assert_array_equal(y, -x[rows])


def test_a_graph_without_an_output_is_refused():
    g = new_graph()
    g.neg(g.tensor([3], [1]))
    with pytest.raises(ValueError, match="set_output"):
        g.build(MODES)
