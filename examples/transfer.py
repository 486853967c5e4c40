"""A linear probe in plain PyTorch, for Transfer learning and its measurement."""

import torch
from torch import Tensor, nn

from textbook_loop import Loader


# %% features
@torch.no_grad()
def features_of(
    backbone: nn.Module, loader: Loader, device: str
) -> tuple[Tensor, Tensor]:
    backbone.eval()
    features, labels = [], []
    for images, truth in loader:
        features.append(backbone(images.to(device)).cpu())
        labels.append(truth)
    return torch.cat(features), torch.cat(labels)


# %% probe
class Probe(nn.Module):
    def __init__(self, features: Tensor, class_count: int) -> None:
        super().__init__()
        # A buffer is saved and moved with the model, but it is not trained.
        self.mean = nn.Buffer(features.mean(dim=0))
        self.std = nn.Buffer(features.std(dim=0) + features.std() / 10)
        self.linear = nn.Linear(features.shape[1], class_count)
        nn.init.zeros_(self.linear.weight)

    def forward(self, features: Tensor) -> Tensor:
        logits: Tensor = self.linear((features - self.mean) / self.std)
        return logits


def fit_probe(
    features: Tensor, labels: Tensor, class_count: int, balance: bool = True
) -> Probe:
    head = Probe(features, class_count)
    optimizer = torch.optim.AdamW(head.parameters(), lr=0.0005)
    # The fewer photos a class has, the more each of them counts.
    weight = 1 / labels.bincount(minlength=class_count) if balance else None
    for _ in range(30):
        for batch in torch.randperm(len(labels)).split(64):
            logits = head(features[batch])
            loss = nn.functional.cross_entropy(logits, labels[batch], weight)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return head


@torch.no_grad()
def predict(head: nn.Module, features: Tensor) -> Tensor:
    answers: Tensor = head(features).argmax(dim=1)
    return answers
