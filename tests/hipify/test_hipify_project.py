"""hipify(): which files are converted, into what, and what it reports."""

import json
import subprocess
import sys

import pytest
from crosswarp import Error
from crosswarp import hipify_python as hp
from support import snapshot, write_tree

CRUMB = hp.HIPIFY_C_BREADCRUMB
OK, SAME, DONE = "[ok]", "[skipped, no changes]", "[skipped, already hipified]"


def text_of(path):
    return path.read_text().removeprefix(CRUMB)


def test_statuses_progress_and_a_second_run(convert, tmp_path, capsys):
    files = {
        "k.cu": '#include "a.h"\n#include "b.h"\nvoid f() { k<<<1, 2>>>(std::max(a, b)); }\n',
        "a.h": "cudaStream_t s;\n",
        "b.h": "int b;\n",
    }
    only = {"extra_files": ["k.cu", "k.cu"], "hipify_extra_files_only": True}
    results = convert(files, show_detailed=True, **only)
    assert results == {"a.h": ("a_hip.h", OK), "b.h": ("b.h", SAME), "k.cu": ("k.hip", OK)}
    assert (tmp_path / "k.hip").read_text() == CRUMB + (
        '#include "hip/hip_runtime.h"\n#include "a_hip.h"\n#include "b.h"\n'
        "void f() { hipLaunchKernelGGL((k), dim3(1), dim3(2), 0, 0, ::max(a, b)); }\n"
    )
    out, err = capsys.readouterr()
    assert out.replace(f"{tmp_path}/", "") == (
        f"a.h -> a_hip.h {OK}\nb.h -> b.h {SAME}\nk.cu -> k.hip {OK}\n"
        "Total number of unsupported CUDA function calls: 0\n\n\n"
        "Total number of replaced kernel launches: 1\n"
    )
    assert err == "\033[92mSuccessfully preprocessed all matching files.\033[0m\n"

    assert convert({"a.h": "cudaEvent_t s;\n"}, show_progress=False) == {
        "a.h": ("a_hip.h", OK),
        "a_hip.h": (None, "[ignored, input is hipified output]"),
        "b.h": ("b.h", SAME),
        "k.cu": ("k.hip", DONE),
    }
    assert text_of(tmp_path / "a_hip.h") == "hipEvent_t s;\n"
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("cuda", "hip"),
    [
        ("cudaFree", "hipFree"),
        ("cudaFree cudaFree,my_cudaFree", "hipFree hipFree,my_cudaFree"),
        ("cub::Mine c10::cuda::compat::abs", "hipcub::Mine c10::hip::compat::abs"),
        ("at::cuda::getCurrentCUDAStream()", "at::hip::getCurrentHIPStreamMasqueradingAsCUDA()"),
        ("USE_CUDA AT_CUDA_CHECK kCUDA is_cuda", "USE_ROCM AT_CUDA_CHECK kCUDA is_cuda"),
        ("CUDA_LAUNCH_BLOCKING=1 cuda.h", "AMD_SERIALIZE_KERNEL=3 cuda.h"),
        ("#  include<cuda.h>", "#  include<hip/hip_runtime.h>"),
        ("#include <ATen/cuda/CUDAContext.h>", "#include <ATen/hip/HIPContext.h>"),
        (
            "#include <c10/cuda/CUDAGuard.h>",
            "#include <ATen/hip/impl/HIPGuardImplMasqueradingAsCUDA.h>",
        ),
        ('#define THC_GENERIC_FILE "THC/THCa.h"', '#define THC_GENERIC_FILE "THH/THHa.h"'),
    ],
)
def test_names_without_torch(convert, tmp_path, cuda, hip):
    convert({"a.cpp": cuda})
    assert text_of(tmp_path / "a_hip.cpp") == hip


