"""`offrl improve`: the answer in three sentences."""

import json
import re
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from offrl.api.improve import answer
from offrl.cli.words import keywords
from offrl.data.readers import ReadOptions
from offrl.selection.verdict import ASSUMPTION


def improve(args: Namespace) -> None:
    is_option = re.compile(rf"(dataset\.)?(env|{'|'.join(ReadOptions.model_fields)})[.=]").match
    overrides = [word for word in args.settings if not is_option(word)]
    options = keywords([*filter(is_option, args.settings)])
    if not (found := answer(args.file, *overrides, config_dir=args.config_dir, **options)):
        return
    if args.json:
        print(json.dumps(asdict(found.ranking), indent=2))
        return
    remedy = None if found.switch else found.tried.details.get("log_next")
    folder = Path(found.ranking.recommendation.policy).parent
    print(f"{found.headline}: {found.finding}.")
    print(f"To learn more, {remedy}." if remedy else ASSUMPTION)
    print(
        f"The evidence is in {folder / 'decision.html'}, beside policy.onnx and policy.safetensors"
        f"{'' if found.switch else ', which imitate the log'}."
    )
