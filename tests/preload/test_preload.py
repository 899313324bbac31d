"""`crosswarp.preload()`, confirmed by what the real loader then does."""

import json
import pickle

import crosswarp
import pytest
from stand_in_libraries import cuda_wheels, in_new_process, library, module, record, toolkit

NEW_LINKER = "void __nvJitLinkComplete_12_4(void) {}"
NEEDS_NEW_LINKER = (
    "void __nvJitLinkComplete_12_4(void); void f(void) { __nvJitLinkComplete_12_4(); }"
)


def plan(site, **options):
    """Made in a new process, since this one may have torch's libraries."""
    request = pickle.dumps(dict(options, environment=site, search_system=False, dry_run=True))
    code = f"""
import crosswarp, pickle
answer = pickle.dumps(crosswarp.preload(**pickle.loads({request!r}))).hex()
"""
    report = pickle.loads(bytes.fromhex(in_new_process(code)))
    return report, {library.name: library for library in report.libraries}


def really(site, before="", after="None", options="search_system=False", **variables):
    code = f"""
import crosswarp
{before}
report = crosswarp.preload(environment={str(site)!r}, {options})
answer = json.loads(report.to_json()), {after}, mapped()
"""
    report, answer, mapped = in_new_process(code, **variables)
    return {each["name"]: each for each in report["libraries"]}, answer, mapped


def test_a_module_loads_after_it_and_not_before(site):
    cuda_wheels(site, 12)
    provider = module(site, "provider", ["libcublas.so.12", "libcudart.so.12", "libcudnn.so.9"])
    opens = f"opens({str(provider)!r})"
    found, answers, mapped = really(site, f"before = {opens}", f"[before, {opens}]")
    assert answers == [False, True]
    loaded = {name: each["path"] for name, each in found.items() if each["status"] == "loaded"}
    assert len(loaded) == 11 and loaded.items() <= mapped.items()
    assert found["libcublas.so.12"]["needed_by"] == "provider"


def test_dependencies_come_first(site):
    cuda_wheels(site, 12)
    order = list(plan(site)[1])
    for first, then in [
        ("libnvJitLink.so.12", "libcusparse.so.12"),
        ("libcublasLt.so.12", "libcublas.so.12"),
        ("libcudnn_graph.so.9", "libcudnn_adv.so.9"),
    ]:
        assert order.index(first) < order.index(then)


@pytest.mark.parametrize("major, folder", [(12, "cusparse"), (13, "cu13")])
def test_a_soname_that_two_stacks_share_comes_from_the_needed_one(site, major, folder):
    cuda_wheels(site, 12, cudnn=False)
    cuda_wheels(site, 13, cudnn=False)
    module(site, "user", [f"libcudart.so.{major}"])
    report, found = plan(site)
    assert (report.stack, report.why, report.ok) == (f"cuda{major}", "needed by user", True)
    assert found["libcusparse.so.12"].path == site / "nvidia" / folder / "lib/libcusparse.so.12"
    assert ("cu13" in found["libcurand.so.10"].path.parts) == (major == 13)


def test_a_cudnn_for_another_major_is_refused(site):
    cuda_wheels(site, 12, cudnn=False)
    cuda_wheels(site, 13)
    module(site, "user", ["libcudart.so.12", "libcudnn.so.9"])
    report, found = plan(site)
    assert not report.ok and "built for CUDA 13" in report.not_loaded["libcudnn.so.9"]
    assert "nvidia-cudnn-cu12" in found["libcudnn.so.9"].help


def test_the_package_that_cannot_find_its_libraries_decides(site):
    cuda_wheels(site, 12, cudnn=False)
    cuda_wheels(site, 13, cudnn=False)
    finds_its_own = ("-shared", "-Wl,-rpath,$ORIGIN/../nvidia/cu13/lib")
    module(site, "first", ["libcudart.so.13"], flags=finds_its_own)
    module(site, "second", ["libcudart.so.13"], flags=finds_its_own)
    module(site, "stranded", ["libcudart.so.12"])
    report, _ = plan(site)
    assert report.stack == "cuda12" and "first is built for CUDA 13" in report.warnings[0]
    assert plan(site, stack=13)[0].stack == "cuda13"
    assert plan(site, targets=site / "first/_C.so")[0].stack == "cuda13"


