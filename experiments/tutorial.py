"""How TO / NOT TO improve your neural networks: seven models on CIFAR-10.

At laptop scale a convolution wider than 32 channels shrinks to an eighth of its width, or to 32
if that is more. Each pair (a with SGD and Adam, b and c, d and e) then trains for equally long.
"""

from dataclasses import replace

from mlharbour.config import Augmentation, Experiment, Laptop, Optimizer, PlainCNN
from mlharbour.course import Lesson
from mlharbour.results.claims import (
    AheadEarly,
    Beats,
    NarrowsGap,
    Overfits,
    Underfits,
    ValidationLossTurns,
)

sgd = Optimizer(name="sgd", lr=0.001)
adam = Optimizer(name="adam", lr=0.001)

baseline = Experiment(
    name="baseline",
    dataset="cifar10",
    model=PlainCNN(layers=(16, "M", 8, "M"), hidden=32),
    optimizer=sgd,
    epochs=200,
    quick_epochs=20,
    seeds=(0, 1, 2),
    publish_weights=("full",),
)

model_a_sgd = Experiment(
    name="model-a-sgd",
    dataset="cifar10",
    model=PlainCNN(layers=(256, "M", 128, "M", 64, "M", 32, "M"), hidden=32),
    optimizer=sgd,
    epochs=50,
    laptop=Laptop(layers=(32, "M", 32, "M", 32, "M", 32, "M"), epochs=50),
    quick_epochs=15,
    seeds=(0, 1, 2),
    publish_weights=("laptop",),
)

model_a_adam = replace(
    model_a_sgd,
    name="model-a-adam",
    optimizer=adam,
    publish_weights=("laptop", "full"),
)

model_b = Experiment(
    name="model-b",
    dataset="cifar10",
    model=PlainCNN(layers=(512, 256, 128, 64, "M", 32, 16, 8, 4, "M"), hidden=512),
    optimizer=adam,
    epochs=40,
    laptop=Laptop(layers=(64, 32, 32, 32, "M", 32, 16, 8, 4, "M"), epochs=20),
    quick_epochs=4,
    seeds=(0, 1, 2),
    publish_weights=("laptop",),
)

model_c = Experiment(
    name="model-c",
    dataset="cifar10",
    model=PlainCNN(layers=(128, 128, 128, 64, "M", "D", 64, 64, 64, 64, "M", "D"), hidden=32),
    optimizer=adam,
    epochs=70,
    laptop=Laptop(layers=(32, 32, 32, 32, "M", "D", 32, 32, 32, 32, "M", "D"), epochs=20),
    quick_epochs=4,
    seeds=(0, 1, 2),
    publish_weights=("laptop", "full"),
)

model_d = Experiment(
    name="model-d",
    dataset="cifar10",
    model=PlainCNN(layers=(256, 256, "M", 128, 128, "M", 64, 64, "M", 32, 32, "M"), hidden=32),
    optimizer=adam,
    epochs=100,
    laptop=Laptop(layers=(32, 32, "M", 32, 32, "M", 32, 32, "M", 32, 32, "M"), epochs=50),
    quick_epochs=8,
    seeds=(0, 1, 2),
    publish_weights=("laptop",),
)

model_e = replace(
    model_d,
    name="model-e",
    augmentation=Augmentation(crop_padding=4, flip=True),
    epochs=150,
    publish_weights=("laptop", "full"),
)

others = (baseline, model_a_sgd, model_a_adam, model_b, model_c, model_d)

lesson = Lesson(
    experiments=[*others, model_e],
    claims=[
        Underfits(
            "baseline-underfits",
            "The baseline gets over a fifth of its training images wrong",
            baseline,
            by=0.2,
        ),
        AheadEarly(
            "sgd-is-slow",
            "Under this slow SGD, the deeper model falls behind the baseline at first",
            baseline,
            of=model_a_sgd,
            epoch=10,
        ),
        AheadEarly(
            "adam-is-faster",
            "At this learning rate, Adam learns faster than SGD",
            model_a_adam,
            of=model_a_sgd,
            epoch=10,
        ),
        Beats(
            "adam-beats-sgd",
            "At this learning rate, Adam ends ahead of SGD",
            model_a_adam,
            rivals=(model_a_sgd,),
        ),
        NarrowsGap(
            "adam-opens-gap",
            "The gap is smaller with SGD than with Adam",
            model_a_sgd,
            of=model_a_adam,
        ),
        Overfits("b-overfits", "Model b overfits by more than 15 points", model_b, by=0.15),
        ValidationLossTurns(
            "b-loss-turns", "Model b's validation loss turns round and climbs", model_b
        ),
        Beats("a-beats-b", "The smaller Model a beats Model b", model_a_adam, rivals=(model_b,)),
        NarrowsGap(
            "c-narrows-gap",
            "Model c, with dropout, overfits less than Model b",
            model_c,
            of=model_b,
        ),
        Beats("c-beats-b", "Model c beats Model b on new images", model_c, rivals=(model_b,)),
        Beats("d-beats-a", "The deeper Model d beats Model a", model_d, rivals=(model_a_adam,)),
        Beats("d-beats-c", "Model d beats Model c", model_d, rivals=(model_c,)),
        Overfits("d-overfits", "Model d overfits by more than 10 points", model_d, by=0.10),
        NarrowsGap("e-narrows-gap", "Model e overfits less than Model d", model_e, of=model_d),
        Beats("e-beats-d", "The augmented Model e beats Model d", model_e, rivals=(model_d,)),
        Beats(
            "e-is-chosen", "Model e leads on validation", model_e, rivals=others, on="validation"
        ),
        Beats("e-is-best", "Model e is the best of the seven", model_e, rivals=others),
    ],
)

if __name__ == "__main__":
    from mlharbour.cli import run_script

    run_script(__file__)
