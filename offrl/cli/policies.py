"""`offrl export` and `offrl score`."""

import json
from argparse import Namespace
from dataclasses import asdict
from functools import partial

import offrl
from offrl.api.export import export_policy
from offrl.api.score import Score
from offrl.cli.words import keywords
from offrl.records.estimate import figure, in_own_words
from offrl.records.folder import OutFolder


def export(args: Namespace) -> None:
    print(f"Wrote {export_policy(OutFolder(args.out), args.trial, args.to)} to {args.to}")


def score(args: Namespace) -> None:
    found = offrl.score(str(args.policy), **keywords(args.settings))
    if args.json:
        print(json.dumps(asdict(found), indent=2))
    elif isinstance(found, Score):
        shown = partial(figure, negated=found.is_cost)
        word = "A rough guess at the" if found.trust == "low" else "Estimated"
        print(f"{word} {in_own_words(found.measures, found.is_cost)} [95%]: {shown(found)}")
        print(f"The log itself: {shown(found.logged)}")
        print(f"Trust is {found.trust}: {found.reason}.", *found.reasons, sep="\n")
    else:
        print(f"Mean return [95%]: {figure(found)}")
