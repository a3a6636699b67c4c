"""A run that can be watched: it grows on demand, and any episode can be rebuilt exactly."""

import copy
import threading
import time
from bisect import bisect_right
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from cmdp_core.agents.base import Agent
from cmdp_core.agents.greedy import Greedy
from cmdp_core.agents.uniform import Uniform
from cmdp_core.common.arrays import Floats, Ints, kernel
from cmdp_core.common.bins import state_bins, step_bins
from cmdp_core.common.cache import weigh
from cmdp_core.common.errors import InputError
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.prior import Prior
from cmdp_core.envs.single_policy import affordable, best_single_policy
from cmdp_core.oracles.neural import Neural
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.scoring import COLUMNS
from cmdp_core.runs.simulation import Simulation, simulate
from cmdp_core.runs.specs import RunSpec

SINGLE = "single"  # among the rivals, the best single policy
CHECKPOINT_BYTES = 12 * 2**20


def baselines(spec: RunSpec) -> list[AgentSpec]:
    """Greedy with the learner's own class, where that is quick to fit, and the uniform policy."""
    agent, found = spec.agent, []
    same = {k: v for k, v in agent.arguments().items() if k in ("oracle", "resolution", "growth")}
    for values in (same, {}) if agent.oracle and not agent.oracle.plugin else ({},):
        with suppress(InputError):
            greedy = AgentSpec.of(Greedy, spec.env, values)
            if greedy.oracle and not greedy.oracle.plugin and greedy.oracle.kind is not Neural:
                greedy.check(spec.env.size)
                found.append(greedy)
                break
    return [one for one in (*found, AgentSpec.of(Uniform, spec.env)) if one.kind is not agent.kind]


@kernel
def _tally(
    occupancy: Floats, states: Ints, actions: Ints, step_bin: Ints, state_bin: Ints, out: Floats
) -> None:
    for h in range(len(states)):
        out[1, step_bin[h], state_bin[states[h]], actions[h]] += 1
        for s in range(occupancy.shape[1]):
            for a in range(occupancy.shape[2]):
                out[0, step_bin[h], state_bin[s], a] += occupancy[h, s, a]


@dataclass
class Moment:
    """A simulation between two episodes, with the sums of what it has played.

    A tally is [occupancy or visits, step bin, state bin, action], per context. The contexts of
    a continuous space share one.
    """

    sim: Simulation
    tallies: dict[Hashable, Floats] = field(default_factory=dict)

    def copy(self) -> "Moment":
        """An independent one."""
        return Moment(self.sim.copy(), copy.deepcopy(self.tallies))


