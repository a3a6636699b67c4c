"""A run that can be watched: it grows on demand, and any episode can be rebuilt exactly."""

import copy
import threading
import time
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cmdp_core.agents.greedy import Greedy
from cmdp_core.agents.uniform import Uniform
from cmdp_core.common.arrays import Floats, Ints, in_place_kernel
from cmdp_core.common.bins import state_bins, step_bins
from cmdp_core.common.cache import weigh
from cmdp_core.common.errors import InputError
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.prior import Prior
from cmdp_core.envs.single_policy import affordable, best_single_policy
from cmdp_core.mdp.sampling import Samples
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.causes import split
from cmdp_core.runs.diagnosis import Diagnosis, diagnosis_of
from cmdp_core.runs.order import HOSTILE
from cmdp_core.runs.playthrough import Playthrough
from cmdp_core.runs.scoring import COLUMNS, regret_of
from cmdp_core.runs.simulation import Simulation, simulate
from cmdp_core.runs.specs import RunSpec

SINGLE = "single"  # among the baselines, the best single policy
CHECKPOINT_BYTES = 12 * 2**20
_BASELINE_LEAD = 2000  # episodes that a baseline may play in one go
_MARK_SECONDS = 0.2


def baselines(spec: RunSpec) -> list[AgentSpec]:
    """Return the baselines of a run: greedy, with the learner's class if quick, and uniform."""
    agent, found = spec.agent, []
    same = {
        k: v for k, v in agent.arguments().items() if k == "oracle" or k in agent.oracle_specs()
    }
    for values in (same, {}) if agent.oracle else ({},):
        with suppress(InputError):
            greedy = AgentSpec.of(Greedy, spec.env, values)
            if greedy.oracle and greedy.oracle.kind.quick and greedy.oracle.kind.family:
                greedy.check(spec.env.size)
                found.append(greedy)
                break
    return [one for one in (*found, AgentSpec.of(Uniform, spec.env)) if one.kind is not agent.kind]


@in_place_kernel
def _tally(
    occupancy: Floats, states: Ints, actions: Ints, step_bin: Ints, state_bin: Ints, out: Floats
) -> None:
    for h in range(len(states)):
        out[1, step_bin[h], state_bin[states[h]], actions[h]] += 1
        for s in range(occupancy.shape[1]):
            for a in range(occupancy.shape[2]):
                out[0, step_bin[h], state_bin[s], a] += occupancy[h, s, a]


@dataclass
class Checkpoint:
    """A simulation between two episodes, with the sums of what it has played.

    A tally is [occupancy or visits, step bin, state bin, action], per context. The contexts of
    a continuous space share one.
    """

    sim: Simulation
    tallies: dict[Hashable, Floats] = field(default_factory=dict)

    def copy(self) -> "Checkpoint":
        """Return an independent copy of the checkpoint."""
        return Checkpoint(self.sim.copy(), copy.deepcopy(self.tallies))


