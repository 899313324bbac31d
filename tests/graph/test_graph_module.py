"""crosswarp.cudnn as a module: its names, signatures, handles, decorators and `install`."""

import inspect
import json
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path
from types import SimpleNamespace

import crosswarp.cudnn as cudnn
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
TAIL = " compute_data_type=NOT_SET name=''"
CLIPS = " negative_slope=None lower_clip=None upper_clip=None"
MASKS = " use_padding_mask=False seq_len_q=None seq_len_kv=None"
CAUSAL = " use_causal_mask=False use_causal_mask_bottom_right=False"
BAND = (
    " sliding_window_length=None diagonal_alignment=TOP_LEFT diagonal_band_left_bound=None"
    " diagonal_band_right_bound=None dropout=None rng_dump=None"
)
PAGES = (
    " paged_attention_k_table=None paged_attention_v_table=None paged_attention_max_seq_len_kv=None"
)
OVERRIDES = " handle=None override_uids=None override_shapes=None override_strides=None"

# The positional parameters of the cuDNN frontend 1.18, with their defaults.
SIGNATURES = {
    "__init__": "name='test_graph' io_data_type=NOT_SET intermediate_data_type=NOT_SET"
    " compute_data_type=NOT_SET handle=None sm_count=None sm_version=None kernel_cache=None"
    " device_property=None is_dynamic_shape_enabled=False",
    "tensor _make_tensor": "dim stride data_type=NOT_SET is_virtual=False is_pass_by_value=False"
    " ragged_offset=None reordering_type=NONE name='' uid=-1",
    "tensor_like reshape": "input name=''",
    "add sub mul div add_square logical_and logical_or": "a b" + TAIL,
    "min max pow mod": "input0 input1" + TAIL,
    "bias": "input bias" + TAIL,
    "scale": "input scale" + TAIL,
    "cmp_eq cmp_neq cmp_gt cmp_ge cmp_lt cmp_le": "input comparison" + TAIL,
    "binary_select": "input0 input1 mask" + TAIL,
    "gen_index": "input axis" + TAIL,
    "identity neg abs ceil floor sqrt rsqrt reciprocal exp log erf sin cos tan logical_not tanh"
    " sigmoid elu gelu gelu_approx_tanh softplus genstats": "input" + TAIL,
    "tanh_backward sigmoid_backward elu_backward gelu_backward gelu_approx_tanh_backward"
    " softplus_backward": "loss input" + TAIL,
    "relu": "input" + CLIPS + TAIL,
    "relu_backward": "loss input" + CLIPS + TAIL,
    "leaky_relu": "input negative_slope" + TAIL,
    "leaky_relu_backward": "loss input negative_slope" + TAIL,
    "swish": "input swish_beta=None" + TAIL,
    "swish_backward": "loss input compute_data_type=NOT_SET swish_beta=None name=''",
    "reduction": "input mode" + TAIL,
    "matmul": "A B compute_data_type=NOT_SET padding=0.0 name=''",
    "moe_grouped_matmul": "token weight first_token_offset token_index=None token_ks=None mode=NONE"
    " compute_data_type=FLOAT top_k=0 name=''",
    "slice": "input slices=()" + TAIL,
    "block_scale_quantize": "input block_size axis=None transpose=False" + TAIL,
    "block_scale_dequantize": "input descale block_size is_negative_scale=False" + TAIL,
    "layernorm instancenorm": "norm_forward_phase input scale bias epsilon" + TAIL,
    "rmsnorm adalayernorm": "norm_forward_phase input scale bias=None epsilon=None" + TAIL,
    "batchnorm": "input scale bias in_running_mean in_running_var epsilon momentum peer_stats=()"
    + TAIL,
    "batchnorm_inference": "input mean inv_variance scale bias" + TAIL,
    "layernorm_backward adalayernorm_backward": "grad input scale mean inv_variance" + TAIL,
    "instancenorm_backward": "grad input scale mean=None inv_variance=None" + TAIL,
    "batchnorm_backward": "grad input scale mean inv_variance peer_stats=()" + TAIL,
    "rmsnorm_backward": "grad input scale inv_variance has_dbias" + TAIL,
    "sdpa scaled_dot_product_flash_attention": "q k v is_inference=None attn_scale=None bias=None"
    f" block_mask=None use_alibi_mask=False{MASKS}{CAUSAL}{BAND}{PAGES}{TAIL} score_mod=None"
    " generate_stats=None implementation=AUTO score_max=None score_sum_exp=None",
    "sdpa_backward scaled_dot_product_flash_attention_backward": "q k v o dO stats attn_scale=None"
    f" bias=None dBias=None use_alibi_mask=False{MASKS} max_total_seq_len_q=None"
    f" max_total_seq_len_kv=None{CAUSAL}{BAND} use_deterministic_algorithm=False{TAIL}",
    "sdpa_fp8": "q k v descale_q descale_k descale_v descale_s scale_s scale_o is_inference=None"
    f" attn_scale=None bias=None use_alibi_mask=False{MASKS}{CAUSAL} sliding_window=None"
    " diagonal_alignment=TOP_LEFT left_bound=None right_bound=None dropout=None rng_dump=None"
    f"{PAGES}{TAIL} fn=None generate_stats=None score_max=None score_sum_exp=None",
    "sdpa_fp8_backward": "q k v o dO stats descale_q descale_k descale_v descale_o descale_dO"
    " descale_s descale_dP scale_s scale_dQ scale_dK scale_dV scale_dP attn_scale=None"
    f"{MASKS}{CAUSAL} use_deterministic_algorithm=False dropout=None{TAIL}",
    "build_plans": "policy=HEURISTICS_CHOICE",
    "build_plan_at_index get_plan_name_at_index get_workspace_size_plan_at_index": "index",
    "query_tensor_attributes_of_uid": "uid",
    "execute": "tensor_to_device_buffer workspace=None" + OVERRIDES,
    "execute_plan_at_index": "tensor_to_device_buffer workspace index" + OVERRIDES,
}


