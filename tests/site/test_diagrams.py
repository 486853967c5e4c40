"""A diagram is read from a record, so hold it to what the model really does."""

from xml.etree import ElementTree

import pytest

from mlharbour.common.errors import HarbourError
from mlharbour.inspection.facts import ModelFacts
from mlharbour.results.printed_layers import steps_of
from mlharbour.site.diagrams import block_diagram, diagram
from mlharbour.site.page import Page


def words(real_course, macro, name):
    page = Page(real_course, "page")
    assert 'alt="' in macro(page, name)
    (svg,) = page.files.values()
    return [each.text for each in ElementTree.fromstring(svg).iterfind("{*}text")]


def test_the_steps_in_each_record_are_those_of_the_model(real_course):
    trained = [each for each in real_course.experiments.values() if not each.on_request]
    runs = [real_course.shown_runs(each)[0] for each in trained]
    for run in {run.record.config.model: run for run in runs}.values():
        assert steps_of(run) == ModelFacts(run.record.config).steps


def test_equal_blocks_share_a_row_and_a_plain_network_has_no_block(real_course):
    times = "\N{MULTIPLICATION SIGN}"
    residual, plain = (
        words(real_course, diagram, f"deep-{each}") for each in ("residual", "plain")
    )
    assert residual.count(f"7 {times} residual block (2 conv), ReLU") == 3
    assert f"14 {times} 3{times}3 conv, batch norm, ReLU" in plain
    assert not any("block" in each for each in plain)


def test_a_block_shows_the_layers_of_its_shortcut(real_course):
    assert words(real_course, block_diagram, "residual-identity").count("batch norm") == 2
    assert words(real_course, block_diagram, "residual-resize").count("batch norm") == 3
    with pytest.raises(HarbourError, match="no residual block"):
        words(real_course, block_diagram, "deep-plain")
