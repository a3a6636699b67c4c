"""A lesson's file that starts from a run or a race, and works as it is."""

from collections.abc import Sequence
from typing import Any

import tomli_w

from cmdp_core.agents.options import BONUSES
from cmdp_core.common.version import FORMAT
from cmdp_core.links.queries import agent_key, race_query
from cmdp_core.runs.order import RANDOM
from cmdp_core.runs.specs import RunSpec

_HEAD = """\
# Change any text, then:  cmdp-lab app --lesson lesson.toml
# As a static site:       cmdp-lab export --lesson lesson.toml --out site
# A claim may have at_least and at_most. You are told if the runs do not bear it out.

"""


def starter_lesson(runs: Sequence[RunSpec], look: str = "", table_file: str = "") -> str:
    """Return the text of a lesson's file about a run, or about a race of two.

    `look` names the player's panels. `table_file` names the world's table, if it has one, which
    must then lie beside the lesson's file.
    """
    run = runs[0]
    lesson = {
        "title": f"{run.env.title}: {' against '.join(one.agent.title for one in runs)}",
        "question": "Your question, which students answer before they watch.",
        "choices": ["The right answer", "A tempting one"],
        "answer": 0,
        "watch": "What to look at.",
        "explanation": "The reason.",
        **({"table": table_file} if run.env.table else {}),
        "look": look,
        "link": race_query(runs),
        "controls": [_control(run)],
        "evidence": [_evidence(runs, table_file)],
    }
    return _HEAD + tomli_w.dumps(lesson)


def _control(run: RunSpec) -> dict[str, Any]:
    """Return a control that switches the bonus off or, where there is none, changes the seed."""
    if run.agent.has_bonuses:
        none = {agent_key(name, run.env): 0 for name in BONUSES}
        return {"label": "Bonus", "options": {"as in this run": {}, "none": none}}
    return {"label": "Seed", "options": {str(seed): {"seed": seed} for seed in (run.seed, 0, 1, 2)}}


def _evidence(runs: Sequence[RunSpec], table_file: str) -> dict[str, Any]:
    """Return a comparison with the rival, or else with no bonus, or else with random actions."""
    run, *rivals = runs
    own = _agent_config(run, "this run")
    if rivals:
        other, subject = _agent_config(rivals[0], "its rival"), "Its rival"
    elif run.agent.has_bonuses:
        other = _agent_config(run, "no bonus") | dict.fromkeys(BONUSES, 0)
        subject = "With no bonus it"
    else:
        other, subject = {"name": "uniform", "label": "at random"}, "Acting at random"
    claim = {
        "text": f"{subject} has {{ratio}} times the regret.",
        "top": {"agent": other["label"]},
        "bottom": {"agent": own["label"]},
    }
    world = {"file": table_file} if run.env.table else {"name": run.env.name}
    return {
        "format": FORMAT,
        "episodes": run.episodes,
        "seeds": 5,
        **({} if run.order == RANDOM else {"order": run.order}),
        "env": world | dict(run.env.given),
        "agents": [own, other],
        "claims": [claim],
    }


def _agent_config(run: RunSpec, label: str) -> dict[str, Any]:
    return {"name": run.agent.name, "label": label} | run.agent.given_values()
