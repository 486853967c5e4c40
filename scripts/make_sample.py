"""Rebuild the bundled sample from the whole of Fashion-MNIST."""

import numpy as np

from mlharbour.config.datasets import SAMPLE_FILE
from mlharbour.data.loading import read_dataset
from mlharbour.data.splits import stratified_pick

if __name__ == "__main__":
    train, test, _ = read_dataset("fashion-mnist")
    train = train.select(stratified_pick(train.labels, 6_000))
    test = test.select(stratified_pick(test.labels, 1_000))
    np.savez_compressed(
        SAMPLE_FILE,
        train_images=train.images[:, 0].numpy(),
        train_labels=train.labels.numpy(),
        test_images=test.images[:, 0].numpy(),
        test_labels=test.labels.numpy(),
    )
