"""How NOT to measure: two variants of the tutorial's models, each with one thing changed."""

from dataclasses import replace

from tutorial import model_a_adam, model_c, model_e

from mlharbour.config import Augmentation, Sweep
from mlharbour.course import Lesson

model_c_no_dropout = replace(
    model_c,
    name="model-c-no-dropout",
    model=replace(model_c.model, dropout=0.0),
    publish_weights=(),
)

model_e_flip_only = replace(
    model_e,
    name="model-e-flip-only",
    augmentation=Augmentation(flip=True),
    publish_weights=(),
)

short = ("train_images=5000", "epochs=10")

many_seeds = Sweep(
    name="many-seeds", experiment=model_a_adam, settings=short, seeds=tuple(range(20))
)

optimizers = Sweep(
    name="optimizer-rates",
    experiment=model_a_adam,
    grid=("optimizer=sgd,sgd-momentum,adam", "lr=0.0003,0.001,0.003,0.01,0.03,0.1,0.3"),
    settings=short,
)

lesson = Lesson(
    experiments=[model_c_no_dropout, model_e_flip_only], sweeps=[many_seeds, optimizers]
)

if __name__ == "__main__":
    from mlharbour.cli import run_script

    run_script(__file__)