def test_pytorchs_own_tree_has_three_maps(convert, tmp_path):
    text = "CUBLAS_OP_N MyCUDAThing CUDA_KERNEL_ASSERT\n"
    files = dict.fromkeys(["torch/a.cpp", "aten/sparse/b.cpp", "ops/c_gpu.cc", "ops/d.cc"], text)
    files["torch/CMakeLists.txt"] = "CUDA a.cu b.cuh THC"
    results = convert(files, is_pytorch_extension=False, extra_extensions=[".txt"])
    assert {path: (tmp_path / out).read_text() for path, (out, _) in results.items()} == {
        "torch/a.cpp": "HIPBLAS_OP_N MyCUDAThing CUDA_KERNEL_ASSERT\n",
        "aten/sparse/b.cpp": CRUMB + "HIPSOLVER_OP_N MyCUDAThing CUDA_KERNEL_ASSERT\n",
        "ops/c_gpu.cc": CRUMB + "HIPBLAS_OP_N MyHIPThing CUDA_KERNEL_ASSERT\n",
        "torch/CMakeLists.txt": "HIP a.hip b.cuh THH",
    }


def test_the_first_include_folder_wins_and_cycles_end(convert, tmp_path):
    files = {
        "src/k.cu": '#include  <x.h>\n# include\t"ignored/x.h"\n',
        "one/x.h": '#include "y.h"\n',
        "one/y.h": '#include "x.h"\ncudaError_t e;\n',
        "two/x.h": "cudaError_t e;\n",
        "src/ignored/x.h": "cudaError_t e;\n",
    }
    results = convert(
        files,
        header_include_dirs=["one", "two"],
        ignores=["*/ignored/*"],
        extra_files=["src/k.cu"],
        hipify_extra_files_only=True,
    )
    assert list(results) == ["src/ignored/x.h", "one/y.h", "one/x.h", "src/k.cu"]
    assert results["src/ignored/x.h"] == (None, "[ignored, not to be hipified]")
    assert text_of(tmp_path / "src/k.hip") == '#include  <x_hip.h>\n# include\t"ignored/x.h"\n'
    assert text_of(tmp_path / "one/y_hip.h") == '#include "x_hip.h"\nhipError_t e;\n'


@pytest.mark.parametrize(("output", "folder"), [("", "p [1]_amd"), ("out", "out")])
def test_relative_folders_and_the_copy(convert, tmp_path, monkeypatch, output, folder):
    monkeypatch.chdir(write_tree(tmp_path, {"p [1]/a.cu": "cudaFree", "p [1]/note": "n"}))
    results = hp.hipify("p [1]/", output_directory=output, includes=["p [1]/*"])
    assert list(results) == [str(tmp_path / folder / "a.cu")]
    assert list(snapshot(tmp_path / folder)) == ["a.cu", "hip/a.hip", "note"]
    assert list(snapshot(tmp_path / "p [1]")) == ["a.cu", "note"]


def test_a_lone_pattern_matches_everything_as_torchvision_expects(convert):
    assert convert({"ops/cuda/a.cu": ""}, includes="ops/cuda/*") == {
        "ops/cuda/a.cu": ("ops/hip/a.hip", OK)
    }


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8-sig", "utf-16"])
def test_line_endings_and_other_bytes_stay(convert, tmp_path, encoding):
    name = "caf\udce9 a"
    convert({f"{name}.cu": "// \xe9\r\n__global__ cudaError_t\r\n".encode(encoding)})
    expected = CRUMB + '#include "hip/hip_runtime.h"\n// \xe9\n__global__ hipError_t\n'
    kept = encoding if encoding == "latin-1" else "utf-8"
    assert (tmp_path / f"{name}.hip").read_bytes() == expected.replace("\n", "\r\n").encode(kept)
    assert convert({}, extra_files=[f"{name}.hip"])[f"{name}.hip"][0] is None


def test_a_file_that_cannot_be_written_stays_in_use(convert, tmp_path, capsys):
    class Refusing(hp.GeneratedFileCleaner):
        def open(self, fn, *args, **kwargs):
            raise PermissionError(13, "Permission denied")

    assert convert({"a.cu": "cudaFree"}, clean_ctx=Refusing()) == {
        "a.cu": ("a.cu", "[skipped, no permissions]")
    }
    message = 'Failed to save a.hip with "Permission denied", leaving a.cu unchanged.'
    assert f"\033[93m{message}\033[0m\n" in capsys.readouterr().err.replace(f"{tmp_path}/", "")


