"""An estimate that is linear in a basis: P = Σ_b w_b(x)·θ_b and r = Σ_b w_b(x)·η_b."""

from dataclasses import dataclass

import numpy as np

from cmdp_core.common.arrays import Floats, Ints, kernel
from cmdp_core.common.cache import Unchanging
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.prior import Prior
from cmdp_core.mdp.model import MDP, Dynamics


@kernel
def blend(theta: Floats, eta: Floats, index: Ints, weight: Floats) -> tuple[Floats, Floats]:
    """Σ w·θ with a first axis of length 1, and Σ w·η clipped to [0, 1]."""
    moves, means = np.zeros((1, *theta.shape[1:])), np.zeros(eta.shape[1:])
    flat_moves, flat_means = moves.ravel(), means.ravel()
    for at in range(len(index)):
        one_theta, one_eta = theta[index[at]].ravel(), eta[index[at]].ravel()
        for i in range(len(flat_moves)):
            flat_moves[i] += weight[at] * one_theta[i]
        for i in range(len(flat_means)):
            flat_means[i] += weight[at] * one_eta[i]
    for i in range(len(flat_means)):
        flat_means[i] = min(max(flat_means[i], 0.0), 1.0)
    return moves, means


@dataclass(frozen=True, eq=False)
class Blend(Unchanging):
    """`theta` is [B, H or 1, places, A, successor] and `eta` lacks the last axis.

    The places are the world's anchors if it has any, and else its states.
    """

    prior: Prior
    basis: Basis
    theta: Floats
    eta: Floats

    def mdp(self, context: Context) -> MDP:
        """The estimated MDP of a context."""
        return self.spread(*self.at(context, self.theta))

    def at(self, context: Context, table: Floats) -> tuple[Floats, Floats]:
        """The blend of a table shaped like θ, and the rewards."""
        return blend(table, self.eta, *self.prior.weights(self.basis, context))

    def spread(self, moves: Floats, means: Floats) -> MDP:
        """The MDP on the states, from one context's tables on the places."""
        prior = self.prior
        columns, anchors = prior.successors.columns, prior.anchors
        if anchors is None:
            return MDP(Dynamics(moves, columns), prior.whole[0], means, prior.start_state)
        # A state's action acts like that of an anchor, which has a distribution of next states.
        steps = len(means)
        between = np.einsum("hiak,iakj->hiaj", moves[0], np.eye(len(columns))[columns])
        emission = between.reshape(1, steps, -1, len(columns)) @ anchors.landing
        weights, rows = prior.anchored
        rewards = np.take(means.reshape(steps, -1), rows, axis=1)
        rewards = np.minimum(np.einsum("hsai,sai->hsa", rewards, weights[0, 0]), 1)
        return MDP(Dynamics(weights, rows, emission), prior.whole[0], rewards, prior.start_state)
