"""One run of an experiment, and a queue that learns how long such runs take."""

import time
from collections import Counter, deque
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.agents.registry import ALGORITHMS
from cmdp_core.common.errors import InputError, describe, shown
from cmdp_core.common.pace import Progress, TooLong
from cmdp_core.experiments.config import Task
from cmdp_core.experiments.results import Record
from cmdp_core.runs.causes import split
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.full_run import play_out, recorded_episodes
from cmdp_core.runs.simulation import Simulation, simulate, spent
from cmdp_core.runs.unlimited import unlimited_regret

BATCH_SECONDS, MOST_IN_BATCH = 0.25, 100
_warm: set[tuple[Any, ...]] = set()


class Failure(NamedTuple):
    """A run that raised. The message says which, and where."""

    task: int
    message: str
    too_long: bool = False


Outcome = Record | Failure
Timed = tuple[Outcome, float]  # with all the seconds that it took


def run_task(task: Task, progress: Progress | None = None) -> Record:
    """Run one task to its end. Its time is that of the run alone, without any gap."""
    run = task.run
    sim, start = simulate(run), time.thread_time()
    rows, _, _, trusting = play_out(sim, split=task.split, progress=None if task.gap else progress)
    seconds = time.thread_time() - start
    gaps = play_out(simulate(run), gap=task.gap, progress=progress).gaps if task.gap else None
    unlearned = split(rows[:, 0], trusting)[0] if task.split and run.agent.oracle else None
    at = recorded_episodes(sim.episodes)[-1 if task.trial else 0 :]
    trajectories, steps = spent(sim.agent.rolls_in, sim.env.horizon)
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
        regret=np.cumsum(rows[:, 0])[at - 1].tolist(),
        gap=None if gaps is None else (np.cumsum(gaps)[at - 1] / at).tolist(),
        seconds=seconds,
        env=task.world,
        scale=sim.env.reward_scale,
        unlearned=None if unlearned is None else np.cumsum(unlearned)[at - 1].tolist(),
        unlimited=unlimited_regret(run) if task.split and task.point else None,
        tuned=dict(task.tuned),
    )


def attempt(task: Task, progress: Progress | None = None) -> Timed:
    """A fault in one run does not stop the others."""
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
    """So that no run's time includes that."""
    run = task.run
    if (kind := run.agent.key[:2]) not in _warm:
        sim = simulate(run)
        for _ in range(min(run.episodes, 2)):
            sim.step()
        _warm.add(kind)


def warm_up(
    worlds: Sequence[str] = ("sailing", "riverswim"), agents: Sequence[str] = ALGORITHMS
) -> None:
    """Compile the kernels of these runs, or load them from the cache."""
    for env in (EnvSpec.of(name).build() for name in worlds):
        for agent in agents:
            play_out(Simulation(env, agent, 30), split=True)


class Queue:
    """Tasks that wait. A run is taken to last as long as the finished ones most like it."""

    def __init__(self, tasks: Iterable[Task], later: Iterable[Task] = ()) -> None:
        """The `later` ones count towards its time already."""
        self.waiting = deque(tasks)
        self._left = Counter(
            task.contest for task in (*self.waiting, *later)
        )  # also those under way
        self._measured: dict[tuple[Hashable, ...], tuple[int, float]] = {}  # by a kind's prefixes

    def __len__(self) -> int:
        return len(self.waiting)

    def take(self) -> list[Task]:
        """Neighbouring tasks that are worth sending to a worker together."""
        batch, load = list[Task](), 0.0
        while self.waiting and len(batch) < MOST_IN_BATCH:
            kind = self.waiting[0].contest
            load += self._seconds(kind) if kind[:2] in self._measured else BATCH_SECONDS
            if batch and load > BATCH_SECONDS:
                break
            batch.append(self.waiting.popleft())
        return batch

    def note(self, task: Task, seconds: float) -> None:
        """A task has finished."""
        kind = task.contest
        self._left[kind] -= 1
        for prefix in {kind, kind[:2], ()}:
            count, total = self._measured.get(prefix, (0, 0.0))
            self._measured[prefix] = count + 1, total + seconds

    @property
    def seconds_left(self) -> float | None:
        """On one core. None until a run has finished."""
        if not self._measured:
            return None
        return sum(count * self._seconds(kind) for kind, count in list(self._left.items()))

    def _seconds(self, kind: tuple[Hashable, ...]) -> float:
        measured = self._measured
        count, total = measured.get(kind) or measured.get(kind[:2]) or measured[()]
        return total / count + 1e-3
