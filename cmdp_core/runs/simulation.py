"""One agent in one environment, episode by episode, with exact regret."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from cmdp_core.agents.base import Agent, Plan, stack_plans
from cmdp_core.agents.explanation import Explanation
from cmdp_core.agents.registry import BUILT_IN_AGENTS
from cmdp_core.common.arrays import Floats, Ints, frozen
from cmdp_core.common.errors import InputError, shown
from cmdp_core.envs.contexts import Batch, Context, Contexts
from cmdp_core.envs.environment import Environment
from cmdp_core.mdp import sampling
from cmdp_core.mdp.model import NO_BONUS
from cmdp_core.mdp.sampling import Samples
from cmdp_core.runs import plans
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.order import BLOCK, HOSTILE, RANDOM, Served, check_order, schedule
from cmdp_core.runs.scoring import COLUMNS, Scored, play, score_batch
from cmdp_core.runs.specs import EPISODES, SEED, RunConfig, RunSpec, resolve

_MOST_SAMPLES = 1_000_000  # walked at a time
_FIRST = np.zeros(1, np.int64)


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
    Agents with the same `seed` meet the same contexts, unless their `order` is "hostile".
    """

    called = "Simulation"  # in messages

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
        order = parameters.pop("order", RANDOM)
        self.spec = resolve(
            RunConfig(EnvSpec.around(env), agent, {}, parameters, episodes, seed, order)
        )
        self.spec.check()
        self.episodes, self.seed, spec = self.spec.episodes, self.spec.seed, self.spec.agent
        self.episode = 0  # how many have been played
        # The first two streams of a seed are those of an instance.
        streams = np.random.SeedSequence(self.seed).spawn(7)[2:]
        keys = [int(stream.generate_state(1, np.uint64)[0]) >> 1 for stream in streams]
        self._context_key, learner_key = keys[:2]
        self.agent = spec.make(env.prior, self.episodes, learner_key)
        # The keys of actions, transitions and reward noise; and how episodes are walked.
        self.draws = np.array(keys[2:]), env.prior.noisy, bool(self.agent.rolls_in)
        # A plug-in's own `plan` and `update` are checked, and get copies.
        self._guarded = spec.kind not in BUILT_IN_AGENTS and not self.agent.takes_batches
        self._announced = 0  # episodes whose contexts the agent has been told to expect
        self.set_order(order)

    def set_order(self, order: Any) -> None:
        """Before the first episode: "random", "drift", "hostile" or a sequence of contexts."""
        if self.episode:
            raise InputError("The order cannot change once episodes have been played.", "order")
        env, order = self.env, check_order(order, self.env.size)
        self.spec, self._announced = replace(self.spec, order=order), 0
        self._block: tuple[int, tuple[Context, ...], NDArray[Any]] = (-1, (), np.empty(0))
        self._served = Served() if order == HOSTILE else None
        self._worst: tuple[int, Plan] | None = None  # the episode, and the plan that it was for
        fixed = RANDOM if self._served else order
        self._schedule = schedule(fixed, env.space, self._context_key, self.episodes)
        enough = np.inf if self._served else self.episodes
        self._meets_all_contexts = bool(
            env.size.contexts and env.size.contexts <= enough
        )  # or most

    def step(self) -> Episode:
        """Play the next episode."""
        self.check_unfinished()
        episode = self.preview()
        self.learn(self.context_of(episode.number), episode.samples.mapped(np.array))
        return episode

    def check_unfinished(self) -> None:
        """Refuse to go past the planned episodes."""
        if self.episode >= self.episodes:
            raise InputError(
                f"All {self.episodes:,} planned episodes have been played. The bonuses depend on "
                f"that number, so start a new {self.called} with more episodes.",
                "episodes",
            )

    def preview(self, context: Context | None = None) -> Episode:
        """The episode that `step` would play, in its own context or this. The run is unchanged."""
        number, row = self.episode + 1, np.empty(len(COLUMNS))
        context = self.context_of(number) if context is None else context
        plan = self.plan(context)
        samples = self._play_one(context, plan, row)[0].mapped(frozen)
        return Episode(
            number,
            context if isinstance(context, int) else frozen(context),
            float(row[0]),
            plans.finished(plan, self.agent.details(context, number)),
            samples,
            tuple(walk.mapped(frozen) for walk in self.walks(context, plan))
            if self.agent.rolls_in
            else (samples,),
            self.agent.explain_plan(context, number),
        )

    def peek(self, context: Context) -> Plan:
        """The plan that the agent would play now in `context`. The run is unchanged."""
        context = self.env.prior.check(context)
        return plans.finished(self.plan(context), self.agent.details(context, self.episode + 1))

    def explain(self, context: Context) -> tuple[Plan, Explanation]:
        """`peek`, with the agent's explanation of that plan."""
        context = self.env.prior.check(context)
        return self.peek(context), self.agent.explain_plan(context, self.episode + 1)

    def walks(self, context: Context, plan: Plan) -> tuple[Samples, ...]:
        """What the next episode walks with its plan: one trajectory, or H roll-ins."""
        mdp, (keys, noisy, rolls_in) = self.env.truth(context).mdp, self.draws
        arrays, walks = (*mdp.dynamics, mdp.pick, mdp.means, plan.policy.ravel()), []
        for probe in range(mdp.horizon) if rolls_in else [-1]:
            walks.append(Samples.empty(probe + 1 or mdp.horizon))
            sampling.walk(
                *arrays, mdp.start_state, noisy, keys, self.episode + 1, probe, *walks[-1]
            )
        return tuple(walks)

    def copy(self) -> "Simulation":
        """An independent checkpoint."""
        shared = self._block, self._worst, self._schedule
        return copy.deepcopy(self, {id(one): one for one in shared})

    __copy__ = copy

    def context_of(self, episode: int) -> Context:
        """The context of any episode, counted from 1. A hostile order knows only the next."""
        if self._served:
            return self.env.contexts[self._hostile(episode)[episode - 1]]
        block, place = divmod(episode - 1, BLOCK)
        return self._contexts(block)[1][place]

    def contexts_between(self, first: int, last: int) -> NDArray[Any]:
        """Those of the episodes after `first`, up to `last`: indices, or a vector in each row."""
        if self._served:
            places = np.array(self._hostile(last)[first:last], np.int64)
            return self.env.space.vectors[places] if self.env.space.continuous else places
        blocks = range(first // BLOCK, -(-last // BLOCK))
        every = np.concatenate([self._contexts(block)[2] for block in blocks])
        return every[first % BLOCK :][: last - first]

    def advance(self, row: Floats) -> tuple[Context, Samples, Floats]:
        """`step` for long runs: fill `row`, and return the context, samples and occupancy."""
        context = self.context_of(self.episode + 1)
        known = self._worst and self._worst[0] == self.episode + 1 and self._worst[1]
        samples, occupancy = self._play_one(context, known or self.plan(context), row)
        self.learn(context, samples)
        return context, samples, occupancy

    def coming_together(self, most: int) -> int:
        """How many episodes `advance_many` would play, given room for so many."""
        count = self.agent.episodes_with_same_plans(self.episode + 1)
        if count == 1 or not self._meets_all_contexts:
            return 1
        return min(count, most, _MOST_SAMPLES // self.env.horizon)

    def advance_many(self, rows: Floats) -> int:
        """Fill the first of `rows` or, while the agent's plans stay the same, more. Says how many.

        Those are planned and scored once for each context, a batch at a time.
        """
        prior, count = self.env.prior, self.coming_together(len(rows))
        if count == 1:
            self.advance(rows[0])
            return 1
        contexts = self.contexts_between(self.episode, self.episode + count)
        samples = Samples.empty((count, prior.horizon))
        order = np.argsort(contexts.astype(np.uint16), kind="stable")  # a radix sort
        in_order, width = contexts.take(order), len(prior.batches[0])
        ends = np.searchsorted(in_order, np.arange(len(prior.batches) + 1) * width).tolist()
        for batch, (low, high) in zip(prior.batches, pairwise(ends), strict=True):
            if low < high:
                places = in_order[low:high] - batch.contexts[0]
                self._play(batch, self.plan(batch), places, order[low:high], rows, samples)
        self.agent.update_many(contexts, samples)
        self.episode += count
        return count

    def plan(self, context: Contexts) -> Plan:
        """`peek` without its checks and finish: the agent's bare plan in a context or a batch."""
        if self.episode >= self._announced:
            self._announce()
        agent: Any = self.agent
        if isinstance(context, Batch) and not agent.takes_batches:
            return stack_plans(list(map(self.plan, context.contexts)))
        if self._guarded:
            plan = agent.plan(copy.copy(context), self.episode + 1)
            return plans.checked(plan, self.env.prior, type(agent).__name__)
        return cast(Plan, agent.plan(context, self.episode + 1))

    def learn(self, context: Context, samples: Samples) -> None:
        """Hand the agent the next episode."""
        if self._guarded:  # it may write into what it is given
            context, samples = copy.copy(context), samples.mapped(np.array)
        self.agent.update(context, samples)
        self.episode += 1

    def survey(self, batch: Batch) -> Scored:
        """The agent's plans in a batch of contexts, with their regrets. The run is unchanged."""
        return score_batch(self.env.truth(batch), self.plan(batch))

    def regrets(self, batches: Sequence[Batch]) -> Floats:
        """Of the agent's present plan in each of their contexts."""
        return np.concatenate([self.survey(batch).regrets for batch in batches])

    def gap(self, contexts: Sequence[Context] = ()) -> float:
        """Deng's measure for the next episode: V* − V^π, averaged over all contexts or these."""
        if len(contexts):
            return float(self.regrets(self.env.prior.in_batches(contexts)).mean())
        return float(self.env.context_probabilities @ self.regrets(self.env.prior.batches))

    # Under the names that a release gave them.

    foresee = preview

    def contexts_so_far(self, episodes: int) -> NDArray[Any]:
        return self.contexts_between(0, episodes)

    def rehearse(self, context: Context, row: Floats | None = None) -> tuple[Plan, float, Floats]:
        plan, row = self.plan(context), np.empty(len(COLUMNS)) if row is None else row
        occupancy = self._play_one(context, plan, row)[1]
        return plan, row.item(0), occupancy

    def _contexts(self, block: int) -> tuple[int, tuple[Context, ...], NDArray[Any]]:
        if block != self._block[0]:
            drawn = self._schedule(block)
            self._block = block, tuple(drawn), np.array(drawn)
        return self._block

    def _hostile(self, episodes: int) -> Sequence[int]:
        """The places of the contexts served, for at least so many episodes."""
        assert self._served
        places, coming = self._served.places, self.episode + 1
        if len(places) < min(episodes, coming):
            batches = self.env.prior.batches
            surveys = [self.survey(batch) for batch in batches]
            regrets = np.concatenate([found.regrets for found in surveys])
            count = min(self.agent.episodes_with_same_plans(coming), self.episodes + 1 - coming)
            batch, at = divmod(self._served.serve(regrets, max(count, 1)), len(batches[0]))
            self._worst = coming, surveys[batch].plan.of_context(at)
        if len(places) < episodes:
            raise InputError(
                f"A hostile order has not yet chosen the context of episode {episodes:,}.", "order"
            )
        return places

    def _announce(self) -> None:
        """Let the agent work on the coming contexts together. Its plans stay what they were."""
        prior, first = self.env.prior, self.episode
        self._announced = self.episodes + 1
        if not self.agent.takes_batches or first == self.episodes:
            return
        if self._meets_all_contexts or self._served:
            self.agent.expect_contexts(prior.batches)
            return
        self._announced = min(first + BLOCK, self.episodes)
        coming = [self.context_of(episode + 1) for episode in range(first, self._announced)]
        if prior.n_contexts:
            met = self.contexts_between(0, first).tolist() if first else ()
            coming = list(dict.fromkeys([*met, *coming]))[len(set(met)) :]
        self.agent.expect_contexts(prior.in_batches(coming))

    def _play_one(self, context: Context, plan: Plan, row: Floats) -> tuple[Samples, Floats]:
        samples = Samples.empty((1, self.env.horizon))
        occupancy = self._play(context, plan, _FIRST, _FIRST, row[None], samples)
        return Samples(samples[0][0], samples[1][0], samples[2][0], samples[3][0]), occupancy

    def _play(
        self, contexts: Contexts, plan: Plan, places: Ints, at: Ints, rows: Floats, samples: Samples
    ) -> Floats:
        """Returns the occupancy of the last episode."""
        (b_r, b_p), occupancy = plan.bonus or NO_BONUS, np.empty(self.env.prior.shape)
        tables, truth = (plan.policy.ravel(), b_r.ravel(), b_p.ravel()), self.env.truth(contexts)
        first = self.episode + 1
        play(truth.arrays, tables, self.draws, first, places, at, occupancy, rows, samples[:])
        return occupancy


def simulate(spec: RunSpec) -> Simulation:
    """The simulation that a spec describes."""
    agent = spec.agent
    sim = Simulation(spec.env.build(), agent.kind, spec.episodes, spec.seed, **agent.arguments())
    sim.set_order(spec.order)
    return sim


def spent(rolls_in: bool, horizon: int) -> tuple[int, int]:
    """The trajectories and the environment steps that one episode costs."""
    return (horizon, horizon * (horizon + 1) // 2) if rolls_in else (1, horizon)
