"""One agent in one environment, episode by episode, with exact regret."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cmdp_core.agents.base import Agent, Plan, stack_plans
from cmdp_core.agents.explanation import Explanation
from cmdp_core.agents.linear_ii import roll_in
from cmdp_core.agents.registry import BUILT_IN_AGENTS
from cmdp_core.common.arrays import Floats, Ints, frozen
from cmdp_core.common.errors import InputError, shown
from cmdp_core.envs.contexts import Batch, Context, Contexts
from cmdp_core.envs.environment import Environment
from cmdp_core.mdp.model import NO_BONUS
from cmdp_core.mdp.sampling import Samples, follow
from cmdp_core.runs import plans
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.order import BLOCK, HOSTILE, RANDOM, FixedOrder, HostileOrder
from cmdp_core.runs.scoring import COLUMNS, Scored, play, score_batch
from cmdp_core.runs.specs import EPISODES, SEED, RunConfig, RunSpec, resolve

_MOST_SAMPLES = 1_000_000  # sampled at a time
_FIRST = np.zeros(1, np.int64)


@dataclass(frozen=True)
class Episode:
    """One episode. It is read-only, and later ones never change it.

    Attributes:
        number: Its place in the run, from 1.
        context: An index, or a vector [d] where contexts are continuous.
        regret: V* − V^π in the true MDP of that context.
        plan: The policy π [H, S, A], with its `q`, `bonus` and `model`.
        samples: The transitions that the agent stored, one for each step.
        trajectories: What was sampled to get those: one trajectory, or Model II's H roll-ins.
        explanation: What the app shows of the plan. Its form may change.
    """

    number: int
    context: Context
    regret: float
    plan: Plan
    samples: Samples
    trajectories: tuple[Samples, ...]
    explanation: Explanation = field(default_factory=Explanation)


class Simulation:
    """An agent that learns in an environment, one `step` at a time.

    Args:
        env: The world, as from `make_env`.
        agent: A name, or a subclass of `Agent`.
        episodes: How many are planned. The papers' bonuses depend on that number.
        seed: Draws the contexts, transitions, noise and ties. Agents with the same seed meet the
            same contexts, unless their order is hostile.
        order: How contexts arrive: "random", "drift", "hostile", or a sequence that is repeated.
        **parameters: The settings of the agent and its oracle; docs/parameters.md lists them.

    Raises:
        InputError: If a setting is not allowed, or the agent cannot work in this world.
    """

    def __init__(
        self,
        env: Environment,
        agent: str | type[Agent],
        episodes: int = EPISODES.default,
        seed: int = SEED.default,
        *,
        order: Any = RANDOM,
        **parameters: Any,
    ) -> None:
        if not isinstance(env, Environment):
            raise InputError(
                f"env = {shown(env)} is not an environment: make one with make_env.", "env"
            )
        config = RunConfig(EnvSpec.around(env), agent, {}, parameters, episodes, seed, order)
        self.spec = spec = resolve(config)
        spec.check()
        self.env, self.episodes, self.seed = env, spec.episodes, spec.seed
        self.episode = 0  # how many have been played
        # The first two streams of a seed are those that build a world.
        streams = np.random.SeedSequence(self.seed).spawn(7)[2:]
        context_key, agent_key, *sampling_keys = (
            int(stream.generate_state(1, np.uint64)[0]) >> 1 for stream in streams
        )
        self.agent = spec.agent.make(env.prior, self.episodes, agent_key)
        # The keys of actions, transitions and reward noise; and how episodes are sampled.
        self.draws: Any = tuple(sampling_keys), env.prior.noisy, bool(self.agent.rolls_in)
        # A plug-in's own plans are checked. It may keep or change its samples, so it gets copies.
        own_agent, oracle = spec.agent.kind not in BUILT_IN_AGENTS, spec.agent.oracle
        self._checks_plans = own_agent and not self.agent.takes_batches
        self._gives_copies = own_agent or bool(oracle and oracle.plugin)
        self._samples, self._occupancy = Samples.empty(env.horizon), np.empty(env.size.cells)
        hostile = spec.order == HOSTILE
        self._hostile = HostileOrder(env.space) if hostile else None
        self._order = self._hostile or FixedOrder(spec.order, env.space, context_key, self.episodes)
        self._worst: tuple[int, Plan] | None = None  # an episode, and its hostile context's plan
        count = env.size.contexts
        self._meets_most_contexts = bool(count and (hostile or count <= self.episodes))
        self._announced = 0  # episodes whose contexts the agent has been told to expect

    def step(self) -> Episode:
        """Play the next episode, and let the agent learn from it.

        Returns:
            The `Episode`, with its `context`, `regret`, `plan` and `samples`.

        Raises:
            InputError: If all planned episodes have been played.
        """
        if self.episode >= self.episodes:
            raise InputError(
                f"All {self.episodes:,} planned episodes have been played. The bonuses depend on "
                "that number, so start a new Simulation with more episodes.",
                "episodes",
            )
        episode = self.preview()
        self.learn(self.context_of(episode.number), episode.samples.mapped(np.array))
        return episode

    def peek(self, context: Context) -> Plan:
        """Ask what the agent would do now in a context. The run is unchanged.

        Args:
            context: An index, or a vector [d] where contexts are continuous.

        Returns:
            A read-only `Plan`, whose `policy`, `q` and two bonuses are each [H, S, A].

        Raises:
            InputError: If the world has no such context.
        """
        context = self.env.prior.check(context)
        return plans.finished(self.plan(context), self.agent.details(context, self.episode + 1))

    def copy(self) -> Self:
        """Return an independent checkpoint, from which the run goes on as it would here."""
        return copy.deepcopy(self, {id(self._worst): self._worst})

    __copy__ = copy

    # Looking at the run without changing it

    def preview(self, context: Context | None = None) -> Episode:
        """Return the episode that `step` would play, in its own context or in this one."""
        number, row = self.episode + 1, np.empty((1, len(COLUMNS)))
        context = self.context_of(number) if context is None else context
        plan, samples = self.plan(context), Samples.empty(self.env.horizon)
        self._play(context, plan, _FIRST, _FIRST, row, samples)
        samples = samples.mapped(frozen)
        roll_ins = self.trajectories(context, plan) if self.agent.rolls_in else ()
        return Episode(
            number,
            context if isinstance(context, int) else frozen(context),
            row.item(0),
            plans.finished(plan, self.agent.details(context, number)),
            samples,
            tuple(trajectory.mapped(frozen) for trajectory in roll_ins) or (samples,),
            self.agent.explain_plan(context, number),
        )

    def explain(self, context: Context) -> tuple[Plan, Explanation]:
        """Return what `peek` does, with the agent's explanation of that plan."""
        context = self.env.prior.check(context)
        return self.peek(context), self.agent.explain_plan(context, self.episode + 1)

    def trajectories(self, context: Context, plan: Plan) -> tuple[Samples, ...]:
        """Return what the next episode would sample with a plan: a trajectory, or H roll-ins."""
        mdp, (keys, noisy, rolls_in) = self.env.truth(context).mdp, self.draws
        world = *mdp.dynamics, mdp.pick, mdp.means.ravel(), mdp.start_state, noisy, keys
        policy, episode = plan.policy.ravel(), self.episode + 1
        if not rolls_in:
            whole = Samples.empty(mdp.horizon)
            follow(world, policy, episode, 0, 0, mdp.horizon, whole[:])
            return (whole,)
        roll_ins = tuple(Samples.empty(h + 1) for h in range(mdp.horizon))
        for h, trajectory in enumerate(roll_ins):
            roll_in(world, policy, episode, h, trajectory[:])
        return roll_ins

    def plan(self, context: Contexts) -> Plan:
        """Return the agent's plan in a valid context or a batch, just as the agent made it."""
        if self.episode >= self._announced:
            self._announce()
        agent, episode = self.agent, self.episode + 1
        if agent.takes_batches:
            return agent.plan(context, episode)  # type: ignore[arg-type]
        if isinstance(context, Batch):
            return stack_plans(list(map(self.plan, context.contexts)))
        if self._checks_plans:
            plan = agent.plan(copy.copy(context), episode)
            return plans.checked(plan, self.env.prior, type(agent).__name__)
        return agent.plan(context, episode)

    def survey(self, batch: Batch) -> Scored:
        """Return the agent's plans in a batch of contexts, with their occupancies and regrets."""
        return score_batch(self.env.truth(batch), self.plan(batch))

    def regrets(self, batches: Sequence[Batch]) -> Floats:
        """Return the regret of the agent's present plan in each context of some batches."""
        return np.concatenate([self.survey(batch).regrets for batch in batches])

    def gap(self, contexts: Sequence[Context] = ()) -> float:
        """Return Deng's gap for the next episode: V* − V^π, averaged over all contexts or these."""
        if len(contexts):
            return float(self.regrets(self.env.prior.in_batches(contexts)).mean())
        return float(self.env.context_probabilities @ self.regrets(self.env.prior.batches))

    def context_of(self, episode: int) -> Context:
        """Return the context of an episode, from 1. A hostile order knows none past the next."""
        if self._hostile:
            self._choose_hostile(self._hostile, episode)
        return self._order.context_of(episode)

    def contexts_between(self, first: int, last: int) -> NDArray[Any]:
        """Return the contexts of the episodes after `first` up to `last`: indices, or vectors."""
        if self._hostile:
            self._choose_hostile(self._hostile, last)
        return self._order.between(first, last)

    # Playing without building an `Episode`, for long runs

    def advance(self, rows: Floats) -> tuple[Context, Samples, Floats]:
        """Play one episode into the first of some rows of `COLUMNS`.

        Return its context, samples and flattened occupancy. The next episode overwrites them.
        """
        number, samples = self.episode + 1, self._samples
        context, worst = self.context_of(number), self._worst
        plan = worst[1] if worst and worst[0] == number else self.plan(context)
        self._play(context, plan, _FIRST, _FIRST, rows, samples)
        self.learn(context, samples)
        return context, samples, self._occupancy

    def batchable_episodes(self, most: int) -> int:
        """Return how many of the next episodes, up to `most`, `advance_many` would play at once."""
        count = self.agent.episodes_with_same_plans(self.episode + 1)
        if count == 1 or not self._meets_most_contexts:
            return 1
        return min(count, most, _MOST_SAMPLES // self.env.horizon)

    def advance_many(self, rows: Floats) -> int:
        """Play into `rows` for as long as the agent's plans stay the same, and return how many.

        Those episodes are planned and scored once for each context, a batch at a time.
        """
        prior, count = self.env.prior, self.batchable_episodes(len(rows))
        if count == 1:
            self.advance(rows)
            return 1
        contexts = self.contexts_between(self.episode, self.episode + count)
        samples = Samples.empty(count * prior.horizon)
        order = np.argsort(contexts.astype(np.uint16), kind="stable")  # a radix sort
        in_order, width = contexts.take(order), len(prior.batches[0])
        ends = np.searchsorted(in_order, np.arange(len(prior.batches) + 1) * width).tolist()
        for batch, (low, high) in zip(prior.batches, pairwise(ends), strict=True):
            if low < high:
                places = in_order[low:high] - batch.contexts[0]
                self._play(batch, self.plan(batch), places, order[low:high], rows, samples)
        self.agent.update_many(contexts, samples.mapped(lambda each: each.reshape(count, -1)))
        self.episode += count
        return count

    def learn(self, context: Context, samples: Samples) -> None:
        """Hand the agent the samples of the next episode."""
        if self._gives_copies:
            context, samples = copy.copy(context), samples.mapped(np.array)
        self.agent.update(context, samples)
        self.episode += 1

    def _choose_hostile(self, order: HostileOrder, episode: int) -> None:
        """Choose the next episode's context against the agent, if `episode` needs that."""
        coming = self.episode + 1
        if order.chosen >= min(episode, coming):
            return
        batches = self.env.prior.batches
        surveys = [self.survey(batch) for batch in batches]
        regrets = np.concatenate([found.regrets for found in surveys])
        count = min(self.agent.episodes_with_same_plans(coming), self.episodes + 1 - coming)
        batch, place = divmod(order.serve(regrets, max(count, 1)), len(batches[0]))
        self._worst = coming, surveys[batch].plan.of_context(place)

    def _announce(self) -> None:
        """Tell the agent which contexts are coming, so that it can plan them in batches."""
        prior, first = self.env.prior, self.episode
        self._announced = self.episodes + 1
        if not self.agent.takes_batches or first >= self.episodes:
            return
        if self._meets_most_contexts or self._hostile:
            self.agent.expect_contexts(prior.batches)
            return
        self._announced = min(first + BLOCK, self.episodes)
        coming = [self.context_of(episode + 1) for episode in range(first, self._announced)]
        if prior.n_contexts:
            met = set(self.contexts_between(0, first).tolist()) if first else set()
            coming = [context for context in dict.fromkeys(coming) if context not in met]
        self.agent.expect_contexts(prior.in_batches(coming))

    def _play(
        self, contexts: Contexts, plan: Plan, places: Ints, at: Ints, rows: Floats, samples: Samples
    ) -> None:
        """Score and sample the coming episodes, as `scoring.play` describes."""
        truth, (b_r, b_p) = self.env.truth(contexts), plan.bonus or NO_BONUS
        tables, first = (plan.policy.ravel(), b_r.ravel(), b_p.ravel()), self.episode + 1
        play(truth.arrays, tables, self.draws, first, places, at, self._occupancy, rows, samples[:])


def simulate(spec: RunSpec) -> Simulation:
    """Return a new simulation of a resolved run."""
    env, agent = spec.env.build(), spec.agent
    return Simulation(
        env, agent.kind, spec.episodes, spec.seed, order=spec.order, **agent.arguments()
    )


def episode_cost(rolls_in: bool, horizon: int) -> tuple[int, int]:
    """Return the trajectories and the environment steps that one episode costs."""
    return (horizon, horizon * (horizon + 1) // 2) if rolls_in else (1, horizon)
