from dataclasses import asdict, dataclass, replace

import pytest

from mlharbour.common.errors import HarbourError
from mlharbour.config import Augmentation, Laptop, PlainCNN, Recipe
from mlharbour.config.checked import from_dict, without_defaults


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"epochs": 0}, "epochs must be at least 1"),
        ({"epochs": 2.5}, "epochs must be a whole number"),
        ({"epochs": True}, "epochs must be a whole number"),
        ({"optimizer": "adam"}, "optimizer must be"),
        ({"dataset": "cifar-10"}, "Did you mean 'cifar10'"),
        ({"name": "../up"}, "lower-case letters"),
        ({"seeds": (1, 1)}, "different numbers"),
        ({"laptop": Laptop(layers=(8,), epochs=0)}, "epochs must be at least 1"),
        ({"epochs": 1}, "no more epochs"),
        ({"model": PlainCNN(layers=(512, "D"), hidden=8)}, "same layers as its model"),
        ({"dataset": "svhn", "augmentation": Augmentation(flip=True)}, "mirrored digit"),
    ],
)
def test_an_experiment_checks_itself(real_course, change, message):
    with pytest.raises(HarbourError, match=message):
        replace(real_course.experiment("model-b"), **change)


def test_laptop_scale_changes_only_widths_and_epochs(real_course):
    for experiment in real_course.experiments.values():
        full, laptop = experiment.recipe("full"), experiment.recipe("laptop")
        if experiment.laptop is None:
            assert laptop == full
            assert experiment.scale_for("laptop") == "full"
            continue
        narrowed = [
            max(32, layer // 8) if isinstance(layer, int) and layer > 32 else layer
            for layer in full.model.layers
        ]
        assert laptop == replace(
            full, model=replace(full.model, layers=narrowed), epochs=laptop.epochs
        )


def test_a_new_field_left_at_its_default_changes_nothing(real_course):
    @dataclass(frozen=True, kw_only=True)
    class LaterRecipe(Recipe):
        label_smoothing: float = 0.0

    recipe = real_course.experiment("model-e").recipe("laptop")
    later = from_dict(LaterRecipe, asdict(recipe))
    assert without_defaults(later) == without_defaults(recipe)
    assert without_defaults(replace(later, label_smoothing=0.1)) != without_defaults(recipe)
