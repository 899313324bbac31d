"""Code for cuDNN's frontend reaches the graph library through port, env and run."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BINARY, ROOT, crosswarp, ids, port, snapshot, thorough, write_tree

HERE = Path(__file__).parent
HANDLE = {"main.cpp": (HERE / "handle.cpp").read_text()}
OLDER = "#include <cudnn.h>\nint main() {\n  cudnnCreateTensorDescriptor(nullptr);\n}\n"

# What marks a folder as NVIDIA's. Nothing may compile it.
VENDORED = {
    f"third_party/cudnn-frontend/{name}": text
    for name, text in {
        "include/cudnn_frontend.h": "#error NVIDIA's\ncudnnBackendDescriptor_t descriptor;\n",
        "include/cudnn_frontend_utils.h": "#error NVIDIA's\n",
        "include/cudnn_frontend_version.h": "#define CUDNN_FRONTEND_MAJOR_VERSION 1\n",
        "samples/old.cpp": OLDER,
        "CMakeLists.txt": 'message(FATAL_ERROR "NVIDIA\'s")\n',
    }.items()
}

MAKEFILE = """\
ifneq ($(shell [ -d $(HOME)/cudnn-frontend/include ] && echo yes),yes)
$(error no frontend)
endif
CUDNN_FRONTEND = third_party/cudnn_frontend/include
ifeq ($(wildcard $(CUDNN_FRONTEND)),)
$(error no frontend by wildcard)
endif
all: app by_host
main.o: main.cpp
	nvcc -I$(CUDNN_FRONTEND) -c $< -o $@
app: main.o
	nvcc $^ -L/opt/cudnn/lib -lcudnn -o $@
by_host: main.o
	$(CXX) $^ -L/usr/local/cuda/lib64 -lcudnn -lcudart -o $@
"""

CMAKE_START = """\
cmake_minimum_required(VERSION 3.21)
project(client CXX)
find_package(CUDAToolkit REQUIRED)
add_compile_options(-Wall -Werror)
add_library(main OBJECT main.cpp)
target_link_libraries(main PUBLIC CUDA::cudart)
function(link name)
  add_executable(${name})
  target_link_libraries(${name} main ${ARGN})
endfunction()
"""

CMAKE_SEARCHES = """\
find_package(cudnn_frontend 1.10 REQUIRED)
link(app cudnn_frontend)
find_package(cuDNN 9 REQUIRED)
link(by_target CUDNN::cudnn_all)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR})
find_package(OwnCudnn REQUIRED)
link(by_module ${OWN_LIBRARY})
add_executable(by_name)
target_link_libraries(by_name main cudnn)
"""

FIND_MODULE = """\
find_path(OWN_HEADERS cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
file(STRINGS ${OWN_HEADERS}/cudnn_version.h major REGEX "#define CUDNN_MAJOR 9")
if(NOT major)
  message(FATAL_ERROR "no version")
endif()
foreach(part IN ITEMS ops graph)
  find_library(OWN_LIBRARY cudnn_${part} REQUIRED)
endforeach()
"""

CMAKE_FETCH = """\
include(FetchContent)
FetchContent_Declare(fe GIT_REPOSITORY ${MIRROR}/NVIDIA/cudnn-frontend.git GIT_TAG v1.18.0)
FetchContent_MakeAvailable(fe)
include(${fe_SOURCE_DIR}/cmake/cuDNN.cmake)
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/empty/cudnn-frontend/include/cudnn_frontend.h)
  message(FATAL_ERROR "no submodule")
