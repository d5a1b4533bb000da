"""`offrl export` and `offrl score`."""

import json
from argparse import Namespace

import offrl
from offrl.api.export import export_policy
from offrl.cli.select import figure
from offrl.cli.words import keywords
from offrl.errors import OffrlError
from offrl.records.folder import OutFolder


def export(args: Namespace) -> None:
    print(f"Wrote {export_policy(OutFolder(args.out), args.trial, args.to)} to {args.to}")


def score(args: Namespace) -> None:
    if (given := keywords(args.settings)).keys() - {"episodes"} != {"env"}:
        raise OffrlError("Give env=NAME, and if you wish episodes=COUNT.")
    found = offrl.score(args.policy, **given)
    print(json.dumps(vars(found)) if args.json else f"Mean return [95%]: {figure(found)}")
