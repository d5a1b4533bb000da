"""What a log holds and what it is good for, as figures and as text."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np

from offrl.data.answerable import Answerable, answerable
from offrl.data.arrays.values import counted, listed
from offrl.data.coverage import Grid, count_pairs
from offrl.data.dataset import Dataset
from offrl.data.features import Features, Label
from offrl.data.fitting import horizon
from offrl.data.measures import normalize
from offrl.data.readers import Log
from offrl.data.spaces import Discrete
from offrl.errors import OffrlError
from offrl.inspection.advice import Advice, advise
from offrl.inspection.plots import column_names

_MOST_LABELS = 12


@dataclass(frozen=True)
class Findings:
    format: str
    rows: int
    episodes: int
    transitions: int
    rows_without_successor: int
    ends: dict[str, int]  # how many episodes are terminated, truncated and cut
    whole_episodes: int
    mean_return: float | None
    reward_sum: float
    reward_kind: str  # reward, cost or none. All figures here hold a cost as a negative reward
    mean_reward: float
    continuing: bool
    horizon: int
    returns: dict[str, float] | None  # min, median, mean and max
    episode_lengths: dict[str, float] | None
    columns: dict[str, list[str]]  # by role
    observation_names: list[str]
    categories: dict[str, list[Label]]
    missing_shares: dict[str, float]  # of the columns that have gaps
    history: int
    constant_columns: list[str]
    actions: dict[str, Any]
    actions_never_taken: list[Any]
    has_action_probs: bool
    unique_state_actions: int
    saco: float | None
    tq: float | None
    random_return: float | None
    best_return: float | None
    answerable: Answerable
    advice: Advice
    notes: list[str]
    unsettled: str | None

    def __repr__(self) -> str:
        return describe(self)


def inspect_log(
    log: Log,
    reference: Dataset | None = None,
    random_return: float | None = None,
    best_return: float | None = None,
) -> Findings:
    """`reference` is a broad dataset of the same task, whose coverage counts as 1."""
    data, stored = log.dataset, log.dataset.measures
    known = reference.measures | stored if reference else stored
    random_return = known.get("random_return") if random_return is None else random_return
    best_return = known.get("online_return") if best_return is None else best_return
    if not np.isfinite([random_return or 0, best_return or 0]).all():
        raise OffrlError("The random and the best return must be finite numbers.")
    tq = normalize(data.mean_return, random_return, best_return)
    pairs, saco = _coverage(data, reference)
    whole, last = data.is_whole, data.episode_ends - 1
    terminated = int(data.terminated[last].sum())
    constant = (data.observations == data.observations[0]).all(0)
    names, features = column_names(data, "observation"), data.spec.features or Features(())
    return Findings(
        format=data.provenance.get("format", "offrl"),
        rows=log.rows,
        episodes=data.num_episodes,
        transitions=len(data) - data.steps_without_successor,
        rows_without_successor=data.steps_without_successor,
        ends={
            "terminated": terminated,
            "truncated": int(data.finished.sum()) - terminated,
            "cut": int((~data.finished).sum()),
        },
        whole_episodes=int(whole.sum()),
        mean_return=data.mean_return,
        reward_sum=float(data.episode_returns.sum()),
        reward_kind=data.spec.rewards.kind,
        mean_reward=float(data.episode_returns.sum()) / len(data),
        continuing=data.spec.rewards.per_step,
        horizon=horizon(data),
        returns=_spread(data.episode_returns[whole]),
        episode_lengths=_spread(data.episode_lengths),
        columns=data.provenance.get("columns", {}),
        observation_names=names,
        categories={each.name: [*each.categories] for each in features.columns if each.categories},
        missing_shares={
            each.name: float(np.isnan(data.observations[data.observation_rows, index]).mean())
            for index, each in enumerate(features.columns)
            if each.gaps
        },
        history=features.history,
        constant_columns=[name for name, same in zip(names, constant, strict=True) if same],
        **_actions(data),
        has_action_probs=data.action_probs is not None,
        unique_state_actions=pairs,
        saco=saco,
        tq=tq,
        random_return=random_return,
        best_return=best_return,
        answerable=answerable(data),
        advice=advise(data.spec.actions.kind, tq, saco, bool(data.rewards.any())),
        notes=log.notes,
        unsettled=log.unsettled,
    )


def _coverage(data: Dataset, reference: Dataset | None) -> tuple[int, float | None]:
    if reference is None:
        pairs = data.measures.get("unique_state_actions")
        return pairs or count_pairs(data, Grid.over(data)), data.measures.get("saco")
    ours, theirs = ((each.spec.stored_dim, each.spec.actions.kind) for each in (data, reference))
    if ours != theirs or data.spec.encoding != reference.spec.encoding:
        raise OffrlError(
            f"The reference is of another task: it is {reference.spec}, and the log {data.spec}."
        )
    grid = Grid.over(reference)
    pairs = count_pairs(data, grid)
    return pairs, pairs / count_pairs(reference, grid)


def _spread(values: np.ndarray) -> dict[str, float] | None:
    if not len(values):
        return None
    return {name: float(getattr(np, name)(values)) for name in ("min", "median", "mean", "max")}


def _actions(data: Dataset) -> dict[str, Any]:
    space = data.spec.actions
    found = {"kind": space.kind, "names": column_names(data, "action"), **space.to_json()}
    if isinstance(space, Discrete):
        counts = np.bincount(data.actions, minlength=space.size).tolist()
        never = [label for label, count in zip(space.labels, counts, strict=True) if not count]
        return {"actions": found | {"counts": counts}, "actions_never_taken": never}
    logged = {"min": data.actions.min(0).tolist(), "max": data.actions.max(0).tolist()}
    return {"actions": found | logged, "actions_never_taken": []}


def describe(findings: Findings) -> str:
    ends, advice = findings.ends, findings.advice
    roles = {role: each for role, each in findings.columns.items() if role != "obs"}
    categories, gaps = findings.categories.items(), findings.missing_shares.items()
    lines = [
        ("Read", "{rows:,} rows ({format}): {transitions:,} transitions".format(**vars(findings))),
        (
            "Episodes",
            f"{findings.episodes:,}: {ends['terminated']:,} terminated, "
            f"{ends['truncated']:,} timed out, {ends['cut']:,} unfinished",
        ),
        ("Lengths", _spread_text(findings.episode_lengths)),
        _earnings(findings),
        ("Horizon", counted(findings.horizon, "step") * (findings.horizon > 2)),
        ("Observations", listed(findings.observation_names, 40)),
        ("Categories", "; ".join(f"{name}: {listed(each, 7)}" for name, each in categories)),
        ("Missing", ", ".join(f"{name!r} in {share:.1%}" for name, share in gaps)),
        ("History", counted(findings.history, "earlier step") * bool(findings.history)),
        ("Columns", "; ".join(f"{role}: {listed(each, 3)}" for role, each in roles.items())),
        ("Constant", listed(findings.constant_columns)),
        ("Actions", _actions_text(findings.actions)),
        ("Never taken", listed(findings.actions_never_taken)),
        *_answers(findings),
        ("Coverage", f"{findings.unique_state_actions:,} unique state-action pairs"),
        ("TQ", _measure(findings.tq, "whole episodes, and a random and a best return")),
        ("SACo", _measure(findings.saco, "a reference dataset of the same task")),
        ("Favoured", f"{advice.family}: {', '.join(advice.algos)}. {advice.reason}"),
        *(("Note", note) for note in findings.notes),
        ("To settle", findings.unsettled),
    ]
    wrapper = textwrap.TextWrapper(
        100, subsequent_indent=" " * 14, break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(wrapper.fill(f"{title:14}{text}") for title, text in lines if text)


def _answers(findings: Findings) -> list[tuple[str, str | None]]:
    found = findings.answerable
    past = "no earlier step helps to predict the next one"
    if found.memory:
        past = f"the last {counted(found.memory, 'step')} should be seen, to predict the next one"
        past += f". Train with dataset.history={found.memory}" * (found.memory > findings.history)
    return [
        ("Variation", found.variation),
        ("Memory", past if findings.horizon > 2 else None),
        ("Cannot show", found.obstacle and f"any gain: {found.obstacle}"),
        ("To log next", found.log_next),
    ]


def _earnings(findings: Findings) -> tuple[str, str]:
    kind, returns = findings.reward_kind, findings.returns
    if kind == "none":
        return "Rewards", "none, so these are demonstrations"
    if findings.continuing:
        mean = findings.mean_reward * (-1 if kind == "cost" else 1)
        return kind.title(), f"mean {mean:,.6g} a step"
    if kind == "cost" and returns:
        ends = {"min": "max", "max": "min"}
        return "Costs", _spread_text({ends.get(key, key): 0 - returns[key] for key in returns})
    return "Returns", _spread_text(returns)


def _spread_text(spread: dict[str, float] | None) -> str:
    if spread is None:
        return "unknown: the log holds no episode from beginning to end"
    return "mean {mean:,.6g}, median {median:,.6g}, from {min:,.6g} to {max:,.6g}".format(**spread)


def _measure(value: float | None, needs: str) -> str:
    return f"unknown: it needs {needs}" if value is None else f"{value:.2f}"


def _actions_text(actions: dict[str, Any]) -> str:
    if actions["kind"] == "discrete":
        total = sum(actions["counts"])
        pairs = zip(actions["labels"], actions["counts"], strict=True)
        parts = [f"{label!r} {count / total:.1%}" for label, count in pairs]
    else:
        columns = (actions[key] for key in ("names", "min", "max", "low", "high"))
        form = "{!r} from {:g} to {:g} within [{:g}, {:g}]"
        parts = [form.format(*each) for each in zip(*columns, strict=True)]
    rest = f" and {len(parts) - _MOST_LABELS:,} more" * (len(parts) > _MOST_LABELS)
    kind = "whole amounts" if "whole" in actions and all(actions["whole"]) else actions["kind"]
    return f"{kind}: {', '.join(parts[:_MOST_LABELS])}{rest}"
