"""Rules that must hold for any input. The examples are the same on every run."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from mlharbour.common.errors import HarbourError
from mlharbour.config import Recipe
from mlharbour.config.checked import from_dict, to_dict
from mlharbour.config.overrides import KEYS, apply_overrides, parse_overrides
from mlharbour.data.batches import batch_sizes
from mlharbour.data.splits import stratified_pick
from mlharbour.results.metrics import Predictions
from mlharbour.results.record import Record
from mlharbour.results.statistics import estimate, per_seed

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("quick")

RECORD = json.loads(
    next(Path(__file__).parent.glob("stored/*/finished/**/record.json")).read_bytes()
)
WORDS = ["true", "false", "sgd", "adam", "muon", "best", "linear", "gelu", "crop,flip", "8,M,D", ""]
values = st.one_of(st.sampled_from(WORDS), st.integers(-3, 300), st.floats(), st.text(max_size=6))
anything = st.one_of(st.none(), st.booleans(), values, st.lists(values, max_size=2), st.just({}))
scores = st.lists(st.integers(0, 1000).map(lambda n: n / 1000), min_size=2, max_size=8, unique=True)


@given(data=st.data(), changes=st.dictionaries(st.sampled_from(list(KEYS)), values, max_size=2))
def test_any_set_gives_a_message_or_a_recipe_that_can_be_stored(real_course, data, changes):
    recipe = data.draw(st.sampled_from(list(real_course.experiments.values()))).recipe("laptop")
    try:
        overrides = parse_overrides(f"{key}={value}" for key, value in changes.items())
        changed = apply_overrides(recipe, overrides)
    except HarbourError:
        return
    assert from_dict(Recipe, json.loads(json.dumps(to_dict(changed), allow_nan=False))) == changed
    assert apply_overrides(changed, overrides) == changed
    assert apply_overrides(recipe, dict(reversed(overrides.items()))) == changed


@given(lr=st.floats(1e-9, 10), epochs=st.integers(1, 10**6))
def test_a_set_changes_what_it_names_and_nothing_else(real_course, lr, epochs):
    recipe = real_course.experiment("cifar-resnet26").recipe("full")
    expected = replace(recipe, epochs=epochs, optimizer=replace(recipe.optimizer, lr=lr))
    assert apply_overrides(recipe, {"lr": repr(lr), "epochs": str(epochs)}) == expected


@given(field=st.sampled_from(list(RECORD)), value=anything)
def test_a_record_with_any_value_is_refused_or_survives_being_stored(field, value):
    try:
        record = from_dict(Record, RECORD | {field: value})
    except HarbourError:
        return
    assert from_dict(Record, json.loads(json.dumps(to_dict(record), allow_nan=False))) == record


@given(labels=st.lists(st.integers(0, 5), min_size=1, max_size=200), share=st.floats(0, 1))
def test_a_pick_has_its_size_and_each_class_in_proportion(labels, share):
    labels, count = torch.tensor(labels), round(share * len(labels))
    picked = stratified_pick(labels, count)
    assert picked.sum() == count
    fair = labels.bincount(minlength=6) * count / len(labels)
    # Each class is rounded by up to one, and between them they can shift the cut by six.
    slack = 1 + 6 * labels.bincount(minlength=6) / len(labels)
    assert ((labels[picked].bincount(minlength=6) - fair).abs() <= slack + 1e-6).all()
    assert (stratified_pick(labels, count // 2) <= picked).all()


@given(images=st.integers(2, 500), size=st.integers(2, 64))
def test_batches_hold_every_image_and_none_is_alone(images, size):
    sizes = batch_sizes(images, size)
    assert sum(sizes) == images
    assert 2 <= min(sizes) <= max(sizes) <= size + 1


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(pairs=st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=40))
def test_the_scores_are_scikit_learns(pairs):
    labels, answers = np.array(pairs).T
    ours = Predictions(labels, answers)
    assert ours.macro_f1(5) == pytest.approx(metrics.f1_score(labels, answers, average="macro"))
    assert ours.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(labels, answers))
    expected = metrics.confusion_matrix(labels, answers, labels=range(5))
    assert np.array_equal(ours.confusion_matrix(5), expected)


@given(first=scores, data=st.data())
def test_without_images_the_interval_is_scipys_paired_one(first, data):
    second = data.draw(st.permutations(first).map(lambda each: [x / 2 for x in each]))
    ours, theirs = (
        replace(per_seed(range(len(first)), each), is_share=False) for each in (first, second)
    )
    gap = estimate([ours], [theirs])
    assert (gap.low, gap.high) == pytest.approx(
        stats.ttest_rel(first, second).confidence_interval()
    )
