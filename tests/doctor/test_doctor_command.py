"""Targets, options, the three forms of the report, and the Python function."""

import json
import os
import re
import shutil

import pytest
from support import write_tree


@pytest.fixture
def patient(clinic):
    """An environment with one fault."""
    runtime = clinic.wheel(
        "nvidia-cuda-runtime-cu12", "12.4.127", "cuda_runtime/lib/libcudart.so.12"
    )
    module = clinic.extension("fast/_C.so", needs=[runtime])
    clinic.package("fast", "1.0", module)
    return module


@pytest.mark.sanitize
@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX", "PATH"])
def test_with_no_target_a_summary_of_the_active_environment_comes_first(clinic, patient, variable):
    clinic.give_nvidia_gpu()
    result = clinic.command(**{variable: clinic.env / "bin" if variable == "PATH" else clinic.env})
    summary, findings = result.stdout.decode().split("\n\n", 1)
    assert re.match(r"GPU +NVIDIA H100 80GB HBM3 \(sm_90\)\nDriver +NVIDIA 550.54.15", summary)
    assert "fast 1.0" in summary and "nvidia-cuda-runtime-cu12 12.4.127" in summary
    assert "error[library-not-on-path]" in findings and "  fix: export LD_LIBRARY_PATH=" in findings
    assert result.returncode == 1


@pytest.mark.sanitize
def test_the_report_has_no_home_folder_or_user_name(clinic, patient):
    paths = "/home/grace/lib:/scratch/ada/cuda:/data/grace-2/lib:/mnt/c/Users/Ada L/x:/opt/adaptive"
    result = clinic.command(
        "--report", clinic.env, HOME=clinic.root, USER="ada", LD_LIBRARY_PATH=paths
    )
    report = result.stdout.decode()
    assert report.startswith("## ") and "### error: library-not-on-path" in report
    assert "~/env/lib/" in report and "/opt/adaptive" in report
    assert not re.search(rf"grace|/ada/|Ada L|{re.escape(str(clinic.root))}", report)


@pytest.mark.sanitize
def test_nothing_that_is_examined_runs_or_changes(clinic):
    mark = clinic.root / "ran"
    trap = f'__attribute__((constructor)) static void trap(void) {{ creat("{mark}", 0600); }}'
    for name in ("libcuda.so.1", "libnvidia-ml.so.1", "libamd_smi.so", "libcudart.so.12"):
        runtime = clinic.library(f"traps/{name}", source=trap)
    module = clinic.extension("fast/_C.so", needs=[runtime], source=trap)
    script = f"open({str(mark)!r}, 'w')"
    write_tree(clinic.site, {"fast/__init__.py": script, "start.pth": f"import os; {script}"})
    (clinic.env / "bin/python").unlink()
    clinic.program(clinic.env / "bin/python", source=trap)
    clinic.variables["LD_LIBRARY_PATH"] = str(runtime.parent)
    before = {path: path.lstat().st_mtime_ns for path in clinic.root.rglob("*")}
    clinic.doctor(clinic.env, module, clinic.env / "bin/python", CROSSWARP_SYSROOT="")
    clinic.command(VIRTUAL_ENV=clinic.env, CROSSWARP_SYSROOT="")
    assert {path: path.lstat().st_mtime_ns for path in clinic.root.rglob("*")} == before
    clinic.real_failure(clinic.env / "bin/python")
    assert mark.exists()


@pytest.mark.sanitize
def test_odd_names_stay_text_in_every_form(clinic):
    folder = clinic.root / os.fsdecode(b"caf\xe9 $(touch pasted) ```")
    library = clinic.library(folder / "lib/libcufft.so.11")
    program = clinic.program("app", needs=[library])
    clinic.doctor(program, CUDA_HOME=folder).only("library-not-on-path", "café")
    assert b"````text" in clinic.command("--report", program, CUDA_HOME=folder).stdout
    plain = folder.rename(clinic.root / "a $(touch pasted) `b`")
    clinic.follow(clinic.doctor(program, CUDA_HOME=plain).only("library-not-on-path"))
    assert not (clinic.root / "pasted").exists() and not clinic.real_failure(program)


