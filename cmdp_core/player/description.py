"""What the player is told once about a run: all that stays the same while it plays."""

import hashlib

from cmdp_core.agents.base import Plan
from cmdp_core.agents.explanation import Explanation
from cmdp_core.agents.options import BONUSES
from cmdp_core.charts import style
from cmdp_core.charts.style import Json
from cmdp_core.runs.bonus_size import decay_exponent
from cmdp_core.runs.order import HOSTILE
from cmdp_core.runs.run_history import SINGLE, RunHistory
from cmdp_core.runs.specs import RunSpec


def run_id(spec: RunSpec) -> str:
    """Return the name by which a browser asks for a run."""
    return _digest(spec.key)


def _digest(key: object) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:16]


def describe_run(history: RunHistory, plan: Plan, explanation: Explanation) -> Json:
    """Describe a run, given the plan of its first episode and the explanation of that plan."""
    spec, env = history.spec, history.env
    bonus_tops = [float(bonus.max()) for bonus in plan.bonus] if plan.bonus else [0.0, 0.0]
    return {
        "id": run_id(spec),
        "title": spec.agent.title,
        "world": spec.env.title,
        "worldId": _digest((spec.env.name, spec.env.table and spec.env.table.key)),
        "credit": f"{spec.stamp}. Values are in {env.units}" if env.units else spec.stamp,
        "ownUnits": bool(env.units),
        "episodes": spec.episodes,
        "hostile": spec.order == HOSTILE,
        "contexts": list(enumerate(env.context_labels)),
        "continuous": env.space.continuous,
        "paintable": bool(spec.env.kind.painting),
        "rollsIn": history.rolls_in,
        # What its plans hold, so that the player speaks of nothing else.
        "has": {
            "model": bool(plan.model),
            "bonus": bool(plan.bonus),
            "counts": explanation.counts is not None,
        },
        "bonusTops": bonus_tops,
        "decayExponent": decay_exponent(spec),
        "baselines": [_baseline(name) for name in history.baseline_regret],
        "causes": list(style.CAUSES) if spec.agent.oracle else [],
    }


def _baseline(name: str) -> Json:
    title = "Best single policy" if name == SINGLE else style.agent_title(name)
    return {"name": name, "title": title}


def remark(history: RunHistory, best_value: float) -> str:
    """Say why a run's settings leave nothing to see, or else return no words.

    `best_value` is the largest optimal value of any context, on the learner's scale.
    """
    env, agent = history.env, history.spec.agent
    if best_value <= 0:
        cause = "no policy does better than another" if env.units else "no reward can be reached"
        return f"With a horizon of {env.horizon}, {cause}, so there is nothing to learn."
    if agent.kind.linear_model and agent.fitted and agent.has_bonuses and not history.rolls_in:
        values = agent.values()
        if not any(values[name] for name in BONUSES) and values.get("rewards") != "features":
            return (
                "With a fitted class, Models I and II share one estimator. With no bonus and no "
                "roll-ins, both play its greedy policy, so their curves are equal."
            )
    return ""
