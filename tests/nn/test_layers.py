import pytest
import torch
from torch.distributions import Normal, TanhTransform, TransformedDistribution, kl_divergence

from offrl.nn import MLP, Adam, Gaussian, Members, SquashedGaussian, layers, products
from offrl.nn.products import precision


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


@pytest.mark.parametrize("shape", [(256, 128, 128), (40, 7, 1), (128, 64, 3)])
def test_the_quick_products_have_the_plain_ones_values_and_two_derivatives(shape, monkeypatch):
    monkeypatch.setattr(products, "_mkl_is_throttled", torch.backends.mkldnn.is_available)
    stream, (rows, inputs, outputs) = Members([0, 1]).stream("values"), shape
    parts = [
        stream.normal(*size).div(9).requires_grad_()
        for size in [(rows, inputs), (inputs, outputs), (1, outputs)]
    ]

    def derivatives(product):
        first = torch.autograd.grad(product.tanh().sum(), parts, create_graph=True)
        return (
            product,
            *first,
            *torch.autograd.grad(sum(each.square().sum() for each in first), parts),
        )

    quick = products.affine(*parts)
    assert "_Product" in quick.grad_fn.name()
    plain = derivatives(torch.baddbmm(parts[2], *parts[:2]))
    torch.testing.assert_close(derivatives(quick), plain, rtol=1e-3, atol=1e-3)


def test_the_quick_selu_has_torchs_values_and_slopes():
    x = torch.linspace(-30, 30, 2**14)[None].requires_grad_()
    ours, theirs = layers._selu(x.clone()), torch.selu(x)
    assert "_Selu" in ours.grad_fn.name()
    found, expected = ((each, *torch.autograd.grad(each.sum(), x)) for each in (ours, theirs))
    torch.testing.assert_close(found, expected, rtol=1e-6, atol=1e-6)


def test_gaussians_agree_with_torchs():
    stream = Members([0]).stream("values")
    ours, other = (Gaussian(stream.normal(9, 3), stream.normal(9, 3) / 3 - 1) for _ in range(2))
    theirs, their_other = (Normal(each.mean, each.log_std.exp()) for each in (ours, other))
    torch.testing.assert_close(ours.divergence(other), kl_divergence(theirs, their_other))
    action, log_prob = SquashedGaussian(ours).sample_with_log_prob(stream)
    expected = TransformedDistribution(theirs, TanhTransform()).log_prob(action).sum(-1)
    for actual in (log_prob, SquashedGaussian(ours).log_prob(action)):
        torch.testing.assert_close(actual, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("kind", [torch.bfloat16, torch.float16])
def test_sixteen_bits_give_nearly_the_gradients_of_thirty_two(monkeypatch, kind):
    def trained():
        members = Members([0, 1])
        network = MLP(members, 3, [128, 128], 1)
        optimizer = Adam(network.parameters(), members.full(1e-3, 1))
        x = members.stream("x").normal(64, 3)
        optimizer.minimize(1e-4 * (network(x) - x[..., :1]).square())
        return optimizer.mean0

    exact = trained()
    monkeypatch.setattr(precision, "kind", kind)
    assert 0 < (trained() - exact).norm() < 0.02 * exact.norm()
