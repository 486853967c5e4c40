"""The optimisers. To add one, add a line to OPTIMIZERS."""

from dataclasses import dataclass

from mlharbour.common.errors import named
from mlharbour.config.checked import Checked, require


@dataclass(frozen=True)
class Algorithm:
    source: str  # its class, as module:name
    momentum: float | None = None  # what `--set optimizer` gives it. None: it takes none.
    weight_decay: float | None = 0.0  # its default. None: it takes none.
    filters_only: bool = False  # it needs `non_filters` for the other weights
    fits_a_graph: bool = False  # a test holds that a CUDA graph replays its step exactly


OPTIMIZERS = {
    "sgd": Algorithm("torch.optim:SGD", momentum=0.0, fits_a_graph=True),
    "adam": Algorithm("torch.optim:Adam", fits_a_graph=True),
    "adamw": Algorithm("torch.optim:AdamW", weight_decay=0.01, fits_a_graph=True),
    "rmsprop": Algorithm("torch.optim:RMSprop", momentum=0.0),
    "muon": Algorithm(
        "mlharbour.training.muon:Muon",
        momentum=0.6,
        weight_decay=None,  # it holds the weights at one size
        filters_only=True,
        fits_a_graph=True,
    ),
}

_LARGEST = 1e30  # much more would not fit in a 32-bit float


class _NotGiven(float):
    """Stands for the optimiser's own default."""


_NOT_GIVEN = _NotGiven()


@dataclass(frozen=True, kw_only=True)
class Optimizer(Checked):
    name: str
    lr: float
    momentum: float = 0.0
    weight_decay: float = _NOT_GIVEN

    def __post_init__(self) -> None:
        if isinstance(self.weight_decay, _NotGiven):
            object.__setattr__(self, "weight_decay", self.algorithm.weight_decay or 0.0)
        super().__post_init__()

    @property
    def algorithm(self) -> Algorithm:
        return named("optimizer", str(self.name), OPTIMIZERS)

    def check(self) -> None:
        _check_steps({"lr": self.lr}, self.momentum, self.weight_decay)
        for setting in ("momentum", "weight_decay"):
            takers = [k for k, each in OPTIMIZERS.items() if getattr(each, setting) is not None]
            require(
                getattr(self.algorithm, setting) is not None or getattr(self, setting) == 0,
                f"{setting} is for {', '.join(takers)}, and not for {self.name}.",
            )


@dataclass(frozen=True, kw_only=True)
class NonFilters(Checked):
    """SGD with Nesterov momentum for the biases and the linear layers, at rates of their own."""

    bias_lr: float
    head_lr: float
    momentum: float = 0.85
    weight_decay: float = 0.0

    def check(self) -> None:
        rates = {"bias_lr": self.bias_lr, "head_lr": self.head_lr}
        _check_steps(rates, self.momentum, self.weight_decay)


def _check_steps(rates: dict[str, float], momentum: float, weight_decay: float) -> None:
    for name, lr in rates.items():
        require(0 < lr <= _LARGEST, f"{name} must be above 0 and at most {_LARGEST}, not {lr}.")
    require(0 <= momentum < 1, f"momentum must be at least 0 and below 1, not {momentum}.")
    require(
        0 <= weight_decay <= _LARGEST,
        f"weight_decay must be from 0 to {_LARGEST}, not {weight_decay}.",
    )
