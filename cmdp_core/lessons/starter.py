"""A lesson's file that starts from a run, and works as it is."""

from typing import Any

import tomli_w

from cmdp_core.agents.options import BONUSES
from cmdp_core.common.version import FORMAT
from cmdp_core.links.queries import agent_key, run_query
from cmdp_core.runs.order import RANDOM
from cmdp_core.runs.specs import RunSpec

_HEAD = """\
# Change any text, then:  cmdp-lab app --lesson lesson.toml
# As a static site:       cmdp-lab export --lesson lesson.toml --out site
# A claim may have at_least and at_most. You are told if the runs do not bear it out.

"""


def starter(run: RunSpec, look: str = "", table_file: str = "") -> str:
    """With every setting spelled out. A table's file is to lie beside it."""
    env, agent, has_bonuses = run.env, run.agent, run.agent.has_bonuses
    link = run_query(run)
    seeds = dict.fromkeys([run.seed, 0, 1, 2])
    controls: list[Any] = [{"label": "Seed", "options": {str(s): {"seed": s} for s in seeds}}]
    own = {"name": agent.name, "label": "this run"} | agent.values()
    other: dict[str, Any] = {"name": "uniform", "label": "at random"}
    words = "Acting at random"
    if has_bonuses:
        none = {agent_key(name, env): 0 for name in BONUSES}
        controls = [{"label": "Bonus", "options": {"as in this run": {}, "none": none}}]
        other, words = own | dict.fromkeys(BONUSES, 0) | {"label": "no bonus"}, "With no bonus it"
    claim = {
        "text": f"{words} loses {{ratio}} times as much.",
        "top": {"agent": other["label"]},
        "bottom": {"agent": own["label"]},
    }
    evidence: dict[str, Any] = {"format": FORMAT, "episodes": run.episodes, "seeds": 5}
    evidence |= {} if run.order == RANDOM else {"order": run.order}
    world = ({"file": table_file} if env.table else {"name": env.name}) | env.values()
    lesson = {
        "title": f"{env.title}: {agent.title}",
        "question": "Your question, which students answer before they watch.",
        "choices": ["The right answer", "A tempting one"],
        "answer": 0,
        "watch": "What to look at.",
        "explanation": "The reason.",
        **({"table": table_file} if env.table else {}),
        "look": look,
        "link": link,
        "controls": controls,
        "evidence": [evidence | {"env": world, "agents": [own, other], "claims": [claim]}],
    }
    return _HEAD + tomli_w.dumps(lesson)
