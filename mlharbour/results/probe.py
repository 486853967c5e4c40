"""What a model starts from and computes, as a few numbers. `inspection.probing` measures them."""

from collections.abc import Sequence
from dataclasses import dataclass

from mlharbour.config.checked import Checked

Digest = tuple[float, ...]

START_TOLERANCE = 1e-5  # 32-bit random numbers can differ in their last bit between processors


@dataclass(frozen=True, kw_only=True)
class Probe(Checked):
    """A rename or a comment changes none of these. Rounding moves them by less than `tolerance`."""

    shapes: str  # a hash of the shapes of its weights, and of which are trained
    start: Digest  # its initial weights, from seed 0
    answers: Digest  # with fixed weights and images: its output in eval mode,
    training: Digest  # its output and running averages in training mode,
    gradients: Digest  # and its gradients
    normalisation: Digest  # the mean and standard deviation of its inputs
    tolerance: float

    def answers_alike(self, other: "Probe") -> bool:
        """Whether trained weights mean the same to both."""
        return (
            self.shapes == other.shapes
            and self.normalisation == other.normalisation
            and is_close(self.answers, other.answers, max(self.tolerance, other.tolerance))
        )

    def change_from(self, other: "Probe") -> str | None:
        tolerance = max(self.tolerance, other.tolerance)
        if self.normalisation != other.normalisation:
            return "the normalisation has changed"
        if self.shapes != other.shapes:
            return "the model's structure has changed"
        if not all(
            is_close(getattr(self, name), getattr(other, name), tolerance)
            for name in ("answers", "training", "gradients")
        ):
            return "what the model computes has changed"
        if not is_close(self.start, other.start, START_TOLERANCE):
            return "the model's initialisation has changed"
        return None


def is_close(first: Sequence[float], second: Sequence[float], tolerance: float) -> bool:
    """Against the largest number, since a sum that nearly cancels has no digits of its own."""
    largest = max(map(abs, [*first, *second]), default=0.0)
    return len(first) == len(second) and all(
        abs(a - b) <= tolerance * largest for a, b in zip(first, second, strict=True)
    )
