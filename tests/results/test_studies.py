"""Verdicts on sweeps and measurements, and the functions that How NOT to measure shows."""

import runpy
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import f1_score

from mlharbour.common.errors import HarbourError
from mlharbour.results.measurements import Exceeds, MeasurementRecord
from mlharbour.results.ranking import ranking_note, ranking_rows
from mlharbour.results.stored import read_stored
from mlharbour.results.sweep_claims import MattersLess, SeedsDiffer, SettingBeats, WinnerBeats
from mlharbour.results.sweeps import SweepRecord, pack_correct


@pytest.fixture(scope="module")
def made_up(real_course):
    """A sweep whose cells, such as "a1" for line a at x=1, have the given score for each seed."""
    real = real_course.studies.sweep(real_course.sweep("norm-and-rate"))
    template = real.trials[0]

    def trial(name, seed, score):
        correct = np.random.default_rng([seed, *name.encode()]).permutation(5000) < 5000 * (
            score or 0
        )
        return replace(
            template,
            cell={"line": name[0], "x": name[1]},
            seed=seed,
            history=() if score is None else template.history,
            train_accuracy=score or 0.0,
            val_accuracy=float(correct.mean()),
            val_correct=pack_correct(correct),
        )

    return lambda **cells: replace(
        real,
        trials=[trial(name, *each) for name, scores in cells.items() for each in enumerate(scores)],
    )


@pytest.mark.parametrize(
    ("rival", "verdict"),
    [
        ([0.40, 0.41, 0.42], "holds"),
        ([0.62, 0.60, 0.61], "too close to call"),
        ([0.30, 0.50, 0.70], "too close to call"),
        ([0.80, 0.81, 0.82], "reversed"),
    ],
)
def test_the_best_cell_of_each_side_decides(made_up, rival, verdict):
    record = made_up(a1=[0.1, 0.1, 0.1], a2=[0.60, 0.61, 0.62], b1=rival, b2=[0.2, 0.2, 0.2])
    claim = SettingBeats("name", "text", None, these={"line": "a"}, those={"line": "b"})
    assert claim.judge(record).verdict == verdict


WINNER_BEATS = WinnerBeats(
    "name", "text", sweep=None, rerun=None, these={"line": "a"}, those={"line": "b"}
)


@pytest.mark.parametrize(
    ("again", "verdict"),
    [(0.4, "holds"), (0.6, "too close to call"), (0.8, "reversed"), (None, "holds")],
)
def test_a_sweep_picks_the_winners_and_only_their_rerun_judges(made_up, again, verdict):
    first = made_up(a1=[0.1] * 3, a2=[0.9] * 3, b1=[0.3] * 3, b2=[0.2] * 3)
    rerun = made_up(a1=[0.99] * 4, a2=[0.6] * 4, b1=[again] * 4, b2=[0.99] * 4)
    assert WINNER_BEATS.judge(first, rerun).verdict == verdict


def test_a_rerun_without_the_winner_says_which_cell_to_add(made_up):
    first = made_up(a1=[0.1] * 3, a2=[0.9] * 3, b1=[0.3] * 3)
    with pytest.raises(HarbourError, match='Add "a,2"'):
        WINNER_BEATS.judge(first, made_up(a1=[0.1] * 3, b1=[0.3] * 3))


@pytest.mark.parametrize(
    ("cell", "seeds", "message"),
    [("adam,0.002", [3], "not a cell"), ("adam", [3], "optimizer, lr"), ("sgd,0.1", [2], "others")],
)
def test_a_rerun_needs_cells_of_the_grid_and_new_seeds(real_course, cell, seeds, message):
    with pytest.raises(HarbourError, match=message):
        real_course.sweep("optimizer-rates").rerun(cell, seeds=seeds)


def test_to_be_best_a_cell_must_beat_a_noisy_rival_too(made_up):
    record = made_up(a1=[0.700, 0.702, 0.704], a2=[0.660, 0.662, 0.664], a3=[0.58, 0.66, 0.73])
    claim = SettingBeats("name", "text", None, these={"x": "1"})
    assert claim.judge(record).verdict == "too close to call"


@pytest.mark.parametrize("kind", [SettingBeats, MattersLess])
@pytest.mark.parametrize(
    ("these", "those", "verdict"), [("a", "b", "holds"), ("b", "a", "reversed")]
)
def test_diverging_loses_and_is_never_averaged_in(made_up, kind, these, those, verdict):
    record = made_up(a1=[0.2, 0.2, 0.2], b1=[0.9, 0.9, None])
    outcome = kind("name", "text", None, these={"line": these}, those={"line": those}).judge(record)
    assert outcome.verdict == verdict
    assert "diverged in 1 of 3" in outcome.evidence


def test_a_fall_to_a_named_cell_minds_its_direction(made_up):
    record = made_up(a1=[0.7] * 3, a2=[0.6] * 3, b1=[0.2] * 3, b2=[0.7] * 3)
    claim = MattersLess("name", "text", None, these={"line": "a"}, those={"line": "b"})
    assert claim.judge(record).verdict == "holds"
    assert replace(claim, at={"x": "2"}).judge(record).verdict == "reversed"


