"""The steps of Transfer learning, in the order that its page shows them."""

from helpers import DATA, device
from textbook_loop import evaluate
from transfer import features_of, fit_probe, predict

# isort: split
# %% imports
import copy
from pathlib import Path
from typing import Any

import timm
import torch
from torch import nn
from torch.utils.data import DataLoader, random_split
from torchvision import datasets, transforms

# %% backbone
backbone: Any = timm.create_model(
    "mobilenetv3_large_100.ra_in1k",
    pretrained=True,  # downloads 22 MB the first time
    num_classes=0,  # leave off the layer that names ImageNet's classes
).to(device)

config = backbone.pretrained_cfg  # how its training images were prepared
prepare = transforms.Compose(
    [
        transforms.Resize((224, 224)),  # the whole photo, squeezed to a square
        transforms.ToTensor(),
        transforms.Normalize(config["mean"], config["std"]),  # the backbone's own
    ]
)

# %% photos
folder = Path(DATA, "trashnet", "dataset-resized")  # or a folder of your own
if not folder.exists():
    datasets.utils.download_and_extract_archive(
        "https://github.com/garythung/trashnet/raw/master/data/dataset-resized.zip",
        folder.parent,
    )

photos = datasets.ImageFolder(folder, prepare)  # each subfolder is a class
train_set, val_set, test_set = random_split(
    photos, [0.7, 0.15, 0.15], torch.Generator().manual_seed(0)
)
train_loader = DataLoader(train_set, batch_size=16, shuffle=True)
val_loader = DataLoader(val_set, batch_size=16)
print(photos.classes, len(train_set), len(val_set), len(test_set))

# %% probe
train_features, train_labels = features_of(backbone, train_loader, device)
val_features, val_labels = features_of(backbone, val_loader, device)
print(train_features.shape)

head = fit_probe(train_features, train_labels, len(photos.classes))
right = predict(head, val_features) == val_labels
print(f"linear probe: {right.float().mean():.1%} on validation")

# %% fine-tune
model = nn.Sequential(backbone, copy.deepcopy(head)).to(device)
for layers in (backbone.conv_stem, backbone.bn1, backbone.blocks[:3]):
    layers.requires_grad_(False)  # frozen: no gradient, so no change
for weights in model[1].parameters():
    weights.data *= 0.3  # the same answers, with less confidence

epochs = 5
steps = epochs * len(train_loader)
optimizer = torch.optim.AdamW(model.parameters(), lr=0.0003)
schedule = torch.optim.lr_scheduler.LambdaLR(
    optimizer, lambda step: min(1, (step + 1) / 50) * (1 - step / steps)
)

model.eval()  # so that batch norm keeps ImageNet's averages. Gradients still flow.
for epoch in range(1, epochs + 1):
    for images, labels in train_loader:
        logits = model(images.to(device))
        loss = nn.functional.cross_entropy(
            logits, labels.to(device), label_smoothing=0.1
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    _, accuracy = evaluate(model, val_loader, device)
    print(f"epoch {epoch}: {accuracy:.1%} on validation")

# %% by class
answers = predict(head, val_features)
for label, name in enumerate(photos.classes):
    found = ((answers == label) & (val_labels == label)).sum()
    precision = found / (answers == label).sum()
    recall = found / (val_labels == label).sum()
    print(f"{name:10} precision {precision:4.0%}  recall {recall:4.0%}")

# %% test
_, accuracy = evaluate(model, DataLoader(test_set, batch_size=16), device)
print(f"{accuracy:.1%} on the test set")
