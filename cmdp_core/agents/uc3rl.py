"""UC³RL: Algorithm 1 of Levy, Cassel, Cohen and Mansour (2022).

In round t the box replays rounds k = 1…t in the current context c:

    n_k(h,s,a) = Σ_{i<k} q_h(s,a | π_i(c), P̂_i(c))            the counterfactual count
    b_R = min{1, (β_r/2)/(1 + n_k)},   b_P = H·min{1, (β_P/2)/(1 + n_k)}
    π_k(c) is optimal for (P̂_k, f̂_k + b_R + b_P)

Round k's result does not depend on t, so each context keeps its counts and resumes the replay
where it stopped. With `counterfactual="current"` (Eq. 1), P̂_k replaces P̂_i in the sum.
"""

import math
from bisect import bisect_right
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from cmdp_core.agents.base import Bonus, Dimensions, Plan
from cmdp_core.agents.estimating import EstimatingAgent
from cmdp_core.agents.options import bonus_param, delta_param
from cmdp_core.common.arrays import Columns, Floats, Ints, kernel
from cmdp_core.common.params import Params, param
from cmdp_core.envs.prior import RECENT_CONTEXTS, Context, context_key
from cmdp_core.mdp.kernels import add_occupancy, plan
from cmdp_core.mdp.model import uncapped
from cmdp_core.mdp.sampling import Samples


class UC3RLParams(Params):
    reward_bonus: float = bonus_param("reward", 1e-4, "β_r")
    dynamics_bonus: float = bonus_param("dynamics", 1e-4, "β_P")
    counterfactual: Literal["past", "current"] = param(
        "past",
        "Counterfactual form",
        "Weigh each past policy by its own round's estimate (the algorithm box), "
        "or by the current estimate (Eq. 1).",
    )
    delta: float = delta_param()


def paper_coefficients(
    horizon: int, n_states: int, n_actions: int, candidates: int, episodes: float, delta: float
) -> tuple[float, float]:
    """(β_r, β_P) of Theorem 1. Its |S| counts the states of all steps."""
    scale = episodes / (n_states * horizon * n_actions * math.log(episodes + 1))
    reward_log, dynamics_log = confidence_logs(horizon, candidates, episodes, delta)
    return (
        horizon * math.sqrt(112 * scale * reward_log),
        horizon * math.sqrt(157 * scale * dynamics_log),
    )


def confidence_logs(
    horizon: int, candidates: int, episodes: float, delta: float
) -> tuple[float, float]:
    """log(18T⁴H|F||𝒫|/δ²) and log(3TH|𝒫|/δ)."""
    return (
        math.log(18 * horizon * candidates**2 / delta**2) + 4 * math.log(episodes),
        math.log(3 * episodes * horizon * candidates / delta),
    )


