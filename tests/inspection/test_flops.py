import pytest
import torch
from torch import nn

from mlharbour.inspection.flops import flop_counter


@pytest.mark.parametrize("groups", [1, 8])
@pytest.mark.parametrize("needs_its_gradient", [False, True])
def test_each_gradient_of_a_convolution_costs_one_forward_pass(groups, needs_its_gradient):
    layer = nn.Conv2d(8, 16, 3, stride=2, padding=1, groups=groups)
    images = torch.rand(2, 8, 10, 10, requires_grad=needs_its_gradient)
    with flop_counter() as counter:
        layer(images).sum().backward()
    forward = 2 * layer.weight.numel() * 2 * 5 * 5
    assert counter.get_total_flops() == (2 + needs_its_gradient) * forward
