"""cudnn.Graph: operations on arrays, and calls that allocate their outputs."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import crosswarp.cudnn as cudnn
import numpy as np
import pytest

TYPES = dict.fromkeys(["io_data_type", "intermediate_data_type", "compute_data_type"], np.float32)
X = np.arange(-3, 3, dtype=np.float32).reshape(1, 2, 3)
W = np.arange(12, dtype=np.float32).reshape(1, 3, 4)
EXPECTED = np.maximum(X @ W, 0)


def layer(**settings):
    with cudnn.Graph(**TYPES, **settings) as g:
        g.relu(g.matmul(X, B=W), name="act").set_output(True).set_uid(40)
    return g


def test_dict_call_adds_missing_outputs():
    arrays = {"matmul.0::0": X, "matmul.0::B": W}
    assert layer()(arrays) is arrays
    np.testing.assert_array_equal(arrays["act::OUT_0"], EXPECTED)


def test_keys_are_tensors_names_or_uids():
    with cudnn.Graph(**TYPES) as g:
        x, w = g.tensor_like(X), g.tensor_like(W, "weight")
        g.matmul(x, w).set_output(True).set_uid(9)
    given = np.zeros((1, 2, 4), np.float32)
    assert len(g({x: X, "weight": W, 9: given})) == 3
    np.testing.assert_array_equal(given, X @ W)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"handle": "auto"},
        {"workspace_alloc": False},
        {"heuristics": [cudnn.heur_mode.FALLBACK]},
    ],
)
def test_positional_call(settings):
    g = layer(inputs=[W, "matmul.0::0"], outputs=[40], **settings)
    np.testing.assert_array_equal(g(2 * W, X), 2 * EXPECTED)
    workspace = bytearray(g.get_workspace_size())
    np.testing.assert_array_equal(g(W, X, workspace=workspace, handle=None), EXPECTED)


def test_outputs_have_the_declared_layout_and_type():
    with cudnn.Graph(**TYPES) as g:
        gaps = g.neg(X).set_output(True).set_stride([40, 1, 8])
        bits = g.abs(X).set_output(True).set_data_type(cudnn.data_type.BFLOAT16)
        mask = g.cmp_eq(X, X).set_output(True).set_data_type(np.bool_)
        nibbles = g.identity(W).set_output(True).set_data_type(cudnn.data_type.FP4_E2M1)
        g.set_io_tuples([X, W], [gaps, bits, mask, nibbles])
    negated, absolute, equal, packed = g(X, W)
    assert negated.strides[1:] == (4, 32)
    np.testing.assert_array_equal(negated, -X)
    np.testing.assert_array_equal(absolute.view(np.uint16), abs(X).view(np.uint32) >> 16)
    assert equal.dtype == bool and equal.all()
    assert packed.shape == (1, 3, 2) and packed[0, 0].tolist() == [0x20, 0x54]


def test_torch_inputs_give_torch_outputs():
    torch = pytest.importorskip("torch")
    x = torch.tensor([[1.0, -2.0]], dtype=torch.bfloat16, requires_grad=True)
    with cudnn.Graph(
        io_data_type=x.dtype, compute_data_type=torch.float32, inputs=[x], outputs=["neg.0::OUT_0"]
    ) as g:
        g.neg(x).set_output(True)
    assert torch.equal(g(x), -x)


def test_sample_arrays_are_not_kept_and_temporaries_stay_distinct():
    with cudnn.Graph(**TYPES) as g:
        sample = X.copy()
        reference = weakref.ref(sample)
        total = g.neg(sample)
        del sample
        for _ in range(3):
            total = g.add(total, X.copy())
        total.set_output(True)
    gc.collect()
    assert reference() is None
    g.set_io_tuples(["neg.0::0", "add.0::1", "add.1::1", "add.2::1"], [total])
    np.testing.assert_array_equal(g(X, 2 * X, 4 * X, 8 * X), 13 * X)


def test_array_of_another_layout_gets_a_warning():
    g = layer(inputs=[X, W], outputs=[40])
    with pytest.warns(UserWarning, match="matmul.0::B.*strides"):
        g(X, np.asfortranarray(W))
    with pytest.warns(UserWarning, match="matmul.0::0.*dims"):
        g(np.concatenate([X, X], axis=-2), W)


def test_threads_do_not_share_a_workspace(monkeypatch):
    monkeypatch.setenv("CROSSWARP_BACKEND", "reference")
    g = layer(inputs=[X, W], outputs=[40])
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda factor: g(factor * X, W), range(64)))
    np.testing.assert_array_equal(results, [factor * EXPECTED for factor in range(64)])


@pytest.mark.parametrize(
    ("misuse", "error", "words"),
    [
        (lambda g: g.validate(), RuntimeError, "pygraph"),
        (lambda g: g.execute({}, None), RuntimeError, "pygraph"),
        (lambda g: g.relu(X), RuntimeError, "built"),
        (lambda g: g.__enter__(), RuntimeError, "already"),
        (lambda g: g.no_such_operation, AttributeError, "no_such_operation"),
        (lambda g: g({"matmul.0::0": X}), RuntimeError, "matmul.0::B"),
        (lambda g: g(X, W), ValueError, "set_io_tuples"),
        (lambda g: g.set_io_tuples([X], [40]), ValueError, "matmul.0::B"),
        (lambda g: g.set_io_tuples([X, X], [40]), ValueError, "duplicate"),
        (lambda g: g.set_io_tuples([X, "w"], [40]), ValueError, "'w'"),
        (lambda g: g.set_io_tuples([X, W], ["matmul.0::C"]), ValueError, "virtual"),
        (lambda g: g.set_io_tuples([X, W], [40]) or g(X), ValueError, "2 inputs"),
    ],
)
def test_misuse_is_explained(misuse, error, words):
    with pytest.raises(error, match=words):
        misuse(layer())


def test_exception_in_the_block_passes_through_and_builds_nothing():
    with pytest.raises(ValueError, match="twin"), cudnn.Graph(**TYPES) as g:
        g.relu(g.neg(X, name="twin"), name="twin")
    with pytest.raises(RuntimeError, match="not created"):
        g({})


def test_default_handle_lasts_until_it_is_destroyed():
    handle = cudnn.wrapper.get_default_handle(stream=5)
    assert cudnn.get_stream(handle) == 5
    assert cudnn.wrapper.get_default_handle() == handle
    cudnn.wrapper.destroy_default_handle()
    cudnn.wrapper.destroy_default_handle()
    assert cudnn.wrapper.get_default_handle() != handle
