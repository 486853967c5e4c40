"""How NOT to measure: two variants of the tutorial's models, each with one thing changed."""

from dataclasses import replace

from tutorial import model_c, model_e

from mlharbour.config import Augmentation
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

lesson = Lesson(experiments=[model_c_no_dropout, model_e_flip_only])

if __name__ == "__main__":
    from mlharbour.cli import run_script

    run_script(__file__)
