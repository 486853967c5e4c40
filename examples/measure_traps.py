"""What repeated shots, a rare class and wrong labels do to a probe on TrashNet.

It uses the training and validation photos, and never the test set.
"""

from collections import defaultdict
from collections.abc import Mapping

import torch
from mlharbour.data.loading import folder_for
from mlharbour.data.splits import Split
from mlharbour.results.run import Run
from mlharbour.training.build import build_trainer
from torch import Tensor, nn
from torchvision.transforms import v2

from transfer import features_of, fit_probe, predict

Figures = dict[str, list[float]]

CLASSES = 6
DRAWS = 20
OBJECTS, SHOTS = 200, 5
RARE, RARE_PHOTOS = "metal", 15
SHOWN = 8


def measure(runs: Mapping[str, Run]) -> Figures:
    recipe = runs["linear-probe"].record.config
    folder = folder_for(recipe)
    trainer = build_trainer(recipe, folder.splits, 0, torch.device("cpu"))
    train, validation = trainer.data.train.split, trainer.data.validation.split
    backbone = trainer.whole_model.get_submodule("frozen")
    # A photo's file is its class and a number, as in glass74.jpg.
    paths = folder.paths["train"] + folder.paths["validation"]
    numbers = torch.tensor([int(p.stem.removeprefix(p.parent.name)) for p in paths])
    both = Split(
        torch.cat([train.images, validation.images]),
        torch.cat([train.labels, validation.labels]),
    )
    torch.manual_seed(0)
    return {
        **repeated_shots(backbone, folder.splits.train, validation),
        **twins(train, validation, numbers),
        **rare_class(train, validation, folder.splits.classes.index(RARE)),
        **surest_mistakes(both, numbers),
    }


def repeated_shots(backbone: nn.Module, photos: Split, new: Split) -> Figures:
    """Make several shots of each object, by turning, moving and relighting one."""
    reshoot = v2.Compose(
        [
            v2.RandomRotation(15, v2.InterpolationMode.BILINEAR, fill=200),
            v2.RandomResizedCrop(224, scale=(0.6, 0.9)),
            v2.ColorJitter(0.2, 0.2),
        ]
    )
    objects = photos.select(torch.randperm(len(photos))[:OBJECTS])
    bursts = (
        (
            torch.stack([reshoot(image) for _ in range(SHOTS)]) / 255,
            label.repeat(SHOTS),
        )
        for image, label in zip(objects.images, objects.labels, strict=True)
    )
    shots = Split(*features_of(backbone, bursts, "cpu"))
    figures: Figures = defaultdict(list)
    for _ in range(DRAWS):
        by_photo = torch.randperm(len(shots)) < 0.2 * len(shots)
        by_object = torch.randperm(OBJECTS).repeat_interleave(SHOTS) < 0.2 * OBJECTS
        for name, held_out in {
            "by photo": by_photo,
            "by object": by_object,
        }.items():
            head = _probe(shots.select(~held_out))
            figures[f"split {name}"].append(
                _share(_right(head, shots.select(held_out)))
            )
            figures[f"split {name}, new objects"].append(_share(_right(head, new)))
    return {"objects": [OBJECTS], "shots": [SHOTS], **figures}


def twins(train: Split, validation: Split, numbers: Tensor) -> Figures:
    """How close each validation photo comes to a training photo, by features."""
    ours, theirs = (
        nn.functional.normalize(each.images - train.images.mean(dim=0))
        for each in (validation, train)
    )
    likeness, nearest = (ours @ theirs.T).max(dim=1)
    order = likeness.argsort(descending=True)
    right = _right(_probe(train), validation)[order].chunk(4)
    # Evenly through the closest quarter, so that the pairs are typical of it.
    shown = order[: len(right[0]) : len(right[0]) // SHOWN][:SHOWN]
    pairs = torch.stack([len(train) + shown, nearest[shown]], dim=1).flatten()
    return {
        "closest quarter": [_share(right[0])],
        "furthest quarter": [_share(right[-1])],
        "twins, label": torch.cat([train.labels, validation.labels])[
            pairs
        ].tolist(),
        "twins, number": numbers[pairs].tolist(),
    }


def rare_class(train: Split, validation: Split, rare: int) -> Figures:
    figures: Figures = defaultdict(list)
    members = (train.labels == rare).nonzero()[:, 0]
    for _ in range(DRAWS):
        is_kept = train.labels != rare
        is_kept[members[torch.randperm(len(members))[:RARE_PHOTOS]]] = True
        for name, balance in {"plain": False, "weighted": True}.items():
            answers = predict(
                _probe(train.select(is_kept), balance), validation.images
            )
            right = answers == validation.labels
            figures[f"{name} recall"].append(
                _share(right[validation.labels == rare])
            )
            figures[f"{name} precision"].append(_share(right[answers == rare]))
            figures[f"{name}, other classes"].append(
                _share(right[validation.labels != rare])
            )
    return {"rare photos": [RARE_PHOTOS], **figures}


@torch.no_grad()
def surest_mistakes(photos: Split, numbers: Tensor) -> Figures:
    """Each fifth of the photos is judged by a probe of the other four."""
    fifths = torch.randperm(len(photos)) % 5
    shares = torch.zeros(len(photos), CLASSES)
    for fifth in range(5):
        head = _probe(photos.select(fifths != fifth))
        shares[fifths == fifth] = head(photos.images[fifths == fifth]).softmax(
            dim=1
        )
    confidence, answers = shares.max(dim=1)
    surest = (confidence * (answers != photos.labels)).topk(SHOWN).indices
    return {
        "mistakes, label": photos.labels[surest].tolist(),
        "mistakes, number": numbers[surest].tolist(),
        "mistakes, answer": answers[surest].tolist(),
        "mistakes, confidence": confidence[surest].tolist(),
    }


@torch.enable_grad()
def _probe(photos: Split, balance: bool = True) -> nn.Module:
    return fit_probe(photos.images, photos.labels, CLASSES, balance)


def _right(head: nn.Module, photos: Split) -> Tensor:
    return predict(head, photos.images) == photos.labels


def _share(right: Tensor) -> float:
    return float(right.float().mean())
