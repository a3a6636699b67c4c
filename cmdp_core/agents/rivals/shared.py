"""What the rivals share: the features e_{s,a} ⊗ w(x), ridge regression, and greedy policies.

Such features give each pair a Gram block of its own. If w is one-hot, each context has its own
group of blocks and w is the number 1; otherwise there is one group.
"""

import math
from typing import Any

import numpy as np

from cmdp_core.agents.base import Agent, Plan
from cmdp_core.common.arrays import Floats, Ints, inlined_kernel, kernel
from cmdp_core.common.params import param
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.contexts import Batch, Contexts
from cmdp_core.envs.prior import Prior
from cmdp_core.envs.size import Size
from cmdp_core.envs.structure import Successors
from cmdp_core.mdp.model import MDP, Dynamics, all_columns
from cmdp_core.mdp.stack import own_picks


def multiplier_param(default: float, label: str, text: str) -> Any:
    """Declare a rival's main setting, a multiplier from 0 to 1,000."""
    return param(default, label, text, low=0, high=1_000, log=True)


def greedy(agent: Agent, q: Floats, episode: int) -> Plan:
    """Return a batch's greedy policies for Q [C, H, S, A], with ties broken as in all planning."""
    columns = all_columns(q.shape[2], q.shape[3], 0)
    nowhere = Dynamics(np.zeros((1, 1, *columns.shape)), columns)
    q, policy = MDP(nowhere, own_picks(*q.shape[:2]), q, 0).plan(q, agent.seed, episode)
    return Plan(policy, q)


def successors(prior: Prior) -> Successors:
    """Return the states that each pair can lead to. In a world with anchors, that is any state."""
    return Successors.anywhere(*prior.shape[1:]) if prior.anchors else prior.successors


def most_successors(size: Size) -> int:
    """Return the greatest number of `successors` that one pair has."""
    return size.states if size.anchors else size.successors[1]


def identities(shape: tuple[int, ...], size: int) -> Floats:
    """Return identity matrices [*shape, size, size], the Gram blocks before any sample."""
    return np.tile(np.eye(size), (*shape, 1, 1))


@inlined_kernel
def dot(x: Floats, y: Floats) -> float:
    """Return ⟨x, y⟩. For short vectors this is quicker than BLAS."""
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@inlined_kernel
def norm(inverse: Floats, x: Floats) -> float:
    """Return √(xᵀM⁻¹x), given M⁻¹."""
    total = 0.0
    for i in range(len(x)):
        if x[i] != 0:
            for j in range(len(x)):
                total += x[i] * inverse[i, j] * x[j]
    return math.sqrt(max(total, 0.0))


@kernel
def add_outer(inverse: Floats, x: Floats) -> float:
    """Turn M⁻¹ into (M + xxᵀ)⁻¹ in place (Sherman–Morrison). Return what log det M gains."""
    mapped = np.empty(len(x))
    for i in range(len(x)):
        mapped[i] = dot(inverse[i], x)
    gain = dot(mapped, x)
    for i in range(len(x)):
        for j in range(len(x)):
            inverse[i, j] -= mapped[i] * mapped[j] / (1 + gain)
    return math.log1p(gain)


@kernel
def regress(inverse: Floats, theta: Floats, x: Floats, y: float) -> float:
    """Add the sample (x, y) to a ridge fit's M⁻¹ and θ in place. Return what log det M gains."""
    error, gain = y - dot(theta, x), add_outer(inverse, x)
    for i in range(len(x)):
        theta[i] += error * dot(inverse[i], x)
    return gain


class FeatureAgent(Agent):
    """An agent with the features e_{s,a} ⊗ w(x). Its tables start with [group, step, S, A]."""

    takes_batches = True
    defaults_depend_on = ("resolution",)

    def setup(self) -> None:
        self.basis = Basis.of(self.prior.size, self.params.resolution)
        self.groups, self.width = self.layout(self.prior.size, self.params)

    def features(self, contexts: Contexts) -> tuple[Ints, Floats]:
        """Return each context's group [C], and its w [C, width]."""
        functions, weights = self.prior.weights(self.basis, contexts)
        if self.basis.form == "one-hot":
            return functions[:, 0].copy(), weights.copy()
        w = np.zeros((len(weights), self.width))
        np.put_along_axis(w, functions, weights, axis=1)
        return np.zeros(len(w), np.int64), w

    def plan(self, context: Contexts, episode: int) -> Plan:
        plans = self.plans(*self.features(context), episode)
        return plans if isinstance(context, Batch) else plans.of_context(0)

    def plans(self, groups: Ints, w: Floats, episode: int) -> Plan:
        """Return the plans of a batch of contexts, given their `features`."""
        raise NotImplementedError

    @staticmethod
    def layout(size: Size, params: Any) -> tuple[int, int]:
        """Return the number of groups, and the length of w."""
        basis = Basis.of(size, params.resolution)
        return (basis.functions, 1) if basis.form == "one-hot" else (1, basis.functions)

    @classmethod
    def adjusted_defaults(cls, size: Size, params: Any, tuned: dict[str, Any]) -> dict[str, Any]:
        return {"resolution": size.resolution} | tuned
