"""CMake's HIP language and ROCm's packages, for the project beside this file."""

import shutil

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("cmake"), reason="no cmake")


def build(side, generator):
    side.run(f"cmake -B build -G '{generator}'", env={"HIPFLAGS": "-nogpuinc"})
    side.run("cmake --build build --parallel 2", alone=True)


@pytest.mark.thorough
def test_an_emulated_build_needs_the_environment_only_to_configure(cpu):
    if not shutil.which("ninja"):
        pytest.skip("no ninja")
    build(cpu, "Ninja")
    assert cpu.run("build/linked_as_c", alone=True) == "128"
    assert cpu.run("build/relocatable", alone=True) == "192"
    assert "no work to do" in cpu.run("ninja -C build")


@pytest.mark.thorough
def test_a_gpu_build_takes_its_architecture_from_the_environment(side):
    gpu = side("--arch", "gfx1100")
    build(gpu, "Unix Makefiles")
    for name in ("linked_as_c", "libparts.so"):
        assert b"amdhsa--gfx1100" in (gpu.folder / "build" / name).read_bytes()
        assert "[libamdhip64.so.6]" in gpu.run(f"readelf -d build/{name}")