class Tape:
    """A learner beside the baselines. Hold `lock` while using it, since viewers share it.

    A deadline is in `time.thread_time`, so that a busy server does not cut its replies short.
    """

    def __init__(
        self, spec: RunSpec, watcher: Callable[[Simulation], None] | None = None, thrift: float = 1
    ) -> None:
        """`watcher` sees the simulation once before each episode, in order.

        `thrift` divides the memory for checkpoints.
        """
        self._watcher, self._room = watcher, CHECKPOINT_BYTES / thrift
        self.spec, self.lock = spec, threading.RLock()
        self._head = Moment(simulate(spec))
        self.env = env = self._head.sim.env
        self.agent: type[Agent] = spec.agent.kind
        self.step_bins = step_bins(env.horizon)
        self.state_bins = state_bins(env.n_states)
        self.rows = np.zeros((spec.episodes, len(COLUMNS)))
        self._rivals = {
            agent.name: simulate(replace(spec, agent=agent)) for agent in baselines(spec)
        }
        self.rival_regret = {name: np.zeros(spec.episodes) for name in self._rivals}
        self._uniform: dict[int, float] = {}
        self._singles: dict[Hashable, float] = {}
        self._single = (
            best_single_policy(env).policy if affordable(env) and env.contexts[1:] else None
        )
        if self._single is not None:
            self.rival_regret[SINGLE] = np.zeros(spec.episodes)
        self._checkpoints = [self._head.copy()]
        self._interval = max(50, spec.episodes // 100)
        self._checkpoint_bytes = self._head_bytes = 0
        self._weighed: set[int] = set()  # checkpoints share old estimates, which count once
        self._cursor: Moment | None = None
        self._scratch = np.empty(len(COLUMNS))

    @property
    def reached(self) -> int:
        """The episodes whose rows are known."""
        return self._head.sim.episode

    @property
    def bytes(self) -> int:
        """Roughly its memory."""
        rows = self.reached * 8 * (len(COLUMNS) + len(self.rival_regret))
        return rows + self._checkpoint_bytes + 3 * self._head_bytes

    def extend(self, episodes: int, deadline: float = np.inf) -> bool:
        """Play until that many rows are known. False if the clock passes `deadline` first."""
        head = self._head
        while head.sim.episode < episodes:
            index = head.sim.episode
            if self._watcher:
                self._watcher(head.sim)
            context = self._play(head, self.rows[index])
            for name in self._rivals:
                self.rival_regret[name][index] = self._rival(name, context)
            if self._single is not None:
                self.rival_regret[SINGLE][index] = self._single_regret(self._single, context)
            if (index + 1) % self._interval == 0:
                self._keep_checkpoint()
            if time.thread_time() > deadline:
                break
        return head.sim.episode >= episodes

    def before(self, episode: int, deadline: float = np.inf) -> Moment | None:
        """The moment before `episode`, valid until the next call; None if time ran out first.

        Work done before a deadline is kept, so calling again gets further.
        """
        played = episode - 1
        if self.reached <= played:
            return self._head if self.extend(played, deadline) else None
        at = bisect_right(self._checkpoints, played, key=lambda moment: moment.sim.episode)
        nearest, cursor = self._checkpoints[at - 1], self._cursor
        # Copying a checkpoint costs about as much as twenty episodes.
        if cursor is None or not nearest.sim.episode - 20 <= cursor.sim.episode <= played:
            cursor = self._cursor = nearest.copy()
        while cursor.sim.episode < played:
            self._play(cursor, self._scratch)
            if time.thread_time() > deadline:
                break
        return cursor if cursor.sim.episode == played else None

    def tally(self, moment: Moment, context: Context) -> Floats:
        """The sums of a context up to a moment."""
        key = context if isinstance(context, int) else None
        if key not in moment.tallies:
            shape = (2, len(self.step_bins), len(self.state_bins), self.env.n_actions)
            moment.tallies[key] = np.zeros(shape)
        return moment.tallies[key]

    def _play(self, moment: Moment, row: Floats) -> Context:
        context, samples, occupancy = moment.sim.advance(row)
        bins = self.step_bins.index, self.state_bins.index
        _tally(occupancy, samples.states, samples.actions, *bins, self.tally(moment, context))
        return context

    def _rival(self, name: str, context: Context) -> float:
        """A baseline's regret in the next episode. Uniform's depends on the context alone."""
        rival, row = self._rivals[name], self._scratch
        if name != "uniform" or not isinstance(context, int):
            rival.advance(row)
            return float(row[0])
        if context not in self._uniform:
            self._uniform[context] = rival.rehearse(context)[1]
        return self._uniform[context]

    def _single_regret(self, policy: Floats, context: Context) -> float:
        key = context if isinstance(context, int) else None
        if key is None or key not in self._singles:
            mdp, best = self.env.truth(context)
            self._singles[key] = max(best - mdp.evaluate(policy), 0)
        return self._singles[key]

    def _keep_checkpoint(self) -> None:
        self._checkpoints.append(self._head.copy())
        added = self._weigh(self._checkpoints[-1:])
        self._checkpoint_bytes, self._head_bytes = self._checkpoint_bytes + added, added
        while len(self._checkpoints) > 2 and self._checkpoint_bytes > self._room:
            self._interval *= 2
            self._checkpoints, self._weighed = self._checkpoints[::2], set()
            self._checkpoint_bytes = self._weigh(self._checkpoints)

    def _weigh(self, moments: list[Moment]) -> int:
        return sum(weigh(moment, (Environment, Prior), self._weighed) for moment in moments)