def test_a_package_with_a_build_for_each_major_does_not_decide(site):
    cuda_wheels(site, 12)
    builds = [library(site / f"both/lib{n}.so", [f"libcudart.so.{n}"]) for n in (12, 13)]
    record(site, "both", "1.0", builds)
    report, _ = plan(site)
    assert (report.stack, report.ok, report.warnings) == ("cuda12", True, [])


@pytest.mark.parametrize("driver, stack", [("550.54.14", "cuda12"), ("580.65.06", "cuda13")])
def test_without_other_evidence_the_driver_decides(site, tmp_path, monkeypatch, driver, stack):
    cuda_wheels(site, 12, cudnn=False)
    cuda_wheels(site, 13, cudnn=False)
    machine = json.loads(crosswarp.device.load("H100").to_json()) | {"nvidia_driver": driver}
    (tmp_path / "machine.json").write_text(json.dumps(machine))
    monkeypatch.setenv("CROSSWARP_MACHINE", str(tmp_path / "machine.json"))
    assert plan(site)[0].stack == stack
    assert bool(plan(site, stack="cu130")[0].warnings) == (stack == "cuda12")


def test_it_beats_an_older_copy_on_the_library_path(site, tmp_path):
    cuda_wheels(site, 12)
    old = toolkit(tmp_path / "old", 12)
    library(site / "nvidia/nvjitlink/lib/libnvJitLink.so.12", code=NEW_LINKER)
    sparse = library(
        site / "nvidia/cusparse/lib/libcusparse.so.12", ["libnvJitLink.so.12"], NEEDS_NEW_LINKER
    )
    opens = f"opens({str(sparse)!r})"
    _, answers, mapped = really(
        site, f"before = {opens}", f"[before, {opens}]", "", LD_LIBRARY_PATH=old
    )
    assert answers == [False, True]
    assert not [path for path in mapped.values() if path.startswith(str(old))]


def test_a_dependency_that_is_too_old_gives_way_to_a_later_copy(site, tmp_path):
    cuda_wheels(site, 12)
    old = library(tmp_path / "old/libnvJitLink.so.12").parent
    new = library(site / "nvidia/nvjitlink/lib/libnvJitLink.so.12", code=NEW_LINKER)
    library(site / "nvidia/cusparse/lib/libcusparse.so.12", [new.name], NEEDS_NEW_LINKER)
    module(site, "user", ["libcudart.so.12", "libcusparse.so.12"])
    report, found = plan(site, folders=old)
    assert report.ok and found[new.name].path == new


def test_a_loaded_library_is_kept_and_its_family_follows_it(site, tmp_path):
    cuda_wheels(site, 12)
    other = toolkit(tmp_path.resolve() / "other", 12)
    first = [other / "libcudnn.so.9", site / "nvidia/cuda_runtime/lib/libcudart.so.12"]
    found, _, mapped = really(site, "\n".join(f"opens({str(path)!r})" for path in first))
    assert found["libcudart.so.12"]["status"] == "already-loaded"
    assert found["libcudnn.so.9"]["status"] == "kept"
    assert "cannot be replaced" in found["libcudnn.so.9"]["reason"]
    assert mapped["libcudnn_ops.so.9"] == str(other / "libcudnn_ops.so.9")
    assert mapped["libcublas.so.12"].startswith(str(site))


def test_a_whole_family_is_preferred_to_half_of_one(site, tmp_path):
    cuda_wheels(site, 12)
    half = library(tmp_path / "half/libcublasLt.so.12").parent
    found = plan(site, folders=half)[1]
    assert found["libcublasLt.so.12"].source == found["libcublas.so.12"].source == "wheels"


@pytest.mark.parametrize("damage", ["truncated", "empty", "text", "renamed", "stub"])
def test_a_bad_copy_is_passed_over_and_never_opened(site, tmp_path, damage):
    cuda_wheels(site, 12)
    bad = library(tmp_path / "bad/libcudart.so.12")
    if damage == "stub":
        bad.unlink()
        bad.symlink_to(library(tmp_path / "stubs/libcudart.so.12"))
    elif damage == "renamed":
        library(bad, soname="libcudart.so.13")
    else:
        bad.write_bytes(
            {"truncated": bad.read_bytes()[:5000], "text": b"version 1"}.get(damage, b"")
        )
    found, _, _ = really(
        site, options=f"folders={str(bad.parent)!r}, stack=12, search_system=False"
    )
    assert (found[bad.name]["status"], found[bad.name]["source"]) == ("loaded", "wheels")
    assert (str(bad) in found[bad.name]["reason"]) == (damage != "stub")


