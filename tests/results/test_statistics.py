"""The interval, the verdicts that rest on it, and how often they err."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.stats
import sklearn.metrics

from mlharbour.common.wording import percent
from mlharbour.results import claims, evidence, scores
from mlharbour.results.metrics import Predictions
from mlharbour.results.run import Run
from mlharbour.results.statistics import Sample, estimate

IMAGES = 10_000
simulation = SimpleNamespace(
    **runpy.run_path(Path(__file__).parents[2] / "benchmarks/false_wins.py")
)


def run(accuracy, seed, *, train=0.9, early=0.5, losses=(1, 1)):
    """A run that is right on the first images and wrong on the rest."""
    labels = np.arange(IMAGES) % 10
    answers = Predictions(labels, labels + (np.arange(IMAGES) >= round(accuracy * IMAGES)))
    history = [
        SimpleNamespace(val_accuracy=early, val_loss=loss, train_loss=1 / number)
        for number, loss in enumerate(losses, start=1)
    ]
    record = SimpleNamespace(
        label="a run",
        seed=seed,
        config=SimpleNamespace(
            dataset="cifar10", hold_out=True, own_data=None, keep="last", balance=False
        ),
        images={"validation": IMAGES},
        history=history,
        train_accuracy=train if accuracy > 0.1 else 0.1,
    )
    return Run(Path(), record, {"test": answers, "validation": answers})


def experiment(*accuracies, first_seed=0, **others):
    runs = [run(each, seed, **others) for seed, each in enumerate(accuracies, first_seed)]
    return SimpleNamespace(name="model", runs=runs)


def judged(kind, subject, **arguments):
    return kind("name", "statement", subject, **arguments).judge(lambda each: each.runs)


def verdict(kind, subject, **arguments):
    return judged(kind, subject, **arguments).verdict


def sample(*rights, images):
    return Sample(tuple(range(len(rights))), 1.0 * (np.arange(images) < np.array(rights)[:, None]))


@pytest.mark.parametrize("classes_present", [10, 7])
def test_metrics_agree_with_scikit_learn(classes_present):
    labels, predicted = np.random.default_rng(0).integers(classes_present, size=(2, 500))
    predicted[predicted == 3] = 0  # a class that the model never gives
    ours = Predictions(labels, predicted)
    assert ours.macro_f1(10) == pytest.approx(
        sklearn.metrics.f1_score(labels, predicted, average="macro")
    )
    assert np.array_equal(
        ours.confusion_matrix(10),
        sklearn.metrics.confusion_matrix(labels, predicted, labels=range(10)),
    )


def test_with_one_seed_the_interval_is_that_of_the_images():
    score = sample(720, images=1000).score
    expected = scipy.stats.binomtest(720, 1000).proportion_ci(method="wilson")
    assert (score.low, score.high) == pytest.approx(expected, abs=1e-4)


def test_the_noise_of_a_seed_on_an_image_is_counted_once():
    """With no luck in the seeds and no hard images, adding two margins would be 1.4 times this."""
    tables = 1.0 * (np.random.default_rng(0).random((30, 20, 5000)) < 0.5)
    scores = [Sample(tuple(range(20)), table).score for table in tables]
    margin = np.mean([score.high - score.value for score in scores])
    assert 1 <= margin / (1.96 * 0.5 / tables[0].size ** 0.5) < 1.2


@pytest.mark.parametrize(
    ("rights", "images", "text"),
    [
        ([88], 88, "100.0% (94.8 to 100.0)"),
        ([88, 88, 88], 88, "100.0% (94.8 to 100.0)"),
        ([0], 88, "0.0% (0.0 to 5.2)"),
        ([372, 518], 1000, "44.5% (seeds: 37.2%, 51.8%)"),
        ([8030], 10_000, "80.3% ± 0.8"),
        ([9964], 10_000, "99.64% ± 0.14"),
    ],
)
def test_a_score_is_never_certain_and_never_beyond_its_limits(rights, images, text):
    assert sample(*rights, images=images).text == text


def test_a_score_is_not_rounded_up_to_a_target_that_it_missed():
    assert [percent(each) for each in (0.9195, 0.92, 0.9204)] == ["91.95%", "92.0%", "92.0%"]


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        (experiment(0.75, 0.76, 0.77), experiment(0.69, 0.71, 0.70), "holds"),
        (experiment(0.69, 0.71, 0.70), experiment(0.75, 0.76, 0.77), "reversed"),
        (experiment(0.7, 0.7, 0.7), experiment(0.7, 0.7, 0.7), "too close to call"),
        # Clear image by image, but within the luck of the seeds.
        (experiment(0.68, 0.72, 0.76), experiment(0.69, 0.70, 0.71), "too close to call"),
        # Luck that both sides share cancels, but only if they really share the seeds.
        (experiment(0.62, 0.72, 0.82), experiment(0.6, 0.7, 0.8), "holds"),
        (
            experiment(0.62, 0.72, 0.82),
            experiment(0.6, 0.7, 0.8, first_seed=3),
            "too close to call",
        ),
        (experiment(0.9), experiment(0.2), "unmeasured"),
        (experiment(0.9, 0.9, 0.9), experiment(0.2, 0.2), "unmeasured"),
        (experiment(0.1, 0.8, 0.801), experiment(0.7, 0.7, 0.7), "holds"),
        (experiment(0.1, 0.1, 0.8), experiment(0.7, 0.7, 0.7), "too close to call"),
    ],
)
def test_beats(ours, theirs, expected):
    assert verdict(claims.Beats, ours, rivals=(theirs,)) == expected


def test_a_seed_that_never_learns_is_counted_and_left_out():
    subject = experiment(0.1, 0.8, 0.801)
    assert scores.accuracy(subject.runs).score.value == pytest.approx(0.8005)
    assert scores.accuracy_text(subject.runs).endswith("(1 of 3 seeds did not learn)")
    assert "That leaves out 1 of" in judged(claims.Overfits, subject, by=0.05).evidence


def test_one_rival_that_wins_reverses_a_claim_however_noisy_the_others():
    subject, noisy = experiment(0.7, 0.7, 0.7), experiment(0.5, 0.7, 0.9)
    rivals = (experiment(0.5, 0.5, 0.5), noisy, experiment(0.72, 0.72, 0.72))
    assert verdict(claims.Beats, subject, rivals=rivals) == "reversed"
    assert verdict(claims.Beats, subject, rivals=rivals[:2]) == "too close to call"


@pytest.mark.parametrize(
    ("shift", "expected"), [(0.05, "holds"), (0.0001, "too close to call"), (-0.05, "reversed")]
)
def test_the_other_claims(shift, expected):
    subject, other = experiment(*[0.7 + shift] * 3, early=0.5 + shift), experiment(0.7, 0.7, 0.7)
    assert verdict(claims.Reaches, subject, accuracy=0.7) == expected
    assert verdict(claims.NarrowsGap, subject, of=other) == expected
    assert verdict(claims.AheadEarly, subject, of=other, epoch=2) == expected
    assert verdict(claims.Overfits, experiment(*[0.7] * 3, train=0.85 + shift), by=0.15) == expected


def test_validation_loss_turns_only_if_it_rises_by_more_than_chance():
    def turns(rows):
        runs = [run(0.7, seed, losses=losses) for seed, losses in enumerate(rows)]
        return verdict(claims.ValidationLossTurns, SimpleNamespace(runs=runs))

    noise = np.random.default_rng(0).normal(1, 0.1, size=(200, 3, 40))
    assert turns(noise[0] + np.linspace(-0.5, 1.5, 40) ** 2) == "holds"
    assert turns([[7, 6, 5, 4]] * 3) == "too close to call"
    assert [turns(rows) for rows in noise].count("holds") <= 10


def test_underfitting_is_judged_on_the_training_images():
    assert verdict(claims.Underfits, experiment(*[0.9] * 3, train=0.7), by=0.2) == "holds"
    assert verdict(claims.Underfits, experiment(*[0.5] * 3, train=0.9), by=0.2) == "reversed"


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        (9422, 9426, "94.22% and 94.26%: -0.04 points (95% interval -0.09 to +0.01)"),
        (9424, 9446, "94.24% and 94.46%: -0.22 points"),
        (8030, 7370, "80.3% and 73.7%: +6.6 points (95% interval +6.1 to +7.1)."),
        (7001, 7000, "so any lead is under 0.05."),
    ],
)
def test_the_evidence_has_the_digits_that_its_verdict_needs(ours, theirs, expected):
    sides = (sample(*[each] * 3, images=IMAGES) for each in (ours, theirs))
    assert expected in evidence.lead(*sides, "{} and {}").evidence


def test_two_perfect_scores_on_a_few_images_do_not_prove_a_tie():
    gap = estimate([sample(88, 88, 88, images=88)], [sample(88, 88, 88, images=88)])
    assert gap.low < -0.02 < 0.02 < gap.high


@pytest.mark.parametrize("worlds", ["WORLDS", "GRIDS", "RERUNS"])
def test_equal_recipes_are_called_different_at_most_one_time_in_twenty(worlds):
    repeats = 200
    rates = [
        simulation.share_of_wins(simulation.simulated(world, repeats))
        for world in getattr(simulation, worlds)
    ]
    assert np.mean(rates) <= 0.05
    # No one world may be further above 5% than so few repeats explain.
    assert max(rates) * repeats <= scipy.stats.binom.ppf(0.995, repeats, 0.05)


def test_splits_of_real_seeds_are_called_different_at_most_one_time_in_twenty(real_course):
    assert simulation.share_of_wins(simulation.real_splits(real_course, 500)) <= 0.05


def test_a_real_gap_is_found():
    found = simulation.simulated(simulation.World(5_000, 0.03, 0.3, lead=0.21), 200)
    assert [each.verdict() for each in found].count("holds") >= 170
