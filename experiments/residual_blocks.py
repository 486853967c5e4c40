"""Residual blocks: two tiny networks on MNIST, then what skip connections are for."""

from dataclasses import replace

from mlharbour.config import Experiment, Optimizer, ResNet, TwoBlocks
from mlharbour.course import Lesson
from mlharbour.results.claims import Beats, FitsBetter, Reaches
from mlharbour.results.measurements import Exceeds, Measurement

residual_identity = Experiment(
    name="residual-identity",
    dataset="mnist",
    normalise=False,
    model=TwoBlocks(shortcut="identity"),
    optimizer=Optimizer(name="adam", lr=0.01),
    epochs=10,
    batch_size=128,
    keep="best",  # in eval mode this network can score far lower after one epoch than the next
    seeds=(123, 124, 125),
)

residual_resize = replace(
    residual_identity,
    name="residual-resize",
    model=TwoBlocks(shortcut="resize"),
)

shallow_residual = Experiment(
    name="shallow-residual",
    dataset="sample",
    model=ResNet(blocks=1),
    optimizer=Optimizer(name="adam", lr=0.003),
    schedule="one-cycle",  # a falling rate lets batch norm's running averages catch up
    epochs=8,
    batch_size=64,
    quick_epochs=3,
    seeds=(0, 1, 2),
)

shallow_plain = replace(
    shallow_residual, name="shallow-plain", model=ResNet(blocks=1, shortcuts=False)
)

deep_residual = replace(shallow_residual, name="deep-residual", model=ResNet(blocks=7))

deep_plain = replace(shallow_residual, name="deep-plain", model=ResNet(blocks=7, shortcuts=False))

running_averages = Measurement(
    name="running-averages",
    script="examples/measure_running_averages.py",
    inputs=(residual_identity, shallow_plain, shallow_residual),
)

lesson = Lesson(
    experiments=[
        residual_identity,
        residual_resize,
        shallow_plain,
        shallow_residual,
        deep_plain,
        deep_residual,
    ],
    measurements=[running_averages],
    claims=[
        Exceeds(
            "stale-averages-cause-lurches",
            "With fresh averages, the identity network's epochs score higher",
            running_averages,
            higher="identity, fresh",
            lower="identity, running",
        ),
        Exceeds(
            "stale-averages-hide-progress",
            "At a constant rate, fresh averages raise the shallow ResNet's score",
            running_averages,
            higher="shallow-residual, fresh",
            lower="shallow-residual, running",
        ),
        # These two targets are a point below the scores of the notebook that the models come from.
        Reaches(
            "identity-repeats",
            "The identity network comes within a point of the original, or beats it",
            residual_identity,
            accuracy=0.9116,
        ),
        Reaches(
            "resize-repeats",
            "The projection network comes within a point of the original, or beats it",
            residual_resize,
            accuracy=0.9713,
        ),
        Beats(
            "resize-beats-identity",
            "The network with projection shortcuts is the better one",
            residual_resize,
            rivals=(residual_identity,),
        ),
        FitsBetter(
            "depth-hurts-plain",
            "Without skip connections, the shallow network fits even its training images better",
            shallow_plain,
            than=deep_plain,
        ),
        Beats(
            "shortcuts-rescue-deep",
            "Skip connections improve the deep network",
            deep_residual,
            rivals=(deep_plain,),
        ),
        Beats(
            "shortcuts-help-shallow",
            "Skip connections improve the shallow network",
            shallow_residual,
            rivals=(shallow_plain,),
        ),
        Beats(
            "depth-helps-residual",
            "With skip connections, the deep network beats the shallow one",
            deep_residual,
            rivals=(shallow_residual,),
        ),
    ],
)

if __name__ == "__main__":
    from mlharbour.cli import run_script

    run_script(__file__)
