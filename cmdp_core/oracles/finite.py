"""The papers' own class: a finite list. The estimate is the candidate of least loss."""

from typing import Any

import numpy as np

from cmdp_core.common.arrays import Ints
from cmdp_core.common.cache import Unchanging
from cmdp_core.common.errors import InputError
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.prior import NO_LIST, Prior
from cmdp_core.envs.size import ClassSize, Size
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples
from cmdp_core.oracles.base import Belief, Oracle
from cmdp_core.oracles.losses import Losses


class Picks(Unchanging):
    """A dynamics candidate for each step, with one reward candidate or one for each step."""

    __slots__ = ("dynamics", "prior", "rewards")

    def __init__(self, prior: Prior, dynamics: Ints, rewards: int | Ints) -> None:
        self.prior, self.dynamics, self.rewards = prior, dynamics, rewards

    def mdp(self, context: Context) -> MDP:
        """Return the MDP of these candidates in a context."""
        dynamics, rewards = self.prior.models(context)
        if isinstance(self.rewards, int):
            means = rewards[self.rewards]
        elif rewards.shape[1] == 1:
            means = rewards[:, 0].take(self.rewards, axis=0)
        else:
            means = rewards[self.rewards, np.arange(len(self.rewards))]
        return MDP(dynamics, self.dynamics, means, self.prior.start_state)


class Finite(Oracle):
    """The oracle `finite`: it picks, from the world's candidates, those of least loss so far.

    This is the papers' oracle. Choose it with `oracle="finite"`. It has no settings of its own,
    and a world without candidates refuses it with an `InputError`.
    """

    name = "finite"
    title = "list of candidates"
    summary = "It picks the best fit from a list, in which the truth is usually planted."
    default_growth = 1.0
    family, has_candidates, merges = name, True, True

    def setup(self) -> None:
        per_step, loss = self.request.per_step, self.request.reward_loss
        first, second = (np.random.default_rng([self.seed, stream]) for stream in (0, 1))
        self.dynamics = Losses(self.prior, first, per_step, log=True)
        self.rewards = Losses(self.prior, second if per_step else first, per_step, loss == "log")
        self._ranks_rewards, self._per_step = loss != "none", per_step
        self._outdated = True  # whether the best candidates have changed since the last fit

    def observe(self, context: Context, samples: Samples) -> None:
        if self.request.findings:
            super().observe(context, samples)
        models = self.prior.models(context)
        self._outdated |= self.dynamics.add_transitions(models, samples)
        if self._ranks_rewards:
            self._outdated |= self.rewards.add_rewards(models, samples)

    def refit(self) -> Picks:
        """Return the best candidates, as the same object for as long as they stay the best."""
        if self.request.findings and self.examination_due:
            self.extend_history()
        if self._outdated:
            best, by_step = self.rewards.best, self._per_step and self._ranks_rewards
            rewards = best.copy() if by_step else best.item(0)
            self._latest = Picks(self.prior, self.dynamics.best.copy(), rewards)
            self._outdated = False
        return self._latest

    def belief(self) -> Belief:
        dynamics, rewards = self._latest.dynamics, self._latest.rewards
        rankings = [self.dynamics.ranking("dynamics")._replace(used=dynamics.copy())]
        if self._ranks_rewards:
            used = np.broadcast_to(rewards, dynamics.shape).copy()
            rankings.append(self.rewards.ranking("reward")._replace(used=used))
        return Belief("", tuple(rankings))

    def belief_in(self, dynamics: int, rewards: int, reason: str) -> Belief:
        """Return the same for an agent that has planned with other candidates than the best."""
        picks, pairs = (
            self.prior.picks,
            zip(self.belief().rankings, (dynamics, rewards), strict=True),
        )
        return Belief("", tuple(r._replace(used=picks[j].copy(), reason=reason) for r, j in pairs))

    @classmethod
    def basis(cls, size: Size, params: Any) -> Basis:
        return Basis.of(size, None)  # candidates may differ in each context separately

    @classmethod
    def class_size(cls, size: Size, params: Any) -> ClassSize:
        return ClassSize(size.candidates)

    @classmethod
    def check(cls, size: Size, params: Any) -> None:
        if not size.candidates:
            raise InputError(f"oracle = 'finite' needs {NO_LIST}. Try 'linear'.", "oracle")