def python(*arguments):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def spelling(parameter):
    if parameter.default is parameter.empty:
        return parameter.name
    return f"{parameter.name}={getattr(parameter.default, 'name', repr(parameter.default))}"


def test_each_call_has_the_frontends_parameters():
    for methods, expected in SIGNATURES.items():
        for method in methods.split():
            _, *parameters = inspect.signature(getattr(cudnn.pygraph, method)).parameters.values()
            positional = [each for each in parameters if each.kind is not each.KEYWORD_ONLY]
            assert " ".join(map(spelling, positional)) == expected, method


def test_enumerations_have_the_librarys_names_and_values():
    header = (ROOT / "include/crosswarp/graph/enums.h").read_text()
    blocks = [part.split(")")[0] for part in header.split("\nCROSSWARP_NAMED_ENUM(")[1:]]
    lists = [block.replace(",", " ").split()[1:] for block in blocks]
    kinds = [each for each in vars(cudnn).values() if hasattr(each, "__members__")]
    assert len(kinds) == 13
    for kind in kinds:
        members = {(int(member), member.name) for member in kind}
        assert any(members ^ set(enumerate(names)) <= {(0, "NOT_SET")} for names in lists), kind
    assert str(cudnn.data_type.HALF) == "data_type.HALF"
    assert cudnn.heur_mode.A  # Its value is 0, and clients write `mode or default`.


def test_versions():
    assert cudnn.__version__ == "1.18.0"
    major, minor, patch = map(int, cudnn.backend_version_string().split("."))
    assert cudnn.backend_version() == 10000 * major + 100 * minor + patch >= 91900


