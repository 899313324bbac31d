"""The name table's generator, on made-up headers, and the tables that are committed."""

import re
import subprocess
from pathlib import Path

import pytest
from name_table.__main__ import main
from name_table.declarations import read_header
from name_table.exceptions import parse_exceptions
from name_table.libraries import LIBRARIES
from name_table.table import Row, parse_table

DATA = Path(__file__).resolve().parents[2] / "data"
RUNTIME = "cuda/cuda_runtime_api.h"
DRIVER = "cuda/cuda.h"
HIP = "6.2/hip/hip_runtime_api.h"


def run_generator(folder, files, exceptions=""):
    """Writes the headers, each under cuda/, nvidia/ or a ROCm version, and returns the status."""
    for name, text in {RUNTIME: "", HIP: "", "nvidia/empty": "", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "exceptions.tsv").write_text(exceptions)
    return main(
        [
            f"--cuda={folder}/cuda",
            f"--nvidia-detail={folder}/nvidia",
            *(f"--rocm={path.name}={path}" for path in folder.glob("[0-9].[0-9]")),
            f"--exceptions={folder}/exceptions.tsv",
            f"--output={folder}/names.tsv",
            f"--audit={folder}/audit.tsv",
        ]
    )


@pytest.fixture
def table(tmp_path):
    def generate(files, exceptions=""):
        assert run_generator(tmp_path, files, exceptions) == 0
        return {row.cuda: row for row in parse_table((tmp_path / "names.tsv").read_text())}

    return generate


def test_declarations_are_found_in_every_branch_but_not_in_comments_or_bodies():
    header = read_header("""
        #ifndef A_H
        #define A_H
        extern "C" {
        /* int commented(void); */
        typedef enum __attribute__((packed)) tag { one = 1 << 0, two } name_t;
        typedef void (CALL *callback_t)(void *data);
        #if NEW
        inline int both(int a) {
        #else
        inline int both(int a, int b) {
        #endif
            struct local { int x; }; return called(a);
        }
        #ifdef OLD
        __declspec(deprecated("no; (really")) int old(void);
        #else
        int fresh(void);
        #endif
        #if 0
        int dead(void);
        #endif
        }
        #endif
    """)
    assert header.guard == "A_H"
    assert {item.name: item.kind for item in header.declarations} == {
        "A_H": "macro",
        **dict.fromkeys(("tag", "name_t", "callback_t"), "type"),
        **dict.fromkeys(("one", "two"), "enumerator"),
        **dict.fromkeys(("both", "old", "fresh"), "function"),
    }


def test_a_respelling_counts_only_if_hip_declares_it(table):
    rows = table(
        {
            RUNTIME: "int cudaFoo(int); int cudaBar(int); int cudaBaz(int); int plain(int);",
            HIP: "int hipFoo(int); /* hipBar */ enum e { hipBaz };",
        }
    )
    assert {name: row.hip for name, row in rows.items()} == {
        "cudaFoo": "hipFoo",
        "cudaBar": "",
        "cudaBaz": "",
    }


def test_a_namesake_that_takes_other_arguments_is_no_twin(table):
    rows = table({DRIVER: "int cuCopy(int, int);", HIP: "int hipCopy(int, int, int);"})
    assert rows["cuCopy"] == Row(
        "cuCopy", "", "function", "driver", hint="hipCopy takes other arguments"
    )


def test_amds_wrapper_outranks_the_namesake_of_a_driver_function(table):
    rows = table(
        {
            DRIVER: "#define cuLaunch cuLaunch_v2\nint cuLaunch(int f);\n"
            "#if defined(__CUDA_API_VERSION_INTERNAL)\n#undef cuLaunch\n#endif",
            HIP: "int hipLaunch(int); int hipModuleLaunch(int);",
            "nvidia/hip/nvidia_detail/api.h": "int hipModuleLaunch(int f) { return cuLaunch(f); }",
        }
    )
    assert rows["cuLaunch"].hip == rows["cuLaunch_v2"].hip == "hipModuleLaunch"


