"""The base of agents that plan in an oracle's estimate, and know nothing of its class."""

from typing import Any

from cmdp_core.agents.base import Agent
from cmdp_core.agents.explanation import Explanation
from cmdp_core.common.arrays import Ints
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.prior import Prior
from cmdp_core.envs.size import Size
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples
from cmdp_core.oracles.base import Estimate, Oracle, Request
from cmdp_core.oracles.epochs import next_epoch
from cmdp_core.oracles.guard import checked_fit
from cmdp_core.oracles.spec import OracleSpec


class OracleAgent(Agent):
    """An agent with an oracle, which fits a model to its samples. It takes `oracle=`.

    A subclass defines `plan`, and plans in `self.estimate.mdp(context)`. If it defines `update`,
    that must call `super().update`. `Simulation` creates it, with the arguments of `Agent` and the
    oracle's settings.

    The oracle refits when an epoch ends. That is after every episode with `growth=1`, as in the
    papers and by default with a finite class. Fitted classes wait until the data have grown by 10%.

    Attributes:
        estimate: The oracle's latest fit, to all episodes before `epoch`.
        epoch: The first episode of the present epoch, through which the estimate stays the same.
        next_epoch: The first episode of the one after it.
    """

    plans_in_oracle_estimate = True  # whether `estimated_mdp` depends on `estimate` alone

    def __init__(
        self, prior: Prior, params: Any, episodes: int, seed: int, oracle: OracleSpec
    ) -> None:
        self.prior, self.params, self.oracle_spec = prior, params, oracle
        self.oracle = oracle.make(prior, seed, self.request())
        self.class_size = oracle.class_size(prior.size, self.oracle)
        self.growth, self._refit_guarded = oracle.growth, oracle.plugin
        self.epoch, self._round, self.next_epoch = 1, 1, next_epoch(1, self.growth)
        self.estimate = self._refit()
        super().__init__(prior, params, episodes, seed)
        self.one_plan_per_epoch &= self.growth > 1  # or else no plan serves two episodes
        self.start_epoch()

    def request(self) -> Request:
        """Return what the agent wants of its oracle, where the class leaves a choice."""
        return Request()

    @property
    def episodes_fed(self) -> int:
        """The number of episodes that have reached the oracle."""
        return self._round - 1

    def start_epoch(self) -> None:
        """React to a new `estimate`. It is also called once before the first episode."""

    def update(self, context: Context, samples: Samples) -> None:
        """Hand one episode to the oracle, which fits anew if that ends the epoch."""
        self.oracle.observe(context, samples)
        self._count(1)

    def episodes_with_same_plans(self, episode: int) -> int:
        steady = self.one_plan_per_epoch and self.oracle.observes_many
        return self.next_epoch - episode if steady else 1

    def update_many(self, contexts: Ints, samples: Samples) -> None:
        self.oracle.log.extend(contexts, samples)
        self._count(len(contexts))

    def _count(self, episodes: int) -> None:
        """Take note of episodes that the oracle has seen, and refit if they end the epoch."""
        self._round += episodes
        if self._round == self.next_epoch:
            self.epoch, self.estimate = self._round, self._refit()
            self.next_epoch = next_epoch(self.epoch, self.growth)
            self.start_epoch()

    def estimated_mdp(self, context: Context, episode: int) -> MDP:
        """Return the agent's estimate of a context's MDP, with no bonus and no random draw."""
        return self.estimate.mdp(context)

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        return Explanation(self.oracle.belief())

    def _refit(self) -> Estimate:
        return checked_fit(self.oracle) if self._refit_guarded else self.oracle.refit()

    @classmethod
    def works_with(cls, oracle: type[Oracle]) -> bool:
        """Say whether a function class has all that the agent reads of it."""
        return True

    @classmethod
    def defaults_under_rule(cls, size: Size) -> dict[str, float]:
        """Return the defaults that differ where the bonus takes its size from the data."""
        return {}

    @classmethod
    def fitted_defaults(cls, size: Size) -> dict[str, float]:
        """Return the agent's defaults with a fitted class, which depend on the world's sizes."""
        return {}