endif()
add_subdirectory(third_party/cudnn-frontend EXCLUDE_FROM_ALL)
find_library(PRIVATE_CUDNN cudnn PATHS /opt/nowhere NO_DEFAULT_PATH REQUIRED)
link(by_fetch cudnn_frontend _cudnn_frontend_pch CUDNN::cudnn)
"""


@pytest.fixture(scope="module")
def graph_library(run):
    found = crosswarp("toolchain", "graph-library")
    if found.returncode != 0:
        pytest.skip(found.stderr.splitlines()[0])
    return Path(found.stdout.decode().strip())


def in_env(folder, *command, arch="cpu", options=()):
    return subprocess.run(
        [BINARY, "env", "--arch", arch, *options, "--", *command],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=600,
    )


def build(folder, script, ported):
    """A ported build gets ROCm alone: neither the stand-in CUDA nor its wrappers."""
    if not shutil.which(script.split()[0]):
        pytest.skip(f"no {script.split()[0]}")
    bare = ["env", f"CXX={shutil.which('c++')}", "LIBRARY_PATH=", "CMAKE_LIBRARY_PATH="]
    bare += ["CMAKE_PREFIX_PATH="]
    options = ["--no-redirect"] if ported else []
    done = in_env(folder, *(bare if ported else []), "sh", "-c", script, options=options)
    assert done.returncode == 0, done.stdout + done.stderr


def assert_pass(folder, *programs):
    for program in programs:
        done = subprocess.run([folder / program], capture_output=True, text=True)
        assert done.stdout == "PASS\n", (program, done.stderr)


def source_or_port(files, ported, tmp_path):
    source = write_tree(tmp_path / "a tree", files)
    if not ported:
        return source
    assert ids(port(source, tmp_path / "its port")) == ["needs-graph-library"]
    port(tmp_path / "its port", tmp_path / "again")
    assert snapshot(tmp_path / "again") == snapshot(tmp_path / "its port")
    return tmp_path / "its port"


def test_a_graph_runs_between_a_programs_kernels(run, graph_library):
    done = run(HERE / "scaled_relu.cu", "-lcudnn")
    assert done.stdout == "PASS emulator, recorded\n", done.stderr
    done = run(HERE / "scaled_relu.cu", "-lcudnn", env={"CROSSWARP_BACKEND": "reference"})
    assert done.stdout == "PASS reference\n", done.stderr


def test_the_port_compiles_for_gfx942_with_its_own_folder_alone(tmp_path, hipcxx):
    report = port(HERE / "scaled_relu.cu", tmp_path, "--check")
    assert [unit["status"] for unit in report["checks"]] == ["compiles"]
    assert ids(report) == ["needs-graph-library"]


@pytest.mark.thorough
@pytest.mark.parametrize("arch", ["gfx942", "cpu"])
def test_kernels_and_graphs_link_under_env(arch, tmp_path, graph_library):
    done = in_env(tmp_path, "nvcc", HERE / "scaled_relu.cu", "-lcudnn", arch=arch)
    assert done.returncode == 0, done.stderr
    if arch == "cpu":
        assert subprocess.check_output([tmp_path / "a.out"]) == b"PASS emulator, recorded\n"
    else:
        assert b"amdgcn-amd-amdhsa--gfx942" in (tmp_path / "a.out").read_bytes()


@pytest.mark.thorough
def test_code_written_for_hip_takes_the_installed_headers(tmp_path, hipcxx):
    program = """#include <cudnn_frontend.h>
    void use(cudnnHandle_t handle, hipStream_t stream, hipGraph_t recorded) {
      cudnn_frontend::graph::Graph graph;
      cudnnSetStream(handle, stream);
      cudnnGetStream(handle, &stream);
      std::unordered_map<int64_t, void*> pack;
      graph.tensor(__float2half(1));
      graph.tensor(__float2bfloat16(1));
      (void)graph.populate_cuda_graph(handle, pack, nullptr, recorded);
    }"""
    write_tree(tmp_path, {"use.hip": program})
    folders = [f"-I{ROOT}/runtime/cudnn", f"-I{ROOT}/include"]
    command = [*hipcxx, "--offload-arch=gfx942", "-std=c++17", *folders, "-c", "use.hip"]
    subprocess.run(command, cwd=tmp_path, check=True)


@pytest.mark.parametrize("ported", [False, True], ids=["env", "port"])
def test_a_makefile_finds_the_frontend_and_links(ported, tmp_path, graph_library):
    folder = source_or_port(HANDLE | {"Makefile": MAKEFILE}, ported, tmp_path)
    build(folder, "make HOME=/nowhere", ported)
    assert_pass(folder, "app", "by_host")


@pytest.mark.thorough
@pytest.mark.parametrize("ported", [False, True], ids=["env", "port"])
def test_cmake_finds_cudnn_in_each_usual_way(ported, tmp_path, graph_library):
    lists = CMAKE_START + (CMAKE_FETCH if ported else "") + CMAKE_SEARCHES
    files = HANDLE | VENDORED | {"CMakeLists.txt": lists, "FindOwnCudnn.cmake": FIND_MODULE}
    folder = source_or_port(files, ported, tmp_path)
    build(folder, "cmake -B b && cmake --build b", ported)
    assert_pass(folder / "b", "app", "by_target", "by_module", "by_name")
    if ported:
        assert_pass(folder / "b", "by_fetch")


@pytest.mark.parametrize("compiler", ["nvcc", thorough("c++")])
def test_env_passes_by_a_copy_of_nvidias_headers(compiler, tmp_path, graph_library):
    program = """#include "third_party/cudnn-frontend/include/cudnn_frontend.h"
    #include <cudnn_frontend_utils.h>
    #ifndef CROSSWARP_CUDNN_FRONTEND
    #error not ours
    #endif
    """
    write_tree(tmp_path, VENDORED | {"main.cpp": program})
    done = in_env(tmp_path, compiler, "-Ithird_party/cudnn-frontend/include", "-E", "main.cpp")
    assert done.returncode == 0 and not done.stderr, done.stderr


def test_a_tree_ported_elsewhere_asks_the_crosswarp_on_the_path(tmp_path, graph_library):
    out = source_or_port(HANDLE | {"Makefile": MAKEFILE}, True, tmp_path)
    helper = out / "crosswarp/hip.mk"
    helper.write_text(helper.read_text().replace(str(graph_library), "/gone"))
    variables = {"PATH": f"{BINARY.parent}:{os.environ['PATH']}", "ROCM_PATH": "/usr"}
    commands = subprocess.check_output(["make", "-n", "app"], cwd=out, env=variables, text=True)
    assert f"-L'{graph_library.parent}'" in commands


def test_a_tree_without_the_graph_api_does_not_get_the_library(tmp_path):
    files = {
        "main.cpp": f"#ifdef CUDNN\n{OLDER}#endif\n",
        "Makefile": "a:\n\tnvcc main.cpp -lcudnn\n",
    }
    report = port(write_tree(tmp_path / "src", files), tmp_path / "out")
    assert ids(report) == ["build-library", "optional-cudnn-older-api"] and report["exit"] == 0
    assert "_graph" not in (tmp_path / "out/Makefile").read_text().lower()


def test_the_older_api_stops_env_and_run_at_its_line(tmp_path, run):
    write_tree(tmp_path, {"main.cpp": OLDER})
    for done in (run("main.cpp", cwd=tmp_path), in_env(tmp_path, "nvcc", "-c", "main.cpp")):
        assert done.returncode == 1
        assert "main.cpp:3:3: error[cudnn-older-api]: cudnnCreateTensorDescriptor" in done.stderr
        assert "Graph::tensor" in done.stderr