def test_a_handle_maps_to_a_handle_and_its_tag_to_a_tag(table):
    rows = table(
        {
            DRIVER: "typedef struct CUnode_st *CUnode;",
            HIP: "typedef struct hipNode *hipNode_t;",
        }
    )
    assert (rows["CUnode"].hip, rows["CUnode_st"].hip) == ("hipNode_t", "hipNode")


def test_a_status_takes_the_twin_of_the_other_apis_status_with_its_value(table):
    rows = table(
        {
            DRIVER: "enum cudaError_enum { CUDA_ERROR_NOT_FOUND = 500 };",
            RUNTIME: "enum cudaError { cudaErrorNoSymbol = 500, cudaErrorOther };",
            HIP: "enum hipError_t { hipErrorNotFound };",
        }
    )
    assert rows["cudaErrorNoSymbol"].hip == "hipErrorNotFound"
    assert rows["cudaErrorNoSymbol"].kind == "status"
    assert rows["cudaErrorOther"].hip == ""


def test_args_is_given_only_where_a_cuda_overload_is_lost(table):
    rows = table(
        {
            RUNTIME: "int cudaLost(int a, int b __dv(0)); int cudaKept(int a);",
            HIP: "int hipLost(int a); int hipKept(int a, int b __dparm(0));",
        }
    )
    assert (rows["cudaLost"].args, rows["cudaKept"].args) == ("1-1", "")


def test_since_is_the_first_version_and_a_dropped_name_is_no_twin(table):
    rows = table(
        {
            RUNTIME: "int cudaOld(); int cudaNew(); int cudaGone();",
            "5.7/hip/hip_runtime_api.h": "int hipOld(); int hipGone();",
            HIP: "int hipOld();",
            "7.1/hip/hip_runtime_api.h": "int hipOld(); int hipNew();",
        }
    )
    assert [rows[name].since for name in ("cudaOld", "cudaNew", "cudaGone")] == ["5.7", "7.1", ""]


def test_only_the_device_functions_that_hip_lacks_are_listed(table):
    rows = table(
        {
            "cuda/sm_30_intrinsics.h": "int __had(int) __DEF_IF_HOST int __not(int) __DEF_IF_HOST",
            "6.2/hip/amd_detail/amd_device_functions.h": "int __had(int x) { return x; }",
        }
    )
    assert list(rows) == ["__not"]


def test_exceptions_override_spelling(table):
    rows = table(
        {
            RUNTIME: "int cudaThreadWait(); int cudaFalse(); int cudaInner();",
            HIP: "int hipThreadWait(); int hipDeviceWait(); int hipFalse();",
        },
        "twin\tcudaThread(\\w+)\thipDevice\\1\twhy\n"
        "none\tcudaFalse\tuse another\twhy\n"
        "omit\tcudaInner\t\twhy\n",
    )
    assert {name: (row.hip, row.hint) for name, row in rows.items()} == {
        "cudaThreadWait": ("hipDeviceWait", ""),
        "cudaFalse": ("", "use another"),
    }


def test_an_exception_that_names_an_undeclared_twin_fails(tmp_path, capsys):
    assert run_generator(tmp_path, {RUNTIME: "int cudaA();"}, "twin\tcudaA\thipTypo\twhy\n") == 1
    assert "exceptions.tsv:1: this rule has no effect" in capsys.readouterr().err


@pytest.mark.parametrize("line", ["twin\ta\tb", "twin\ta\tb\t", "swap\ta\tb\tc", "twin\t(\tb\tc"])
def test_a_malformed_exception_is_rejected_with_its_line(line):
    with pytest.raises(ValueError, match="line 2"):
        parse_exceptions(f"# comment\n{line}")


def test_the_audit_shows_parameter_types_and_enums_that_differ(table, tmp_path):
    table(
        {
            RUNTIME: "int cudaGet(size_t *out); enum cudaMode { cudaFast };",
            HIP: "int hipGet(int *out); enum hipMode { hipSlow }; enum hipOther { hipFast };",
        }
    )
    assert (tmp_path / "audit.tsv").read_text().splitlines() == [
        "enum\truntime\tcudaFast\thipFast\thipOther, not hipMode",
        "parameters\truntime\tcudaGet\thipGet\t1: size_t * / int *",
    ]


@pytest.fixture(scope="module")
def committed():
    return parse_table((DATA / "names.tsv").read_text(encoding="utf-8"))


