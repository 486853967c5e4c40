"""Transfer learning: three ways to learn TrashNet, and the usual mistakes."""

from dataclasses import replace

from mlharbour.config import (
    Augmentation,
    Experiment,
    NonFilters,
    Optimizer,
    Pretrained,
    SpeedNet,
    Sweep,
)
from mlharbour.course import Lesson
from mlharbour.results.claims import Beats
from mlharbour.results.measurements import Exceeds, Measurement
from mlharbour.results.sweep_claims import SettingBeats, SweepBeats

MOBILENET = "mobilenetv3_large_100.ra_in1k"

linear_probe = Experiment(
    name="linear-probe",
    dataset="trashnet",
    model=Pretrained(backbone=MOBILENET, frozen="all"),
    optimizer=Optimizer(name="adamw", lr=0.001),
    schedule="one-cycle",
    epochs=30,
    batch_size=64,
    balance=True,
    quick_epochs=30,
    quick_images=300,
    seeds=(0, 1, 2),
)

fine_tune = replace(
    linear_probe,
    name="fine-tune",
    model=Pretrained(backbone=MOBILENET, frozen="early"),
    optimizer=Optimizer(name="adamw", lr=0.0003),
    schedule="slow-start",
    epochs=5,
    batch_size=16,
    label_smoothing=0.1,
    quick_epochs=2,
)

from_scratch = Experiment(
    name="from-scratch",
    dataset="trashnet",
    image_size=32,
    model=SpeedNet(widths=(16, 48, 96)),
    optimizer=Optimizer(name="muon", lr=0.06, momentum=0.6),
    non_filters=NonFilters(bias_lr=7, head_lr=250, weight_decay=1e-6),
    schedule="linear",
    epochs=30,
    batch_size=64,
    label_smoothing=0.2,
    augmentation=Augmentation(crop_padding=1, border="reflect", flip=True, alternate_flips=True),
    balance=True,
    test_looks="mirror-and-shift",
    quick_images=300,
    seeds=(0, 1, 2),
)

few = ("per_class=5,20,80",)
few_fine_tuned = Sweep(name="few-fine-tuned", experiment=fine_tune, grid=few)
few_probed = Sweep(name="few-probed", experiment=linear_probe, grid=few)
# Smaller batches, so that a few photos still give it some steps.
few_from_scratch = Sweep(
    name="few-from-scratch", experiment=from_scratch, grid=few, settings=("batch_size=16",)
)

normalisations = Sweep(
    name="backbone-normalisation",
    experiment=linear_probe,
    grid=("normalisation=backbone,0-1,0-255",),
)
sizes = Sweep(name="image-sizes", experiment=linear_probe, grid=("image_size=32,64,128,224",))
backbones = Sweep(
    name="backbones",
    experiment=linear_probe,
    grid=(f"backbone={MOBILENET},mobilenetv4_conv_small.e2400_r224_in1k,resnet18.a1_in1k",),
)
rates = Sweep(
    name="backbone-rates",
    experiment=fine_tune,
    grid=("lr=0.00003,0.0003,0.003,0.01",),
    settings=("per_class=40",),
)

traps = Measurement(name="photo-traps", script="examples/measure_traps.py", inputs=(linear_probe,))

lesson = Lesson(
    experiments=[from_scratch, linear_probe, fine_tune],
    sweeps=[few_from_scratch, few_probed, few_fine_tuned, normalisations, sizes, backbones, rates],
    measurements=[traps],
    claims=[
        Beats(
            "probe-beats-scratch",
            "With all the photos, a linear probe beats training from scratch",
            linear_probe,
            rivals=(from_scratch,),
        ),
        Beats(
            "fine-tuning-beats-probe",
            "With all the photos, fine-tuning beats the probe",
            fine_tune,
            rivals=(linear_probe,),
        ),
        SweepBeats(
            "pretraining-helps-few",
            "With 20 photos a class, a linear probe beats training from scratch",
            sweep=few_probed,
            rival=few_from_scratch,
            at={"per_class": "20"},
        ),
        SettingBeats(
            "raw-pixels-hurt",
            "Pixels from 0 to 255 spoil a backbone's features",
            normalisations,
            these={"normalisation": "backbone"},
            those={"normalisation": "0-255"},
        ),
        SettingBeats(
            "no-normalisation-hurts",
            "Pixels from 0 to 1 do worse than the backbone's own normalisation",
            normalisations,
            these={"normalisation": "backbone"},
            those={"normalisation": "0-1"},
        ),
        SettingBeats(
            "high-rate-forgets",
            "At a learning rate of 0.01, fine-tuning does worse than at 0.0003",
            rates,
            these={"lr": "0.0003"},
            those={"lr": "0.01"},
        ),
        SettingBeats(
            "tenfold-rate-hurts",
            "It already does worse at 0.003",
            rates,
            these={"lr": "0.0003"},
            those={"lr": "0.003"},
        ),
        SettingBeats(
            "small-images-hurt",
            "The probe does better at 224 pixels than at 64",
            sizes,
            these={"image_size": "224"},
            those={"image_size": "64"},
        ),
        Exceeds(
            "repeats-inflate",
            "Splitting by photo gives a higher score than splitting by object",
            traps,
            higher="split by photo",
            lower="split by object",
        ),
        Exceeds(
            "weights-find-rare",
            "Weighting the loss raises the recall of a rare class",
            traps,
            higher="weighted recall",
            lower="plain recall",
        ),
    ],
)

if __name__ == "__main__":
    from mlharbour.cli import run_script

    run_script(__file__)
