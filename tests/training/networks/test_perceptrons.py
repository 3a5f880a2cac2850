import pytest
import torch
from torch import nn

from inkdigit_training.networks import find_architecture
from inkdigit_training.networks._perceptron import LoneKernel1d, LoneKernel2d


@pytest.mark.parametrize(
    ("number", "shapes"),
    [
        (1, [(64, 784), (32, 64), (10, 32)]),
        (2, [(1, 1, 109), (64, 676), (32, 64), (10, 32)]),
        (3, [(1, 1, 5, 5), (64, 576), (32, 64), (10, 32)]),
        (4, [(1, 1, 5, 5), (64, 576), (10, 64)]),
    ],
)
def test_perceptron_has_its_layers_and_a_softmax_output(number, shapes):
    network = find_architecture(f"perceptron-{number}").build(10)
    assert [weight.shape for weight in network.parameters() if weight.ndim > 1] == shapes
    assert network(torch.rand(3, 1, 28, 28)).exp().sum(1).tolist() == pytest.approx([1, 1, 1])


@pytest.mark.parametrize(
    ("layer", "plain", "shape"),
    [
        (LoneKernel1d(109, block=26), nn.Conv1d(1, 1, 109), (3, 1, 784)),
        (LoneKernel2d(5), nn.Conv2d(1, 1, 5), (3, 1, 28, 28)),
    ],
)
def test_lone_kernel_has_the_outputs_and_gradients_of_a_convolution(layer, plain, shape):
    torch.manual_seed(0)
    plain.double().load_state_dict(layer.double().state_dict())
    images = torch.rand(shape).double()
    for module in (layer, plain):
        module(images).square().sum().backward()
    torch.testing.assert_close(layer(images), plain(images))
    torch.testing.assert_close(layer.weight.grad, plain.weight.grad)
    torch.testing.assert_close(layer.bias.grad, plain.bias.grad)
