"""Batch norm, dropout and tuning: one network with each switched on and off."""

from dataclasses import replace

from mlharbour.config import Experiment, FiveConv, Optimizer, Sweep
from mlharbour.course import Lesson
from mlharbour.results.claims import Beats, NarrowsGap
from mlharbour.results.sweep_claims import MattersLess, SettingBeats

network = FiveConv(widths=(16, 32, 64, 64, 128), batch_norm=True, dropout=0.2)

five_conv = Experiment(
    name="five-conv",
    dataset="cifar10",
    model=network,
    optimizer=Optimizer(name="adam", lr=0.001),
    epochs=20,
    batch_size=256,
    quick_epochs=12,
    seeds=(0, 1, 2, 3, 4),
)

no_norm = replace(five_conv, name="five-conv-no-norm", model=replace(network, batch_norm=False))

no_dropout = replace(five_conv, name="five-conv-no-dropout", model=replace(network, dropout=0.0))

plain = replace(
    no_norm, name="five-conv-plain", model=replace(network, batch_norm=False, dropout=0.0)
)

svhn = replace(five_conv, name="five-conv-svhn", dataset="svhn", seeds=(0,), on_request=True)

cifar100 = replace(five_conv, name="five-conv-cifar100", dataset="cifar100", seeds=(0, 1, 2))

# A sweep is many runs, so each is short. Smaller batches give it more steps for the same work.
# Short runs are noisy, so the rate falls to zero, which steadies them, and there are five seeds.
short = ("train_images=5000", "batch_size=64", "epochs=5", "schedule=linear")

rates = Sweep(
    name="norm-and-rate",
    experiment=five_conv,
    grid=("batch_norm=true,false", "lr=0.0003,0.001,0.003,0.01,0.03"),
    settings=short,
    seeds=(0, 1, 2, 3, 4),
)

starts = replace(
    rates, name="norm-and-start", grid=("batch_norm=true,false", "init_scale=0.01,0.1,1,10")
)

activations = replace(
    rates, name="norm-and-sigmoid", grid=("batch_norm=true,false", "activation=relu,sigmoid")
)

# Dropout has nothing to cure until a model has had the time to overfit, so these runs are longer.
# Their learning rate falls too, or the last epochs would swing by more than the rows differ.
dropouts = Sweep(
    name="dropout-rates",
    experiment=five_conv,
    grid=("dropout=0,0.1,0.2,0.3,0.5",),
    settings=("train_images=5000", "batch_size=64", "epochs=20", "schedule=linear"),
    seeds=(0, 1, 2, 3, 4),
)

on, off = {"batch_norm": "true"}, {"batch_norm": "false"}

lesson = Lesson(
    experiments=[five_conv, no_norm, no_dropout, plain, svhn, cifar100],
    sweeps=[rates, starts, activations, dropouts],
    claims=[
        Beats(
            "norm-helps",
            "With dropout, batch norm raises the test accuracy",
            five_conv,
            rivals=(no_norm,),
        ),
        Beats("norm-helps-alone", "Without dropout, it does too", no_dropout, rivals=(plain,)),
        MattersLess(
            "norm-allows-high-rates",
            "Batch norm allows a higher learning rate",
            rates,
            these=on,
            those=off,
            at={"lr": "0.03"},
        ),
        MattersLess(
            "norm-forgives-the-start",
            "With batch norm, the scale of the initialisation matters less",
            starts,
            these=on,
            those=off,
        ),
        MattersLess(
            "norm-forgives-small-weights",
            "With batch norm, weights that start far too small matter less",
            starts,
            these=on,
            those=off,
            at={"init_scale": "0.01"},
        ),
        SettingBeats(
            "norm-trains-sigmoid",
            "Batch norm lets a sigmoid network train",
            activations,
            these=on | {"activation": "sigmoid"},
            those=off | {"activation": "sigmoid"},
        ),
        SettingBeats(
            "relu-beats-sigmoid",
            "Even with batch norm, ReLU is ahead of the sigmoid",
            activations,
            these=on | {"activation": "relu"},
            those=on | {"activation": "sigmoid"},
        ),
        NarrowsGap("norm-regularises", "Batch norm reduces overfitting", no_dropout, of=plain),
        NarrowsGap("dropout-regularises", "Dropout reduces overfitting", five_conv, of=no_dropout),
        Beats("dropout-helps", "Dropout raises the test accuracy", five_conv, rivals=(no_dropout,)),
        SettingBeats(
            "a-fifth-is-best",
            "A dropout rate of 0.2 suits best",
            dropouts,
            these={"dropout": "0.2"},
        ),
        SettingBeats(
            "half-is-too-much",
            "A dropout rate of 0.2 beats 0.5",
            dropouts,
            these={"dropout": "0.2"},
            those={"dropout": "0.5"},
        ),
    ],
)

if __name__ == "__main__":
    from mlharbour.cli import run_script

    run_script(__file__)
