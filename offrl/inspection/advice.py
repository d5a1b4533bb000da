"""The family of algorithms that the dataset study's findings favour (arXiv:2111.04714)."""

from dataclasses import dataclass

# The study draws no lines between high and low. These are rules of thumb.
HIGH_TQ, HIGH_SACO, LOW = 0.9, 0.8, 0.3
_CLONING, _OFF_POLICY, _CONSTRAINED = (
    "behaviour cloning",
    "off-policy learning",
    "policies constrained to the data",
)
_ALGOS = {
    "discrete": {
        _CLONING: ["discrete_bc"],
        _OFF_POLICY: ["dqn", "qrdqn", "rem", "discrete_bcq", "discrete_cql", "discrete_crr"],
        _CONSTRAINED: ["discrete_bcq", "discrete_cql", "discrete_crr"],
    },
    "continuous": {
        _CLONING: ["bc"],
        _OFF_POLICY: ["cql", "iql", "td3_bc", "mopo", "bremen"],
        _CONSTRAINED: ["bcq", "plas", "cql", "crr", "iql", "td3_bc"],
    },
}


@dataclass(frozen=True)
class Advice:
    family: str
    algos: list[str]
    reason: str


def advise(kind: str, tq: float | None, saco: float | None, rewarded: bool) -> Advice:
    family, reason = _choose(tq, saco, rewarded)
    if kind == "continuous" and rewarded:
        reason += " The study had discrete actions only, so this is an analogy."
    return Advice(family, _ALGOS[kind][family], reason)


def _choose(tq: float | None, saco: float | None, rewarded: bool) -> tuple[str, str]:
    if not rewarded:
        return _CLONING, "No reward differs from zero, which leaves nothing else to learn from."
    if tq is not None and tq >= HIGH_TQ:
        return _CLONING, (
            f"TQ is high ({tq:.2f}), and on such data the dataset study found cloning as good as "
            "offline RL or better."
        )
    if saco is not None and saco >= HIGH_SACO:
        return _OFF_POLICY, (
            f"SACo is high ({saco:.2f}). In the dataset study the DQN family did well only with "
            "such coverage, and the constrained algorithms did well with it too."
        )
    if tq is None or saco is None:
        unknown = " and ".join(name for name, each in (("TQ", tq), ("SACo", saco)) if each is None)
        return _CONSTRAINED, (
            f"With {unknown} unknown, this is a default and no finding about your log. In the "
            "dataset study these did well where either was high, while cloning needed high TQ and "
            "the DQN family high SACo. Train behaviour cloning beside them as the baseline."
        )
    measured = f"TQ ({tq:.2f}) and SACo ({saco:.2f})"
    if max(tq, saco) < LOW:
        return _CONSTRAINED, (
            f"Both {measured} are low, and each family in the dataset study needed more of one. "
            "Expect little: better or more varied data is likelier to help than an algorithm."
        )
    return _CONSTRAINED, (
        f"Neither of {measured} is high. In the dataset study these coped with moderate values, "
        "while cloning needed high TQ and the DQN family high SACo."
    )