def test_what_the_real_loader_refuses_is_reported(site):
    library(site / "nvidia/cuda_runtime/lib/libcudart.so.12", flags=("-shared", "-Wl,-z,nodlopen"))
    found, _, _ = really(site, options="libraries='cudart', search_system=False")
    assert found["libcudart.so.12"]["status"] == "failed" and found["libcudart.so.12"]["reason"]


def test_other_needed_libraries_join_but_a_packages_own_do_not(site):
    cuda_wheels(site, 12)
    library(site / "nvidia/nccl/lib/libnccl.so.2")
    assert "libnccl.so.2" not in plan(site)[1]
    library(site / "user/libcustuff.so")
    module(site, "user", ["libnccl.so.2", "libcustuff.so", "libcuda.so.1", "libcupti.so.12"])
    report, found = plan(site)
    assert found["libnccl.so.2"].status == "planned"
    assert not {"libcustuff.so", "libcuda.so.1"} & set(found)
    assert not report.ok and "nvidia-cuda-cupti-cu12" in found["libcupti.so.12"].help


def test_it_says_when_only_the_driver_is_lacking(site):
    cuda_wheels(site, 12)
    module(site, "user", ["libcudart.so.12", "libcuda.so.1"])
    has_driver = in_new_process("answer = opens('libcuda.so.1')")
    assert any("NVIDIA's driver" in each for each in plan(site)[0].warnings) != has_driver


def test_rocm_comes_whole_from_the_release_that_is_needed(site, tmp_path):
    for release, number in [("rocm-7", 7), ("rocm-6", 6)]:
        library(tmp_path / release / "lib/libhsa-runtime64.so.1")
        library(tmp_path / release / f"lib/libamdhip64.so.{number}", ["libhsa-runtime64.so.1"])
    library(tmp_path / "rocm-7/lib/libMIOpen.so.1")
    library(tmp_path / "rocm-6/lib/librocblas.so.4", ["libamdhip64.so.6"])
    module(site, "user", ["libamdhip64.so.6"])
    report, _ = plan(site, folders=[tmp_path / "rocm-7", tmp_path / "rocm-6"])
    assert report.stack == "rocm" and report.ok
    assert list(report.loaded) == ["libhsa-runtime64.so.1", "libamdhip64.so.6", "librocblas.so.4"]
    assert {path.parts[-3] for path in report.loaded.values()} == {"rocm-6"}


def test_torchs_own_rocm_serves_under_its_plain_file_names(site):
    runtime = library(site / "torch/lib/libamdhip64.so", soname="libamdhip64.so.6")
    user = module(site, "user", ["libamdhip64.so.6"])
    found, opened, _ = really(site, after=f"opens({str(user)!r})")
    assert opened and found["libamdhip64.so.6"]["path"] == str(runtime)


def test_symbols_become_global_only_on_request(site):
    library(site / "nvidia/nvjitlink/lib/libnvJitLink.so.12", code=NEW_LINKER)
    is_global = "hasattr(ctypes.CDLL(None), '__nvJitLinkComplete_12_4')"
    for wanted in (False, True):
        options = f"search_system=False, global_symbols={wanted}"
        assert really(site, after=is_global, options=options)[1] == wanted


def test_named_libraries_come_alone(site):
    cuda_wheels(site, 12)
    assert list(plan(site, libraries="cuBLAS")[1]) == ["libcublasLt.so.12", "libcublas.so.12"]
    assert not plan(site, libraries=["libnccl.so.2"])[0].ok


def test_no_gpu_library_is_an_ordinary_answer(site):
    report, found = plan(site)
    assert (report.stack, report.ok, found) == (None, True, {})
    assert not plan(site, stack="cuda12")[0].ok and not plan(site, stack="rocm")[0].ok


@pytest.mark.parametrize(
    "options, message",
    [
        ({"stack": "cuda9"}, "cuda12"),
        ({"libraries": "cudn"}, "did you mean 'cudnn'"),
        ({"folders": "absent"}, "absent is not a folder"),
        ({"targets": __file__}, "test_preload.py"),
    ],
)
def test_a_wrong_argument_raises(site, options, message):
    cuda_wheels(site, 12)
    with pytest.raises(crosswarp.Error, match=message):
        crosswarp.preload(environment=site, dry_run=True, **options)
