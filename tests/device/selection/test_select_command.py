"""`crosswarp select`, and the recorded answers of upstream's code."""

import json

import pytest
from support import ROOT, crosswarp
from system_trees import RX_7900, clean_environment

CASES = [json.loads(line) for line in (ROOT / "tests/cases/select.jsonl").read_text().splitlines()]
PAGED = "paged-attention arch=MI300X dtype=half head_size=128 gqa_ratio=8 max_seq_len=4096"


def run(words, *more, **variables):
    environment = clean_environment(**{"CROSSWARP_MACHINE": "none"} | variables)
    result = crosswarp("select", *words.split(), *more, env=environment)
    result.stdout = result.stdout.decode()
    return result


def report(words, *more, **variables):
    return json.loads(run(words, *more, "--json", **variables).stdout)


@pytest.mark.parametrize("rule", sorted({case["rule"] for case in CASES}))
def test_recorded_cases_match(rule):
    for case in (each for each in CASES if each["rule"] == rule):
        words = [
            f"{key}={value if isinstance(value, str) else json.dumps(value)}"
            for key, value in case["inputs"].items()
        ]
        result = run(rule, "--json", *words)
        answer = json.loads(result.stdout)
        assert answer["schema"] == 1 and answer["why"], case
        if case["expect"] == {"error": True}:
            assert result.returncode == 1 and answer["error"] and "value" not in answer, case
        else:
            assert (result.returncode, answer["value"]) == (0, case["expect"]), case


def test_false_names_the_condition_and_the_change():
    result = run(f"{PAGED} block_size=64")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == (
        "false\n  why: block_size is 64; 16 or 32 would qualify\n  try: block_size=32\n"
    )


def test_refusal_names_upstreams_exception():
    result = run("attention-backend arch=gfx1100 selected_backend=ROCM_AITER_FA")
    assert result.returncode == 1
    assert result.stdout.startswith("refused (ValueError): ROCM_AITER_FA runs only on gfx9")


def test_warning_goes_to_standard_error_and_fails_only_if_strict():
    result = run("IS_THOR arch=gfx1030")
    assert (result.returncode, result.stdout.splitlines()[0]) == (0, "true")
    assert "gfx1030 is an AMD GPU" in result.stderr
    assert run("IS_THOR arch=gfx1030 --strict").returncode == 1
    assert run("IS_THOR arch=gfx942 --strict").returncode == 0
    assert run("IS_THOR --matrix --strict").returncode == 1


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("paged-atention", "did you mean paged-attention?"),
        ("is_thor", "did you mean IS_THOR?"),
        ("MI300X", "write arch=MI300X"),
        ("on_cdna arch=gfx942", "add --profile latest"),
        ("GFX942_Exact --profile latest", "add --profile pinned"),
        ("on_gfx9 --profile lastest", "did you mean latest?"),
        ("on_gfx9 profile=latest", "did you mean --profile?"),
        ("on_gfx9 gfx942", "write arch=gfx942"),
        ("on_gfx9 gpu=gfx942", "did you mean arch?"),
        ("on_gfx9 arch=gfx942 arch=gfx950", "give it once"),
        ("on_gfx9 arch=MI300Y", "MI300X"),
        ("on_gfx9 arch=gfx924", "gfx942"),
        ("on_gfx9 arch=gfx9999", "--accept-unknown"),
        ("on_gfx9 arch=gfx942:xnak-", "gfx942:sramecc+:xnack-"),
        ("on_gfx9 arch=", "is not a GPU"),
        ("on_gfx9", "arch=MI300X"),
        ("on_gfx9 device_id=2 --machine 2xMI300X", "give 0 to 1"),
        ("on_gfx9 --machine missing.json", "missing.json"),
        ("TEST_CUDA available=true", "arch=MI300X"),
        ("", "--list"),
        ("--matrix", "needs a rule"),
        ("on_gfx9 arch=gfx942 --matrix", "leave out arch"),
        ("dist_backend --matrix", "leave out --matrix"),
        (f"{PAGED} blok_size=16", "did you mean block_size?"),
        (f"{PAGED} block-size=16", "did you mean block_size?"),
        (f"{PAGED} block_size=1e3", "whole number"),
        (f"{PAGED} block_size=99999999999999999999", "64 bits"),
        (f"{PAGED} block_size=16 sliding_window=1,2,3", "a pair"),
        (f"{PAGED} block_size=16 has_sinks=ture", "did you mean true?"),
        (f"{PAGED} block_size=16 kv_cache_dtype=fp8_e4m4", "did you mean fp8_e4m3?"),
        ("paged-attention arch=gfx942 dtype=half", "head_size, block_size, gqa_ratio, max_seq_len"),
        ("vit-backend arch=gfx942 dtype=bflaot16", "did you mean bfloat16?"),
        ("attention-backend arch=gfx942 use_mla=true", "needs block_size"),
        ("attention-backend arch=gfx942 selected_backend=triton_attn", "mean TRITON_ATTN?"),
        ("attention-backend arch=gfx942 selected_backend=TURBOQUANT", "add --profile latest"),
        ("attention-backend arch=gfx942 VLLM_ROCM_USE_AITER=1", "did you mean use_aiter?"),
        ("PLATFORM_SUPPORTS_FP8 arch=gfx950 rocm_version=six", "such as 6.4.1"),
        (f"verify-model-arch model_arch={'x' * 70000}", "longer than"),
    ],
    ids=lambda value: value[-40:],
)
def test_faulty_question_says_what_to_do(words, hint):
    result = run(words, "--json")
    assert result.returncode == 2 and hint in result.stderr
    assert json.loads(result.stdout).keys() == {"schema", "error", "help"}


