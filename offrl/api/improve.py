"""From a log to a better policy, if it shows one: a thin caller of `sweep=portfolio`."""

import sys
from dataclasses import replace
from typing import Any

from offrl.api.export import export_policy
from offrl.api.logs import open_log, split_options
from offrl.api.selection import Folder
from offrl.api.session import log_settings, session
from offrl.data.answerable import answerable
from offrl.data.dataset import Dataset
from offrl.decision.answer import Answer
from offrl.decision.page import write_page
from offrl.errors import FailedTasksError, OffrlError
from offrl.records.folder import OutFolder
from offrl.runs import sweep
from offrl.selection.ranking import rank
from offrl.selection.verdict import CLONING, Recommendation


def improve(
    log: Any, *overrides: str, config_dir: Folder | None = None, **options: Any
) -> Recommendation | None:
    """`log` is a Dataset, or anything that `read_log` takes, with its options.

    Other keywords are overrides, as for `train`. Only a dry run gives None.
    """
    found = answer(log, *overrides, config_dir=config_dir, **options)
    return found.ranking.recommendation if found else None


def answer(
    log: Any, *overrides: str, config_dir: Folder | None = None, **options: Any
) -> Answer | None:
    reading, settings = split_options(options)
    history = reading.pop("history", "auto")
    env = "none" if isinstance(log, Dataset) else settings.get("env", "none")
    dataset = open_log(log, env, **reading).settled().dataset
    facts = answerable(dataset)
    if history == "auto":
        history = max(facts.memory, dataset.spec.history) or None
    chosen: dict[str, Any] = {"sweep": "portfolio", "dataset.history": history}
    given = {each.lstrip("+").partition("=")[0] for each in overrides if isinstance(each, str)}
    own_algorithms = any(key.partition(".")[0] == "algo" for key in {*given, *settings})
    if facts.obstacle and not own_algorithms:  # no gain can be shown, so none is sought
        chosen["algo"] = CLONING
    chosen |= log_settings(log, reading)
    chosen = {key: value for key, value in chosen.items() if key not in given}

    with session(overrides, chosen | settings, config_dir) as app:
        out, trials, failure = OutFolder(app.options.out), sweep.planned(app), None
        if len({(trial.dataset, trial.held_out) for trial in trials}) > 1:
            raise OffrlError("improve answers for one log, so no dataset setting can be swept.")
        try:
            sweep.train(app, sys.stderr, trials)
        except FailedTasksError as error:  # the other candidates still give an answer
            failure = error
    if app.options.dry_run:
        return None
    # The folder may also hold the work on other logs.
    own = {trial.id for trial in trials}
    rankings = [each for each in rank(out) if own & {one.trial_id for one in each.candidates}]
    if not rankings:
        raise failure or OffrlError("improve needs the selector among `ope`.")
    if failure:
        print(failure, file=sys.stderr)

    advice = rankings[0].recommendation
    for name in ("policy.safetensors", "policy.onnx"):
        export_policy(out, advice.id, out.path / name)
    advice = replace(advice, policy=str(out.path / "policy.safetensors"))
    ranking = replace(rankings[0], recommendation=advice)
    found = Answer(ranking, dataset.with_history(history or 0), facts)
    write_page(found, out.path / "decision.html")
    return found