@pytest.mark.sanitize
def test_wrong_usage_and_unreadable_targets(clinic):
    program = clinic.program("app")
    content = program.read_bytes()
    write_tree(clinic.root, {"notes.txt": "text", "arm": content[:18] + b"\xf3\0" + content[20:]})
    (clinic.root / "arm").write_bytes((clinic.root / "arm").read_bytes().replace(b"/ld-", b"/xx-"))
    os.mkfifo(clinic.root / "pipe")
    for arguments, words in [
        (["absent"], "absent"),
        (["notes.txt"], "notes.txt"),
        (["pipe"], "pipe"),
        (["arm"], "this machine is"),
        (["--arch", "sm90x", "app"], "sm90x"),
        (["--driver", "12.4", "app"], "535.104.05"),
        (["--json", "--report", "app"], "--report"),
    ]:
        result = clinic.command(*arguments)
        assert (result.returncode, result.stdout) == (2, b""), arguments
        assert words in result.stderr
    program.write_bytes(content[:2000])
    clinic.doctor(program).only("library-corrupt", program)


@pytest.mark.sanitize
def test_targets_are_separate_processes_and_repeats_are_dropped(clinic, patient):
    assert len(clinic.doctor(clinic.env, clinic.site, patient).faults) == 1
    lazy = clinic.program(
        "app", ["later"], [clinic.absent("libkit.so", ["later"])], runpath="$ORIGIN"
    )
    clinic.library("libkit.so")
    assert [each["severity"] for each in clinic.doctor(lazy, patient).faults] == [
        "error",
        "warning",
    ]
    assert (clinic.command(lazy).returncode, clinic.command("--strict", lazy).returncode) == (0, 1)


@pytest.mark.sanitize
def test_damaged_records_and_loops_are_survived(clinic, patient):
    record = clinic.site / "fast-1.0.dist-info"
    for name in ("METADATA", "RECORD"):
        text = (record / name).read_bytes().replace(b"\r", b"").replace(b"\n", b"\r\n")
        (record / name).write_bytes(b"\xef\xbb\xbf" + text)
    write_tree(clinic.site, {"junk-1.dist-info/METADATA": b"\0\xff"})
    (clinic.site / "fast/loop").symlink_to("..")
    os.mkfifo(clinic.site / "fast/pipe.so")
    verdict = clinic.doctor()
    verdict.only("library-not-on-path", "(fast 1.0)")
    assert any("junk-1.dist-info" in note["message"] for note in verdict.notes("not-checked"))


@pytest.mark.sanitize
def test_an_interpreter_or_a_package_stands_for_its_environment(clinic, patient):
    for target in (clinic.env / "bin/python", clinic.site / "fast"):
        clinic.doctor(target).only("library-not-on-path", "(fast 1.0)")


def test_a_folder_that_holds_environments_is_not_taken_for_one(clinic, patient):
    result = clinic.command(clinic.env.parent)
    assert result.returncode == 2 and f"give {clinic.env}," in result.stderr


def test_a_folder_made_by_pip_install_target(clinic, patient):
    shutil.move(clinic.site, clinic.root / "vendor")
    clinic.doctor(clinic.root / "vendor").only("library-not-on-path", "(fast 1.0)")


def test_the_python_function_gives_what_the_command_prints(clinic, patient, monkeypatch):
    crosswarp = pytest.importorskip("crosswarp")
    for name in ("LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "ROCM_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("CROSSWARP_SYSROOT", str(clinic.machine))
    report = crosswarp.doctor(clinic.env, arch="sm_90", driver="550.54.15")
    printed = clinic.command(
        "--json", "--arch", "sm_90", "--driver", "550.54.15", clinic.env
    ).stdout
    assert json.loads(report.to_json())["findings"] == json.loads(printed)["findings"]
    assert not report.ok and report.examined == [str(patient)]
    assert [each.id for each in report.errors] == ["library-not-on-path"]
    assert str(report.errors[0]) in str(report) and report.to_markdown().startswith("## ")

    monkeypatch.setattr("sys.executable", str(clinic.env / "bin/python"))
    assert crosswarp.doctor().examined == [str(patient)]
    with pytest.raises(crosswarp.Error, match="absent"):
        crosswarp.doctor(clinic.root / "absent")
