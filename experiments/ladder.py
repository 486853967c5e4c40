"""One change at a time: from a plain network to a modern recipe, each rung within 15 TFLOP."""

from dataclasses import replace
from typing import Any

from mlharbour.config import Augmentation, Experiment, NonFilters, Optimizer, SmallVGG, Sweep
from mlharbour.course import Lesson
from mlharbour.results.claims import Beats


def rung(name: str, below: Experiment, lr: float, **changes: Any) -> Experiment:
    """`lr` is the best of the rung's own sweep. Each change is the model's or the recipe's."""
    of_model = {key: changes.pop(key) for key in below.model.keys if key in changes}
    optimizer = replace(changes.pop("optimizer", below.optimizer), lr=lr)
    model = replace(below.model, **of_model)
    return replace(below, name=f"ladder-{name}", model=model, optimizer=optimizer, **changes)


plain = Experiment(
    name="ladder-plain",
    dataset="cifar10",
    model=SmallVGG(width=24),
    optimizer=Optimizer(name="adam", lr=0.002),
    epochs=5,
    batch_size=128,
    quick_epochs=5,
    seeds=(0, 1, 2, 3, 4),
)
channels = rung("channels", plain, 0.002, width=16, growth=2)
he_init = rung("he-init", channels, 0.002, he_init=True)
batch_norm = rung("batch-norm", he_init, 0.002, batch_norm=True)
one_cycle = rung("one-cycle", batch_norm, 0.016, schedule="one-cycle")
dropout = rung("dropout", one_cycle, 0.008, dropout=0.2)
flips = rung("flips", one_cycle, 0.016, augmentation=Augmentation(flip=True))
shifted = Augmentation(flip=True, crop_padding=4, border="reflect")
shifts = rung("shifts", flips, 0.016, augmentation=shifted)
global_pool = rung("global-pool", flips, 0.016, global_pool=True)
smoothing = rung("smoothing", global_pool, 0.016, label_smoothing=0.1)
muon = rung(
    "muon",
    smoothing,
    0.08,
    optimizer=Optimizer(name="muon", lr=0.08, momentum=0.6),
    non_filters=NonFilters(bias_lr=1, head_lr=0.1),
)
# These two make an epoch cheaper, and so buy more epochs.
small_first = rung("small-first", muon, 0.08, small_share=0.75, epochs=8)
skip_easy = rung("skip-easy", small_first, 0.08, skip_easy=0.5, epochs=14)
# This trains just as the rung below it does, so there is no rate to retune.
tta = rung("tta", skip_easy, skip_easy.optimizer.lr, test_looks="mirror-and-shift")

RATES = {
    "0.0005,0.001,0.002,0.004,0.008": [plain, channels, he_init, batch_norm],
    "0.002,0.004,0.008,0.016,0.032": [one_cycle, dropout, flips, shifts, global_pool, smoothing],
    "0.04,0.08,0.16": [muon, small_first, skip_easy],
}
sweeps = [
    Sweep(name=f"{each.name}-rates", experiment=each, grid=(f"lr={rates}",))
    for rates, rungs in RATES.items()
    for each in rungs
]

# Each rung, the one that it stands on, and what is hoped of it.
STEPS = [
    (channels, plain, "For about the same compute, growing channels beat even ones"),
    (he_init, channels, "He initialisation helps"),
    (batch_norm, he_init, "Batch norm helps"),
    (one_cycle, batch_norm, "One cycle beats a constant rate"),
    (dropout, one_cycle, "Dropout helps"),
    (flips, one_cycle, "Flips help"),
    (shifts, flips, "Shifts help"),
    (global_pool, flips, "Global pooling helps"),
    (smoothing, global_pool, "Label smoothing helps"),
    (muon, smoothing, "Muon, with SGD for the other weights, beats Adam"),
    (small_first, muon, "More epochs on smaller images beat fewer at full size"),
    (skip_easy, small_first, "More epochs on the harder images beat fewer on them all"),
    (tta, skip_easy, "Test-time augmentation helps"),
]

lesson = Lesson(
    experiments=[plain, *(each for each, _, _ in STEPS)],
    sweeps=sweeps,
    claims=[Beats(each.name, hope, each, rivals=(below,)) for each, below, hope in STEPS],
)

if __name__ == "__main__":
    from mlharbour.cli import run_script

    run_script(__file__)
