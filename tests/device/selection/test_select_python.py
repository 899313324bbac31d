"""`crosswarp.select` in Python."""

import enum
import json
import subprocess
import sys

import pytest
from support import ROOT

crosswarp = pytest.importorskip("crosswarp")
select = crosswarp.select


def test_recorded_cases_match_and_each_offered_change_turns_its_refusal():
    for line in (ROOT / "tests/cases/select.jsonl").read_text().splitlines():
        case = json.loads(line)
        decision = select(case["rule"], **case["inputs"])
        assert ({"error": True} if decision.error else decision.value) == case["expect"], case
        assert bool(decision.changes) != bool(decision), case
        assert select(case["rule"], case["inputs"] | decision.changes), case


def test_value_of_a_refusal_raises_upstreams_exception():
    decision = select("attention-backend", arch="gfx942", selected_backend="FLASH_ATTN")
    assert not decision and str(decision).startswith("refused (RuntimeError)")
    with pytest.raises(RuntimeError, match="FLASH_ATTN is not supported"):
        _ = decision.value


def test_faulty_question_raises_with_a_hint():
    with pytest.raises(crosswarp.Error, match=r"did you mean use_aiter\?"):
        select("attention-backend", arch="gfx942", use_aitr=True)
    with pytest.raises(crosswarp.Error, match="is not a rule"):
        select("\udce9")


def test_values_may_be_python_objects():
    backend = enum.Enum("Backend", {"ROCM_ATTN": "a.path"}).ROCM_ATTN
    assert select("attention-backend", arch="gfx942", selected_backend=backend).value == "ROCM_ATTN"
    shape = {"head_size": 64, "block_size": 16, "gqa_ratio": 1, "max_seq_len": 1}
    assert select(
        "paged-attention",
        shape,
        arch="gfx942",
        dtype="torch.bfloat16",
        sliding_window=(-1, -1),
        kv_cache_dtype=None,
    )


def test_machine_may_be_names_a_path_or_an_object(tmp_path):
    machine = crosswarp.device.load("2xMI355X")
    (saved := tmp_path / "machine.json").write_text(machine.to_json())
    for each in ("2xMI355X", saved, machine):
        assert select("device_count", machine=each).value == 2


def test_matrix_and_all_are_keyed_by_name():
    fnuz = select.matrix("is_fp8_fnuz")
    assert [arch for arch, decision in fnuz.items() if decision] == ["gfx940", "gfx941", "gfx942"]
    assert select.select_all(arch="MI355X", profile="latest")["get_cdna_version"].value == 4


def test_json_is_the_commands():
    words = [sys.executable, "-m", "crosswarp", "select", "IS_THOR", "arch=gfx1030", "--json"]
    assert select("IS_THOR", arch="gfx1030").to_json() == subprocess.check_output(words, text=True)


def test_environment_gives_variables_and_modules(tmp_path, monkeypatch):
    (tmp_path / "aiter.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("FLASH_ATTENTION_TRITON_AMD_ENABLE", "True")
    monkeypatch.setenv("VLLM_ROCM_USE_AITER", "TRUE")
    assert select.environment_inputs("vit-backend") == {
        "aiter_installed": True,
        "flash_attn_installed": False,
        "flash_attn_triton_installed": False,
        "flash_attn_triton_enable": "True",
        "use_aiter": "true",
    }


@pytest.mark.parametrize("profile", ["pinned", "latest"])
def test_every_rule_answers_with_a_reason_under_both_its_names(profile):
    for rule in select.rules(profile):
        required = [each for each in rule.inputs if each.required]
        inputs = {each.name: each.choices[0] if each.choices else "0" for each in required}
        assert select.describe(rule.upstream_name, profile) == rule
        if rule.name != "get_device_total_memory":
            assert select(rule.name, inputs, profile=profile, machine="MI300X").why