@kernel
def _rounds(
    weights: Floats,
    columns: Columns,
    emission: Floats,
    p_hat: Ints,
    f_hat: Floats,
    weighers: Ints,
    counts: Floats,
    own: int,
    beta_r: float,
    beta_p: float,
    caps: Floats,
    start: int,
    key: int,
    first: int,
    stop: int,
    now: int,
    out: Floats,
) -> None:
    """Lines 6–9 for rounds first ≤ k < stop, which share one estimate (`p_hat`, `f_hat`).

    Each round before `now` adds its occupancy under `weighers[i]` to `counts[i]`; the bonuses
    read `counts[own]`. The last round is left in `out`.
    """
    policy, q, optimistic, horizon = out[0], out[1], out[4], len(p_hat)
    # Flat views, so that the loop over (h, s, a) uses vector instructions.
    b_r, b_p, r_hat, n = out[2].ravel(), out[3].ravel(), optimistic.ravel(), counts[own].ravel()
    f, rewards = np.empty(len(n)), f_hat.ravel()
    for h in range(len(n) // len(rewards)):  # f̂ may be shared by all steps
        for i in range(len(rewards)):
            f[h * len(rewards) + i] = rewards[i]
    for k in range(first, stop):
        for i in range(len(n)):  # line 7
            b_r[i] = min(1.0, beta_r / 2 / (1 + n[i]))
            b_p[i] = horizon * min(1.0, beta_p / 2 / (1 + n[i]))
            r_hat[i] = f[i] + b_r[i] + b_p[i]
        plan(weights, columns, emission, p_hat, optimistic, caps, key, k, q, policy)  # lines 8–9
        if k < now:
            for i in range(len(weighers)):
                add_occupancy(weights, columns, emission, weighers[i], policy, start, counts[i])


@dataclass
class _Replay:
    """One context's counts, complete for the rounds before `reached`."""

    counts: Floats  # [1, H, S, A], or one table per distinct P̂ for "current"
    reached: int = 1


class UC3RL(EstimatingAgent):
    name = "uc3rl"
    title = "UC³RL"
    summary = (
        "Any class of models. "
        "It explores where its past policies would rarely have gone in this context."
    )
    equation = r"P^c\in\mathcal P,\;\; r^c\in\mathcal F"
    Params = UC3RLParams

    def setup(self) -> None:
        super().setup()
        prior, params = self.prior, self.params
        beta_r, beta_p = paper_coefficients(
            *prior.shape, prior.n_candidates, self.episodes, params.delta
        )
        self.beta_r, self.beta_p = params.reward_bonus * beta_r, params.dynamics_bonus * beta_p
        # The history of (P̂_k, f̂_k): estimates[i] holds from round starts[i] on.
        self.starts: list[int] = []
        self.estimates: list[tuple[int, int]] = []
        self.distinct: list[int] = []  # every P̂ so far
        self.replays: dict[Hashable, _Replay] = {}
        self._record(1)
        self.round = 1

    def plan(self, context: Context, episode: int) -> Plan:
        prior, replay = self.prior, self._replay(context)
        dynamics, rewards = prior.models(context)
        out = np.empty((5, *prior.shape))
        for index in range(bisect_right(self.starts, replay.reached) - 1, len(self.starts)):
            p_hat, f_hat = self.estimates[index]
            if self.params.counterfactual == "past":
                weighers, own = prior.whole[p_hat : p_hat + 1], 0
            else:
                weighers, own = prior.whole[self.distinct], self.distinct.index(p_hat)
            first = max(self.starts[index], replay.reached)
            stop = self.starts[index + 1] if index + 1 < len(self.starts) else episode + 1
            _rounds(
                *dynamics, prior.whole[p_hat], rewards[f_hat], weighers, replay.counts, own,
                self.beta_r, self.beta_p, uncapped(prior.horizon), prior.start_state, self.seed,
                first, stop, episode, out,
            )  # fmt: skip
        replay.reached = episode
        return Plan(out[0], out[1], Bonus(out[2], out[3]), self.estimate(context))

    def update(self, context: Context, samples: Samples) -> None:
        super().update(context, samples)  # lines 3–4 of the next round
        self.round += 1
        self._record(self.round)

    def _record(self, k: int) -> None:
        estimate = self.dynamics_oracle.best.item(0), self.reward_oracle.best.item(0)
        if not self.estimates or estimate != self.estimates[-1]:
            self.starts.append(k)
            self.estimates.append(estimate)
            if estimate[0] not in self.distinct:
                self.distinct.append(estimate[0])
                if self.params.counterfactual == "current":
                    self.replays.clear()  # past policies must be weighed by the new P̂ too

    def _replay(self, context: Context) -> _Replay:
        key = context_key(context)
        if key not in self.replays:
            if self.prior.n_contexts is None and len(self.replays) >= RECENT_CONTEXTS:
                del self.replays[next(iter(self.replays))]
            tables = len(self.distinct) if self.params.counterfactual == "current" else 1
            self.replays[key] = _Replay(np.zeros((tables, *self.prior.shape)))
        return self.replays[key]

    def details(self, context: Context, episode: int) -> dict[str, Any]:
        current = self.params.counterfactual == "current"
        own = self.distinct.index(self.estimates[-1][0]) if current else 0
        return super().details(context, episode) | {
            "counts": self._replay(context).counts[own].copy(),
            "coefficients": {"β_r": self.beta_r, "β_P": self.beta_p},
            "bonus_caps": (1.0, float(self.prior.horizon)),
        }

    @classmethod
    def memory(cls, size: Dimensions, params: UC3RLParams) -> int:
        tables = size.candidates if params.counterfactual == "current" else 1
        return (size.contexts or RECENT_CONTEXTS) * tables * size.cells

    @classmethod
    def seconds(cls, size: Dimensions, params: UC3RLParams, episodes: int) -> float:
        replayed = min(size.contexts or episodes, episodes / 2)
        passes = 3 if params.counterfactual == "current" else 1
        replay = episodes * replayed * passes * size.plan_seconds
        return super().seconds(size, params, episodes) + replay
