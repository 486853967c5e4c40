from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.stats
import sklearn.metrics

from mlharbour.results import claims, statistics
from mlharbour.results.metrics import Predictions
from mlharbour.results.run import Run

IMAGES = 10_000


def run(accuracy, *, train=0.9, curve=(0.5,) * 5, losses=None):
    """A run that is right on the first images and wrong on the rest."""
    answers = Predictions(np.ones(IMAGES, int), (np.arange(IMAGES) < accuracy * IMAGES).astype(int))
    history = [
        SimpleNamespace(val_accuracy=score, val_loss=loss, train_loss=1 / number)
        for number, (score, loss) in enumerate(zip(curve, losses or curve, strict=True), start=1)
    ]
    record = SimpleNamespace(
        label="a run",
        config=SimpleNamespace(dataset="cifar10", hold_out=True, own_data=None),
        images={"validation": IMAGES},
        history=history,
        train_accuracy=train,
        test_accuracy=accuracy,
    )
    return Run(Path(), record, {"test": answers, "validation": answers})


def experiment(*runs):
    return SimpleNamespace(name="model", runs=runs)


def verdict(kind, subject, **arguments):
    return kind("name", "statement", subject, **arguments).judge(lambda each: each.runs).verdict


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


def test_margins_agree_with_scipy():
    def half_width(result):
        interval = result.confidence_interval(0.95)
        return (interval.high - interval.low) / 2

    first, second = [0.70, 0.72, 0.75], [0.60, 0.68, 0.61, 0.66]
    assert statistics.seed_margin(first) == pytest.approx(
        half_width(scipy.stats.ttest_1samp(first, 0))
    )
    assert statistics.seed_margin(first, second) == pytest.approx(
        half_width(scipy.stats.ttest_ind(first, second, equal_var=False))
    )
    a, b = run(0.72), run(0.70)
    correct = [each.predictions["test"].correct.astype(float) for each in (a, b)]
    assert statistics.paired_difference([a], [b], "test").margin == pytest.approx(
        half_width(scipy.stats.ttest_rel(*correct)), rel=1e-3
    )


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ([run(0.72)], [run(0.70)], "holds"),
        ([run(0.70)], [run(0.72)], "reversed"),
        ([run(0.70)], [run(0.70)], "too close to call"),
        ([run(0.7002)], [run(0.70)], "too close to call"),
        # Clear image by image, but within the swing of the last epochs.
        ([run(0.72)], [run(0.70, curve=(0.7, 0.67, 0.7, 0.7, 0.7))], "too close to call"),
        ([run(0.72)], [run(0.70, curve=(0.1, 0.7, 0.7, 0.7, 0.7, 0.7))], "holds"),
        # Clear image by image, but within the spread of the seeds.
        ([run(0.68), run(0.72), run(0.76)], [run(0.69), run(0.70), run(0.71)], "too close to call"),
        ([run(0.75), run(0.76), run(0.77)], [run(0.69), run(0.70), run(0.71)], "holds"),
    ],
)
def test_beats(ours, theirs, expected):
    assert verdict(claims.Beats, experiment(*ours), rivals=(experiment(*theirs),)) == expected


def test_one_rival_that_wins_reverses_a_claim_however_noisy_the_others():
    noisy = experiment(run(0.69, curve=(0.1, 0.2, 0.3, 0.4, 0.7)))
    rivals = (experiment(run(0.5)), noisy, experiment(run(0.72)))
    assert verdict(claims.Beats, experiment(run(0.7)), rivals=rivals) == "reversed"
    assert verdict(claims.Beats, experiment(run(0.7)), rivals=rivals[:2]) == "too close to call"


@pytest.mark.parametrize(
    ("shift", "expected"), [(0.05, "holds"), (0.002, "too close to call"), (-0.05, "reversed")]
)
def test_the_other_claims(shift, expected):
    subject, other = experiment(run(0.7 + shift, curve=(0.5 + shift,) * 5)), experiment(run(0.7))
    assert verdict(claims.Reaches, subject, accuracy=0.7) == expected
    assert verdict(claims.NarrowsGap, subject, of=other) == expected
    assert verdict(claims.AheadEarly, subject, of=other, epoch=2) == expected
    assert verdict(claims.Overfits, experiment(run(0.7, train=0.85 + shift)), by=0.15) == expected


def test_validation_loss_turns_only_if_it_rises_by_more_than_its_swing():
    def turns(*losses):
        subject = experiment(run(0.7, curve=(0.5,) * len(losses), losses=losses))
        return verdict(claims.ValidationLossTurns, subject)

    assert turns(2, 1.1, 1, 1, 1.1, 1.2, 1.5, 1.6, 1.7, 1.8, 1.9) == "holds"
    assert turns(7, 6, 5, 4, 3, 2, 1) == "too close to call"
    noise = np.random.default_rng(0).normal(1, 0.1, size=(200, 40))
    assert [turns(*losses) for losses in noise].count("holds") < 5


def test_underfitting_is_judged_on_the_training_images():
    assert verdict(claims.Underfits, experiment(run(0.9, train=0.7)), by=0.2) == "holds"
    assert verdict(claims.Underfits, experiment(run(0.5, train=0.9)), by=0.2) == "reversed"


def test_reaching_a_target_allows_for_the_swing():
    subject = experiment(run(0.78, curve=(0.78, 0.74, 0.78, 0.78, 0.78)))
    assert verdict(claims.Reaches, subject, accuracy=0.76) == "too close to call"
