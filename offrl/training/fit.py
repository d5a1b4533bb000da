"""From a learner's class, its members' settings and their datasets to a run."""

from collections.abc import Mapping, Sequence
from typing import Any

from offrl.data.dataset import Dataset
from offrl.errors import OffrlError
from offrl.nn import Members
from offrl.training.logged import RAW, LoggedData, Protocol
from offrl.training.loop import Evaluate, L, Run


def new_run(
    kind: type[L],
    values: Sequence[Mapping[str, Any]],
    datasets: Sequence[Dataset],
    members: Members,
    marks: Sequence[int],
    protocol: Protocol = RAW,
    held_out: Sequence[Dataset] = (),
    evaluate: Evaluate | None = None,
) -> Run[L]:
    """Not yet trained. Each sequence but `marks` has one entry a member."""
    discounts = []
    if kind.needs == "return_to_go":
        if "discount" not in values[0]:
            raise OffrlError(f"{kind.__name__} needs returns to go, and so a setting `discount`.")
        discounts = [each["discount"] for each in values]
    watched = (held_out or datasets) if kind.wants_held_out else ()
    learner = kind.build(values, datasets[0].spec, members)
    data = LoggedData(
        datasets, members, protocol, needs=kind.needs, discounts=discounts, held_out=watched
    )
    return Run(learner, data, marks, evaluate)
