"""A diagram is read from a record's text, so hold it to what the model really does."""

import operator
from xml.etree import ElementTree

import pytest
import torch
from torch import fx

from mlharbour.errors import HarbourError
from mlharbour.results.layers import read_layers
from mlharbour.site.diagrams import block_diagram, diagram, has_shortcut
from mlharbour.site.page import Page
from mlharbour.training.build import build_model


def leaves(layer):
    if not layer.parts:
        return [(layer.kind, layer.shape)]
    return [leaf for part in layer.parts.values() for leaf in leaves(part)]


def words(real_course, macro, name):
    page = Page(real_course, "page")
    assert 'alt="' in macro(page, name)
    (svg,) = page.files.values()
    return [each.text for each in ElementTree.fromstring(svg).iterfind("{*}text")]


def test_the_layers_shapes_and_shortcuts_are_those_of_the_model(real_course):
    for experiment in real_course.experiments.values():
        if experiment.on_request:
            continue
        run = real_course.shown_runs(experiment)[0]
        model, met = build_model(run.record.config).eval(), []
        additions = sum(
            node.target is operator.add for node in fx.symbolic_trace(model).graph.nodes
        )
        for layer in model.modules():
            if not list(layer.children()):
                layer.register_forward_hook(
                    lambda layer, _, out, met=met: met.append((type(layer).__name__, out.shape[1:]))
                )
        model(torch.zeros(1, *run.record.config.facts.shape))
        layers = read_layers(run)
        assert leaves(layers) == met
        assert sum(map(has_shortcut, layers.parts.values())) == additions


def test_equal_blocks_share_a_row_and_a_plain_one_says_so(real_course):
    times = "\N{MULTIPLICATION SIGN}"
    assert words(real_course, diagram, "deep-residual").count(f"7 {times} residual block") == 3
    assert f"7 {times} block with no shortcut" in words(real_course, diagram, "deep-plain")


def test_a_block_shows_the_layers_of_its_shortcut(real_course):
    assert words(real_course, block_diagram, "residual-identity").count("batch norm") == 2
    assert words(real_course, block_diagram, "residual-resize").count("batch norm") == 3
    with pytest.raises(HarbourError, match="no residual block"):
        words(real_course, block_diagram, "deep-plain")
