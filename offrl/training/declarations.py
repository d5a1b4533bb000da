"""Whether an agent from outside is what its class declares, found before anything is trained."""

import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, get_args

import torch
from torch import Tensor, nn

from offrl.data.spaces import Spec
from offrl.errors import OffrlError
from offrl.nn import Categorical, Greedy, Members
from offrl.plugins import is_ours
from offrl.training.learner import Actions, Agent, Pretrained
from offrl.training.settings import declared
from offrl.training.source import Needs

_RESERVED = {"step", "return", "returns"}  # the curves' own columns


@contextmanager
def blaming(kind: type, doing: str) -> Iterator[None]:
    """A fault of a user's class becomes a message with the last line of theirs that ran."""
    try:
        yield
    except Exception as error:
        if is_ours(kind) or isinstance(error, OffrlError):
            raise
        theirs = [
            f" at {frame.f_code.co_filename}:{line}"
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__") == kind.__module__
        ]
        raise OffrlError(
            f"{kind.__name__} failed{''.join(theirs[-1:])} when {doing}: {error!r}. See "
            "docs/extending.md for its rules."
        ) from error


def _require(kind: type, holds: object, rule: str) -> None:
    if not holds:
        raise OffrlError(f"{kind.__name__}: {rule}.")


def check_class(kind: type[Agent]) -> None:
    actions, acting = getattr(kind, "actions", None), getattr(kind, "acting", None)
    rules = {
        "`cfg` must be annotated with its dataclass of settings": kind.config() is not Any,
        "`actions` must be 'discrete', 'continuous' or 'any'": actions in get_args(Actions),
        "`acting` must be a tuple of names, such as ('actor',)": isinstance(acting, tuple | list),
        f"`needs` must be one of {get_args(Needs)}": kind.needs in get_args(Needs),
        "`pretrained` must be a tuple such as (Pretrained(key, attribute),)": all(
            isinstance(each, Pretrained) for each in kind.pretrained
        ),
    }
    for rule, holds in rules.items():
        _require(kind, holds, rule)
    settings = declared(kind.config())
    for key, _, learner in kind.pretrained:
        inner = settings[key].inner if key in settings else None
        rule = f"its pretrained model needs settings under `{key}`, with `steps` among them"
        _require(kind, inner and "steps" in declared(inner), rule)
        _require(learner or kind, not learner or learner.keeps, "it must say what it `keeps`")


def check_instance(kind: type[Agent], values: Mapping[str, Any], spec: Spec) -> None:
    with blaming(kind, "it was built and asked to act"), torch.no_grad():
        agent, obs = kind.build([values], spec, Members([0])), torch.zeros(1, 2, spec.obs_dim)
        for name in (*kind.acting, *(each.attribute for each in kind.pretrained)):
            stored = isinstance(getattr(agent, name, None), nn.Module) or name in agent.state_dict()
            _require(kind, stored, f"it names `{name}`, but builds no such module or buffer")
        scores, policy, size = agent.q_values(obs), agent.policy(obs), spec.num_actions
        rule = "`q_values` must give a tensor [M, B, A]"
        _require(kind, scores is None or getattr(scores, "shape", ()) == (1, 2, size), rule)
        discrete = spec.actions.kind == "discrete"
        fits = isinstance(policy, Categorical | Greedy) == discrete and hasattr(policy, "sample")
        _require(
            kind, fits, f"`policy` must give a distribution of offrl.nn, for {spec.actions.kind}"
        )
        shape = (policy.probs if isinstance(policy, Categorical | Greedy) else policy.mode).shape
        _require(kind, shape == (1, 2, size), "`policy` must be over [M, B, A]")


def check_metrics(kind: type, metrics: Any, members: int) -> None:
    shaped = isinstance(metrics, dict) and all(
        isinstance(each, Tensor) and each.shape[:1] == (members,) for each in metrics.values()
    )
    _require(kind, shaped, "`update` must return a dict of tensors, each [M, ...], or {}")
    _require(kind, not _RESERVED & {*metrics}, f"no metric may be named as {sorted(_RESERVED)}")