def test_unknown_architecture_is_answered_with_a_warning_if_plausible_or_accepted():
    for words in ("arch=gfx1251", "arch=gfx1270 --accept-unknown"):
        answer = report(f"supports-fp8 {words}")
        assert answer["value"] is True and "database has no gfx12" in answer["warnings"][0]


def test_input_of_another_rule_is_reported_as_unused():
    answer = report("on_gfx9 arch=gfx942 block_size=16")
    assert answer["value"] is True and "block_size has no effect" in answer["warnings"][0]


def test_text_stays_text_in_json():
    answer = report("verify-quantization arch=gfx942", b'quant="$(x)\n\xe9')
    assert answer["error"].startswith('"$(x)\n\ufffd')


def test_variables_count_only_when_asked_for():
    words, variables = "attention-backend arch=gfx942", {"VLLM_ROCM_USE_AITER": "tRuE"}
    assert report(words, **variables)["value"] == "TRITON_ATTN"
    assert report(f"{words} --from-env", **variables)["value"] == "ROCM_AITER_FA"
    assert report(f"{words} --from-env use_aiter=0", **variables)["value"] == "TRITON_ATTN"
    assert report(f"{words} --from-env", VLLM_ROCM_USE_AITER="yes")["value"] == "TRITON_ATTN"


def test_gpu_comes_from_the_machine_or_from_its_saved_file(tree, tmp_path):
    tree.amd_gpu(1)
    tree.amd_gpu(2, **RX_7900)
    here = {"CROSSWARP_MACHINE": "", "CROSSWARP_SYSROOT": tree.root}
    assert report("on_gfx9", **here)["value"] is True
    assert report("on_gfx9", **here, HIP_VISIBLE_DEVICES="1")["arch"] == "gfx1100"
    (saved := tmp_path / "saved machine.json").write_text(tree.text("--json"))
    assert report("on_gfx9 device_id=1 --machine", saved)["value"] is False
    assert report("TEST_MULTIGPU", CROSSWARP_MACHINE=saved)["value"] is True


def test_without_a_rule_all_that_apply_are_answered():
    def rules_for(words):
        return {each["rule"] for each in report(words)["decisions"]}

    assert {"supports-fp8", "IS_THOR"} <= rules_for("arch=MI300X")
    assert rules_for("arch=MI300X dtype=half") - rules_for("arch=MI300X") == {
        "vit-backend",
        "supports-dtype",
    }
    assert "supports-fp8" not in rules_for("--machine H100")
    assert ["fp8-dtype", "float8_e4m3fnuz"] in map(str.split, run("arch=MI300X").stdout.split("\n"))


def test_matrix_has_a_row_for_each_gpu_of_the_project():
    known = json.loads(crosswarp("device", "--list", "--json").stdout)["gpus"]
    assert len(report("IS_THOR --matrix")["decisions"]) == len(known)
    rows = {line.split()[0]: line for line in run("supports-mx --matrix").stdout.splitlines()[1:]}
    assert list(rows) == [gpu["arch"] for gpu in known if gpu["vendor"] == "amd"]
    assert [name for name, row in rows.items() if " true" in row] == ["gfx950"]
    assert "gfx1250 has mx" in rows["gfx1250"]


@pytest.mark.parametrize("profile", ["pinned", "latest"])
def test_list_documents_every_rule_and_input(profile):
    text = run(f"--list --profile {profile}").stdout
    for rule in report(f"--list --profile {profile}")["rules"]:
        assert f"  {rule['name']}" in text and rule["summary"] in text
        for each in rule["inputs"]:
            assert f"\n  {each['name']} ({each['type']}" in text and each["meaning"] in text
    assert "gqa_ratio" not in run("vit-backend --list").stdout


def test_examples_in_the_manual_print_what_it_shows():
    blocks = (ROOT / "docs/select.md").read_text().replace("\\\n", "").split("```console\n")[1:]
    examples = [each for block in blocks for each in block.split("```")[0].split("$ ")[1:]]
    assert examples
    for example in examples:
        command, _, shown = example.partition("\n")
        result = run(command.removeprefix("crosswarp select"))
        assert result.stdout + result.stderr == shown
