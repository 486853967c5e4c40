"""See every PyTorch call that a model makes, whether through a layer or a function."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode


class Call(NamedTuple):
    name: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]

    def argument(self, position: int, name: str, default: Any = None) -> Any:
        if position < len(self.arguments):
            return self.arguments[position]
        return self.keywords.get(name, default)

    @property
    def stride(self) -> int:
        """Of a convolution."""
        return int(np.max(self.argument(3, "stride", 1)))


class Watching(TorchFunctionMode):
    """`before` hears of each call in time to prevent it, and `after` gets its result."""

    def __init__(
        self,
        before: Callable[[Call], None] = lambda call: None,
        after: Callable[[Call, Any], None] = lambda call, result: None,
    ) -> None:
        super().__init__()
        self._before, self._after = before, after

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name = getattr(function, "__name__", "")
        if name == "__get__":  # an attribute, such as x.shape or x.T
            name = getattr(function.__self__, "__name__", name)
        call = Call(name, args, kwargs or {})
        self._before(call)
        result = function(*args, **call.keywords)
        self._after(call, result)
        return result


class FixedDropout(TorchFunctionMode):
    """Gives dropout the same masks on every processor, in every layout and version of PyTorch."""

    def __init__(self) -> None:
        super().__init__()
        self._random = np.random.RandomState(0)

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        call = Call(getattr(function, "__name__", ""), args, kwargs or {})
        x, share = call.argument(0, "input"), call.argument(1, "p", 0.5)
        if call.name in ("dropout", "dropout1d", "dropout2d", "dropout3d"):
            if not call.argument(2, "training", call.keywords.get("train", True)):
                return x
            # The numbered kinds drop whole channels.
            shape = x.shape if call.name == "dropout" else (*x.shape[:2], *[1] * (x.ndim - 2))
            return x * self._mask(1 - share, shape, x) / max(1 - share, 1e-9)
        if call.name == "bernoulli_" and isinstance(share, float):  # as in stochastic depth
            return x.copy_(self._mask(share, x.shape, x))
        return function(*args, **call.keywords)

    def _mask(self, share: float, shape: tuple[int, ...], like: Tensor) -> Tensor:
        # Soft, so that even a tiny mask moves whenever the rate does.
        draws = self._random.rand(*shape)
        return torch.from_numpy(np.asarray(2 * share * draws + (share - draws) ** 2)).to(like.dtype)


def tensors_in(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(each)
