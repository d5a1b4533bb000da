import numpy as np
import pytest

from offrl.envs.industrial import SIMULATORS
from offrl.errors import OffrlError


def test_replays_the_original(references, real_prices):
    golden = dict(np.load(references / "golden/finance_replay.npz"))
    simulator, slots = SIMULATORS["finance"](data=real_prices), np.arange(3)
    assert (simulator.obs_dim, simulator.num_actions, simulator.time_limit) == (181, 30, 2516)
    seen, rewards = [simulator.reset(slots, slots)], []
    cash = [simulator.state["cash"][slots]]
    for step in range(2516):
        obs, reward, _ = simulator.step(slots, golden["action_cycle"][:, step % 97])
        seen.append(obs)
        rewards.append(reward)
        cash.append(simulator.state["cash"][slots])
    rewards = np.stack(rewards, 1)
    np.testing.assert_allclose(rewards[:, :-1], golden["rewards"][:, :-1], rtol=0, atol=1e-6)
    assert not rewards[:, -1].any()
    np.testing.assert_allclose(np.stack(cash, 1), golden["cash"], rtol=0, atol=1e-4)
    ours = np.stack(seen, 1)[:, golden["obs_steps"]]
    np.testing.assert_allclose(ours, golden["obs"].astype(np.float32), rtol=0, atol=1e-4)


@pytest.mark.parametrize(("row", "lowest"), [(0, -1), (1, 0)])
def test_statistics_match_the_original(references, real_prices, row, lowest):
    golden = np.load(references / "golden/finance_stats.npz")
    simulator, slots = SIMULATORS["finance"](data=real_prices), np.arange(60)
    simulator.reset(slots, slots)
    random = np.random.default_rng(0)
    returns = sum(
        simulator.step(slots, random.uniform(lowest, 1, (60, 30)))[1] for _ in range(2516)
    )
    variance = returns.var(ddof=1) / 60 + golden["return_std"][row] ** 2 / golden["episodes"][row]
    assert abs(returns.mean() - golden["return_mean"][row]) < 4 * np.sqrt(variance)


def test_trades_worked_by_hand(tmp_path):
    table = tmp_path / "prices.csv"
    table.write_text("date,A,B\n2024-01-01,100,10000\n2024-01-02,110,9000\n2024-01-03,120,9500\n")
    simulator = SIMULATORS["finance"](data=table)
    assert (simulator.tickers, simulator.obs_dim) == (("A", "B"), 13)
    assert simulator.reset([0], [0])[0, :5].tolist() == [1e6, 100, 10_000, 0, 0]

    # B's larger order takes all the cash and 1,000 more in fees, so A's order becomes a sale.
    obs, reward, truncated = simulator.step([0], [[0.5, 1]])
    assert obs[0, :5] == pytest.approx([1, 110, 9000, -10, 100])
    assert reward[0] == pytest.approx((1 - 1100 + 900_000 - 1e6) / 1e4)

    # The sale of half a share of B pays for 40 shares of A.
    obs, reward, truncated = simulator.step([0], [[1, -0.005]])
    cash = 1 + 4500 * 0.999 - 4400 * 1.001
    assert obs[0, :5] == pytest.approx([cash, 120, 9500, 30, 99.5])
    assert not truncated[0]

    last, reward, truncated = simulator.step([0], [[-1, -1]])
    assert (last == obs).all()
    assert (reward[0], truncated[0]) == (0, True)


def test_a_folder_without_the_table(tmp_path):
    with pytest.raises(OffrlError, match=r"no file .*train\.csv"):
        SIMULATORS["finance"](data=tmp_path)