def test_a_cell_that_ever_diverged_ranks_last(made_up):
    record = made_up(a1=[0.9, 0.9, None], a2=[0.2, 0.2, 0.2])
    assert [row[1:3] for row in ranking_rows(record)][2] == ["1", "diverged in 1 of 3"]


@pytest.mark.parametrize(
    ("worst", "verdict"), [(0.15, "holds"), (0.49, "too close to call"), (0.7, "reversed")]
)
def test_a_setting_matters_less_where_its_range_is_smaller(made_up, worst, verdict):
    record = made_up(a1=[0.7] * 3, a2=[0.5] * 3, b1=[0.7] * 3, b2=[worst] * 3)
    claim = MattersLess("name", "text", None, these={"line": "a"}, those={"line": "b"})
    assert claim.judge(record).verdict == verdict


def test_seeds_that_differ_only_by_their_images_are_not_called_different(made_up):
    claim = SeedsDiffer("name", "text", None)
    assert claim.judge(made_up(a1=[0.5, 0.56])).verdict == "holds"
    assert claim.judge(made_up(a1=[0.5] * 20)).verdict == "too close to call"


def test_a_sweep_with_two_seeds_gets_no_verdict(made_up):
    record = made_up(a1=[0.7, 0.7], a2=[0.2, 0.2])
    assert (
        SettingBeats("name", "text", None, these={"x": "1"}).judge(record).verdict == "unmeasured"
    )
    assert [row[-1] for row in ranking_rows(record)[1:]] == ["unmeasured"] * 2
    assert "luck of training is unmeasured" in ranking_note(record)


def test_the_top_row_is_not_scored_by_the_runs_that_picked_it(made_up):
    record = made_up(a1=[0.68, 0.6, 0.6], a2=[0.6, 0.66, 0.6], a3=[0.6, 0.6, 0.64])
    assert "won partly by luck" in ranking_note(record)
    assert "the winner scores 60." in ranking_note(record).replace("59.", "60.")
    assert {row[-1] for row in ranking_rows(record)[1:]} == {"too close to call"}


def test_an_ablation_is_judged_against_the_unchanged_recipe(real_course):
    heading, *rows = ranking_rows(
        real_course.studies.sweep(real_course.sweep("speedrun-ingredients"))
    )
    standings = {row[0]: row[-1] for row in rows}
    assert heading[-1] == "Against unchanged"
    assert standings["unchanged"] == ""
    assert standings["test_looks=mirror-and-shift"] == "ahead"
    assert standings["crop_padding=0"] == "too close to call"
    assert standings["schedule=constant"] == "behind"


@pytest.mark.parametrize(
    ("lower", "verdict"),
    [
        ([0.49, 0.69, 0.889], "holds"),
        ([0.6, 0.6, 0.8], "too close to call"),
        ([0.6, 0.8, 1.0], "reversed"),
    ],
)
def test_figures_drawn_in_pairs_are_compared_in_pairs(real_course, lower, verdict):
    provenance = real_course.measured(real_course.measurement("mistakes")).provenance
    record = MeasurementRecord(
        inputs={}, figures={"higher": [0.5, 0.7, 0.9], "lower": lower}, provenance=provenance
    )
    assert Exceeds("name", "text", None, "higher", "lower").judge(record).verdict == verdict


@pytest.fixture
def mistakes(real_course, monkeypatch):
    monkeypatch.syspath_prepend(real_course.root / "examples")
    return runpy.run_path(str(real_course.root / "examples" / "mistakes.py"))


def test_the_lessons_f1_is_scikit_learns_and_micro_f1_is_accuracy(mistakes):
    generator = torch.Generator().manual_seed(0)
    logits, labels = torch.randn(16, 10, generator=generator), torch.arange(16) % 4
    logits[torch.arange(8), labels[:8]] = 9
    for average, ours in (("macro", "macro_f1"), ("micro", "accuracy")):
        expected = f1_score(labels, logits.argmax(dim=1), average=average)
        assert mistakes[ours](logits, labels) == pytest.approx(expected)


def test_counters_that_are_never_reset_give_a_running_mean(mistakes):
    assert mistakes["log_accuracy"]([20, 40, 90], 100, reset=False) == [0.2, 0.3, 0.5]
    assert mistakes["log_accuracy"]([20, 40, 90], 100, reset=True) == [0.2, 0.4, 0.9]


def test_the_measured_figures_agree_with_the_record_of_the_run(real_course):
    measurement = real_course.measurement("mistakes")
    figures, run = (
        real_course.measured(measurement).figures,
        real_course.inputs(measurement)["model-c"],
    )
    assert figures["accuracy"][0] == pytest.approx(run.record.test_accuracy, abs=0.001)
    assert figures["f1"][0] == pytest.approx(run.record.test_macro_f1, abs=0.001)


def test_a_stored_sweep_holds_what_its_trials_share_once_and_reads_back_whole(
    real_course, tmp_path
):
    real = real_course.studies.sweep(real_course.sweep("norm-and-rate"))
    first, *others, last = real.trials
    record = replace(real, trials=(first, *others, replace(last, probe=None, code_hash="")))
    (path := tmp_path / "record.json").write_bytes(record.to_json())
    assert path.read_text().count('"config"') == len(record.cells) < len(record.trials)
    assert read_stored(SweepRecord, path) == record
