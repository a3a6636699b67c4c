"""An estimate that is linear in a basis: P = Σ_b w_b(x)·θ_b and r = Σ_b w_b(x)·η_b."""

from dataclasses import dataclass

import numpy as np

from cmdp_core.common.arrays import Floats, Ints, in_place_kernel
from cmdp_core.common.cache import Unchanging
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.contexts import Context, Contexts
from cmdp_core.envs.prior import Prior
from cmdp_core.mdp.model import MDP, Dynamics
from cmdp_core.mdp.stack import own_picks


@in_place_kernel
def blend(
    theta: Floats,
    eta: Floats,
    row_of: Ints,
    functions: Ints,
    weights: Floats,
    transitions: Floats,
    rewards: Floats,
) -> None:
    """Add Σ_b w_b·θ_b and Σ_b w_b·η_b to each context's zeros, and clip the rewards to [0, 1]."""
    for c in range(len(functions)):
        probabilities, means = transitions[c], rewards[c]
        for at in range(functions.shape[1]):
            row, weight = row_of[functions[c, at]], weights[c, at]
            theta_b, eta_b = theta[row], eta[row]
            for i in range(theta_b.size):
                probabilities.flat[i] += weight * theta_b.flat[i]
            for i in range(eta_b.size):
                means.flat[i] += weight * eta_b.flat[i]
        for i in range(means.size):
            means.flat[i] = min(max(means.flat[i], 0.0), 1.0)


@dataclass(frozen=True, eq=False)
class Blend(Unchanging):
    """An estimate of the linear class.

    `theta` is [row, H or 1, places, A, successor] and `eta` lacks the last axis.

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
        """How many numbers the estimate holds."""
        return self.row_of.size + self.theta.size + self.eta.size

    def mdp(self, context: Context) -> MDP:
        """Return the estimated MDP of a context."""
        prior, (transitions, means) = self.prior, self.at(context, self.theta)
        if prior.anchors is not None:
            return self.spread(transitions, means).of_context(0)
        dynamics = Dynamics(transitions, prior.successors.columns)
        return MDP(dynamics, prior.picks[0], means[0], prior.start_state)

    def mdps(self, contexts: Contexts) -> MDP:
        """Return the stack of estimated MDPs of a batch."""
        return self.spread(*self.at(contexts, self.theta))

    def at(self, contexts: Contexts, table: Floats) -> tuple[Floats, Floats]:
        """Return, for each context, the blend of a table shaped like θ, and the mean rewards."""
        functions, weights = self.prior.weights(self.basis, contexts)
        transitions = np.zeros((len(functions), *table.shape[1:]))
        rewards = np.zeros(transitions.shape[:-1])
        blend(table, self.eta, self.row_of, functions, weights, transitions, rewards)
        return transitions, rewards

    def spread(self, transitions: Floats, means: Floats) -> MDP:
        """Return the stack of MDPs on the states, from the contexts' tables on the places."""
        prior, (count, steps) = self.prior, means.shape[:2]
        columns, anchors = prior.successors.columns, prior.anchors
        picks = own_picks(count, prior.horizon)
        if anchors is None:
            return MDP(Dynamics(transitions, columns), picks, means, prior.start_state)
        # A state's action acts like that of an anchor, which has a distribution of next states.
        between = np.einsum("chiak,iakj->chiaj", transitions, np.eye(len(columns))[columns])
        emission = between.reshape(count, steps, -1, len(columns)) @ anchors.landing
        weights, rows = prior.anchored
        rewards = np.take(means.reshape(count, steps, -1), rows, axis=2)
        rewards = np.minimum(np.einsum("chsai,sai->chsa", rewards, weights[0, 0]), 1)
        return MDP(Dynamics(weights, rows, emission), picks, rewards, prior.start_state)
