"""How NOT to measure, and the two articles on seeds and learning rates."""

from dataclasses import replace

from foundations import first_cnn
from tutorial import model_a_adam, model_a_sgd, model_b, model_c, model_d, model_e

from mlharbour.config import Augmentation, PlainCNN, Sweep
from mlharbour.course import Lesson
from mlharbour.results.claims import Beats, NarrowsGap
from mlharbour.results.measurements import Exceeds, Measurement
from mlharbour.results.sweep_claims import SeedsDiffer, SettingBeats, WinnerBeats

assert isinstance(model_c.model, PlainCNN)  # not every family has a dropout rate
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

short = ("train_images=5000", "epochs=8")

many_seeds = Sweep(
    name="many-seeds", experiment=model_a_adam, settings=short, seeds=tuple(range(20))
)

optimizers = Sweep(
    name="optimizer-rates",
    experiment=model_a_adam,
    grid=("optimizer=sgd,sgd-momentum,adam", "lr=0.0003,0.001,0.003,0.01,0.03,0.1,0.3"),
    settings=short,
)

winners = optimizers.rerun("adam,0.001", "sgd-momentum,0.01", "sgd,0.1", seeds=range(3, 11))

mistakes = Measurement(
    name="mistakes",
    script="examples/measure_mistakes.py",
    inputs=(first_cnn, model_a_sgd, model_b, model_c),
)

sgd, momentum, adam = ({"optimizer": name} for name in ("sgd", "sgd-momentum", "adam"))

lesson = Lesson(
    # The tutorial's models are listed too, so that this page shows them all at one scale.
    experiments=[
        model_a_sgd,
        model_b,
        model_c,
        model_c_no_dropout,
        model_d,
        model_e,
        model_e_flip_only,
    ],
    sweeps=[many_seeds, optimizers, winners],
    measurements=[mistakes],
    claims=[
        Exceeds(
            "eval-matters",
            "Scored with dropout on, Model c looks worse than it is",
            mistakes,
            higher="accuracy",
            lower="accuracy with dropout on",
        ),
        Exceeds(
            "picking-flatters",
            "An epoch scores higher on the images that picked it than on others",
            mistakes,
            higher="on the half that picked",
            lower="on the other half",
        ),
        Beats(
            "crops-help",
            "Adding real crops to the flips helps",
            model_e,
            rivals=(model_e_flip_only,),
        ),
        Beats(
            "flips-help", "Flips alone beat no augmentation", model_e_flip_only, rivals=(model_d,)
        ),
        NarrowsGap(
            "dropout-alone-narrows-gap",
            "Dropout alone narrows Model c's gap",
            model_c,
            of=model_c_no_dropout,
        ),
        Beats(
            "dropout-alone-helps",
            "Dropout alone raises Model c's score",
            model_c,
            rivals=(model_c_no_dropout,),
        ),
        Beats(
            "shape-alone-helps",
            "Without any dropout, Model c's shape beats Model b's",
            model_c_no_dropout,
            rivals=(model_b,),
        ),
        SeedsDiffer(
            "seeds-differ",
            "The best and the worst seed are further apart than the choice of images explains",
            many_seeds,
        ),
        SettingBeats(
            "adam-wins-at-its-rate",
            "At a learning rate of 0.001, Adam beats SGD",
            optimizers,
            these=adam | {"lr": "0.001"},
            those=sgd | {"lr": "0.001"},
        ),
        SettingBeats(
            "sgd-wins-at-its-rate",
            "At a learning rate of 0.1, SGD beats Adam",
            optimizers,
            these=sgd | {"lr": "0.1"},
            those=adam | {"lr": "0.1"},
        ),
        WinnerBeats(
            "tuned-adam-beats-sgd",
            "With each at its best rate, Adam beats SGD",
            sweep=optimizers,
            rerun=winners,
            these=adam,
            those=sgd,
        ),
        WinnerBeats(
            "tuned-adam-beats-momentum",
            "With each at its best rate, Adam beats SGD with momentum",
            sweep=optimizers,
            rerun=winners,
            these=adam,
            those=momentum,
        ),
    ],
)

if __name__ == "__main__":
    from mlharbour.cli import run_script

    run_script(__file__)
