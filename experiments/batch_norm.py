"""Batch norm, dropout and tuning: one network with each switched on and off."""

from dataclasses import replace

from mlharbour.config import Experiment, FiveConv, Optimizer
from mlharbour.course import Lesson

network = FiveConv(widths=(16, 32, 64, 64, 128), batch_norm=True, dropout=0.2)

five_conv = Experiment(
    name="five-conv",
    dataset="cifar10",
    model=network,
    optimizer=Optimizer(name="adam", lr=0.001),
    epochs=20,
    batch_size=256,
)

no_norm = replace(five_conv, name="five-conv-no-norm", model=replace(network, batch_norm=False))

no_dropout = replace(five_conv, name="five-conv-no-dropout", model=replace(network, dropout=0.0))

plain = replace(
    no_norm, name="five-conv-plain", model=replace(network, batch_norm=False, dropout=0.0)
)

svhn = replace(five_conv, name="five-conv-svhn", dataset="svhn", on_request=True)

cifar100 = replace(five_conv, name="five-conv-cifar100", dataset="cifar100", on_request=True)

lesson = Lesson(experiments=[five_conv, no_norm, no_dropout, plain, svhn, cifar100])

if __name__ == "__main__":
    from mlharbour.cli import run_script

    run_script(__file__)
