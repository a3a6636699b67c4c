"""Running tasks: here, in local processes, or on a Dask cluster. The records are the same."""

import time
from collections.abc import Iterator, Sequence

import numpy as np

from cmdp_core.agents.registry import ALGORITHMS
from cmdp_core.common.errors import InputError, shown
from cmdp_core.experiments.config import Task
from cmdp_core.experiments.results import Record
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.simulation import simulate, spent
from cmdp_core.runs.specs import RunSpec
from cmdp_core.runs.whole import play_out, recorded_episodes

BATCH_SECONDS = 0.25
_NOT_WORTH_WORKERS = 2.0  # seconds; starting them takes about as long
_CONNECT_SECONDS = 10


def run_task(task: Task) -> Record:
    """Run one task to its end."""
    sim = simulate(task.run)
    sim.copy().step()  # loads the kernels, which the time should not include
    start = time.thread_time()
    rows, gaps = play_out(sim, task.gap)
    seconds = time.thread_time() - start
    at = recorded_episodes(sim.episodes)
    trajectories, steps = spent(sim.agent.rolls_in, sim.env.horizon)
    return Record(
        index=task.index,
        label=task.label,
        agent=task.run.agent.name,
        seed=task.run.seed,
        point=dict(task.point),
        horizon=sim.env.horizon,
        trajectories=trajectories,
        steps=steps,
        at=at.tolist(),
        regret=np.cumsum(rows[:, 0])[at - 1].tolist(),
        gap=None if gaps is None else (np.cumsum(gaps)[at - 1] / at).tolist(),
        seconds=seconds,
    )


def run_batch(tasks: Sequence[Task]) -> list[Record]:
    """What a worker is given at a time."""
    return [run_task(task) for task in tasks]


def batches(tasks: Sequence[Task]) -> list[list[Task]]:
    """Neighbouring tasks in groups that are worth sending to a worker."""
    groups: list[list[Task]] = []
    load = BATCH_SECONDS
    for task in tasks:
        seconds = task.seconds + 1e-3
        if load + seconds > BATCH_SECONDS:
            groups.append([])
            load = 0
        groups[-1].append(task)
        load += seconds
    return groups


def run_locally(tasks: Sequence[Task], jobs: int | None) -> Iterator[Record]:
    """Records as they finish. `jobs=None` takes every core, unless the work is too small."""
    groups = batches(tasks)
    if jobs == 1 or (jobs is None and sum(task.seconds for task in tasks) < _NOT_WORTH_WORKERS):
        yield from map(run_task, tasks)
        return
    from joblib import Parallel, delayed

    parallel = Parallel(jobs or -1, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    for records in parallel(delayed(run_batch)(group) for group in groups):
        yield from records


def run_on_cluster(tasks: Sequence[Task], scheduler: str) -> Iterator[Record]:
    """Records as they finish. The scheduler gives a lost worker's tasks to another."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise InputError(
            "A scheduler needs Dask: pip install 'dask[distributed]'.", "scheduler"
        ) from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach scheduler = {shown(scheduler)}: {error}", "scheduler"
        ) from None
    with client:
        futures = [client.submit(run_batch, group, pure=False) for group in batches(tasks)]
        pending = as_completed(futures, loop=client.loop)
        del futures  # so that the cluster can forget what has been fetched
        for future in pending:
            try:
                yield from future.result()
            except KilledWorker:
                raise InputError(
                    "A run ended several workers in turn. Give them more memory.", "scheduler"
                ) from None


def warm_up() -> None:
    """Compile the kernels of the three algorithms, or load them from the cache."""
    for env in map(EnvSpec.of, ("sailing", "riverswim")):
        for agent in ALGORITHMS:
            simulate(RunSpec(env, AgentSpec.of(agent, env), 1, 0)).step()
