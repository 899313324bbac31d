"""`crosswarp.rocm_platform`. Neither vLLM nor torch can be imported unless a test stands one in."""

import enum
import importlib
import logging
import os
import sys
from types import SimpleNamespace
from unittest import mock

import pytest
from system_trees import RX_7900

crosswarp = pytest.importorskip("crosswarp")

BACKENDS = "vllm.v1.attention.backends."
Mode = enum.Enum("Mode", "NONE PIECEWISE FULL FULL_DECODE_ONLY FULL_AND_PIECEWISE")


@pytest.fixture
def load(tree):
    """Imports the module afresh, on named GPUs or else on `tree`."""

    def import_afresh(gpus="", **variables):
        os.environ.update(variables, CROSSWARP_MACHINE=gpus, CROSSWARP_SYSROOT=str(tree.root))
        for name in [name for name in sys.modules if name.startswith("crosswarp.rocm_platform")]:
            del sys.modules[name]
        return importlib.import_module("crosswarp.rocm_platform")

    with mock.patch.dict(os.environ), mock.patch.dict(sys.modules, torch=None, amdsmi=None):
        yield import_afresh


@pytest.fixture
def aiter(tmp_path, monkeypatch):
    (tmp_path / "aiter.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("VLLM_ROCM_USE_AITER", "1")


def stand_in_for_torch():
    torch = sys.modules["torch"] = mock.Mock()
    torch.cuda.current_device.return_value = 0
    return torch


def warnings_in(caplog):
    return [record.message for record in caplog.records if record.levelno == logging.WARNING]


def test_import_needs_no_gpu_and_a_question_then_says_what_is_missing(load):
    rocm = load()
    assert rocm.RocmPlatform.device_count() == 0
    with pytest.raises(crosswarp.Error, match=r"no AMD GPU.*\n.*CROSSWARP_MACHINE"):
        rocm.on_gfx9()


def test_constants(load):
    platform = load().RocmPlatform()
    names = (
        "device_name device_type dispatch_key ray_device_key dist_backend device_control_env_var"
    )
    values = "rocm cuda CUDA GPU nccl CUDA_VISIBLE_DEVICES"
    assert [getattr(platform, name) for name in names.split()] == values.split()
    assert platform.opaque_attention_op() is True
    assert platform.support_hybrid_kv_cache() is platform.support_static_graph_mode() is True
    assert platform.get_punica_wrapper() == "vllm.lora.punica_wrapper.punica_gpu.PunicaWrapperGPU"
    assert platform.get_device_communicator_cls() == (
        "vllm.distributed.device_communicators.cuda_communicator.CudaCommunicator"
    )
    assert platform.get_static_graph_wrapper_cls() == "vllm.compilation.cuda_graph.CUDAGraphWrapper"
    assert platform.is_rocm() and platform.is_cuda_alike() and not platform.is_cuda()
    assert platform.supported_dtypes == ["bfloat16", "float16", "float32"]


def test_models_pass_unless_they_are_added_to_a_table(load, caplog):
    rocm = load()
    rocm.RocmPlatform.verify_model_arch("Llama")
    assert not caplog.text
    rocm._ROCM_PARTIALLY_SUPPORTED_MODELS["Llama"] = "it has no window"
    rocm.RocmPlatform.verify_model_arch("Llama")
    assert "it has no window" in warnings_in(caplog)[0]
    rocm._ROCM_UNSUPPORTED_MODELS.append("Llama")
    with pytest.raises(ValueError, match="Llama does not run"):
        rocm.RocmPlatform.verify_model_arch("Llama")


@pytest.mark.parametrize(
    ("hip", "cuda", "after"),
    [("1", None, "1"), ("1", "", "1"), ("", None, ""), ("1", "1", "1"), (None, "2", "2")],
)
def test_import_copies_hips_variable_and_not_the_reverse(load, hip, cuda, after):
    given = {"HIP_VISIBLE_DEVICES": hip, "CUDA_VISIBLE_DEVICES": cuda}
    load(**{name: value for name, value in given.items() if value is not None})
    assert [os.environ.get(name) for name in given] == [hip, after]


@pytest.mark.parametrize("hip", ["0", ""])
def test_import_refuses_variables_that_differ(load, hip):
    with pytest.raises(AssertionError, match="set only one"):
        load(HIP_VISIBLE_DEVICES=hip, CUDA_VISIBLE_DEVICES="1")


def test_missing_extensions_only_warn(load, caplog):
    sys.modules["vllm"] = None
    load().RocmPlatform.import_kernels()
    assert [line.split()[2] for line in warnings_in(caplog)] == [
        "vllm._C:",
        "vllm._rocm_C:",
        "vllm._C:",
    ]


def test_on_functions_keep_the_current_gpu_and_the_others_read_the_first(load):
    rocm = load("MI300X,RX 9070 XT")
    platform = rocm.RocmPlatform
    platform.set_device("cuda:1")
    assert (rocm.on_gfx1x(), rocm.on_gfx9(), rocm.on_gfx942()) == (True, False, False)
    assert (platform.is_navi(), platform.is_fp8_fnuz(), platform.supports_mx()) == (
        False,
        True,
        False,
    )
    assert platform.supports_fp8() and platform.use_custom_allreduce()
    assert platform.fp8_dtype() == "float8_e4m3fnuz"
    platform.set_device(0)
    assert (rocm.on_gfx1x(), rocm.on_mi3xx(), rocm.on_gfx950()) == (True, True, False)
    with pytest.raises(crosswarp.Error, match="device_id 2"):
        platform.set_device(2)
    with pytest.raises(ValueError, match="not a GPU"):
        platform.set_device("cpu")


def test_paged_attention_reads_its_variable(load):
    shape = ("float16", 128, 16, 8, 4096, (-1, -1), "auto")
    paged = load("gfx1100").use_rocm_custom_paged_attention
    assert (paged(*shape), paged(*shape, object()), paged(*shape, sinks=0)) == (True, False, False)
    assert not load("gfx1100", VLLM_ROCM_CUSTOM_PAGED_ATTN="0").use_rocm_custom_paged_attention(
        *shape
    )


@pytest.mark.parametrize(
    ("selected", "layer", "path"),
    [
        (None, {}, "triton_attn.TritonAttentionBackend"),
        ("ROCM_ATTN", {}, "rocm_attn.RocmAttentionBackend"),
        ("FLEX_ATTENTION", {}, "flex_attention.FlexAttentionBackend"),
        ("ROCM_AITER_FA", {}, "rocm_aiter_fa.AiterFlashAttentionBackend"),
        ("ROCM_AITER_UNIFIED_ATTN", {}, "rocm_aiter_unified_attn.RocmAiterUnifiedAttentionBackend"),
        (None, {"use_mla": True, "block_size": None}, "mla.triton_mla.TritonMLABackend"),
        (None, {"use_mla": True}, "mla.rocm_aiter_mla.AiterMLABackend"),
        ("ROCM_AITER_TRITON_MLA", {"use_mla": True}, "mla.aiter_triton_mla.AiterTritonMLABackend"),
        (None, {"use_sparse": True}, "mla.rocm_aiter_mla_sparse.ROCMAiterMLASparseBackend"),
    ],
)
def test_attention_backend_is_a_class_path_and_is_logged(load, caplog, selected, layer, path):
    caplog.set_level(logging.INFO)
    rocm = load("MI300X")
    config = rocm.AttentionSelectorConfig(128, "float16", None, 1)._replace(**layer)
    backend = selected and rocm.AttentionBackendEnum[selected]
    assert rocm.RocmPlatform.get_attn_backend_cls(backend, config) == BACKENDS + path
    assert "attention backend" in caplog.text


def test_loaded_vllm_gives_its_config_and_its_own_enum(load):
    rocm = load("MI300X")
    config = SimpleNamespace(attention_config=SimpleNamespace(use_prefill_decode_attention=True))
    sys.modules["vllm.config"] = SimpleNamespace(get_current_vllm_config_or_none=lambda: config)
    layer = rocm.AttentionSelectorConfig(128, "float16", "auto", 16)
    assert "RocmAttention" in rocm.RocmPlatform.get_attn_backend_cls(None, layer)
    assert "Triton" in rocm.RocmPlatform.get_attn_backend_cls(None, layer, prefill_decode=False)
    theirs = enum.Enum("AttentionBackendEnum", "TORCH_SDPA")
    sys.modules[BACKENDS + "registry"] = SimpleNamespace(AttentionBackendEnum=theirs)
    assert rocm.RocmPlatform.get_vit_attn_backend(72, "float16") is theirs.TORCH_SDPA


def test_vit_backend_finds_installed_modules(load, tmp_path, monkeypatch):
    (tmp_path / "flash_attn/flash_attn_triton_amd").mkdir(parents=True)
    monkeypatch.syspath_prepend(tmp_path)
    rocm = load("gfx1100", FLASH_ATTENTION_TRITON_AMD_ENABLE="TRUE")
    platform = rocm.RocmPlatform
    supported = platform.get_supported_vit_attn_backends()
    assert [each.name for each in supported] == ["FLASH_ATTN", "ROCM_AITER_FA", "TORCH_SDPA"]
    assert rocm.flash_attn_triton_available()
    assert platform.get_vit_attn_backend(72, "bfloat16") is supported[0]
    with pytest.raises(AssertionError, match="ViT"):
        platform.get_vit_attn_backend(72, "bfloat16", rocm.AttentionBackendEnum.ROCM_ATTN)


def test_device_names(load, tree):
    names = {0x74A0: "MI300A", 0x74A1: "MI300X", 0x74B5: "MI300X", 0x74A2: "MI308X"}
    names |= {0x74A5: "MI325X", 0x74B9: "MI325X", 0x74A9: "MI300X_HF", 0x74BD: "MI300X_HF"}
    for node, pci_id in enumerate([*names, 0x744C, 0x740F], start=1):
        tree.amd_gpu(node, device_id=pci_id)
    name_of = load().RocmPlatform.get_device_name
    assert [name_of(i) for i in range(8)] == [f"AMD_Instinct_{name}" for name in names.values()]
    assert (name_of(8), name_of(9)) == ("AMD_Radeon_RX7900XTX", "AMD Instinct MI210")
    os.environ["CUDA_VISIBLE_DEVICES"] = "8,3"
    assert (name_of(), name_of(1)) == ("AMD_Radeon_RX7900XTX", "AMD_Instinct_MI308X")
    with pytest.raises(IndexError):
        name_of(2)


def test_name_of_the_wrong_gpu_is_warned_of(load, tree, caplog):
    tree.amd_gpu(1)
    tree.amd_gpu(2, **RX_7900)
    platform = load(ROCR_VISIBLE_DEVICES="1", HIP_VISIBLE_DEVICES="0").RocmPlatform
    assert platform.get_device_name() == "AMD_Instinct_MI300X"
    assert "the program runs on" in caplog.text


def test_variables_of_this_process_do_not_hide_a_named_gpu(load):
    platform = load("MI325X", HIP_VISIBLE_DEVICES="3").RocmPlatform
    assert (platform.get_device_name(), platform.device_count()) == ("AMD_Instinct_MI325X", 1)


def test_full_connection_needs_one_xgmi_hop_between_each_pair(load, tree, caplog):
    for node in range(1, 6):
        tree.amd_gpu(node)
    for first, second, kind in ((1, 2, 11), (1, 3, 11), (2, 3, 11), (1, 4, 2)):
        tree.amd_link(first, second, kind)
    tree.amd_link(2, 4, 11, "p2p_links")
    connected = load(HIP_VISIBLE_DEVICES="4").RocmPlatform.is_fully_connected
    assert connected([]) and connected([4]) and connected([2, 0, 1])
    assert not connected([0, 3]) and not connected([1, 3]) and not caplog.text
    assert not connected([0, 4]) and "no known link" in caplog.text
    with pytest.raises(IndexError):
        connected([0, 5])


def test_amdsmi_context_shuts_down_after_a_failure(load):
    amdsmi = sys.modules["amdsmi"] = mock.Mock()
    with pytest.raises(ZeroDivisionError):
        load().with_amdsmi_context(divmod)(1, 0)
    assert amdsmi.mock_calls == [mock.call.amdsmi_init(), mock.call.amdsmi_shut_down()]


def test_capability_memory_and_count_come_from_the_driver(load, tree):
    tree.amd_gpu(1)
    tree.amd_gpu(2, banks=[(1, 24 << 30)], **RX_7900)
    tree.write({"sys/bus/pci/devices/0000:02:00.0/mem_info_vram_used": "4096\n"})
    platform = load().RocmPlatform
    assert platform.get_device_capability().to_int() == 94
    assert platform.get_device_capability(1) == (11, 0)
    assert platform.has_device_capability(94) and not platform.has_device_capability((9, 5))
    assert platform.is_device_capability(110, 1) and platform.is_device_capability_family(90)
    assert (platform.get_device_total_memory(1), platform.device_count()) == (24 << 30, 2)
    os.environ["CUDA_VISIBLE_DEVICES"] = "1"
    assert (platform.device_count(), platform.device_id_to_physical_device_id(0)) == (1, 1)
    assert platform.get_current_memory_usage() == 4096


def test_torch_with_a_gpu_is_used_for_the_device_and_its_memory(load):
    torch = stand_in_for_torch()
    torch.cuda.mem_get_info.return_value = (30, 100)
    platform = load("MI300X").RocmPlatform()
    platform.set_device("cuda:0")
    assert platform.get_current_memory_usage("cuda:0") == 70
    torch.cuda.set_device.assert_called_once_with("cuda:0")
    torch.cuda.reset_peak_memory_stats.assert_called_once_with("cuda:0")
    assert platform.fp8_dtype() is torch.float8_e4m3fnuz
    assert platform.empty_cache is torch.cuda.empty_cache


def test_gpu_that_only_torch_sees_is_used(load):
    stand_in_for_torch().cuda.get_device_properties().gcnArchName = "gfx803"
    platform = load().RocmPlatform
    assert platform.get_device_capability() == (8, 0)
    platform.check_if_supports_dtype("bfloat16")
    sys.modules["torch"].cuda.get_device_properties().gcnArchName = "gfx701"
    sys.modules["torch"].cuda.get_device_name.return_value = "Hawaii"
    platform.check_if_supports_dtype("float16")
    with pytest.raises(ValueError, match=r"Hawaii.* 7\.0.*--dtype=half"):
        platform.check_if_supports_dtype("bfloat16")


def test_quantization(load, caplog):
    methods = (
        "awq awq_marlin gptq gptq_marlin fp8 compressed-tensors fbgemm_fp8 gguf quark ptpc_fp8"
    )
    methods += " mxfp4 petit_nvfp4 torchao"
    assert load("gfx1100").RocmPlatform.supported_quantization == [*methods.split(), "bitsandbytes"]
    platform = load("MI300X", VLLM_USE_TRITON_AWQ="0").RocmPlatform
    assert platform.supported_quantization == methods.split()
    with pytest.raises(ValueError, match="bitsandbytes"):
        platform.verify_quantization("bitsandbytes")
    assert os.environ["VLLM_USE_TRITON_AWQ"] == "0"
    platform.verify_quantization("awq")
    platform.verify_quantization("awq")
    assert len(warnings_in(caplog)) == 1
    os.environ["VLLM_USE_TRITON_AWQ"] = "0"
    platform.supported_quantization.append("of a plug-in")
    platform.verify_quantization("of a plug-in")
    assert os.environ["VLLM_USE_TRITON_AWQ"] == "1"


def updated(rocm, mode=Mode.NONE, block_size=None, operators=(), **parallel):
    sizes = {"decode_context_parallel_size": 1, "prefill_context_parallel_size": 1}
    config = SimpleNamespace(
        cache_config=SimpleNamespace(block_size=block_size),
        compilation_config=SimpleNamespace(cudagraph_mode=mode, custom_ops=(ops := [*operators])),
        parallel_config=SimpleNamespace(**sizes | {"worker_cls": "auto"} | parallel),
    )
    rocm.RocmPlatform.check_and_update_config(config)
    assert config.compilation_config.custom_ops is ops
    return SimpleNamespace(
        **{k: v for part in vars(config).values() for k, v in vars(part).items()}
    )


@pytest.mark.parametrize("size", ["decode_context_parallel_size", "prefill_context_parallel_size"])
@pytest.mark.parametrize("mode", Mode)
def test_context_parallelism_rules_out_full_graphs(load, caplog, mode, size):
    rocm = load("MI300X")
    assert updated(rocm, mode).cudagraph_mode is mode
    is_full = mode.name.startswith("FULL")
    assert updated(rocm, mode, **{size: 2}).cudagraph_mode is (Mode.PIECEWISE if is_full else mode)
    assert len(warnings_in(caplog)) == is_full


def test_block_size_and_worker_are_set_only_if_open(load, caplog):
    rocm = load("gfx1100", VLLM_ROCM_USE_AITER_UNIFIED_ATTENTION="1")
    config = updated(rocm)
    assert (config.block_size, config.worker_cls) == (16, "vllm.v1.worker.gpu_worker.Worker")
    os.environ["VLLM_ROCM_USE_AITER"] = "1"
    config = updated(rocm, block_size=32, worker_cls="mine")
    assert (config.block_size, config.worker_cls, caplog.text) == (32, "mine", "")
    assert updated(rocm).block_size == 64 and "64" in caplog.text


@pytest.mark.parametrize(
    ("switched", "before", "after"),
    [
        ("", "", "+rms_norm +quant_fp8 +grouped_topk"),
        ("", "-rms_norm -quant_fp8 -grouped_topk", "-rms_norm -quant_fp8 -grouped_topk"),
        ("", "+rms_norm +grouped_topk", "+rms_norm +grouped_topk +rms_norm +quant_fp8"),
        ("RMSNORM=0 LINEAR=0 MOE=0", "a,b% +sparse_attn_indexer", "a,b% +sparse_attn_indexer"),
        ("FUSION_SHARED_EXPERTS=1 LINEAR=0", "-grouped_topk", "+rms_norm +grouped_topk"),
        ("FUSION_SHARED_EXPERTS=1 LINEAR=0 MOE=0", "-grouped_topk", "-grouped_topk +rms_norm"),
    ],
)
def test_custom_operators(load, aiter, caplog, switched, before, after):
    variables = dict(f"VLLM_ROCM_USE_AITER_{word}".split("=") for word in switched.split())
    operators = updated(load("MI300X", **variables), operators=before.split()).custom_ops
    assert operators == [*after.split(), "+sparse_attn_indexer"]
    assert bool(warnings_in(caplog)) == ("-grouped_topk" in before and "-grouped_topk" not in after)
    assert updated(load("gfx1100")).custom_ops == ["+sparse_attn_indexer"]
