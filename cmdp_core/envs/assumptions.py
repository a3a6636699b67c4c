"""Which of the papers' assumptions an environment meets."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cmdp_core.envs.environment import Environment
from cmdp_core.mdp.model import MDP

_WORK = 2e9  # multiplications that finding p_min and p_max may take


@dataclass(frozen=True)
class Coverage:
    """Deng's Assumption 3: the least and greatest probability of a state, over steps 2…H.

    The first step is left out, since no fixed start can meet the assumption.
    """

    p_min: float | None
    p_max: float | None
    obstacle: str = ""  # why Theorem 2 does not apply

    @property
    def constant(self) -> float | None:
        """The constant C = √(p_max/p_min), or None where it is infinite or unknown."""
        return math.sqrt(self.p_max / self.p_min) if self.p_min and self.p_max else None


@lru_cache(maxsize=1)  # a page asks several times in a row
def coverage(env: Environment) -> Coverage:
    """Return p_min and p_max over all contexts and policies.

    A continuous space of contexts is represented by its sample and its corners.
    """
    if env.horizon == 1:
        return Coverage(None, None, "H = 1, so there is no step after the fixed start")
    contexts = list(env.contexts)
    if env.space.continuous and env.space.kind == "weights":
        contexts += list(np.eye(env.space.vectors.shape[1]))
    unreachable = "p_min = 0: some policy never reaches some state"
    passes = env.horizon if env.prior.stationary else env.horizon**2 / 2
    if len(contexts) * (passes * env.n_states**3 * env.n_actions + 3e4 * passes) > _WORK:
        second_step = env.mdp(contexts[0]).rows(0, np.array([env.start_state]))
        if second_step.min() == 0:
            return Coverage(0.0, None, unreachable)
        return Coverage(None, None, "the instance is too large to find p_min")
    extremes = np.array([_extremes(env.mdp(c), env.prior.stationary) for c in contexts])
    p_min, p_max = float(extremes[:, 0].min()), float(extremes[:, 1].max())
    return Coverage(p_min, p_max, "" if p_min > 0 else unreachable)


def assumptions(env: Environment) -> list[dict[str, str]]:
    """Return a table's rows: each assumption, whether it holds, and why."""
    prior, cover = env.prior, coverage(env)

    def row(name: str, holds: bool | None, detail: str) -> dict[str, str]:
        verdict = "not checked" if holds is None else "✓\u00a0holds" if holds else "✗\u00a0fails"
        return {"Assumption": name, "Here": verdict, "Details": detail}

    fitted = env.in_linear_class or None

    def linear(model: str) -> tuple[bool | None, str]:
        own = env.source is not None
        if model not in prior.linear_models:
            return (
                (None, "it brings no such features") if own else (False, "it has no such features")
            )
        if model == "linear-i" and env.size.basis_features and not fitted:
            return (
                (None, "its features are a grid") if own else (False, "its features approximate it")
            )
        return True, f"d = {prior.feature_layout(model)[0].dimension:,} features"

    extremes_text = cover.obstacle
    if cover.constant:
        extremes_text = (
            f"p_min = {cover.p_min:.3g}, p_max = {cover.p_max:.3g}, C = {cover.constant:.3g}"
        )
    elif cover.p_max:
        extremes_text += f"; p_max = {cover.p_max:.3g}, so C is infinite"
    unknown = cover.p_min is None and env.horizon > 1
    planted = row(
        "Realizability: the true model is among the candidates",
        0 in env.reward_origin,
        f"{prior.n_candidates:,} candidates",
    )
    of_candidates = [planted] if env.has_candidates else []
    return [
        *of_candidates,
        row(
            "Realizability: the true model is in the fitted linear class",
            fitted,
            "at any resolution from 2" if fitted else "",
        ),
        row("Linear Model I: the context changes the features", *linear("linear-i")),
        row("Linear Model II: the context changes the weights", *linear("linear-ii")),
        row("Deterministic rewards (Deng)", not prior.noisy, f"noise: {env.params.reward_noise}"),
        row(
            "Coverage: every state stays probable (Deng's Theorem 2)",
            None if unknown else bool(cover.constant),
            extremes_text,
        ),
    ]


def _extremes(mdp: MDP, stationary: bool) -> tuple[float, float]:
    """Return one MDP's p_min and p_max, by backward induction on each state's probability."""
    horizon, n_states, _ = mdp.shape
    states = np.arange(n_states)
    transitions = [mdp.rows(h, states) for h in range(1 if stationary else horizon - 1)]
    p_min, p_max = 1.0, 0.0
    low = high = np.eye(n_states)
    for target in range(1, horizon):
        if not stationary:  # otherwise each target is one more step back from the last
            low = high = np.eye(n_states)
        for step in reversed(transitions[:target]):
            low, high = (step @ low).min(axis=1), (step @ high).max(axis=1)
        p_min = min(p_min, low[mdp.start_state].min())
        p_max = max(p_max, high[mdp.start_state].max())
    return p_min, p_max
