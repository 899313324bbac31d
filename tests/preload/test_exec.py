"""`crosswarp exec` starts real programs, which then say what they have mapped."""

import json
import shutil
import subprocess
import sys

import pytest
from stand_in_libraries import clean_environment, cuda_wheels, library, module, toolkit
from support import BINARY, crosswarp

PRINTS_MAPS = """
#include <stdio.h>
int main(void) {
  FILE* maps = fopen("/proc/self/maps", "r");
  for (int c; (c = fgetc(maps)) != EOF;) putchar(c);
}
"""


@pytest.fixture
def run(tmp_path):
    def run_exec(*arguments, **variables):
        environment = clean_environment(CROSSWARP_CACHE_DIR=tmp_path / "cache", **variables)
        return crosswarp("exec", "--no-system", *arguments, env=environment)

    return run_exec


def program(path, *flags):
    return library(path, ["libcublas.so.12"], PRINTS_MAPS, flags=("-w", *flags))


def test_a_program_starts_under_it_and_not_without(run, site, tmp_path):
    cuda_wheels(site, 12)
    app = program(tmp_path / "app")
    assert subprocess.run([app], capture_output=True, env=clean_environment()).returncode == 127
    done = run("--env", site, "--", app)
    assert done.stderr == "" and f"{site}/nvidia/cublas/lib/libcublasLt" in done.stdout.decode()
    variables = json.loads(run("--env", site, "--json", "--", app).stdout)["variables"]
    assert list(variables) == ["LD_LIBRARY_PATH"]


@pytest.mark.parametrize("rival", ["LD_LIBRARY_PATH", "RPATH"])
def test_the_set_beats_another_copy(run, site, tmp_path, rival):
    cuda_wheels(site, 12)
    old = toolkit(tmp_path / "old", 12)
    flags = [f"-Wl,--disable-new-dtags,-rpath,{old}"] if rival == "RPATH" else []
    done = run("--env", site, "--", program(tmp_path / "app", *flags), **{rival: old})
    assert f"{site}/nvidia/cublas/lib/libcublas.so" in done.stdout.decode()
    assert str(old) not in done.stdout.decode()


@pytest.mark.parametrize("name", ["my toolkit", "a:b;c", "a$b", "caf\udce9"], ids=ascii)
def test_any_folder_name_reaches_the_loader(run, site, tmp_path, name):
    folder = toolkit(tmp_path.resolve() / name, 12)
    done = run("--env", site, "--from", folder, "--", program(tmp_path / "app"))
    assert bytes(folder / "libcublas.so.12") in done.stdout


def test_condas_lib_folder_stays_off_the_path(run, tmp_path):
    (tmp_path / "conda/conda-meta").mkdir(parents=True)
    toolkit(tmp_path / "conda/lib", 12)
    arguments = ["--env", tmp_path / "conda", "--", program(tmp_path / "app")]
    assert list(json.loads(run("--json", *arguments).stdout)["variables"]) == ["LD_PRELOAD"]
    assert b"conda/lib/libcublas.so.12" in run(*arguments).stdout


@pytest.mark.parametrize("through_a_script", [False, True])
def test_a_python_brings_its_environment(run, tmp_path, through_a_script):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "v"], check=True)
    (site,) = tmp_path.glob("v/lib/*/site-packages")
    cuda_wheels(site, 12)
    user = module(site, "user", ["libcublas.so.12"])
    script = tmp_path / "serve"
    script.write_text(f"#!{tmp_path}/v/bin/python\nimport ctypes\nctypes.CDLL({str(user)!r})\n")
    script.chmod(0o755)
    command = [script] if through_a_script else [tmp_path / "v/bin/python", script]
    done = run("--", *command)
    assert (done.returncode, done.stderr) == (0, "")


def test_arguments_and_the_exit_status_pass_through(site):
    command = [shutil.which("sh"), "-c", 'printf %s "$1"; exit 7', "sh", "--json $(x) --"]
    done = subprocess.run([BINARY, "exec", "--env", site, "--", *command], capture_output=True)
    assert (done.returncode, done.stdout) == (7, b"--json $(x) --")


def test_a_missing_library_warns_and_with_strict_stops(run, site):
    module(site, "user", ["libcublas.so.12"])
    done = run("--env", site, "--", "echo", "ran")
    assert done.stdout == b"ran\n" and "pip install 'nvidia-cublas-cu12'" in done.stderr
    done = run("--env", site, "--strict", "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (1, b"")
    assert run("--env", site, "--dry-run").returncode == 1


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "after --"),
        (["--", "no-such-program"], "no-such-program"),
        (["--stack", "metal", "--", "true"], "metal"),
        (["--env", "/no/such/env", "--", "true"], "/no/such/env"),
    ],
)
def test_wrong_usage_says_what_to_do(run, arguments, message):
    done = run(*arguments)
    assert done.returncode == 2 and message in done.stderr and "help:" in done.stderr
