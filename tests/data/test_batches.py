from collections import Counter
from dataclasses import replace

import pytest
import torch
from torchvision.transforms import functional

from mlharbour.config import Augmentation
from mlharbour.data.augment import augment, draw
from mlharbour.data.batches import Batches, batch_sizes
from mlharbour.data.splits import Split, hold_out_validation, stratified_pick


def random_images(*shape):
    return torch.randint(
        1, 256, shape, dtype=torch.uint8, generator=torch.Generator().manual_seed(1)
    )


def test_augmentation_gives_each_of_torchvisions_outcomes_about_equally():
    image = random_images(3, 6, 5)
    padded = functional.pad(image, [1])
    crops = [functional.crop(padded, top, left, 6, 5) for top in range(3) for left in range(3)]
    outcomes = {each.numpy().tobytes() for each in [*crops, *map(functional.hflip, crops)]}

    batch = image.repeat(3600, 1, 1, 1)
    both = Augmentation(crop_padding=1, flip=True)
    drawn = augment(batch, both, draw(torch.arange(3600), both, epoch=1, seed=0))
    counts = Counter(each.numpy().tobytes() for each in drawn)
    assert set(counts) == outcomes
    assert 150 < min(counts.values()) <= max(counts.values()) < 250
    assert torch.equal(batch, image.repeat(3600, 1, 1, 1))


@pytest.mark.parametrize(
    ("images", "size", "expected"),
    [(8, 4, [4, 4]), (9, 4, [4, 5]), (10, 4, [4, 4, 2]), (3, 4, [3]), (1, 4, [1]), (2, 1, [1, 1])],
)
def test_batch_sizes(images, size, expected):
    assert batch_sizes(images, size) == expected


@pytest.fixture
def batches_of(real_course):
    def make(augmentation):
        recipe = replace(
            real_course.experiment("model-e").recipe("full"), augmentation=augmentation
        )
        split = Split(random_images(150, 3, 32, 32), torch.arange(150))
        return Batches(split, recipe, torch.device("cpu"), torch.channels_last)

    return make


def normalised(images):
    return functional.normalize(images / 255, (0.4914, 0.4822, 0.4465), (0.247, 0.243, 0.261))


def joined(batches):
    return [torch.cat(parts) for parts in zip(*batches, strict=True)]


def test_an_epoch_has_every_image_once_with_its_own_label(batches_of):
    batches = batches_of(Augmentation())
    images, labels = joined(batches.shuffled(1, 2))
    assert sorted(labels.tolist()) == list(range(150)) != labels.tolist()
    torch.testing.assert_close(images, normalised(batches.split.images[labels]))


def test_augmentation_changes_the_images_but_not_their_order(batches_of):
    plain, augmented = (
        joined(batches_of(each).shuffled(1, 2))
        for each in (Augmentation(), Augmentation(flip=True))
    )
    assert torch.equal(plain[1], augmented[1])
    assert not torch.equal(plain[0], augmented[0])


def test_images_to_score_are_never_augmented(batches_of):
    batches = batches_of(Augmentation(crop_padding=4, flip=True))
    images, labels = joined(batches.in_order())
    assert labels.tolist() == list(range(150))
    torch.testing.assert_close(images, normalised(batches.split.images))


def test_validation_is_a_tenth_of_each_class_whatever_the_seed():
    labels = torch.tensor([0] * 500 + [1] * 70 + [2] * 230)
    everything = Split(torch.arange(800), labels)
    torch.manual_seed(1)
    train, validation = hold_out_validation(everything)
    assert validation.labels.bincount().tolist() == [50, 7, 23]
    assert sorted([*train.images.tolist(), *validation.images.tolist()]) == list(range(800))
    torch.manual_seed(2)
    assert torch.equal(hold_out_validation(everything)[1].images, validation.images)


def test_a_subset_keeps_the_classes_in_proportion():
    labels = torch.arange(1000) % 10
    assert labels[stratified_pick(labels, 200)].bincount().tolist() == [20] * 10
