"""Find shots of one scene: the same picture, give or take a shift, a zoom or the exposure."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from torch import Tensor
from torch.nn import functional

from mlharbour.data.images import Pixels

Pairs = NDArray[np.intp]  # a row for each pair of images
Group = list[int]  # images that must stay together

ALIKE = 0.9  # the correlation of two shots' detail, once they are lined up
SUSPECT = 0.5  # and of their sketches, before that
NEXT_FRAME = 0.97  # in a group whose members are not all alike, only these links are believed
LARGE_GROUP = 12
REACH = 4  # the furthest shift, in pixels of a 32-pixel thumbnail
SUSPECTS = 6  # for each image
BUCKET = 1_024
TREES = 6
PAIRS_AT_ONCE = 512


def same_scene(thumbnails: Pixels) -> Pairs:
    """Takes the images of one class, in the order of their names."""
    images = torch.from_numpy(thumbnails)
    sketches = torch.cat([_sketches(part) for part in images.split(BUCKET)])
    suspects = _suspects(sketches)
    # The darker of each pair comes first, so that renaming files cannot tip a close call.
    brightness = torch.from_numpy(thumbnails.sum((1, 2, 3), int))
    pairs = suspects.gather(1, brightness[suspects].argsort())
    likeness = _likeness_of(images, pairs)
    pairs, likeness = pairs[likeness >= ALIKE], likeness[likeness >= ALIKE]

    # Trousers on a plain background each look like some other pair, and so chain into one group.
    is_in_a_chain = torch.zeros(len(images), dtype=torch.bool)
    for group in groups_of(pairs.numpy(), brightness.argsort().tolist()):
        if len(group) > LARGE_GROUP:
            any_two = np.random.RandomState(0).choice(group, (100, 2))
            is_in_a_chain[group] = _likeness_of(images, torch.from_numpy(any_two)).median() < ALIKE
    return pairs[~is_in_a_chain[pairs[:, 0]] | (likeness >= NEXT_FRAME)].numpy().astype(np.intp)


def groups_of(pairs: Pairs, order: Sequence[int]) -> list[Group]:
    """All that the pairs link, however indirectly. `order` has every image once."""
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(order),) * 2)
    numbers = connected_components(graph, directed=False)[1]
    groups: dict[int, Group] = defaultdict(list)
    for index in order:
        groups[numbers[index]].append(index)
    return list(groups.values())


def _likeness_of(images: Tensor, pairs: Tensor) -> Tensor:
    parts = [part for part in pairs.split(PAIRS_AT_ONCE) if len(part)]
    scores = [_likeness(*(_detail(images[side]) for side in part.T)) for part in parts]
    return torch.cat([torch.zeros(0), *scores])


def _sketches(images: Tensor) -> Tensor:
    """So coarse that a small shift changes little. The product of two is their correlation."""
    coarse = functional.adaptive_avg_pool2d(images.float(), 6)
    return functional.normalize((coarse - coarse.mean((2, 3), keepdim=True)).flatten(1))


def _suspects(sketches: Tensor) -> Tensor:
    """Each image's nearest sketches. Comparing every pair would take time by the square."""
    total = len(sketches)
    nearest = [
        torch.arange(total).add(1).clamp(max=total - 1)[:, None]
    ]  # a burst's names follow on
    generator = torch.Generator().manual_seed(0)
    for _ in range(TREES if total > BUCKET else 1):
        found = torch.arange(total)[:, None].repeat(1, SUSPECTS + 1)
        for bucket in _buckets(sketches, torch.arange(total), generator):
            most = min(SUSPECTS + 1, len(bucket))  # one of them is the image itself
            closest = (sketches[bucket] @ sketches[bucket].T).topk(most).indices
            found[bucket, :most] = bucket[closest]
        nearest.append(found)
    others = torch.cat(nearest, dim=1).sort().values
    scores = torch.stack([(sketches * sketches[each]).sum(1) for each in others.T], dim=1)
    ones = torch.arange(total)[:, None]
    scores[(others == ones) | (others.diff(prepend=others[:, :1] - 1) == 0)] = 0
    scores, best = scores.topk(SUSPECTS)
    pairs = torch.stack([ones.expand_as(best), others.gather(1, best)], dim=2)[scores > SUSPECT]
    low, high = pairs.aminmax(dim=1)
    numbers = (low * total + high).unique()
    return torch.stack([numbers // total, numbers % total], dim=1)


def _buckets(sketches: Tensor, members: Tensor, generator: torch.Generator) -> Iterator[Tensor]:
    """A random projection tree: halve along a random direction, which seldom parts close ones."""
    if len(members) <= BUCKET:
        yield members
        return
    one, other = sketches[members[torch.randint(len(members), (2,), generator=generator)]]
    for half in members[(sketches[members] @ (one - other)).argsort(stable=True)].chunk(2):
        yield from _buckets(sketches, half, generator)


def _detail(images: Tensor) -> Tensor:
    """Less its local mean: sky over ground, or a lit backdrop, is shared by many scenes."""
    return _blurred(images.float(), 0.8) - _blurred(images.float(), 4.0)


def _blurred(images: Tensor, radius: float) -> Tensor:
    places = torch.arange(images.shape[-1])
    weights = torch.exp(-((places[:, None] - places) ** 2) / (2 * radius**2))
    weights /= weights.sum(dim=1, keepdim=True)
    return weights @ images @ weights.T


def _likeness(ones: Tensor, others: Tensor) -> Tensor:
    """The correlation of the middle of one image with the part of the other that fits it best."""
    side = ones.shape[-1]
    window = functional.pad(torch.ones(side - 2 * REACH, side - 2 * REACH), [REACH] * 4)
    middles = ones * window

    def at_each_shift(spectrum: Tensor) -> Tensor:
        sums: Tensor = torch.fft.irfft2(spectrum).roll((REACH, REACH), (1, 2))
        return sums[:, : 2 * REACH + 1, : 2 * REACH + 1].flatten(1)

    # A Fourier transform tries every shift at once.
    products = at_each_shift((torch.fft.rfft2(others) * torch.fft.rfft2(middles).conj()).sum(1))
    energies = at_each_shift(
        torch.fft.rfft2(others.square().sum(1)) * torch.fft.rfft2(window).conj()
    )
    energies = energies * middles.square().sum((1, 2, 3))[:, None]
    return (products / energies.clamp(min=1).sqrt()).amax(dim=1)
