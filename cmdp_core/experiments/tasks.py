"""One run of an experiment, and a queue that learns how long such runs take."""

import time
from collections import Counter, deque
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.agents.gram import Gram
from cmdp_core.agents.registry import ALGORITHMS
from cmdp_core.common.errors import InputError, describe, shown
from cmdp_core.common.pace import Progress, TooLong
from cmdp_core.experiments.config import Task
from cmdp_core.experiments.records import Record
from cmdp_core.mdp import fits
from cmdp_core.runs.causes import split
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.full_run import play_out
from cmdp_core.runs.playthrough import recorded_episodes
from cmdp_core.runs.simulation import Simulation, episode_cost, simulate
from cmdp_core.runs.unlimited import unlimited_regret

BATCH_SECONDS = 0.25
MOST_IN_BATCH = 100
_loaded: set[tuple[Any, ...]] = set()  # the kinds of agent whose kernels this process has loaded


class Failure(NamedTuple):
    """A run that raised. `task` is its index, and the message names the run and the line."""

    task: int
    message: str
    too_long: bool = False


Outcome = Record | Failure
Timed = tuple[Outcome, float]  # with the processor seconds that the whole task took


def run_task(task: Task, progress: Progress | None = None) -> Record:
    """Run one task to its end. The record's time leaves out the measuring of any gap."""
    run = task.run
    sim, start = simulate(run), time.thread_time()
    played = play_out(sim, split=task.split, progress=None if task.gap else progress)
    seconds, regret = time.thread_time() - start, played.rows[:, 0]
    gaps = play_out(simulate(run), gap=task.gap, progress=progress).gaps if task.gap else None
    unlearned = split(regret, played.greedy_regrets)[0] if task.split and run.agent.oracle else None
    at = recorded_episodes(sim.episodes)[-1 if task.trial else 0 :]
    trajectories, steps = episode_cost(sim.agent.rolls_in, sim.env.horizon)
    return Record(
        index=task.index,
        label=task.label,
        agent=run.agent.name,
        seed=run.seed,
        point=dict(task.point),
        horizon=sim.env.horizon,
        trajectories=trajectories,
        steps=steps,
        at=at.tolist(),
        regret=np.cumsum(regret)[at - 1].tolist(),
        gap=None if gaps is None else (np.cumsum(gaps)[at - 1] / at).tolist(),
        seconds=seconds,
        env=task.world,
        scale=sim.env.reward_scale,
        unlearned=None if unlearned is None else np.cumsum(unlearned)[at - 1].tolist(),
        unlimited=unlimited_regret(run) if task.split and task.point else None,
        tuned=dict(task.tuned),
        env_settings=run.env.values(),
        agent_settings=run.agent.values(),
    )


def attempt(task: Task, progress: Progress | None = None) -> Timed:
    """Run one task, and return a `Failure` if it raises, so that the other runs go on."""
    start = time.thread_time()
    try:
        _load_kernels(task)
        start = time.thread_time()
        return run_task(task, progress), time.thread_time() - start
    except Exception as error:
        where = [f"agent {shown(task.label)}", f"seed {task.run.seed}"]
        where += [f"world {shown(task.world)}"] if task.world else []
        where += [f"{key} = {shown(value)}" for key, value in {**task.point, **task.tuned}.items()]
        fault = str(error) if isinstance(error, InputError) else describe(error)
        message = f"The run of {', '.join(where)} failed: {fault}"
        return Failure(task.index, message, isinstance(error, TooLong)), time.thread_time() - start


def _load_kernels(task: Task) -> None:
    """Play two episodes of a new kind of agent, so that no run's time includes compiling."""
    run = task.run
    if (kind := run.agent.key[:2]) not in _loaded:
        sim = simulate(run)
        for _ in range(min(run.episodes, 2)):
            sim.step()
        _loaded.add(kind)


def warm_up() -> None:
    """Compile the algorithms' kernels for a fitted class and for a list, or load them."""
    for env in (EnvSpec.of(name).build() for name in ("sailing", "riverswim")):
        for agent in ALGORITHMS:
            play_out(Simulation(env, agent, 30), split=True)


def warm_up_regressions() -> None:
    """Compile only the kernels of least squares, which take long and which a run meets last."""
    fits.ridge(np.array([[0, 1]]), np.ones((1, 2)), np.ones(1), np.ones(1), size=2)
    features, _ = EnvSpec.of("sailing").build().prior.feature_layout("linear-ii")
    Gram(1, features).solve(features, 1.0)


class Queue:
    """Tasks that wait for a worker, and an estimate of the time that they will take.

    A run is expected to last as long as the finished runs that are most like it. `later` are
    tasks that will be added, and that count towards the estimate already.
    """

    def __init__(self, tasks: Iterable[Task], later: Iterable[Task] = ()) -> None:
        self.waiting = deque(tasks)
        self._unfinished = Counter(task.contest for task in (*self.waiting, *later))
        # The number and total seconds of finished runs: by kind, by its first two parts, and all.
        self._measured: dict[tuple[Hashable, ...], tuple[int, float]] = {}

    def __len__(self) -> int:
        return len(self.waiting)

    def take_batch(self) -> list[Task]:
        """Remove and return the next tasks, as many as are worth sending to a worker together."""
        batch: list[Task] = []
        seconds = 0.0
        while self.waiting and len(batch) < MOST_IN_BATCH:
            kind = self.waiting[0].contest
            seconds += self._expected_seconds(kind) if kind[:2] in self._measured else BATCH_SECONDS
            if batch and seconds > BATCH_SECONDS:
                break
            batch.append(self.waiting.popleft())
        return batch

    def put_first(self, tasks: Sequence[Task]) -> None:
        """Put tasks at the head of the queue, in their order."""
        self.waiting.extendleft(reversed(tasks))

    def add_again(self, tasks: Sequence[Task]) -> None:
        """Put finished tasks at the end of the queue, for another attempt."""
        self.waiting.extend(tasks)
        self._unfinished.update(task.contest for task in tasks)

    def note_finished(self, task: Task, seconds: float) -> None:
        """Learn from the time that a finished task took."""
        kind = task.contest
        self._unfinished[kind] -= 1
        for prefix in {kind, kind[:2], ()}:
            count, total = self._measured.get(prefix, (0, 0.0))
            self._measured[prefix] = count + 1, total + seconds

    @property
    def seconds_left(self) -> float | None:
        """The time that the unfinished tasks need on one core, or None until one has finished."""
        if not self._measured:
            return None
        unfinished = list(self._unfinished.items())  # a copy, since another thread may add to it
        return sum(count * self._expected_seconds(kind) for kind, count in unfinished)

    def _expected_seconds(self, kind: tuple[Hashable, ...]) -> float:
        measured = self._measured
        count, total = measured.get(kind) or measured.get(kind[:2]) or measured[()]
        return total / count + 1e-3
