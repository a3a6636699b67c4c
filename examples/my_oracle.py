"""A researcher's own function class: weigh each sample by how near its context is.

cmdp-lab app --plugin examples/my_oracle.py
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cmdp_core import MDP, History, Oracle, Params, check_oracle, make_env, param, run


@dataclass(frozen=True)
class NearbyEstimate:
    """An estimate is anything with `mdp(context)`. It must never change."""

    prior: Any
    width: float
    history: History

    def mdp(self, context: int) -> MDP:
        """Averages over the samples, pooled over steps."""
        prior, rows = self.prior, self.history
        distances = ((rows.contexts - prior.vector(context)) ** 2).sum(axis=1)
        weights = rows.counts * np.exp(-distances / (2 * self.width**2))
        _, n_states, n_actions = prior.shape
        transitions = np.zeros((n_states, n_actions, n_states)) + 0.01 * np.eye(n_states)[:, None]
        rewards_seen = np.zeros((n_states, n_actions))
        np.add.at(transitions, (rows.states, rows.actions, rows.next_states), weights)
        np.add.at(rewards_seen, (rows.states, rows.actions), weights * rows.rewards)
        mass = transitions.sum(axis=2)
        return MDP.from_tables(
            transitions / mass[..., None], rewards_seen / mass, prior.horizon, prior.start_state
        )


class NearbyParams(Params):
    width: float = param(0.3, "Width", "How far a sample's context reaches.", low=0.01, high=10)


class Nearby(Oracle):
    name = "nearby"
    title = "nearby samples"
    summary = "It averages the samples from similar contexts."
    Params = NearbyParams
    merges = True  # repeated samples arrive as one row, with their number in `counts`

    def fit(self, history: History) -> NearbyEstimate:
        """A history is read-only, so the estimate can keep it."""
        return NearbyEstimate(self.prior, self.params.width, history)


if __name__ == "__main__":
    check_oracle(Nearby)
    print(run(make_env("riverswim"), "uc3rl", episodes=200, oracle=Nearby)["regret"].sum())
