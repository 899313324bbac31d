"""Each case of instructions.py runs on edge values and random ones, in one kernel."""

import pytest
from instruction_trials import THREADS, disagreements, input_of, program, trials_of
from instructions import CASES
from support import thorough


@pytest.fixture(scope="module")
def trials():
    return trials_of(CASES)


@pytest.mark.parametrize("wave", [64, thorough(32)])
def test_instructions_give_the_documented_values(wave, trials, run, tmp_path):
    (tmp_path / "values.cu").write_text(program(CASES))
    (tmp_path / "input").write_bytes(input_of(trials))
    with (tmp_path / "input").open() as stdin:
        done = run(tmp_path / "values.cu", "--wave", wave, stdin=stdin)
    assert done.returncode == 0, done.stderr
    assert disagreements(trials, done.stdout) == ""


def test_every_case_is_defined_for_many_inputs(trials):
    for first in range(0, len(trials), THREADS):
        defined = sum(want is not None for _, _, want in trials[first : first + THREADS])
        assert defined >= THREADS // 5, trials[first][0].text
