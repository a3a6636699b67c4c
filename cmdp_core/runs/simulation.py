"""One agent in one environment, episode by episode, with exact regret."""

import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cmdp_core.agents.base import Agent, Plan
from cmdp_core.agents.explanation import Explanation
from cmdp_core.agents.registry import BUILT_IN_AGENTS
from cmdp_core.common.arrays import Floats, frozen
from cmdp_core.common.errors import InputError, shown
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.environment import Environment
from cmdp_core.mdp import sampling
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples
from cmdp_core.runs import plans
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.scoring import COLUMNS, score
from cmdp_core.runs.specs import EPISODES, SEED, RunSpec

_CONTEXT_BLOCK = 1024  # contexts drawn at a time


@dataclass(frozen=True)
class Episode:
    """One episode. It is read-only, and later ones never change it."""

    number: int  # from 1
    context: Context
    regret: float
    plan: Plan
    samples: Samples  # what the learner stored
    trajectories: tuple[Samples, ...]  # what was walked: one, or Model II's H roll-ins
    explanation: Explanation = field(default_factory=Explanation)  # for the pages; it may change


class Simulation:
    """An agent learning in an environment for a planned number of episodes.

    `agent` is a name or a subclass of `Agent`; further keywords are its parameters.
    Agents with the same `seed` meet the same contexts.
    """

    def __init__(
        self,
        env: Environment,
        agent: str | type[Agent],
        episodes: int = EPISODES.default,
        seed: int = SEED.default,
        **parameters: Any,
    ) -> None:
        if not isinstance(env, Environment):
            raise InputError(
                f"env = {shown(env)} is not an environment: make one with make_env.", "env"
            )
        self.env = env
        self.episodes: int = EPISODES.check(episodes)
        self.seed: int = SEED.check(seed)
        self.episode = 0  # how many have been played
        spec = AgentSpec.of(agent, EnvSpec.around(env), parameters)
        spec.check(env.size, self.episodes)
        self.spec = RunSpec(EnvSpec.around(env), spec, self.episodes, self.seed)
        # The first two streams of a seed are those of an instance.
        streams = np.random.SeedSequence(self.seed).spawn(7)[2:]
        keys = [int(stream.generate_state(1, np.uint64)[0]) >> 1 for stream in streams]
        self._context_key, learner_key = keys[:2]
        self.keys = np.array(keys[2:])  # actions, transitions, reward noise
        self.agent = spec.make(env.prior, self.episodes, learner_key)
        self._foreign = spec.kind not in BUILT_IN_AGENTS
        self._block: tuple[int, tuple[Context, ...]] = (-1, ())
        self._zeros = np.zeros(env.prior.shape)
        self._occupancy = np.zeros(env.prior.shape)

    def step(self) -> Episode:
        """Play the next episode."""
        if self.episode >= self.episodes:
            raise InputError(
                f"All {self.episodes:,} planned episodes have been played. The bonuses depend on "
                "that number, so start a new Simulation with more episodes.",
                "episodes",
            )
        episode = self.foresee()
        self._learn(self.context_of(episode.number), episode.samples.mapped(np.array))
        return episode

    def foresee(self) -> Episode:
        """The episode that `step` would play. The run is unchanged."""
        number, row = self.episode + 1, np.empty(len(COLUMNS))
        context = self.context_of(number)
        plan = self._plan(context)
        mdp = self._evaluate(context, plan, row)
        samples = self._sample(mdp, plan.policy, number).mapped(frozen)
        walks: tuple[Samples, ...] = (samples,)
        if self.agent.rolls_in:
            probes = range(self.env.horizon)
            walks = tuple(self._walk(mdp, plan.policy, number, h).mapped(frozen) for h in probes)
        return Episode(
            number,
            context if isinstance(context, int) else frozen(context),
            float(row[0]),
            plans.finished(plan, self.agent.details(context, number)),
            samples,
            walks,
            self.agent.explain_plan(context, number),
        )

    def peek(self, context: Context) -> Plan:
        """The plan that the agent would play now in `context`. The run is unchanged."""
        context = self.env.prior.check(context)
        plan = self._plan(context)
        return plans.finished(plan, self.agent.details(context, self.episode + 1))

    def explain(self, context: Context) -> tuple[Plan, Explanation]:
        """`peek`, with the agent's explanation of that plan."""
        context = self.env.prior.check(context)
        return self.peek(context), self.agent.explain_plan(context, self.episode + 1)

    def copy(self) -> "Simulation":
        """An independent checkpoint."""
        shared: dict[int, Any] = {id(self._block): self._block, id(self._zeros): self._zeros}
        return copy.deepcopy(self, shared)

    __copy__ = copy

    def context_of(self, episode: int) -> Context:
        """The context of any episode, counted from 1."""
        block, place = divmod(episode - 1, _CONTEXT_BLOCK)
        return self._contexts(block)[place]

    def contexts_so_far(self, episodes: int) -> NDArray[Any]:
        """Those of the first episodes: indices, or a vector in each row."""
        blocks = range(-(-episodes // _CONTEXT_BLOCK))
        return np.concatenate([np.array(self._contexts(block)) for block in blocks])[:episodes]

    def advance(self, row: Floats) -> tuple[Context, Samples, Floats]:
        """`step` for long runs: fill `row`, and return the context, samples and occupancy.

        The next episode overwrites the occupancy.
        """
        context = self.context_of(self.episode + 1)
        plan = self._plan(context)
        samples = self._sample(self._evaluate(context, plan, row), plan.policy, self.episode + 1)
        self._learn(context, samples)
        return context, samples, self._occupancy

    def rehearse(self, context: Context, row: Floats | None = None) -> tuple[Plan, float, Floats]:
        """`peek` for many valid contexts: the agent's bare plan, its regret and its occupancy.

        The next call overwrites the occupancy. Any `row` is filled with the `COLUMNS`.
        """
        plan, row = self._plan(context), np.empty(len(COLUMNS)) if row is None else row
        self._evaluate(context, plan, row)
        return plan, row.item(0), self._occupancy

    def gap(self) -> float:
        """Deng's measure for the next episode: V* − V^π, averaged over contexts."""
        pairs = zip(self.env.contexts, self.env.context_probabilities.tolist(), strict=True)
        return float(sum(weight * self.rehearse(context)[1] for context, weight in pairs))

    def _contexts(self, block: int) -> tuple[Context, ...]:
        if block != self._block[0]:
            rng = np.random.default_rng([self._context_key, block])
            self._block = block, tuple(self.env.space.draw(rng, _CONTEXT_BLOCK))
        return self._block[1]

    def _plan(self, context: Context) -> Plan:
        if not self._foreign:
            return self.agent.plan(context, self.episode + 1)
        plan = self.agent.plan(copy.copy(context), self.episode + 1)
        return plans.checked(plan, self.env.prior, type(self.agent).__name__)

    def _evaluate(self, context: Context, plan: Plan, row: Floats) -> MDP:
        mdp, best = self.env.truth(context)
        reward, dynamics = plan.bonus or (self._zeros, self._zeros)
        score(
            *mdp.dynamics, mdp.pick, mdp.means, plan.policy, mdp.start_state, best,
            reward, dynamics, self._occupancy, row,
        )  # fmt: skip
        return mdp

    def _sample(self, mdp: MDP, policy: Floats, number: int) -> Samples:
        if not self.agent.rolls_in:
            return self._walk(mdp, policy, number, -1)
        samples = Samples.empty(self.env.horizon)
        sampling.roll_ins(
            *mdp.dynamics, mdp.pick, mdp.means, policy, mdp.start_state,
            self.env.prior.noisy, self.keys, number,
            samples.states, samples.actions, samples.rewards, samples.next_states,
        )  # fmt: skip
        return samples

    def _learn(self, context: Context, samples: Samples) -> None:
        if self._foreign:  # it may write into what it is given
            self.agent.update(copy.copy(context), samples.mapped(np.array))
        else:
            self.agent.update(context, samples)
        self.episode += 1

    def _walk(self, mdp: MDP, policy: Floats, number: int, probe: int) -> Samples:
        samples = Samples.empty(self.env.horizon if probe < 0 else probe + 1)
        sampling.walk(
            *mdp.dynamics, mdp.pick, mdp.means, policy, mdp.start_state,
            self.env.prior.noisy, self.keys, number, probe,
            samples.states, samples.actions, samples.rewards, samples.next_states,
        )  # fmt: skip
        return samples


def simulate(spec: RunSpec) -> Simulation:
    """The simulation that a spec describes."""
    agent = spec.agent
    return Simulation(spec.env.build(), agent.kind, spec.episodes, spec.seed, **agent.arguments())


def spent(rolls_in: bool, horizon: int) -> tuple[int, int]:
    """The trajectories and the environment steps that one episode costs."""
    return (horizon, horizon * (horizon + 1) // 2) if rolls_in else (1, horizon)
