"""One change at a time: from a plain network to a modern recipe, each rung within 15 TFLOP."""

from dataclasses import replace

from mlharbour.config import Experiment, Optimizer, SmallVGG
from mlharbour.course import Lesson

plain = Experiment(
    name="ladder-plain",
    dataset="cifar10",
    model=SmallVGG(width=24),
    optimizer=Optimizer(name="adam", lr=0.002),
    epochs=5,
    batch_size=128,
    quick_epochs=5,
    seeds=(0, 1, 2),
)
channels = replace(plain, name="ladder-channels", model=SmallVGG(width=16, growth=2))

lesson = Lesson(experiments=[plain, channels])
