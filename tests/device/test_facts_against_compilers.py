"""The database beside what the vendors' compilers accept and define."""

import json
import re
import shutil
import subprocess

import pytest
from system_trees import ask


def registers(name, count):
    return "{" + ", ".join([name] * count) + "}"


def mma(shape, types, a, b, sums=("f", 4), operands="r", extra=""):
    total = registers(*sums)
    parts = [total, registers(operands, a), registers(operands, b), total]
    return f"mma.sync.aligned.{shape}.row.col.{types} {', '.join(parts)}{extra};"


SCALED = "kind::mxf8f6f4.block_scale.f32.e4m3.e4m3.f32.ue8m0"
TCGEN = "tcgen05.mma.cta_group::1.kind::{} [r], l, l, r, {}p;"
# A feature is there if ptxas accepts one of its instructions.
INSTRUCTIONS = {
    "bf16": [mma("m16n8k16", "f32.bf16.bf16.f32", 4, 2)],
    "tf32": [mma("m16n8k8", "f32.tf32.tf32.f32", 4, 2)],
    "int8": [mma("m8n8k16", "s32.s8.s8.s32", 1, 1, ("r", 2))],
    "fp64-matrix": [mma("m8n8k4", "f64.f64.f64.f64", 1, 1, ("d", 2), "d")],
    "fp8": [mma("m16n8k32", "f32.e4m3.e4m3.f32", 4, 2)],
    "fp6": [mma("m16n8k32", "kind::f8f6f4.f32.e3m2.e3m2.f32", 4, 2), TCGEN.format("f8f6f4", "")],
    "fp4": [mma("m16n8k32", "kind::f8f6f4.f32.e2m1.e2m1.f32", 4, 2), TCGEN.format("f8f6f4", "")],
    "mx": [
        mma("m16n8k32", SCALED, 4, 2, extra=", r, {0, 0}, r, {0, 0}"),
        TCGEN.format("mxf8f6f4.block_scale", "[r], [r], "),
    ],
    "clusters": ["barrier.cluster.arrive;"],
    "tma": ["cp.async.bulk.commit_group;"],
    "wgmma": ["wgmma.fence.sync.aligned;"],
    "tcgen05": ["tcgen05.fence::before_thread_sync;"],
}
HEAD = (
    ".version 9.0\n.target {}\n.address_size 64\n.entry k() {{\n"
    ".reg .b32 r; .reg .f32 f; .reg .f64 d; .reg .b64 l; .reg .pred p;\n"
)


def database(vendor):
    gpus = json.loads(ask("--list", "--json").stdout)["gpus"]
    return {gpu["arch"]: gpu["facts"] for gpu in gpus if gpu["vendor"] == vendor}


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    return result.stdout + result.stderr


def test_nvidias_features_are_those_that_ptxas_accepts(tmp_path):
    if not shutil.which("ptxas") or "release 13" not in output_of("ptxas", "--version"):
        pytest.skip("no ptxas of CUDA 13")
    known = set(re.findall(r"'(sm_\w+)'", output_of("ptxas", "--help")))
    lines = [(feature, text) for feature, texts in INSTRUCTIONS.items() for text in texts]
    accepted, listed = {}, {}
    for name, facts in database("nvidia").items():
        target = name + "a" if name + "a" in known else name
        if target not in known:
            continue
        head = HEAD.format(target)
        (tmp_path / "k.ptx").write_text(head + "".join(text + "\n" for _, text in lines) + "}\n")
        said = output_of("ptxas", f"-arch={target}", "k.ptx", "-o", "k.cubin", cwd=tmp_path)
        assert "syntax" not in said
        refused = {int(line) for line in re.findall(r"line (\d+); error", said)}
        numbered = enumerate(lines, head.count("\n") + 1)
        accepted[name] = {feature for line, (feature, _) in numbered if line not in refused}
        listed[name] = {*facts["features"], *facts["matrix_instructions"]} & INSTRUCTIONS.keys()
    assert len(listed) >= 12
    assert listed == accepted


def test_amds_lanes_textures_and_instructions_are_those_that_clang_knows(tmp_path):
    if not shutil.which("clang-19"):
        pytest.skip("no clang-19")
    (tmp_path / "k.hip").write_text(
        "#ifdef __HIP_NO_IMAGE_SUPPORT\n__attribute__((device)) int no_textures;\n#endif\n"
        "__attribute__((device)) void f() {}\n"
    )
    known = output_of("clang-19", "--target=amdgcn", "-nogpulib", "--print-supported-cpus").split()
    facts = {name: each for name, each in database("amd").items() if name in known}
    flags = ["-nogpuinc", "-nogpulib", "--offload-device-only", "-S", "-emit-llvm", "k.hip"]
    output_of("clang-19", *flags, "--offload-arch=" + ",".join(facts), cwd=tmp_path)
    assert len(facts) >= 30
    for name, each in facts.items():
        code = next(tmp_path.glob(f"*-{name}.*")).read_text()
        assert f"+wavefrontsize{each['lanes']}" in code, name
        assert ("textures" in each["features"]) == ("no_textures" not in code), name
        assert ("mfma" in each["matrix_instructions"]) == ("+mai-insts" in code), name
        assert ("wmma" in each["matrix_instructions"]) == ("+gfx11-insts" in code), name
        assert ("fp8" in each["features"]) == ("+fp8-conversion-insts" in code), name
        assert ("fp64-matrix" in each["features"]) == ("+gfx90a-insts" in code), name
