"""Whether a log can show that another policy is better, and what to log next if it cannot."""

from dataclasses import dataclass

from offrl.data.dataset import Dataset
from offrl.data.faint import has_faint_state
from offrl.data.memory import memory
from offrl.data.variation import action_variation

# Shares of the actions' variance that the observation leaves open.
_FIXED, _LITTLE = 0.01, 0.1
UNORDERED = "the episodes' starts and returns are unknown, since the rows are not in order"
_VARY = "take another action at random in about one step in ten, and log its probability"


@dataclass(frozen=True)
class Answerable:
    action_variation: float | None  # the share of their variance that the observation leaves open
    memory: int  # the earlier steps that help to predict the next observation or the reward
    obstacle: str | None  # why no gain can be shown
    log_next: str | None

    @property
    def variation(self) -> str:
        if (share := self.action_variation) is None:
            return "too few rows to tell"
        grade = "enough" if share >= _LITTLE else "little" if share >= _FIXED else "not enough"
        return f"{grade}: the observation leaves {share:.1%} of the actions' variance open"


def starts_unknown(dataset: Dataset) -> bool:
    return not dataset.starts_at_reset.any() and not dataset.spec.rewards.per_step


def answerable(dataset: Dataset) -> Answerable:
    share, past = action_variation(dataset), memory(dataset)
    obstacle = remedy = None
    if starts_unknown(dataset):
        obstacle, remedy = UNORDERED, "log each row's episode and step"
    elif share is not None and share < _FIXED:
        obstacle = (
            "the logged action is a fixed function of the observation, so the log cannot tell "
            "what another would do"
        )
        remedy = _VARY
    elif not past.usable:
        obstacle = "the future depends on more of the past than a model can be given"
        remedy = "log what earlier actions have set in motion, such as orders that are under way"
    elif past.steps and has_faint_state(dataset):
        obstacle = (
            "the actions move a slow state that the observations show only through heavy noise, "
            "so a model would underrate their late effects"
        )
        remedy = "log a steadier reading of that state, such as a running mean of the noisy ones"
    elif share is not None and share < _LITTLE:
        remedy = _VARY
    return Answerable(share, past.steps, obstacle, remedy)
