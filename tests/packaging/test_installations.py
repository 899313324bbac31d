"""Each form of installation works outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import BINARY, ROOT

BUILD = BINARY.parent.parent
EXAMPLE = ROOT / "examples/blur"
GRAPH_EXAMPLE = ROOT / "examples/graph"
PROVIDER = "libcrosswarp_onnxruntime.so"
OUTSIDE = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def succeed(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, env=OUTSIDE, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_ports_and_checks(command, folder):
    report = succeed(*command, "port", EXAMPLE, "-o", "out", "--check", "--json", cwd=folder)
    assert [unit["status"] for unit in json.loads(report)["checks"]] == ["compiles"]
    assert "hipMalloc(" in (folder / "out/blur.cu").read_text()


def assert_emulates(command):
    if (BUILD / "lib/libcrosswarp_hip_cpu.so").exists():
        assert "PASS" in succeed(*command, "run", EXAMPLE / "blur.cu")
        if has_graph_engine():
            assert "PASS" in succeed(*command, "run", ROOT / "tests/cudnn_clients/handle.cpp")


def has_graph_engine():
    return "CROSSWARP_GRAPH:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()


def expected_backend():
    return "cpu" if (BUILD / "lib/libcrosswarp_backend_cpu.so").exists() else "reference"


def assert_runs_a_graph(prefix, folder, *settings):
    """Builds the example against the installation, which must hold all that it loads."""
    if not has_graph_engine():
        return
    succeed("cmake", "-S", GRAPH_EXAMPLE, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}", *settings)
    succeed("cmake", "--build", folder)
    output = succeed(folder / "linear_relu")
    assert f"y = 5 0 11 0, from the {expected_backend()} back end" in output
    if (BUILD / "lib/libcrosswarp_hip_cpu.so").exists():
        # The plug-in must find the installation's own emulator, which is not on this PATH.
        forced = ["env", "CROSSWARP_BACKEND=emulator", "PATH=/usr/bin:/bin", folder / "linear_relu"]
        assert "y = 5 0 11 0, from the emulator back end" in succeed(*forced)
    plugins = {path.name for path in prefix.rglob("libcrosswarp_backend_*.so")}
    assert plugins >= {"libcrosswarp_backend_gpu.so", "libcrosswarp_backend_cudnn.so"}
    providers = list(prefix.rglob(PROVIDER))
    assert bool(providers) == (BUILD / "lib" / PROVIDER).exists()
    for library in [folder / "linear_relu", *prefix.rglob("libcrosswarp_backend_*.so"), *providers]:
        assert str(BUILD) not in succeed("ldd", library)


def assert_runs_an_onnx_model(environment):
    import numpy
    import onnxruntime.datasets

    model = onnxruntime.datasets.get_example("sigmoid.onnx")
    command = [environment / "bin/crosswarp", "onnx", model, "--json", "--seconds", "0"]
    refused = subprocess.run(command, capture_output=True, text=True, env=OUTSIDE)
    assert refused.returncode == 2 and "onnxruntime>=1.24" in refused.stderr, refused.stderr
    # It borrows the tests' onnxruntime.
    (packages,) = environment.glob("lib/python*/site-packages")
    borrowed = [str(Path(module.__file__).parents[1]) for module in (numpy, onnxruntime)]
    (packages / "borrowed.pth").write_text("\n".join(borrowed))
    report = json.loads(succeed(*command))
    assert (report["ok"], report["share_taken"], report["backend"]) == (True, 1, expected_backend())


def test_no_installed_header_can_hide_one_of_a_ported_trees():
    public, compat = (
        {path.name for path in (ROOT / folder / "crosswarp").iterdir()}
        for folder in ("include", "runtime/compat")
    )
    assert public and compat and not public & compat


@pytest.mark.thorough
def test_an_installed_tree_serves_commands_and_cmake_after_a_move(tmp_path, hipcxx):
    succeed("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved here")
    assert_ports_and_checks([prefix / "bin/crosswarp"], tmp_path)

    client = Path(__file__).parent / "client"
    succeed("cmake", "-S", client, "-B", tmp_path / "client", f"-DCMAKE_PREFIX_PATH={prefix}")
    succeed("cmake", "--build", tmp_path / "client")
    assert "+#include <hip/hip_runtime.h>" in succeed(tmp_path / "client/client", EXAMPLE)
    assert_runs_a_graph(prefix, tmp_path / "graph")
    if has_graph_engine():
        library = succeed(prefix / "bin/crosswarp", "toolchain", "graph-library").strip()
        assert Path(library).is_relative_to(prefix)
    assert not (prefix / "include/cudnn.h").exists()


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="no dpkg-shlibdeps")
@pytest.mark.thorough
def test_the_debian_package_unpacks_to_a_working_program(tmp_path, hipcxx):
    succeed("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("crosswarp_*.deb")
    assert "libstdc++6" in succeed("dpkg-deb", "--field", package, "Depends")
    succeed("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_ports_and_checks([tmp_path / "root/usr/bin/crosswarp"], tmp_path)
    assert_emulates([tmp_path / "root/usr/bin/crosswarp"])
    assert_runs_a_graph(tmp_path / "root/usr", tmp_path / "graph")
    offered = succeed("dpkg-deb", "--info", package, "shlibs").splitlines()
    assert offered and all(line.startswith("libcrosswarp") for line in offered)


def test_the_wheel_works_in_a_new_environment(tmp_path, hipcxx):
    wheels = list(BUILD.glob("dist/crosswarp-*.whl"))
    if not wheels:
        pytest.skip("no wheel: run `scripts/package wheel`")
    python = tmp_path / "an env/bin/python"
    succeed(sys.executable, "-m", "venv", "--without-pip", tmp_path / "an env")
    succeed(sys.executable, "-m", "pip", "--python", python, "install", "--no-index", *wheels)

    assert_ports_and_checks([python.with_name("crosswarp")], tmp_path)
    assert_emulates([python, "-m", "crosswarp"])
    program = """
import crosswarp, pathlib, sys
report = crosswarp.port(sys.argv[1], check=True)
assert report.ok and [unit.status for unit in report.checks] == ["compiles"], report
for part in dir(crosswarp):
    getattr(crosswarp, part)
package = pathlib.Path(crosswarp.__file__).parent
assert package.is_relative_to(sys.prefix) and (package / "py.typed").exists()
"""
    succeed(python, "-c", program, EXAMPLE, cwd=tmp_path)

    if not has_graph_engine():
        return
    program = """
import array, crosswarp.cudnn as cudnn
graph = cudnn.pygraph(io_data_type=cudnn.data_type.FLOAT, compute_data_type=cudnn.data_type.FLOAT)
x = graph.tensor(dim=[1, 2], stride=[2, 1])
y = graph.relu(x).set_output(True)
graph.build([cudnn.heur_mode.A])
x_data, y_data = array.array("f", [-1, 2]), array.array("f", [9, 9])
graph.execute({x: x_data.buffer_info()[0], y: y_data.buffer_info()[0]}, 0)
print(*y_data, graph.backend_name())
"""
    assert succeed(python, "-c", program, cwd=tmp_path).split() == [
        "0.0",
        "2.0",
        expected_backend(),
    ]
    config = succeed(python, "-m", "crosswarp.cudnn", "--cmake-dir", cwd=tmp_path).strip()
    assert Path(config).is_relative_to(tmp_path / "an env")
    assert_runs_a_graph(tmp_path / "an env", tmp_path / "graph", f"-Dcrosswarp_DIR={config}")
    if (BUILD / "lib" / PROVIDER).exists():
        assert_runs_an_onnx_model(tmp_path / "an env")
