"""What AMD cannot do. In findings/, a comment gives a line's finding and a word of its text."""

import re
from pathlib import Path

import pytest
from support import ids, port, write_tree

FINDINGS = Path(__file__).parent / "findings"


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    return port(FINDINGS, tmp_path_factory.mktemp("out"))["findings"]


@pytest.mark.parametrize("fixture", sorted(FINDINGS.glob("*.cu")), ids=lambda path: path.stem)
def test_reports_the_marked_lines_and_no_others(fixture, findings):
    marks = [
        (number, *mark.groups())
        for number, line in enumerate(fixture.read_text().splitlines(), 1)
        if (mark := re.search(r"  // ([a-z-]+) ?(\w*)$", line))
    ]
    found = [f for f in findings if f["file"] == fixture.name and f["id"] != "stand-in"]
    assert [(f["line"], f["id"]) for f in found] == [(line, kind) for line, kind, _ in marks]
    for finding, (_, _, word) in zip(found, marks, strict=True):
        assert word in f"{finding['message']} {finding['help']}"


def test_the_limit_is_that_of_the_smallest_target(tmp_path):
    source = FINDINGS / "shared_static.cu"
    assert ids(port(source, tmp_path / "a", "--arch", "gfx950")) == ["shared-memory-limit"]
    both = port(source, tmp_path / "b", "--arch", "gfx950,gfx1100")["findings"]
    assert len(both) == 5 and "gfx1100 has 65536" in both[0]["message"]


def test_the_builds_macros_replace_the_files_defaults(tmp_path):
    report = port(FINDINGS / "shared_static.cu", tmp_path, "-D", "WIDE=0", "-D", "FROM_THE_BUILD")
    sizes = [re.search(r"\d+", finding["message"])[0] for finding in report["findings"]]
    assert sizes == ["98304", "76800", "1048576", "440000"]


def test_the_check_finds_what_only_a_compiler_can_see(hipcxx, tmp_path):
    files = {
        "shared.cu": """template <int Count> __global__ void k(int* p) {
  __shared__ int s[Count]; s[*p] = 1; __syncthreads(); *p = s[p[1]];
}
template __global__ void k<20000>(int*);
""",
        "launch.cu": """__global__ void child() {}
__host__ __device__ void either() { child<<<1, 1>>>(); }
__global__ void parent() { either(); }
""",
    }
    report = port(write_tree(tmp_path / "src", files), tmp_path / "out", "--check")
    found = {(f["file"], f["id"]): f["message"] for f in report["findings"]}
    assert ("launch.cu", "device-launch") in found
    assert "shared memory (80000)" in found["shared.cu", "shared-memory-limit"]


def test_the_emulator_refuses_what_a_gpu_would(emulated, tmp_path):
    text = """__global__ void k(int* ran) {
  __shared__ volatile int own[1024];
  *ran = own[*ran] = 1;
}
int main(int count, char**) {
  const int most = 60 * 1024 * count;
  int* ran;
  cudaMallocManaged(&ran, sizeof *ran);
  *ran = 0;
  k<<<1, 1, most + 1>>>(ran);
  if (cudaGetLastError() != cudaErrorInvalidValue || cudaDeviceSynchronize() || *ran) return 3;
  const auto attribute = cudaFuncAttributeMaxDynamicSharedMemorySize;
  if (cudaFuncSetAttribute(k, attribute, most + 1) != cudaErrorInvalidValue) return 4;
  if (cudaFuncSetAttribute(k, attribute, most) != cudaSuccess) return 5;
  k<<<1, 1, most>>>(ran);
  return cudaDeviceSynchronize() == cudaSuccess && *ran == 1 ? 0 : 6;
}
"""
    assert emulated(write_tree(tmp_path, {"a.cu": text}) / "a.cu").returncode == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_size_is_read_from_a_header_in_any_encoding(encoding, tmp_path):
    files = {
        "size.h": "#define SIZE 100000\n".encode(encoding),
        "a.cu": '#include "size.h"\n'
        "void f() { cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, SIZE); }",
    }
    report = port(write_tree(tmp_path / "src", files), tmp_path / "out")
    assert "shared-memory-limit" in ids(report)
