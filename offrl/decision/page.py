"""decision.html: the answer, what would change, the evidence, and what to do next."""

import warnings
from pathlib import Path

import matplotlib as mpl
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from offrl.decision import pictures
from offrl.decision.answer import Answer, number
from offrl.decision.differences import differences
from offrl.files import write_text
from offrl.policy.acting import load_policy
from offrl.report.figures import STYLE
from offrl.selection.verdict import ASSUMPTION


def write_page(answer: Answer, path: Path) -> None:
    found = None
    if not answer.facts.obstacle:
        found = differences(load_policy(answer.tried.policy).agent, answer.dataset)
    new = "new policy" if answer.switch else "most promising"
    # The browser draws the text, so a letter that matplotlib's own font lacks does no harm.
    style = STYLE | {"svg.fonttype": "none", "svg.hashsalt": "offrl", "font.size": 10}
    with mpl.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        drawn = {
            "gain": pictures.gain(answer) if answer.known else None,
            "actions": [pictures.actions(found, each, new) for each in found.views]
            if found
            else [],
            "replay": pictures.replay(answer),
        }
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    templates.filters |= {"number": number, "count": "{:,}".format, "share": "{:.0%}".format}
    content = {"answer": answer, "found": found, "new": new, "assumption": ASSUMPTION}
    write_text(path, templates.get_template("page.html").render(drawn=drawn, **content))
