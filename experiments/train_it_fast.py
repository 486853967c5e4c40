"""Train it fast: four speedruns, and what each of their ingredients is worth."""

from dataclasses import replace

from mlharbour.config import Augmentation, Experiment, NonFilters, Optimizer, SpeedNet, Sweep
from mlharbour.course import Lesson
from mlharbour.results.claims import Beats
from mlharbour.results.sweep_claims import SettingBeats, WinnerBeats

speedrun_85 = Experiment(
    name="speedrun-85",
    dataset="cifar10",
    model=SpeedNet(widths=(16, 48, 96), skip_connections=True),
    optimizer=Optimizer(name="muon", lr=0.12, momentum=0.6),
    non_filters=NonFilters(bias_lr=7, head_lr=250, weight_decay=1e-6),
    schedule="linear",
    epochs=4,
    batch_size=128,
    small_share=0.75,
    skip_easy=0.27,
    skip_after=1,
    label_smoothing=0.2,
    augmentation=Augmentation(crop_padding=1, border="reflect", flip=True, alternate_flips=True),
    hold_out=False,
    test_looks="mirror-and-shift",
    seeds=(0, 1, 2),
    publish_weights=("full",),
)

speedrun_92 = replace(
    speedrun_85,
    name="speedrun-92",
    model=SpeedNet(widths=(32, 96, 128), skip_connections=True, pad_before_pool=False),
    optimizer=Optimizer(name="muon", lr=0.1, momentum=0.6),
    non_filters=NonFilters(bias_lr=13, head_lr=320, weight_decay=1e-6),
    epochs=17,
    batch_size=256,
    small_share=0.55,
    skip_easy=0.47,
    skip_after=2,
    label_smoothing=0.15,
    augmentation=replace(speedrun_85.augmentation, crop_padding=2),
    seeds=(0, 1, 2, 3, 4),
)

# With small images and skipping, no recipe clearly passed 94% on validation, so this has neither.
speedrun_94 = replace(
    speedrun_92,
    name="speedrun-94",
    model=SpeedNet(widths=(64, 192, 256)),
    optimizer=Optimizer(name="muon", lr=0.13, momentum=0.7),
    non_filters=NonFilters(bias_lr=65, head_lr=2000, weight_decay=1e-6),
    epochs=11,
    batch_size=1000,
    small_share=0.0,
    skip_easy=0.0,
    label_smoothing=0.2,
    seeds=(0, 1, 2),
    publish_weights=(),
)

speedrun_cifar100 = replace(
    speedrun_92,
    name="speedrun-cifar100",
    dataset="cifar100",
    model=SpeedNet(widths=(32, 96, 192), skip_connections=True, pad_before_pool=False),
    non_filters=NonFilters(bias_lr=13, head_lr=1200, weight_decay=1e-6),
    epochs=12,
    skip_easy=0.31,
    seeds=(0, 1, 2),
    publish_weights=(),
)

# Each rival has as many epochs as fit the same budget. The last three each differ from the first
# in one more thing.
padded = replace(
    speedrun_92,
    name="speedrun-92-padded",
    model=SpeedNet(widths=(32, 96, 128), skip_connections=True),
    epochs=13,
    skip_easy=0.48,
    publish_weights=(),
)
full_size = replace(padded, name="speedrun-92-full-size", small_share=0.0, epochs=9, skip_easy=0.5)
every_image = replace(
    padded, name="speedrun-92-every-image", skip_easy=0.0, epochs=7, small_share=0.45
)
plain = replace(padded, name="speedrun-92-plain", model=SpeedNet(widths=(32, 96, 128)))

# Each key's second value takes an ingredient away. Only the last adds one: test-time augmentation
# would double the time of every run, so the others go without it.
ingredients = Sweep(
    name="speedrun-ingredients",
    experiment=speedrun_85,
    one_at_a_time=True,
    grid=(
        "whiten=true,false",
        "identity_start=true,false",
        "activation=gelu,relu",
        "schedule=linear,constant",
        "bias_lr=7,0.1",
        "label_smoothing=0.2,0",
        "alternate_flips=true,false",
        "crop_padding=1,0",
        "test_looks=one,mirror-and-shift",
    ),
    seeds=tuple(range(10)),
)

# Taking Muon away is fair only if what replaces it gets its own best learning rate.
optimizers = Sweep(
    name="speedrun-optimizers",
    experiment=speedrun_85,
    grid=("optimizer=muon,sgd-momentum,adam", "lr=0.001,0.003,0.01,0.03,0.1,0.3,1"),
    settings=("train_images=10000", "epochs=2", "test_looks=one"),
)
winners = optimizers.rerun(
    "muon,0.3", "sgd-momentum,0.3", "sgd-momentum,1", "adam,0.003", seeds=range(3, 9)
)

WHOLE = ingredients.cells[0]
WITHOUT = {key: values[1] for key, values in ingredients.axes.items()}
STATEMENTS = {
    "whiten": "Whitening helps",
    "identity_start": "Starting as the identity helps",
    "activation": "GELU beats ReLU",
    "schedule": "A falling learning rate helps",
    "bias_lr": "A high rate for the biases helps",
    "label_smoothing": "Label smoothing helps",
    "alternate_flips": "Alternating flips beat random ones",
    "crop_padding": "Random shifts help",
}

lesson = Lesson(
    experiments=[
        speedrun_85,
        speedrun_92,
        speedrun_94,
        speedrun_cifar100,
        padded,
        full_size,
        every_image,
        plain,
    ],
    sweeps=[ingredients, optimizers, winners],
    claims=[
        *(
            Beats(f"worth-of-{key}", f"For the same compute, {statement}", better, rivals=(rival,))
            for key, statement, better, rival in [
                ("pad_before_pool", "leaving out the padding helps", speedrun_92, padded),
                ("skip_easy", "skipping easy images helps", padded, every_image),
                ("small_share", "starting on small images helps", padded, full_size),
                ("skip_connections", "skip connections help", padded, plain),
            ]
        ),
        *(
            SettingBeats(
                f"worth-of-{key}", statement, ingredients, these=WHOLE, those={key: WITHOUT[key]}
            )
            for key, statement in STATEMENTS.items()
        ),
        SettingBeats(
            "worth-of-test_looks",
            "Test-time augmentation helps",
            ingredients,
            these={"test_looks": "mirror-and-shift"},
            those=WHOLE,
        ),
        *(
            WinnerBeats(
                f"muon-beats-{rival}",
                f"With each at its best rate, Muon beats {title}",
                sweep=optimizers,
                rerun=winners,
                these={"optimizer": "muon"},
                those={"optimizer": rival},
            )
            for rival, title in [("sgd-momentum", "SGD with momentum"), ("adam", "Adam")]
        ),
    ],
)

if __name__ == "__main__":
    from mlharbour.cli import run_script

    run_script(__file__)