def test_each_handle_keeps_its_stream_until_it_is_destroyed():
    first, second = cudnn.create_handle(), cudnn.create_handle()
    cudnn.set_stream(handle=first, stream=1234)
    assert (cudnn.get_stream(first), cudnn.get_stream(second)) == (1234, 0)
    cudnn.destroy_handle(first)
    for use in (cudnn.get_stream, cudnn.destroy_handle, lambda h: cudnn.pygraph(handle=h)):
        with pytest.raises(RuntimeError, match="destroyed"):
            use(first)
    cudnn.destroy_handle(second)


def test_private_names_that_clients_use():
    array = np.zeros(4, np.float32)
    assert cudnn._library_device_pointer(array[1:]) == array.ctypes.data + 4
    assert cudnn._library_device_pointer(77) == 77
    assert cudnn._pybind_module._get_data_ptr(array) == array.ctypes.data
    assert cudnn.datatypes._library_type(np.float16) is cudnn._compiled_module.data_type.HALF
    assert cudnn.datatypes._library_type(array.dtype) is cudnn.data_type.FLOAT
    assert not cudnn._is_torch_tensor(array)
    for name in cudnn.symbols_to_import:
        assert getattr(cudnn, name) is getattr(cudnn._pybind_module, name)
    assert cudnn.cudnnGraphNotSupportedError.__bases__ == (Exception,)
    with pytest.raises(TypeError, match="complex64"):
        cudnn._library_type(np.complex64)


def test_types_convert_to_cutlass_where_it_is_installed(monkeypatch):
    convert = cudnn.datatypes._convert_to_cutlass_data_type
    monkeypatch.setitem(sys.modules, "cutlass", None)
    assert convert(np.uint8) is None
    cutlass = SimpleNamespace(Numeric=int, Uint8="bytes", Float4E2M1FN="nibbles")
    monkeypatch.setitem(sys.modules, "cutlass", cutlass)
    assert (convert(np.uint8), convert(np.uint8, True), convert(bool)) == ("bytes", "nibbles", bool)
    with pytest.raises(ValueError, match="float16"):
        convert(np.float16)


def test_lazy_names_load_and_unknown_ones_do_not():
    assert cudnn.GemmAmaxSm100 is cudnn.gemm_amax.GemmAmaxSm100
    assert cudnn.GroupedGemmSwigluSm100 is cudnn.grouped_gemm.GroupedGemmSwigluSm100
    assert all(getattr(cudnn, name) is not None for name in dir(cudnn) if name[0] != "_")
    with pytest.raises(AttributeError, match="no_such_name"):
        _ = cudnn.no_such_name


def test_tensor_setters_chain_and_getters_answer():
    values = {
        "name": 'a "b"',
        "data_type": cudnn.data_type.INT8,
        "dim": [2, 3],
        "stride": [1, 2],
        "is_virtual": True,
        "is_pass_by_value": True,
        "uid": 2**40,
        "reordering_type": cudnn.tensor_reordering.F8_128x4,
        "alignment": 64,
    }
    tensor = cudnn.tensor()
    for field, value in values.items():
        assert getattr(tensor, f"set_{field}")(value) is tensor
    assert {field: getattr(tensor, f"get_{field}")() for field in values} == values
    assert tensor.set_vector_count_and_dimension(4, 1).set_output(True) is tensor
    assert (tensor.get_vector_count(), tensor.get_vector_dimension()) == (4, 1)
    assert json.loads(repr(tensor))["name"] == 'a "b"'
    copy = cudnn.pygraph().tensor_like(tensor, "copy")
    assert (copy.get_dim(), copy.get_uid(), copy.get_name()) == ([2, 3], 0, "copy")
    assert len({tensor, copy}) == 2


def test_tensor_like_takes_only_a_single_element_for_a_scalar():
    g = cudnn.pygraph()
    view = g.tensor_like(np.zeros((4, 6), np.float16).T[::2])
    assert (view.get_dim(), view.get_stride()) == ([3, 4], [2, 6])
    assert view.get_data_type() is cudnn.data_type.HALF
    assert not view.get_is_pass_by_value()
    assert g.tensor_like(np.zeros((1, 1), np.float32)).get_is_pass_by_value()


