"""Train it fast: three CIFAR-10 speedruns, and what each of their ingredients is worth."""

from mlharbour.config import Augmentation, Experiment, NonFilters, Optimizer, SpeedNet
from mlharbour.course import Lesson

speedrun_85 = Experiment(
    name="speedrun-85",
    dataset="cifar10",
    model=SpeedNet(widths=(32, 64, 128)),
    optimizer=Optimizer(name="muon", lr=0.12, momentum=0.6),
    non_filters=NonFilters(bias_lr=26.5, head_lr=335, weight_decay=3e-6),
    schedule="linear",
    epochs=2,
    batch_size=500,
    label_smoothing=0.2,
    augmentation=Augmentation(crop_padding=2, border="reflect", flip=True, alternate_flips=True),
    hold_out=False,
    test_looks="mirror-and-shift",
    seeds=(0, 1, 2),
)

lesson = Lesson(experiments=[speedrun_85])

if __name__ == "__main__":
    from mlharbour.cli import run_script

    run_script(__file__)
