"""Which columns play which role, by the user's mapping or else by their names."""

import re
import shlex
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

from offrl.checks import listed as listed_names
from offrl.data.arrays.values import listed
from offrl.data.readers.options import Columns
from offrl.errors import OffrlError

# Where a file has several names of one role, the earliest here wins.
SINGLE = {
    "episode": "episode episode_id episode_index episode_idx episode_number episode_num episodes "
    "eps_id ep_id ep trajectory trajectory_id traj_id traj session_id session mdp_id",
    "time": "step timestep time_step step_id step_index step_idx sequence_number t frame_index "
    "timestamp time datetime date date_time time_stamp created_at logged_at recorded_at event_time",
    "reward": "reward rewards rew rews r next_reward",
    "terminated": "terminated terminateds termination terminations is_terminated",
    "truncated": "truncated truncateds truncation truncations is_truncated timeout timeouts "
    "time_out timed_out time_limit_truncated",
    "done": "done dones is_done terminal terminals is_terminal next_done",
    "action_prob": "action_prob action_probs action_probability action_propensity "
    "propensity pscore behavior_prob "
    "behaviour_prob prob probability",
}
FLAGS = ("terminated", "truncated", "done")
_OBS = ("obs", "observation", "observations", "state", "states", "s")
_ACTION = ("action", "actions", "act", "acts", "a")
_ABOUT_ACTIONS = re.compile(r"_(log_?p|probs?|probabilit|propensit|logits?|mask|dist_)")
_NEXT = re.compile(r"^(next|new)_|_next(?=_|$)")
_PRIMED = re.compile(r"^s_?p(rime)?(?=_\d+$|$)")  # s', as SARSA tables spell it
_ALLOWED = re.compile(r"allowed_.+|action_masks?_.+")
COSTLY = re.compile(
    r"(^|_)(costs?|loss(es)?|expenses?|spend|penalt(y|ies)|errors?|latency|waste|regret)(_|$)"
)
_NOT_COSTLY = re.compile(r"sav|profit|reward|neg|minus|net_|avoid")


class MissingRolesError(OffrlError):
    """A table's reader catches this, to propose the roles."""


