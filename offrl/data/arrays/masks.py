"""Which actions were allowed at each step."""

import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from offrl.data.arrays import values
from offrl.data.spaces import Box, Discrete
from offrl.errors import OffrlError


def _words(text: object) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(text)).casefold()
    return "_" + re.sub(r"([^\w.-]|(?<=[^\W_])-)+", "_", spaced).strip("_") + "_"


def mask_columns(
    allowed: Mapping[str, ArrayLike], space: Discrete | Box, actions: np.ndarray, notes: list[str]
) -> tuple[dict[str, int], np.ndarray]:
    """The position of the label that each column names, and those columns [N, count].

    An action without a column is always allowed.
    """
    given_labels = space.labels if isinstance(space, Discrete) else ()
    labels, spelled = [*map(_words, given_labels)], [str(each).casefold() for each in given_labels]
    places, columns, unused = {}, [], []
    for index, (name, given) in enumerate(allowed.items()):
        named = [place for place, label in enumerate(labels) if label in _words(name)]
        if not named and labels and len(allowed) == len(labels) and name.endswith(f"[{index}]"):
            named = [index]  # a list, in the order of the labels
        if not named:
            unused.append(name)
            notes.append(f"The column {name!r} names no logged action, so it is not used.")
            continue
        exact = [each for each in named if name.casefold().endswith(spelled[each])]
        places[name] = place = max(exact or named, key=lambda each: len(spelled[each]))
        try:
            flags = values.flags("allowed", given, len(actions))
            assert flags is not None
            rule = "true, since that action was taken"
            values.refuse("allowed", flags, ~flags & (actions == place), rule)
        except values.BadValueError as error:
            raise values.BadValueError(
                "allowed", (error.index[0], index), error.value, error.rule
            ) from None
        columns.append(flags)
    if unused and len(places) < len(labels):  # it may be meant for one of the others
        raise OffrlError(
            f"The column {unused[0]!r} names none of the actions {values.listed([*given_labels])}. "
            "Name it allowed_<label>, or list the right ones with dataset.columns.allowed=, which "
            "may be null."
        )
    if len(set(places.values())) < len(places):
        raise OffrlError(f"Two of the columns {values.listed([*places])} name the same action.")
    return places, np.array(columns, bool).reshape(-1, len(actions)).T