def test_committed_rows_are_sorted_unique_and_well_formed(committed):
    names = [row.cuda for row in committed]
    assert names == sorted(set(names))
    kinds = {"function", "type", "enumerator", "status", "macro", "guard", "namespace", "field"}
    libraries = {library.name: library for library in LIBRARIES}
    for row in committed:
        assert row.kind in kinds, row
        assert row.hip != row.cuda or libraries[row.library].lists_same_spelling, row
        assert re.fullmatch(r"\d+\.\d+" if row.hip else "", row.since), row
        assert re.fullmatch(r"(\d+-\d+)?" if row.hip else "", row.args), row


def test_no_twin_would_be_renamed_again(committed):
    renamed = {row.cuda for row in committed if row.hip != row.cuda}
    assert not renamed & {row.hip for row in committed}


def test_statuses_of_one_library_keep_distinct_names(committed):
    twins = [(row.library, row.hip) for row in committed if row.kind == "status" and row.hip]
    assert len(twins) == len(set(twins))


@pytest.mark.parametrize(
    ("cuda", "hip"),
    [
        ("CU_STREAM_PER_THREAD", "hipStreamPerThread"),
        ("CUB_VERSION", ""),
        ("CUDA_SUCCESS", "hipSuccess"),
        ("CUgraphNode", "hipGraphNode_t"),
        ("CUstream_st", "ihipStream_t"),
        ("__nv_fp8_e4m3", ""),
        ("cuCtxCreate_v2", "hipCtxCreate"),
        ("cuEventCreate", "hipEventCreateWithFlags"),
        ("cuFuncSetAttribute", ""),
        ("cuGetErrorString", "hipDrvGetErrorString"),
        ("__cuda_cuda_h__", "HIP_INCLUDE_HIP_HIP_RUNTIME_API_H"),
        ("cuLaunchKernel", "hipModuleLaunchKernel"),
        ("cuMemcpy2D", "hipMemcpyParam2D"),
        ("cuMemcpy3D", "hipDrvMemcpy3D"),
        ("cuMemcpyAsync", ""),
        ("cublasCgemm_v2", "hipblasCgemm"),
        ("cudaError", "hipError_t"),
        ("cudaMallocHost", "hipHostMalloc"),
    ],
)
def test_false_friends_are_avoided(committed, cuda, hip):
    assert [row.hip for row in committed if row.cuda == cuda] == [hip]


def test_header_rows_are_sorted_unique_and_well_formed():
    lines = (DATA / "headers.tsv").read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    assert [row[0] for row in rows] == sorted({row[0] for row in rows})
    libraries = {library.name for library in LIBRARIES}
    libraries |= {"cooperative_groups", "wmma", "libcudacxx", "cudnn", "npp", "other"}
    for row in rows:
        assert row[2] in libraries, row
        assert len(row) == 4 or (len(row) == 3 and row[1]), row


@pytest.mark.thorough
def test_every_twin_in_hip_itself_compiles(committed, hipcxx, tmp_path):
    libraries = {"runtime", "driver", "nvrtc", "half", "bf16", "fp8", "complex", "constants"}
    headers = "hip_runtime hip_fp16 hip_bf16 hip_fp8 hip_complex hip_math_constants hiprtc"
    lines = [f"#include <hip/{name}.h>" for name in (*headers.split(), "hip_gl_interop")]
    owners = dict.fromkeys(libraries, "hipDeviceProp_t") | {"driver": "hipMemAllocationProp"}
    for row in committed:
        if row.library not in libraries or not row.hip or float(row.since) > 6.2:
            continue
        use = {
            "guard": f"#error {row.hip}",
            "field": f"static_assert(sizeof({owners[row.library]}::{row.hip}) > 0);",
        }.get(row.kind, f"namespace probe {{ using ::{row.hip}; }}")
        lines += [f"#ifndef {row.hip}", use, "#endif"]
    unit = tmp_path / "twins.hip"
    unit.write_text("\n".join(lines) + "\n")
    command = [*hipcxx, "--offload-arch=gfx942", "-std=c++17", "-w", "-ferror-limit=0", "-c", unit]
    result = subprocess.run([*command, "-o", tmp_path / "twins.o"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