def plain(name: str) -> str:
    """`Next Obs[0]`, `nextObs0` and `next_obs_0` are all the last."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", "_", name)
    return re.sub(r"[\W_]+", "_", spaced.casefold()).strip("_")


def guess_roles(names: list[str], mapping: Columns | None) -> dict[str, list[str]]:
    """The roles that can be filled. A mapped name that matches nothing leaves its role empty."""
    roles: dict[str, list[str]] = {}
    for role, wanted in (mapping or {}).items():
        if wanted is not None and role != "categories":
            patterns = listed_names(wanted)
            found = [_matches(str(pattern), names) for pattern in patterns]
            roles[role] = [name for each in found for name in each] if all(found) else []
    taken = {name for each in roles.values() for name in each}
    free = {name: _PRIMED.sub("next_s", plain(name)) for name in names if name not in taken}
    guessed = {}
    # A unit may follow the name, as in "Reward (EUR)", or the value may be a list of one.
    bare = {name: plain(re.sub(r"\s*[(\[][^\d]*[)\]]\s*$", "", name)) for name in free}
    bare |= {n: plain(n[:-3]) for n in free if n.endswith("[0]") and f"{n[:-3]}[1]" not in free}
    for single, synonyms in (SINGLE | {"cost": "cost costs"}).items():
        options = ([name for name in free if bare[name] == each] for each in synonyms.split())
        guessed[single] = next(filter(None, options), [])
    if "cost" in roles or guessed["reward"] or "reward" in (mapping or {}):
        del guessed["reward" if "cost" in roles else "cost"]
    guessed["allowed"] = [name for name, key in free.items() if _ALLOWED.fullmatch(key)]
    # `obs_next_0` follows `obs_0`, but `obs_next_service` alone is an observation.
    shifted = {name: _NEXT.sub("", key) for name, key in free.items() if _NEXT.search(key)}
    stems = {_stem(plain(name)) for name in names if name not in shifted}
    later = {name: key for name, key in shifted.items() if _stem(key) in stems}
    current = {name: key for name, key in free.items() if name not in later}
    guessed["obs"] = _family(current, _OBS)
    actions = {name: key for name, key in current.items() if not _ABOUT_ACTIONS.search(key)}
    whole = {name: key for name, key in actions.items() if key in _ACTION[:-1]}
    guessed["action"] = _family(whole or actions, _ACTION)
    obs = {_stem(plain(name)) for name in roles.get("obs", guessed["obs"])}
    guessed["next_obs"] = [name for name, key in later.items() if _stem(key) in obs]
    return roles | {
        role: each for role, each in guessed.items() if each and role not in (mapping or {})
    }


def find_roles(path: Path, names: list[str], mapping: Columns | None) -> dict[str, list[str]]:
    roles = guess_roles(names, mapping)
    has = f"It has {listed([name for name in names if name], 40)}."
    for key, wanted in (mapping or {}).items():
        if wanted is not None and not roles.get(key, True):
            raise OffrlError(f"{path} lacks a column of dataset.columns.{key}={wanted}. {has}")
    if missing := [role for role in ("obs", "action") if role not in roles]:
        words = " ".join(f"dataset.columns.{role}=NAME" for role in missing)
        raise MissingRolesError(
            f"{path} has no column for {' or '.join(missing)}. {has} Give yours with {words}."
        )
    if "cost" in roles and "reward" in roles:
        raise OffrlError("Name either dataset.columns.reward or dataset.columns.cost, not both.")
    for name in roles.get("reward", []) if "cost" not in (mapping or {}) else []:
        if COSTLY.search(plain(name)) and not _NOT_COSTLY.search(plain(name)):
            raise OffrlError(
                f"{path}: {name!r} sounds like a cost, and a reward is maximised. To minimise it, "
                f"write {shlex.quote(f'dataset.columns.cost={name}')} in place of the reward. If "
                "more is really better, add dataset.columns.cost=null."
            )
    copies = Counter(names)
    for role, found in roles.items():
        if twice := [name for name in found if copies[name] > 1]:
            raise OffrlError(f"{path} has two columns named {twice[0]!r}. Rename or remove one.")
        most = 2 if role == "time" else 1  # a date, and a time of day
        if len(found) > most and role in {*SINGLE, "cost"} - {"episode"}:
            raise OffrlError(
                f"{path} has several columns for {role}: {listed(found)}. Choose one "
                f"with dataset.columns.{role}=NAME."
            )
    if "next_obs" in roles and not isinstance((mapping or {}).get("next_obs"), list):
        roles["next_obs"] = _paired(path, roles["obs"], roles["next_obs"])
    return roles


def declared_categories(path: Path, obs: list[str], mapping: Columns | None) -> set[str]:
    patterns = listed_names((mapping or {}).get("categories") or [])
    for pattern in patterns:
        if not _matches(str(pattern), obs):
            raise OffrlError(
                f"{path}: dataset.columns.categories={pattern} is none of the observations, which "
                f"are {listed(obs, 40)}. Add it to dataset.columns.obs."
            )
    return {name for pattern in patterns for name in _matches(str(pattern), obs)}


def _matches(pattern: str, names: list[str]) -> list[str]:
    if pattern in names:
        return [pattern]
    folded = pattern.casefold()
    return _natural(
        [name for name in names if name.casefold() == folded]
        or [name for name in names if fnmatchcase(name.casefold(), folded)]
        or [name for name in names if re.fullmatch(rf"{re.escape(pattern)}(\[\d|\.).*", name)]
    )


def _family(keys: dict[str, str], stems: tuple[str, ...]) -> list[str]:
    for stem in stems:
        pattern = rf"{stem}(_.+)?" if len(stem) > 1 else rf"{stem}(_\d+)?"
        if found := [name for name, key in keys.items() if re.fullmatch(pattern, key)]:
            return _natural(found)
    return []


def _natural(names: list[str]) -> list[str]:
    """Names that differ only in numbers go by those. Others keep the order of the file."""
    if len({re.sub(r"\d+", "", plain(name)) for name in names}) > 1:
        return names
    return sorted(names, key=lambda name: [int(each) for each in re.findall(r"\d+", name)])


def _stem(key: str) -> str:
    """What a column and its successor share, whichever word each uses for an observation."""
    first, _, rest = key.partition("_")
    return rest if first in _OBS else key


def _paired(path: Path, obs: list[str], successors: list[str]) -> list[str]:
    by_stem = {_stem(_NEXT.sub("", _PRIMED.sub("s", plain(name)))): name for name in successors}
    partners = [by_stem.get(_stem(plain(name)), "") for name in obs]
    if sorted(partners) == sorted(successors):
        return partners
    if len(obs) == len(successors) and not any(partners):
        return successors
    lonely = [name for name, partner in zip(obs, partners, strict=True) if not partner]
    raise OffrlError(
        f"{path} does not have exactly one next observation for each of {listed(lonely or obs)}. "
        "List them in order with dataset.columns.next_obs=[...], or do without them with "
        "dataset.columns.next_obs=null."
    )
