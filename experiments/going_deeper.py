"""Going deeper: a network for MNIST, then ResNets with MixUp."""

from dataclasses import replace

from mlharbour.config import Augmentation, Experiment, MnistCNN, Optimizer, ResNet
from mlharbour.course import Lesson
from mlharbour.results.claims import Beats, NarrowsGap

mnist_cnn = Experiment(
    name="mnist-cnn",
    dataset="mnist",
    model=MnistCNN(dropout=0.1),
    optimizer=Optimizer(name="sgd", lr=0.1, momentum=0.9, weight_decay=0.0005),
    schedule="one-cycle",
    epochs=20,
    batch_size=128,
    augmentation=Augmentation(crop_padding=2),
    keep="best",
    quick_epochs=15,
    seeds=(0, 1, 2),
    publish_weights=("full",),
)

fashion_resnet14 = Experiment(
    name="fashion-resnet14",
    dataset="fashion-mnist",
    model=ResNet(blocks=2),
    optimizer=Optimizer(name="sgd", lr=0.15, momentum=0.9, weight_decay=0.0005),
    schedule="one-cycle",
    epochs=30,
    batch_size=128,
    augmentation=Augmentation(crop_padding=1, flip=True, mixup=0.2),
    keep="best",
    quick_epochs=10,
    seeds=(0, 1, 2),
    publish_weights=("full",),
)

fashion_no_mixup = replace(
    fashion_resnet14,
    name="fashion-resnet14-no-mixup",
    augmentation=replace(fashion_resnet14.augmentation, mixup=0.0),
    publish_weights=(),
)

cifar_resnet26 = replace(
    fashion_resnet14,
    name="cifar-resnet26",
    dataset="cifar10",
    model=ResNet(blocks=4),
    epochs=100,
    augmentation=Augmentation(crop_padding=3, flip=True, mixup=0.2),
    quick_epochs=5,
    seeds=(0,),
)

wrn = replace(
    cifar_resnet26,
    name="wrn-28-10",
    model=ResNet(blocks=4, widen=10, dropout=0.3),
    optimizer=replace(cifar_resnet26.optimizer, lr=0.1),
    epochs=200,
    augmentation=Augmentation(crop_padding=4, flip=True, mixup=1.0),
    publish_weights=(),
    on_request=True,
    smoke_model=ResNet(blocks=1, widen=2, dropout=0.3),
)

wrn_cifar100 = replace(wrn, name="wrn-28-10-cifar100", dataset="cifar100")

lesson = Lesson(
    experiments=[mnist_cnn, fashion_resnet14, fashion_no_mixup, cifar_resnet26, wrn, wrn_cifar100],
    claims=[
        NarrowsGap(
            "mixup-regularises", "MixUp reduces overfitting", fashion_resnet14, of=fashion_no_mixup
        ),
        Beats(
            "mixup-helps",
            "MixUp raises the test accuracy",
            fashion_resnet14,
            rivals=(fashion_no_mixup,),
        ),
    ],
)

if __name__ == "__main__":
    from mlharbour.cli import run_script

    run_script(__file__)
