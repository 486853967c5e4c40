"""Models that we did not write: unedited ones from libraries, and ones as students write them."""

import copy
import random
import runpy
from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.nn import functional

from mlharbour.config import Optimizer, own_model
from mlharbour.data.loading import splits_of
from mlharbour.inspection.facts import ModelFacts
from mlharbour.site.diagrams import rows_of
from mlharbour.training.build import build_trainer

CPU = torch.device("cpu")
LIBRARY = {
    "resnet18": own_model("torchvision.models:resnet18"),
    "densenet": own_model("torchvision.models:DenseNet", growth_rate=8, block_config=(2, 3)),
    "mobilenet": own_model("torchvision.models:mobilenet_v3_small"),
    "squeezenet": own_model("torchvision.models:squeezenet1_1"),
    "shufflenet": own_model("torchvision.models:shufflenet_v2_x0_5"),
    "convnext": own_model("timm.models.convnext:test_convnext"),
    "efficientnet": own_model("timm.models.efficientnet:test_efficientnet", drop_path_rate=0.1),
    "vit": own_model("timm.models.vision_transformer:test_vit", img_size=32, patch_size=8),
}


class Student(nn.Module):
    """A shared layer, a lazy one, view, squeeze, and a layer that is never used."""

    def __init__(self):
        super().__init__()
        self.first, self.again = nn.Conv2d(3, 4, 5), nn.Conv2d(4, 4, 3, padding=1)
        self.twice = nn.Sequential(self.again, nn.ReLU(inplace=True), self.again)
        self.unused, self.fc = nn.Linear(3, 3), nn.LazyLinear(10)

    def forward(self, x):
        x = self.twice(functional.max_pool2d(torch.relu(self.first(x)), 2))
        return self.fc(x.view(x.size(0), -1)).squeeze()


class Gate(nn.Module):
    def __init__(self):
        super().__init__()
        self.squeeze, self.excite = nn.Linear(3, 2), nn.Linear(2, 3)

    def forward(self, x):
        share = self.excite(self.squeeze(x.mean((2, 3))).relu()).sigmoid()
        return x * share[:, :, None, None]


class Doing(nn.Module):
    def __init__(self, act):
        super().__init__()
        self.act, self.calls, self.fc = act, 0, nn.Linear(3072, 10)

    def forward(self, x):
        return self.fc(self.act(self, x).flatten(1))


def counts_its_calls(layer, x):
    layer.calls += 1
    return x * min(1, layer.calls / 100)


@pytest.fixture
def recipe_with(real_course):
    recipe = real_course.experiment("baseline").recipe("smoke")
    optimizer = Optimizer(name="sgd", lr=0.001)
    return lambda model: replace(
        recipe, model=model, optimizer=optimizer, train_images=16, batch_size=8
    )


def labels(recipe):
    return [row.text for row in rows_of(ModelFacts(recipe).steps)]


@pytest.mark.parametrize("name", [*LIBRARY, "student"])
def test_it_trains_as_in_the_textbook_loop_and_is_described_truly(real_course, recipe_with, name):
    recipe = recipe_with(LIBRARY.get(name, Student))
    splits = splits_of(recipe)
    splits = replace(splits, validation=splits.validation.select(slice(1)))
    trainer = build_trainer(recipe, splits, 0, CPU)
    # In 64 bits, since batch norm on a few numbers magnifies each layout's own rounding.
    trainer.model.double().register_forward_pre_hook(lambda _, inputs: inputs[0].double())
    model = copy.deepcopy(trainer.model).to(memory_format=torch.contiguous_format)
    for each in (*model.modules(), *trainer.model.modules()):  # its masks follow the layout
        each.p = 0.0 if isinstance(each, nn.Dropout) else getattr(each, "p", None)
    textbook = runpy.run_path(str(real_course.root / "examples" / "textbook_loop.py"))
    ours = trainer.run_epoch(1)
    plain = ((images.contiguous(), truth) for images, truth in trainer.start_epoch(1))
    loss, _ = textbook["train_one_epoch"](
        model, plain, torch.optim.SGD(model.parameters(), 0.001), CPU
    )
    assert ours.train_loss == pytest.approx(loss, rel=1e-5)

    facts = ModelFacts(recipe)
    assert f"Total params: {sum(each.numel() for each in model.parameters()):,}\n" in facts.summary
    assert facts.steps[-1].shape == (10,)
    assert facts.probe.change_from(ModelFacts(recipe).probe) is None


def test_a_gate_is_not_drawn_as_a_block_or_merged_with_its_neighbours(recipe_with):
    stages = [nn.Sequential(nn.Conv2d(3, 3, 3, padding=1), Gate(), nn.MaxPool2d(2)) for _ in "abc"]
    model = nn.Sequential(*stages, nn.Flatten(), nn.Linear(48, 10))
    stage = ["3\N{MULTIPLICATION SIGN}3 conv", "gate on its input (2 linear)", "max pool"]
    assert labels(recipe_with(model)) == [*stage * 3, "flatten", "linear"]


def test_blocks_are_named_by_how_their_paths_join(recipe_with):
    drawn = {name: " | ".join(labels(recipe_with(LIBRARY[name]))) for name in LIBRARY}
    assert drawn["resnet18"].count("residual block (3 conv)") == 3  # with a projection
    assert "crossing paths, concatenate (6 conv)" in drawn["densenet"]
    assert "residual" not in drawn["densenet"] + drawn["squeezenet"]
    assert "2 paths, concatenate (2 conv)" in drawn["squeezenet"]
    assert "residual block (2 linear + 1 attention)" in drawn["vit"]


@pytest.mark.parametrize(
    ("act", "fits"),
    [
        (lambda layer, x: x.relu() + x, True),
        (lambda layer, x: x if x.mean() > 0 else -x, False),
        (lambda layer, x: x / x.max().item(), False),
        (lambda layer, x: x if random.random() < 2 else -x, False),
        (lambda layer, x: x + torch.randn(x.shape), False),
        (counts_its_calls, False),
    ],
)
def test_a_graph_is_only_for_a_model_that_does_the_same_on_every_batch(recipe_with, act, fits):
    assert ModelFacts(recipe_with(lambda: Doing(act))).suits_a_graph == fits


def test_a_layout_that_would_silently_change_the_answer_is_not_taken(recipe_with):
    def reads_memory_in_order(layer, x):
        return x.as_strided((len(x), 3072), (3072, 1))

    assert not ModelFacts(recipe_with(lambda: Doing(reads_memory_in_order))).suits_channels_last
    assert ModelFacts(recipe_with(lambda: Doing(lambda layer, x: x))).suits_channels_last


def test_a_model_that_insists_on_float32_can_be_probed(recipe_with):
    one, other = (
        ModelFacts(recipe_with(lambda sign=sign: Doing(lambda layer, x: sign * x.float()))).probe
        for sign in (1, -1)
    )
    assert one.change_from(other) == "what the model computes has changed"
