import numpy as np
import torch

from affordance_ros.runtime.perceptron import Perceptron


def test_the_perceptron_agrees_with_pytorch():
    torch.manual_seed(0)
    first, last = torch.nn.Linear(5, 7), torch.nn.Linear(7, 2)
    state = torch.nn.ModuleList([first, last]).state_dict(prefix="net.")
    network = Perceptron.from_state_dict({key: own.numpy() for key, own in state.items()}, "net.")
    inputs = torch.randn(4, 5)
    inputs[:, 3:] = inputs[0, 3:].clone()
    expected, rows = last(first(inputs).relu()).detach().numpy(), inputs.numpy()
    np.testing.assert_allclose(network(rows), expected, atol=1e-6)
    np.testing.assert_allclose(network(rows[1]), expected[1], atol=1e-6)
    np.testing.assert_allclose(network(rows[:, :3], rows[0, 3:]), expected, atol=1e-6)