class RunHistory:
    """A learner beside the baselines. Hold `lock` while using it, since viewers share it.

    A deadline is in `time.thread_time`, so that a busy server does not cut its replies short.
    """

    def __init__(
        self,
        spec: RunSpec,
        watcher: Callable[[Simulation, float], None] | None = None,
        checkpoint_bytes: int = CHECKPOINT_BYTES,
    ) -> None:
        """Set up the learner and the baselines.

        Args:
            spec: The run.
            watcher: Is given the simulation before each episode, and the seconds taken so far.
            checkpoint_bytes: The memory for checkpoints.
        """
        self._watcher, self._room = watcher, checkpoint_bytes
        self.seconds = 0.0  # that its episodes have taken
        self._marks = deque([(0, 0.0)], maxlen=30)  # the latest episodes reached, and those seconds
        self.spec, self.lock = spec, threading.RLock()
        self._head = Checkpoint(simulate(spec))
        self.env = env = self._head.sim.env
        self.rolls_in = bool(self._head.sim.agent.rolls_in)
        self.step_bins = step_bins(env.horizon)
        self.state_bins = state_bins(env.n_states)
        self._learner = Playthrough(self._head.sim, split=True)
        self.rows = self._learner.rows
        self._baselines = {
            one.name: Playthrough(simulate(replace(spec, agent=one))) for one in baselines(spec)
        }
        self._fixed = {}  # policies that never change, and their regrets by context
        if uniform := self._baselines.pop(Uniform.name, None):
            self._fixed[Uniform.name] = uniform.sim.plan(env.contexts[0]).policy, dict[int, float]()
        if affordable(env) and env.contexts[1:]:
            self._fixed[SINGLE] = best_single_policy(env).policy, {}
        self.baseline_regret = {name: one.rows[:, 0] for name, one in self._baselines.items()}
        self.baseline_regret |= {name: np.zeros(spec.episodes) for name in self._fixed}
        self._checkpoints = [self._head.copy()]
        self._interval = max(125, spec.episodes // 100)
        self._checkpoint_bytes = self._head_bytes = 0
        self._weighed: set[int] = set()  # checkpoints share old estimates, which count once
        self._cursor: Checkpoint | None = None

    @property
    def reached(self) -> int:
        """The number of episodes whose rows are known."""
        return self._head.sim.episode

    @property
    def bytes(self) -> int:
        """Roughly the memory that the history holds."""
        rows = self.reached * 8 * (2 * len(COLUMNS) + len(self._fixed))
        return rows + self._checkpoint_bytes + 4 * self._head_bytes  # with the plans kept at hand

    @property
    def seconds_left(self) -> float:
        """The time that the rest of the run would take at its latest pace."""
        (first, then), (last, now) = self._marks[0], self._marks[-1]
        return (now - then) * (self.spec.episodes - last) / max(last - first, 1)

    def causes(self, episodes: int) -> tuple[Floats, Floats]:
        """Return the unlearned and the exploring part of the regret of the first episodes."""
        return split(self.rows[:episodes, 0], self._learner.greedy_regrets[:episodes])

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """The diagnosis of the whole run, which is first played to its end."""
        self.extend(episodes := self.spec.episodes)
        return diagnosis_of(self.spec, *self.causes(episodes))

    def extend(self, episodes: int, deadline: float = np.inf) -> bool:
        """Play until that many rows are known, and say whether that was done by `deadline`."""
        head, start = self._head, time.thread_time() - self.seconds
        played = self._learner.play(episodes, singly=True)
        for index in range(head.sim.episode, episodes):
            if self._watcher:
                self._watcher(head.sim, self.seconds)
            context, samples, occupancy = next(played)
            self._add_to_tally(head, context, samples, occupancy)
            for baseline in self._baselines.values():
                if baseline.sim.episode <= index:  # one stretch, which may take it far ahead
                    next(baseline.play(min(index + _BASELINE_LEAD, self.spec.episodes)))
            for name, (policy, known) in self._fixed.items():
                self.baseline_regret[name][index] = self._regret(policy, known, context)
            if (index + 1) % self._interval == 0:
                self._keep_checkpoint()
            self.seconds = (now := time.thread_time()) - start
            if self.seconds - self._marks[-1][1] > _MARK_SECONDS:
                self._marks.append((index + 1, self.seconds))
            if now > deadline:
                break
        return head.sim.episode >= episodes

    def before(self, episode: int, deadline: float = np.inf) -> Checkpoint | None:
        """Return the checkpoint before `episode`, or None if the clock passes `deadline` first.

        It is valid until the next call. Work done before a deadline is kept, so calling again
        gets further.
        """
        played = episode - 1
        if self.reached <= played:
            return self._head if self.extend(played, deadline) else None
        at = bisect_right(self._checkpoints, played, key=lambda checkpoint: checkpoint.sim.episode)
        nearest, cursor = self._checkpoints[at - 1], self._cursor
        # Copying a checkpoint costs about as much as twenty episodes.
        if cursor is None or not nearest.sim.episode - 20 <= cursor.sim.episode <= played:
            cursor = self._cursor = nearest.copy()
        for context, samples, occupancy in Playthrough(cursor.sim).play(played, singly=True):
            self._add_to_tally(cursor, context, samples, occupancy)
            if time.thread_time() > deadline:
                break
        return cursor if cursor.sim.episode == played else None

    def tally(self, checkpoint: Checkpoint, context: Context) -> Floats:
        """Return a context's sums up to a checkpoint: [occupancy or visits, step, state, A]."""
        key = context if isinstance(context, int) else None
        if key not in checkpoint.tallies:
            shape = (2, len(self.step_bins), len(self.state_bins), self.env.n_actions)
            checkpoint.tallies[key] = np.zeros(shape)
        return checkpoint.tallies[key]

    def _add_to_tally(
        self, checkpoint: Checkpoint, context: Context, samples: Samples, occupancy: Floats
    ) -> None:
        bins = self.step_bins.index, self.state_bins.index
        occupancy = occupancy.reshape(self.env.prior.shape)
        _tally(occupancy, samples.states, samples.actions, *bins, self.tally(checkpoint, context))

    def _regret(self, policy: Floats, known: dict[int, float], context: Context) -> float:
        """Return a fixed policy's regret. In a hostile order it meets its own worst context."""

        def lost(context: Context) -> float:
            return regret_of(policy, self.env.truth(context))

        key = -1 if self.spec.order == HOSTILE else context
        if not isinstance(key, int):
            return lost(context)
        if key not in known:
            known[key] = max(map(lost, self.env.contexts)) if key < 0 else lost(context)
        return known[key]

    def _keep_checkpoint(self) -> None:
        self._checkpoints.append(self._head.copy())
        added = self._weigh(self._checkpoints[-1:])
        self._checkpoint_bytes, self._head_bytes = self._checkpoint_bytes + added, added
        while len(self._checkpoints) > 2 and self._checkpoint_bytes > self._room:
            self._interval *= 2
            self._checkpoints, self._weighed = self._checkpoints[::2], set()
            self._checkpoint_bytes = self._weigh(self._checkpoints)

    def _weigh(self, checkpoints: list[Checkpoint]) -> int:
        return sum(
            weigh(checkpoint, (Environment, Prior), self._weighed) for checkpoint in checkpoints
        )
