"""All that a record says of a model. It is worked out before training, so it cannot fail after."""

from functools import cached_property

import torch
from torch import Tensor, nn

from mlharbour.common.memory import require_memory
from mlharbour.config import Recipe
from mlharbour.config.checked import require
from mlharbour.inspection import fast_paths
from mlharbour.inspection.blame import blaming_model, naming_layers
from mlharbour.inspection.building import example_images, in_mode, scratch_model
from mlharbour.inspection.flops import flop_counter
from mlharbour.inspection.probing import probe
from mlharbour.inspection.summary import summary_table
from mlharbour.inspection.tracing import trace
from mlharbour.inspection.watching import Watching, tensors_in
from mlharbour.results.layers import Step
from mlharbour.results.probe import Probe

TRIAL_IMAGES = 3
BYTES_TO_PROBE = 24  # for each parameter: it and its gradient in 64 bits, and their first copies


class ModelFacts:
    """Making one shows that the model can train on the recipe's images."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.code_hash = recipe, recipe.model.code_hash
        self._flops: dict[int, int] = {}  # by the side of an image
        with scratch_model(recipe) as model, blaming_model(recipe.model):
            self._require_storable(model)
            self.parameters = sum(each.numel() for each in model.parameters())
            what = f"a model of {self.parameters:,} parameters"
            require_memory(BYTES_TO_PROBE * self.parameters, what, "Try a smaller one.")
            with naming_layers(model):
                self.bytes_per_image = self._try_a_step(model)
            require(
                self.parameters == sum(each.numel() for each in model.parameters()),
                f"{recipe.model.title} makes layers in forward, where no optimiser can find them. "
                "Make them in __init__. nn.LazyLinear works out its own input size.",
            )
            self._try_small_images(model)

    @staticmethod
    def key(recipe: Recipe) -> object:
        """Recipes with the same key have the same facts, as most of a sweep's do."""
        code = getattr(recipe.model, "code", None)  # equal models can hold different code
        sizes = (recipe.side_in(1), min(recipe.batch_size, TRIAL_IMAGES))
        return recipe.model, code, recipe.facts, sizes, recipe.optimizer.name

    @cached_property
    def probe(self) -> Probe:
        return probe(self.recipe)

    @cached_property
    def flops_per_image(self) -> int:
        """The arithmetic of one image's forward and backward pass."""
        return self._flops_at(self.recipe.facts.shape[-1])

    def train_flops(self, recipe: Recipe, image_count: int, epochs: int, spared: int = 0) -> int:
        """Each epoch as it runs: at its own size, and without the images that it skips."""
        total = 0
        for first, length in recipe.phases(epochs):
            images = round(length) * recipe.images_in(first, image_count)
            total += images * (self._flops_at(recipe.side_in(first)) - spared)
        return total

    @cached_property
    def summary(self) -> str:
        with scratch_model(self.recipe) as model:
            return summary_table(model, self._images)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        with scratch_model(self.recipe) as model:
            return trace(model, self._images)

    @cached_property
    def suits_channels_last(self) -> bool:
        with scratch_model(self.recipe) as fast, scratch_model(self.recipe) as plain:
            return fast_paths.suits_channels_last(fast, plain, example_images(self.recipe, 4))

    @cached_property
    def suits_bf16(self) -> bool:
        with scratch_model(self.recipe) as model:
            return fast_paths.suits_bf16(model, self._images)

    @cached_property
    def suits_a_graph(self) -> bool:
        with scratch_model(self.recipe) as model:
            return fast_paths.suits_a_graph(model, self._images)

    @property
    def _images(self) -> Tensor:
        return example_images(self.recipe)

    def _flops_at(self, side: int) -> int:
        if side not in self._flops:
            images = self._images[..., :side, :side].clone()
            with scratch_model(self.recipe) as model, flop_counter() as counter:
                in_mode(model, training=False)(images).sum().backward()
            self._flops[side] = int(counter.get_total_flops()) // len(images)
        return self._flops[side]

    def _try_small_images(self, model: nn.Module) -> None:
        side, images = self.recipe.side_in(1), self._images
        if side == images.shape[-1]:
            return
        try:
            shape = in_mode(model, training=True)(images[..., :side, :side].clone()).shape
        except (RuntimeError, AssertionError):
            shape = None
        require(
            shape == (len(images), self.recipe.facts.class_count),
            f"small_share starts on images of {side} pixels, which {self.recipe.model.title} "
            "cannot take. It needs a global pool before its linear layers. Or set small_share=0.",
        )

    def _try_a_step(self, model: nn.Module) -> int:
        """Gives the memory that each image takes until its backward pass."""
        kept: dict[int, int] = {}
        weights = {each.data_ptr() for each in model.parameters()}

        def note(tensor: Tensor) -> Tensor:
            if tensor.data_ptr() not in weights:
                kept[tensor.data_ptr()] = tensor.nbytes
            return tensor

        size = min(self.recipe.batch_size, TRIAL_IMAGES)
        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            self._scores(in_mode(model, training=True), size)
        # Again without the hooks, which would hide an in-place change that breaks the gradients.
        output = self._scores(model, size)
        require(
            output.requires_grad,
            f"{self.recipe.model.title} has no weights to train. Keep layers in attributes, an "
            "nn.ModuleList or an nn.Sequential, and do not detach the output.",
        )
        output.sum().backward()
        used: set[int] = set()
        with (
            torch.no_grad(),
            Watching(lambda call: used.update(map(id, tensors_in(call.arguments)))),
        ):
            self._scores(in_mode(model, training=False), 2)
        if isinstance(original := self.recipe.model.builder, nn.Module):
            require(
                used.isdisjoint(map(id, original.parameters())),
                f"{self.recipe.model.title} cannot be copied, because a lambda or a hook inside it "
                "holds on to its layers. Pass its class instead.",
            )
        return sum(kept.values()) // size

    def _scores(self, model: nn.Module, images: int) -> Tensor:
        facts, title = self.recipe.facts, self.recipe.model.title
        output = model(example_images(self.recipe, images))
        require(
            isinstance(output, Tensor),
            f"{title} returns a {type(output).__name__}. It must return one tensor of logits. "
            "If it has auxiliary outputs, switch them off, as with aux_logits=false.",
        )
        advice = "Give it an argument num_classes, and it is told how many there are."
        if output.shape[:1] != (images,) or output.ndim != 2:
            advice = "Check where it flattens: x.flatten(1) keeps the images apart."
        require(
            output.shape == (images, facts.class_count),
            f"{title} gives {list(output.shape)} for images of {[images, *facts.shape]}. With the "
            f"{facts.class_count} classes of {facts.title}, it must give "
            f"{[images, facts.class_count]}. {advice}",
        )
        checked: Tensor = output
        return checked

    def _require_storable(self, model: nn.Module) -> None:
        for name, value in model.state_dict().items():
            require(
                isinstance(value, Tensor),
                f"{self.recipe.model.title} cannot be saved: {name} is not a tensor.",
            )
