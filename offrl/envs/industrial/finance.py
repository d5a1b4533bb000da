"""Stock trading on one recorded history (FinRL, Liu et al. 2020), with NeoRL's trading rules.

NeoRL pays the last reward twice. Here the last day's step, which has no next price, earns 0.
"""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from offrl.archive import Arrays
from offrl.envs.industrial.base import Batched
from offrl.envs.industrial.cache import Stamp, converted, fingerprint, local_path, stamp
from offrl.envs.industrial.download import fetch
from offrl.envs.industrial.indicators import INDICATORS
from offrl.errors import OffrlError

TABLE = "train.csv"
STARTING_CASH = 1e6
SHARES_PER_ACTION = 100
FEE = 0.001
REWARD_SCALE = 1e-4


class Market(NamedTuple):
    tickers: tuple[str, ...]
    prices: np.ndarray  # [days, stocks]
    observations: np.ndarray  # [days, D], with zeros for cash and holdings
    fingerprint: str


class Finance(Batched):
    def __init__(
        self, *, data: str | Path | None = None, max_episode_steps: int | None = None
    ) -> None:
        path = fetch("finance", [TABLE]) if data is None else local_path(data)
        if path.is_dir():
            path /= TABLE
        if not path.is_file():
            raise OffrlError(f"There is no file {path}. Name the table of prices with data=.")
        self.market = _market(stamp(path))
        self.tickers, self.fingerprint = self.market.tickers, self.market.fingerprint
        days, self.num_actions = self.market.prices.shape
        self.obs_dim = self.market.observations.shape[1]
        super().__init__(
            days, max_episode_steps, cash=np.zeros(()), holdings=np.zeros(self.num_actions)
        )

    def _reset(self, slots: np.ndarray, seeds: list[int], options: dict[str, Any]) -> np.ndarray:
        cash, holdings = np.full(len(slots), STARTING_CASH), np.zeros((1, self.num_actions))
        return self._keep(slots, np.zeros(len(slots), int), cash, holdings)

    def _step(
        self, slots: np.ndarray, actions: np.ndarray, elapsed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        tomorrow = np.minimum(elapsed + 1, len(self.market.prices) - 1)
        orders = np.where((tomorrow > elapsed)[:, None], SHARES_PER_ACTION * actions, 0)
        cash, holdings = self.state["cash"][slots], self.state["holdings"][slots]
        prices = self.market.prices[elapsed]
        before = cash + (holdings * prices).sum(1)

        sold = np.maximum(np.minimum(-orders, holdings), 0)
        bought, cash = _buy(orders, prices, cash + (sold * prices).sum(1) * (1 - FEE))
        holdings = holdings - sold + bought

        after = cash + (holdings * self.market.prices[tomorrow]).sum(1)
        return self._keep(slots, tomorrow, cash, holdings), REWARD_SCALE * (after - before)

    def _keep(
        self, slots: np.ndarray, days: np.ndarray, cash: np.ndarray, holdings: np.ndarray
    ) -> np.ndarray:
        self.state["cash"][slots], self.state["holdings"][slots] = cash, holdings
        observations = self.market.observations[days]
        observations[:, 0] = cash
        observations[:, 1 + self.num_actions : 1 + 2 * self.num_actions] = holdings
        return observations


def _buy(orders: np.ndarray, prices: np.ndarray, cash: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fill the largest order first while cash lasts. Returns the shares bought and the cash left.

    As in NeoRL, what is affordable ignores the fee. Cash can so fall below zero, which turns the
    next purchase into a small sale.
    """
    ranking = np.argsort(-orders, axis=1, kind="stable")[:, : (orders > 0).sum(1).max(initial=0)]
    places = np.ascontiguousarray(ranking.T) + orders.shape[1] * np.arange(len(orders))
    wanted, quotes = orders.take(places), prices.take(places)  # [ranks, n]
    filled = np.empty(wanted.shape)
    for rank, (order, price) in enumerate(zip(wanted, quotes, strict=True)):
        filled[rank] = np.where(order > 0, np.minimum(order, np.floor(cash / price)), 0)
        cash = cash - filled[rank] * price * (1 + FEE)
    bought = np.zeros(orders.shape)
    bought.put(places, filled)
    return bought, cash


@lru_cache(maxsize=4)
def _market(table: Stamp) -> Market:
    def convert() -> Arrays:
        from offrl.envs.industrial.prices import read_prices  # loads DuckDB, which is slow

        series, tickers = read_prices(table.path)
        return series | {"tickers": np.frombuffer(json.dumps(tickers).encode(), np.uint8)}

    series = converted("finance", [table], convert)
    tickers = tuple(json.loads(series.pop("tickers").tobytes()))
    prices = np.ascontiguousarray(series["close"])
    blocks = [np.zeros((len(prices), 1)), prices, np.zeros(prices.shape)]
    blocks += [series[name] for name in INDICATORS]
    observations = np.ascontiguousarray(np.concatenate(blocks, axis=1), np.float32)
    return Market(tickers, prices, observations, fingerprint(series))