def test_jit_builds_once_what_graph_cache_keeps():
    made = []

    @cudnn.jit(heur_modes=cudnn.heur_mode.A)
    @cudnn.graph_cache(key_fn=lambda size: size, maxsize=2)
    def negation(size):
        made.append(size)
        with cudnn.graph(None) as (g, tensors):
            tensors.append(g.tensor([size], [1]))
            return g, [*tensors, g.neg(tensors[0]).set_output(True)]

    g, (x, y) = negation(3)
    assert negation(3) == (g, [x, y])
    result = np.zeros(3, np.float16)
    g.execute({x: np.float16([1, 2, 3]), y: result}, None)
    assert result.tolist() == [-1, -2, -3]
    for size in (4, 3, 5, 4, 3):
        negation(size)
    assert made == [3, 4, 5, 3]


def test_library_search_names_what_it_tried(tmp_path, monkeypatch):
    monkeypatch.setattr(sysconfig, "get_path", lambda name: str(tmp_path))
    folder = tmp_path / "nvidia/cudnn_jit/lib"
    folder.mkdir(parents=True)
    (folder / "libcudnn.so.9").write_text("not a library")
    cudnn._dlopen_cudnn()
    with pytest.raises(OSError, match=r"nvidia/cudnn/lib/libcudnn.*cudnn_jit/lib/libcudnn\.so\.9"):
        cudnn.load_cudnn()
    (folder / "libcudnn.so.8").write_text("")
    with pytest.raises(RuntimeError, match="several"):
        cudnn._dlopen_cudnn()


def test_install_gives_one_set_of_modules_and_needs_no_array_library():
    script = """
        import array, sys, types
        sys.modules.update(numpy=None, torch=None, cudnn=types.ModuleType("cudnn"))
        import crosswarp.cudnn
        try:
            crosswarp.cudnn.install()
        except RuntimeError as error:
            print(str(error)[:15])
        del sys.modules["cudnn"]
        crosswarp.cudnn.install()
        crosswarp.cudnn.install()

        import cudnn, cudnn.graph, cudnn.gemm_amax
        from cudnn.wrapper import Graph
        assert cudnn is crosswarp.cudnn and Graph is cudnn.Graph and callable(cudnn.graph)
        assert sys.modules["cudnn.gemm_amax"] is sys.modules["crosswarp.cudnn.gemm_amax"]
        try:
            import cudnn.no_such_module
        except ModuleNotFoundError as error:
            print(error.name)

        x, y = array.array("f", [4, 9]), array.array("f", [0, 0])
        g = cudnn.pygraph(compute_data_type=cudnn.data_type.FLOAT)
        X = g.tensor_like(x)
        Y = g.sqrt(X).set_output(True).set_data_type(cudnn.data_type.FLOAT)
        g.build([cudnn.heur_mode.A])
        g.execute({X: x, Y: y}, None)
        print(y.tolist())
    """
    lines = python("-c", textwrap.dedent(script)).splitlines()
    assert lines == ["another 'cudnn'", "cudnn.no_such_module", "[2.0, 3.0]"]


def test_unedited_program_runs_under_the_module(tmp_path):
    (tmp_path / "client.py").write_text("import cudnn, sys; print(cudnn.__name__, sys.argv[1:])")
    printed = python("-m", "crosswarp.cudnn", tmp_path / "client.py", "--size", "3")
    assert printed == "crosswarp.cudnn ['--size', '3']\n"


def test_example_runs():
    assert "matches numpy" in python(ROOT / "examples/graph/attention.py")


def test_code_in_the_guide_runs():
    text = (ROOT / "docs/graph.md").read_text()
    blocks = [part.split("```")[0] for part in text.split("```python\n")[1:]]
    assert len(blocks) > 3
    python("-c", "\n".join(blocks))
