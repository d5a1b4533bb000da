"""The one training loop: updates, evaluations at fixed marks, and state for checkpoints."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from offrl.archive import Arrays
from offrl.nn import Target
from offrl.plugins import is_ours
from offrl.training.buffer import changing_state
from offrl.training.capture import Update, capture
from offrl.training.declarations import check_metrics
from offrl.training.learner import Learner
from offrl.training.source import Source
from offrl.training.tape import taped

# (step, which members are healthy [M]) -> named results [M, ...]. It must not change the learner.
Evaluate = Callable[[int, np.ndarray], Arrays]
State = tuple[Arrays, dict[str, Any]]
L = TypeVar("L", bound=Learner, covariant=True)
_WORTH_A_TAPE = 100  # updates


def evaluation_marks(steps: int, count: int) -> list[int]:
    """Evenly spaced steps, none at 0 and the last at `steps`."""
    return sorted({-(-steps * mark // count) for mark in range(1, count + 1)})


class Run(Generic[L]):
    """Trains a pack. It can be saved whenever `watch` is called, and resumed in any other pack."""

    def __init__(
        self, learner: L, data: Source, marks: Sequence[int], evaluate: Evaluate | None = None
    ) -> None:
        self.learner, self.data, self.marks, self.evaluate = learner, data, marks, evaluate
        learner.scaler.load_state_dict(data.scaler.state_dict())
        self.step = 0
        self.updates = 0
        self.history: list[Arrays] = []  # one entry a mark
        self.diverged_by = np.zeros(len(learner.members), int)  # a step; 0 while healthy
        self._metric_names: list[str] = []
        # Sums of the metrics since the last mark. Column 0 counts the updates.
        self._totals = learner.members.full(0, 1, dtype=torch.float64)
        self._update: Update | None = None
        self._targets = [each for each in learner.modules() if isinstance(each, Target)]

    @property
    def progress(self) -> float:
        return min(self.step / self.marks[-1], 1)

    @property
    def captured(self) -> bool:
        return self._update not in (None, self.eager_update)

    def train(self, watch: Callable[[], None] = lambda: None) -> None:
        for mark in self.marks[len(self.history) :]:
            while self.step < mark:
                watch()
                self.advance()
            self._record(mark)
            if self.diverged_by.all():
                return

    def advance(self) -> None:
        self.update()
        self.step += self.learner.steps_per_update
        period = self.learner.validate_every
        if period and (self.updates % period == 0 or self.step >= self.marks[-1]):
            with torch.no_grad():
                if self.learner.validate(self.data):
                    self.step = self.marks[-1]

    def update(self) -> None:
        period = self.learner.refresh_every
        if self.updates == 0 or (period and self.updates % period == 0):
            self.learner.refresh(self.data)
        # The first update shows how many metrics there are, so it cannot be captured.
        if self._update is None and self.updates:
            self._update = self._quickest()
        (self._update or self.eager_update)()
        self.updates += 1
        for target in self._targets:
            if target.period and self.updates % target.period == 0:
                target.overwrite()

    def _quickest(self) -> Update:
        if self.learner.capturable and self._totals.is_cuda:
            return capture(self.eager_update, self.changing_state())
        # A user's algorithm that never leaves a CPU need not keep to the rules of capture.
        fit = self.learner.capturable and is_ours(type(self.learner))
        if fit and self.marks[-1] - self.step >= _WORTH_A_TAPE * self.learner.steps_per_update:
            return taped(self.eager_update, self.changing_state())
        return self.eager_update

    def eager_update(self) -> None:
        metrics = self.learner.update(self.data)
        if not self.updates:
            check_metrics(type(self.learner), metrics, len(self.diverged_by))
        self._metric_names = list(metrics)
        means = [each.detach().reshape(len(each), -1).float().mean(1) for each in metrics.values()]
        if self._totals.shape[1] <= len(means):
            self._totals = self._totals.new_zeros(len(self._totals), 1 + len(means))
        self._totals[:, 0] += 1
        if means:
            self._totals[:, 1 : 1 + len(means)] += torch.stack(means, 1)

    def _record(self, mark: int) -> None:
        totals = self._totals.cpu().numpy()
        finite = [each.flatten(1).isfinite().all(1) for each in self.learner.parameters()]
        healthy = np.isfinite(totals).all(1) & torch.stack(finite).all(0).cpu().numpy()
        self.diverged_by[~healthy & (self.diverged_by == 0)] = mark
        means = totals[:, 1:] / np.maximum(totals[:, :1], 1)
        entry = dict(zip(self._metric_names, means.T, strict=False))
        if self.evaluate:
            entry |= self.evaluate(mark, self.diverged_by == 0)
        self.history.append(entry)
        self._totals.zero_()

    def curves(self, member: int) -> dict[str, list[np.ndarray]]:
        """Each recorded name's values at the marks. A name that came late starts with NaN."""
        missing = np.full(len(self.diverged_by), np.nan)
        names = self.history[-1] if self.history else {}
        return {
            name: [entry.get(name, missing)[member] for entry in self.history] for name in names
        }

    def tensors(self) -> dict[str, Tensor]:
        """Everything on the device that training changes."""
        return {
            **self.learner.state_dict(prefix="learner."),
            **self.data.state_dict(prefix="data."),
            "totals": self._totals,
        }

    def changing_state(self) -> list[Tensor]:
        return [*changing_state(self.learner), *changing_state(self.data), self._totals]

    def state(self, member: int) -> State:
        arrays = {name: tensor[member].cpu().numpy() for name, tensor in self.tensors().items()}
        arrays |= {f"history.{name}": np.array(each) for name, each in self.curves(member).items()}
        return arrays, {
            "step": self.step,
            "updates": self.updates,
            "recorded": len(self.history),
            "diverged_by": int(self.diverged_by[member]),
            "metrics": self._metric_names,
            "history": list(self.curves(member)),
        }

    def restore(self, states: Sequence[State]) -> None:
        """Take up one state a member, all saved at the same point."""
        self._totals = self._totals.new_zeros(len(states), len(states[0][0]["totals"]))
        for name, tensor in self.tensors().items():
            for member, (arrays, _) in enumerate(states):
                tensor[member] = torch.from_numpy(arrays[name])
        info = states[0][1]
        self.step, self.updates = info["step"], info["updates"]
        self._metric_names = info["metrics"]
        self.diverged_by[:] = [each["diverged_by"] for _, each in states]
        curves = {
            name: np.stack([arrays[f"history.{name}"] for arrays, _ in states], axis=1)
            for name in info["history"]
        }
        self.history = [
            {name: curve[mark] for name, curve in curves.items()}
            for mark in range(info["recorded"])
        ]
