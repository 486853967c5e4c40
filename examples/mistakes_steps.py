"""The steps of How NOT to measure, which call the functions in mistakes.py."""

from mlharbour.models.plain_cnn import plain_cnn
from torchvision import datasets, transforms

from helpers import device, loaders, normalise
from mistakes import (
    accuracy,
    answers,
    log_accuracy,
    macro_f1,
    randomly_flipped,
    reported,
    share_changed,
)

model = plain_cnn([8, "M", "D"], hidden=32).to(device)  # the page trains Model c

# %% cifar
train_loader, val_loader, test_loader = loaders(datasets.CIFAR10, normalise, 32)

# %% counters
right = [20, 40, 60, 80]  # a made-up model that improves steadily on 100 images
print("wrong:", log_accuracy(right, 100, reset=False))
print("right:", log_accuracy(right, 100, reset=True))

# %% eval
model.train()  # as if eval() had never been called
print("wrong:", accuracy(*answers(model, test_loader)))
model.eval()
print("right:", accuracy(*answers(model, test_loader)))

# %% f1
logits, labels = answers(model, test_loader)
print("wrong:", macro_f1(logits[-16:], labels[-16:]))
print("right:", macro_f1(logits, labels))

# %% crop
images = next(iter(test_loader))[0]
print("wrong:", share_changed(transforms.RandomCrop(32), images))
print("right:", share_changed(transforms.RandomCrop(32, padding=4), images))

# %% augmented test
for _ in range(3):
    print("wrong:", accuracy(*answers(model, randomly_flipped(test_loader))))
print("right:", accuracy(*answers(model, test_loader)))

# %% logits
print("wrong:", logits[0])
print("right:", logits[0].softmax(dim=0))

# %% picking
validation = [0.70, 0.74, 0.75, 0.73]  # made-up scores after four epochs
test = [0.69, 0.76, 0.73, 0.74]
print("wrong:", reported(test, picked_by=test))
print("right:", reported(test, picked_by=validation))
