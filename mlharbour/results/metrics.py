"""Scores worked out from predictions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Predictions:
    """For each image of a split, in order: its true class and the model's answer."""

    labels: NDArray[np.int64]
    predicted: NDArray[np.int64]

    @property
    def correct(self) -> NDArray[np.bool_]:
        return np.equal(self.labels, self.predicted)

    @property
    def accuracy(self) -> float:
        return float(self.correct.mean())

    @property
    def balanced_accuracy(self) -> float:
        """The mean of the classes' recalls. With K classes, any guess scores 1 / K."""
        images = np.bincount(self.labels)
        right = np.bincount(self.labels, self.correct)
        return float(np.mean(right[images > 0] / images[images > 0]))

    @property
    def majority_share(self) -> float:
        """The accuracy of always answering with the commonest class."""
        return float(np.bincount(self.labels).max() / len(self.labels))

    @property
    def beats_guessing(self) -> bool:
        """A permutation test: the same answers, dealt out at random, seldom score as well."""
        luck = np.random.default_rng(0)
        dealt = (Predictions(self.labels, luck.permutation(self.predicted)) for _ in range(199))
        ours = self.balanced_accuracy - 1e-12
        return 1 + sum(each.balanced_accuracy >= ours for each in dealt) <= 0.05 * 200

    def confusion_matrix(self, class_count: int) -> NDArray[np.int64]:
        """Row i, column j counts the images of class i that were taken for class j."""
        matrix = np.zeros((class_count, class_count), dtype=np.int64)
        np.add.at(matrix, (self.labels, self.predicted), 1)
        return matrix

    def macro_f1(self, class_count: int) -> float:
        """The mean of the classes' F1 scores, so a rare class counts as much as a common one."""
        matrix = self.confusion_matrix(class_count)
        true_or_predicted = matrix.sum(axis=0) + matrix.sum(axis=1)
        seen = true_or_predicted > 0
        return float(np.mean(2 * matrix.diagonal()[seen] / true_or_predicted[seen]))
