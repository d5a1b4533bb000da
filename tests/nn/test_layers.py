import pytest
import torch

from offrl.nn import MLP, Adam, Members


def test_weights_start_with_variance_one_over_fan_in():
    network = MLP(Members(range(8)), 100, [256], 40)
    for layer, fan_in in [(network.hidden[0], 100), (network.last, 256)]:
        assert layer.weight.var((1, 2)).tolist() == pytest.approx([1 / fan_in] * 8, rel=0.05)
        assert not layer.bias.any()


def test_each_member_trains_like_a_stock_network_with_stock_adam():
    rates = [1e-2, 1e-2, 1e-3]
    members = Members([0, 1, 2])
    network = MLP(members, 5, [16], 2)
    x, y = members.stream("x").normal(7, 5), members.stream("y").normal(7, 2)
    stock = []
    for member in range(3):
        twin = torch.nn.Sequential(torch.nn.Linear(5, 16), torch.nn.SELU(), torch.nn.Linear(16, 2))
        for theirs, ours in [(twin[0], network.hidden[0]), (twin[2], network.last)]:
            theirs.weight.data = ours.weight[member].detach().T.clone()
            theirs.bias.data = ours.bias[member, 0].detach().clone()
        optimizer = torch.optim.Adam(twin.parameters(), rates[member])
        for _ in range(20):
            optimizer.zero_grad()
            (twin(x[member]) - y[member]).square().mean().backward()
            optimizer.step()
        stock.append(twin(x[member]))

    optimizer = Adam(network.parameters(), torch.tensor(rates)[:, None])
    for _ in range(20):
        optimizer.minimize((network(x) - y).square())
    torch.testing.assert_close(network(x), torch.stack(stock), atol=1e-4, rtol=1e-4)
