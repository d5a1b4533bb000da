"""Each world's log, its pool of candidates and their true returns, all kept in one folder."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from worlds.neorl2 import Published
from worlds.world import World

import offrl
from offrl.selection.ranking import Ranking

ALGORITHMS = {
    "discrete": ["discrete_bc", "dqn", "discrete_cql", "discrete_crr"],
    "continuous": ["bc", "iql", "td3_bc", "plas"],
}


@dataclass(frozen=True)
class Pool:
    world: World | Published
    folder: Path
    seed: int = 0  # of the log
    improved: bool = False  # whether its candidates are those of `offrl improve`

    @property
    def name(self) -> str:
        return type(self.world).__name__

    @property
    def out(self) -> Path:
        return self.folder / f"{self.name}-{self.seed}{'-improved' * self.improved}"

    def log(self) -> offrl.Dataset:
        if isinstance(self.world, Published):
            return offrl.read_log(self.world.path, time_limit=self.world.steps)
        return offrl.read_log(self.world.table(self.seed), **self.world.options)

    def judged(self) -> Ranking:
        if self.improved:
            offrl.improve(self.log(), out=self.out, store=self.folder / "store")
        return offrl.select(self.out if self.improved else self.train().out)[0]

    def train(self) -> offrl.Sweep:
        """The published logs get the default number of updates, and the small ones 4,000."""
        log = self.log()
        short = {} if isinstance(self.world, Published) else {"steps": 4000}
        algorithms = ALGORITHMS[log.spec.actions.kind]
        # As published, they leave the data more often, which the selector must notice.
        bold = ["form=paper"] * bool(short)
        return offrl.train(
            *bold, dataset=log, algo=algorithms, out=self.out, store=self.folder / "store", **short
        )

    def truth(self, policy: str) -> np.ndarray:
        """The return of each of the episodes that all policies of this world play."""
        key = hashlib.sha256(Path(policy).read_bytes()).hexdigest()[:16]
        if not (file := self.out / "truths" / f"{key}.npy").exists():
            file.parent.mkdir(exist_ok=True)
            np.save(file, self.world.truth(offrl.load_policy(policy)))
        return np.load(file)
