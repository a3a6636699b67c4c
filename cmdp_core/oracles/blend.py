"""An estimate that is linear in a basis: P = Σ_b w_b(x)·θ_b and r = Σ_b w_b(x)·η_b."""

from dataclasses import dataclass

import numpy as np

from cmdp_core.common.arrays import Floats, Ints, kernel
from cmdp_core.common.cache import Unchanging
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.contexts import Context, Contexts
from cmdp_core.envs.prior import Prior
from cmdp_core.mdp.model import MDP, Dynamics
from cmdp_core.mdp.stack import own_picks


@kernel
def blend(table: Floats, rows: Ints, weights: Floats, low: float, high: float) -> Floats:
    """Σ_b w_b·table[b] for each context, clipped, from its rows of a flattened table."""
    out = np.zeros((len(rows), table.shape[1]))
    for c in range(len(rows)):
        for at in range(rows.shape[1]):
            row, weight, total = table[rows[c, at]], weights[c, at], out[c]
            for i in range(len(row)):
                total[i] += weight * row[i]
        for i in range(table.shape[1]):
            out[c, i] = min(max(out[c, i], low), high)
    return out


@dataclass(frozen=True, eq=False)
class Blend(Unchanging):
    """`theta` is [row, H or 1, places, A, successor] and `eta` lacks the last axis.

    Function b has row `row_of[b]`; those that no sample has touched share row 0. The places are
    the world's anchors if it has any, and else its states.
    """

    prior: Prior
    basis: Basis
    row_of: Ints
    theta: Floats
    eta: Floats

    @property
    def numbers(self) -> int:
        """How many it holds."""
        return self.row_of.size + self.theta.size + self.eta.size

    def mdp(self, context: Context) -> MDP:
        """The estimated MDP of a context."""
        return self.mdps(context).of_context(0)

    def mdps(self, contexts: Contexts) -> MDP:
        """Those of a batch."""
        return self.spread(*self.at(contexts, self.theta))

    def at(self, contexts: Contexts, table: Floats) -> tuple[Floats, Floats]:
        """For each context, the blend of a table shaped like θ, and the rewards in [0, 1]."""
        functions, weights = self.prior.weights(self.basis, contexts)
        rows, eta = self.row_of[functions], self.eta
        moves = blend(table.reshape(len(table), -1), rows, weights, 0.0, np.inf)
        means = blend(eta.reshape(len(eta), -1), rows, weights, 0.0, 1.0)
        return moves.reshape(-1, *table.shape[1:]), means.reshape(-1, *eta.shape[1:])

    def spread(self, moves: Floats, means: Floats) -> MDP:
        """The stack of MDPs on the states, from the contexts' tables on the places."""
        prior, (count, steps) = self.prior, means.shape[:2]
        columns, anchors = prior.successors.columns, prior.anchors
        picks = own_picks(count, prior.horizon)
        if anchors is None:
            return MDP(Dynamics(moves, columns), picks, means, prior.start_state)
        # A state's action acts like that of an anchor, which has a distribution of next states.
        between = np.einsum("chiak,iakj->chiaj", moves, np.eye(len(columns))[columns])
        emission = between.reshape(count, steps, -1, len(columns)) @ anchors.landing
        weights, rows = prior.anchored
        rewards = np.take(means.reshape(count, steps, -1), rows, axis=2)
        rewards = np.minimum(np.einsum("chsai,sai->chsa", rewards, weights[0, 0]), 1)
        return MDP(Dynamics(weights, rows, emission), picks, rewards, prior.start_state)
