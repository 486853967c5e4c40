"""Three stages of two convolutions and a pool, in the manner of VGG."""

from torch import nn


def small_vgg(
    width: int,
    growth: int = 1,
    he_init: bool = False,
    batch_norm: bool = False,
    dropout: float = 0.0,
    global_pool: bool = False,
    input_shape: tuple[int, int, int] = (3, 32, 32),
    class_count: int = 10,
) -> nn.Sequential:
    channels, rows, columns = input_shape
    model = nn.Sequential()
    for out in (width, width * growth, width * growth**2):
        for _ in range(2):
            convolution = nn.Conv2d(channels, out, kernel_size=3, padding=1)
            if he_init:
                nn.init.kaiming_normal_(convolution.weight, nonlinearity="relu")
            model.append(convolution)
            if batch_norm:
                model.append(nn.BatchNorm2d(out))
            model.append(nn.ReLU())
            channels = out
        model.append(nn.MaxPool2d(2))
        rows, columns = rows // 2, columns // 2

    if global_pool:  # one number a channel, whatever the image's size
        model.append(nn.AdaptiveAvgPool2d(1))
        rows = columns = 1
    model.append(nn.Flatten())
    if dropout:
        model.append(nn.Dropout(dropout))
    model.append(nn.Linear(channels * rows * columns, 128))
    model.append(nn.ReLU())
    model.append(nn.Linear(128, class_count))
    return model