def test_wrong_input(convert, tmp_path, capsys):
    with pytest.raises(SystemExit) as stopped:
        hp.hipify(tmp_path / "gone")
    assert stopped.value.code == 1
    assert capsys.readouterr().out == "The project folder specified does not exist.\n"
    with pytest.raises(FileNotFoundError, match=r"gone\.cu"):
        convert({}, extra_files=["gone.cu"])
    with pytest.raises(hp.InputError, match=r"a\.cu, line 2: no kernel end found"):
        convert({"a.cu": "\nk<<<1, 2(x);"})
    assert convert({}, hip_clang_launch=True) == {"a.cu": ("a.cu", SAME)}
    with pytest.raises(hp.InputError, match=r"map\.json"):
        convert({"map.json": "[]"}, custom_map_list=tmp_path / "map.json")
    with pytest.raises(Error, match="cannot read the names"):
        hp.use_names(tmp_path)


def test_the_users_own_names(convert, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hp.PYTORCH_MAP["mine"] = "ours"
    custom = json.dumps({"custom_map": {"ipFree": "ipRelease"}})
    convert({"a.cu": "cudaFree mine", "custom_hipify_mappings.json": custom})
    assert text_of(tmp_path / "a.hip") == "hipRelease ours"
    result = hp.HIPIFY_FINAL_RESULT[str(tmp_path / "a.cu")]
    assert result.asdict() == {"hipified_path": str(tmp_path / "a.hip"), "status": OK}


def test_names_of_a_torch_with_tagged_tables(convert, tmp_path):
    tables = """
from .constants import *
CUDA_TO_HIP_MAPPINGS = [
    {"a": ("1", 0), "b": ("2", API_PYTORCH), "c": ("3", API_CAFFE2)},
    {"a": ("4", API_SPECIAL), "d": ("5", API_SPECIAL)},
]"""
    constants = "API_PYTORCH, API_CAFFE2, API_SPECIAL = 1, 2, 3"
    write_tree(
        tmp_path / "utils/hipify", {"cuda_to_hip_mappings.py": tables, "constants.py": constants}
    )
    hp.use_names(tmp_path)
    maps = hp.PYTORCH_MAP, hp.PYTORCH_SPECIAL_MAP, hp.CAFFE2_MAP
    assert maps == ({"a": "1", "b": "2", "d": "5"}, {"a": "4"}, {"a": "1", "c": "3"})


def test_one_file_at_a_time(convert, tmp_path, capsys):
    files = {"a.cu": '#include "c.h"\n', "b.cu": '#include "c.h"\n', "c.h": "cudaFree"}
    convert({})
    write_tree(tmp_path, files)
    listed = [str(tmp_path / name) for name in files]
    stats = {"unsupported_calls": [], "kernel_launches": []}
    rest = (listed, [], stats, False, True, hp.GeneratedFileCleaner(), True)
    assert hp.preprocess_file_and_save_result(str(tmp_path), listed[0], *rest) is None
    assert capsys.readouterr().out.endswith(f"c_hip.h {OK}\n{listed[0]} -> {tmp_path}/a.hip {OK}\n")
    result = hp.preprocessor(str(tmp_path), listed[1], *rest)
    assert result is hp.HIPIFY_FINAL_RESULT[listed[1]]
    assert result.current_state is hp.CurrentState.DONE
    assert [each.status for each in hp.HIPIFY_FINAL_RESULT.values()] == [OK] * 3


def test_the_installed_torchs_names_are_read_without_importing_it(tmp_path):
    files = {
        "torch/__init__.py": "raise SystemExit('imported')",
        "torch/utils/hipify/cuda_to_hip_mappings.py": "CUDA_TO_HIP_MAPPINGS = [{'a': 'b'}]",
    }
    script = "from crosswarp.hipify_python import PYTORCH_MAP; print(PYTORCH_MAP)"
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=write_tree(tmp_path, files)
    )
    assert printed == b"{'a': 'b'}\n"
