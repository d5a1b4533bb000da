"""A ranking in plain words and in the log's own units."""

from dataclasses import dataclass
from math import ceil

from scipy.special import ndtri

from offrl.data.answerable import Answerable
from offrl.data.dataset import Dataset
from offrl.records.estimate import Interval, figure
from offrl.selection.ranking import Ranking
from offrl.selection.verdict import Ranked, most_promising

_FAMILIAR = "what it would do resembles anything in the log"
_FEWEST = 5  # in a group, to show its spread at all
_SETTLING = 50  # steps, before a running history shows what a new policy does to it
_ERRORS = float(ndtri(0.975) + ndtri(0.8))  # a test at 5% finds a gain of so many in 4 trials of 5


def number(value: float | None) -> str:
    return figure(Interval(value)).replace("-", "\N{MINUS SIGN}")


@dataclass(frozen=True)
class Answer:
    ranking: Ranking
    dataset: Dataset
    facts: Answerable

    @property
    def switch(self) -> bool:
        return self.ranking.recommendation.beats_log

    @property
    def tried(self) -> Ranked:
        """The recommended policy or, if there is no gain, the one that came closest."""
        return most_promising(self.ranking.candidates)

    @property
    def known(self) -> bool:
        return self.tried.trust != "low"

    @property
    def gain(self) -> Interval:
        return self.tried.gain or Interval(None)

    @property
    def quantity(self) -> str:
        """The log's name for its rewards."""
        role = "cost" if self.ranking.is_cost else "reward"
        columns = self.dataset.provenance.get("columns") or {}
        return str((columns.get(role) or columns.get("reward") or [role])[0])

    @property
    def unit(self) -> str:
        return "decision" if self.dataset.episode_lengths.max() == 1 else self.ranking.unit

    @property
    def span(self) -> str:
        """What one value is of. Rollouts may have been told to stop early."""
        steps = self.ranking.measures.removeprefix("return over ")
        return f"per episode (of up to {steps})" if self.unit == "episode" else f"per {self.unit}"

    def in_own_units(self, reward: float | None) -> str:
        return number(reward and (-reward if self.ranking.is_cost else reward))

    @property
    def headline(self) -> str:
        return "Switch to the new policy" if self.switch else "Keep what you do"

    @property
    def finding(self) -> str:
        if not self.known:
            whose = "" if self.facts.obstacle else " for the most promising policy"
            reason = self.tried.reason.replace("its play is within the data", _FAMILIAR)
            return f"no gain can be shown{whose}, since {reason}"
        gain, verb = self.gain, "lower" if self.ranking.is_cost else "raise"
        effect = (
            f"{verb} \N{LEFT DOUBLE QUOTATION MARK}{self.quantity}\N{RIGHT DOUBLE QUOTATION MARK} "
            f"by {number(gain.value)} per {self.unit} (between {number(gain.low)} and "
            f"{number(gain.high)}), from today's {self.in_own_units(self.ranking.logged.value)}"
        )
        if self.switch:
            return f"it is estimated to {effect}"
        return f"the most promising policy may be no better, as it is estimated to {effect}"

    def trial_size(self, gain: float | None) -> int | None:
        """The episodes or steps that each of two groups needs, to show a gain of this size."""
        logged, per_step = self.ranking.logged, self.ranking.unit == "step"
        if not self.known or not gain or gain <= 0 or logged.low is None:
            return None
        count = len(self.dataset) if per_step else int(self.dataset.is_whole.sum())
        variance = (logged.half_width / ndtri(0.975)) ** 2 * count
        # One more makes up for estimating the spread from the trial itself.
        return max(_FEWEST, ceil(2 * variance * (_ERRORS / gain) ** 2) + 1) + _SETTLING * per_step
