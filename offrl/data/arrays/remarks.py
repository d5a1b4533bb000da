"""What a user should know about a dataset before learning from it."""

from typing import TYPE_CHECKING

from offrl.data.arrays.values import counted

if TYPE_CHECKING:
    from offrl.data.dataset import Dataset


def remarks(dataset: "Dataset") -> list[str]:
    notes = []
    if unknown := dataset.steps_without_successor:
        notes.append(
            f"{counted(unknown, 'row')} {'has' if unknown == 1 else 'have'} no successor. Such a "
            "row counts in the returns, but no value is learned from it. To use it, log the next "
            "observations."
        )
    if partial := int((~dataset.is_whole).sum()):
        notes.append(
            f"The log lacks the beginning or the end of {counted(partial, 'episode')}. Those rows "
            "are learned from, but left out of the mean return."
        )
    if not dataset.rewards.any():
        notes.append("Every reward is zero, so only behaviour cloning can learn from this log.")
    return notes
