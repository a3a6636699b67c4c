"""Running tasks: here, in local processes, or on a Dask cluster. The records are the same."""

import logging
import os
import pickle
import signal
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, wait
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import islice
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from cmdp_core.agents.registry import ALGORITHMS, BUILT_IN_AGENTS
from cmdp_core.common.errors import InputError, describe, shown
from cmdp_core.experiments.config import Task
from cmdp_core.experiments.results import Record
from cmdp_core.experiments.sources import Source
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.full_run import play_out, recorded_episodes
from cmdp_core.runs.simulation import Simulation, simulate, spent
from cmdp_core.runs.specs import RunSpec

BATCH_SECONDS = 0.25
DIED = "A worker process ended unexpectedly, perhaps for want of memory."
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_NOT_WORTH_WORKERS = 2.0  # seconds; starting them takes about as long
_CONNECT_SECONDS = 10
_warm: set[tuple[Any, ...]] = set()


class Failure(NamedTuple):
    """A run that raised. The message says which, and where."""

    task: int
    message: str


Outcome = Record | Failure


def run_task(task: Task) -> Record:
    """Run one task to its end. Its time is that of the run alone, without any gap."""
    run = task.run
    if (kinds := (run.agent.key[:2], run.episodes >= FUSED_FROM)) not in _warm:
        _load_kernels(run)  # which the time should not include
        _warm.add(kinds)
    sim, start = simulate(run), time.thread_time()
    rows, _ = play_out(sim)
    seconds = time.thread_time() - start
    gaps = play_out(simulate(run), gap=True)[1] if task.gap else None
    at = recorded_episodes(sim.episodes)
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
    )


def _load_kernels(run: RunSpec) -> None:
    simulate(run).step()
    if run.episodes >= FUSED_FROM and run.agent.kind in BUILT_IN_AGENTS:
        _load_fused_loop(run.agent.fitted)


@cache
def _load_fused_loop(fitted: bool) -> None:
    settings: dict[str, Any] = {"oracle": "linear", "growth": 10} if fitted else {}
    play_out(Simulation(EnvSpec.of("riverswim").build(), "greedy", FUSED_FROM, **settings))


def attempt(task: Task) -> Outcome:
    """A fault in one run does not stop the others."""
    try:
        return run_task(task)
    except Exception as error:
        where = [f"agent {shown(task.label)}", f"seed {task.run.seed}"]
        where += [f"world {shown(task.world)}"] * bool(task.world)
        where += [f"{key} = {shown(value)}" for key, value in task.point.items()]
        fault = str(error) if isinstance(error, InputError) else describe(error)
        return Failure(task.index, f"The run of {', '.join(where)} failed: {fault}")


@lru_cache(maxsize=256)
def _send_by_value(kind: type) -> None:
    for module in Source(kind).modules.values():
        cloudpickle.register_pickle_by_value(module)


def pack(tasks: Sequence[Task]) -> bytes:
    """A batch with the researcher's code in it, so that a worker needs none of their files."""
    for run in (task.run for task in tasks):
        for kind in filter(None, (*run.env.key[:1], *run.agent.key[:2])):
            _send_by_value(kind)
    return bytes(cloudpickle.dumps(tasks))


def run_packed(batch: bytes) -> list[Outcome]:
    """What a worker does."""
    return list(map(attempt, pickle.loads(batch)))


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


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Workers that start in here stay so. Ctrl-C then reaches us alone, and we end them."""
    if os.name != "posix":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def run_locally(tasks: Sequence[Task], jobs: int | None) -> Iterator[Outcome]:
    """As they finish. `jobs=None` takes every core, unless the work is too small."""
    if jobs == 1 or (jobs is None and sum(task.seconds for task in tasks) < _NOT_WORTH_WORKERS):
        yield from map(attempt, tasks)
        return
    from joblib import cpu_count
    from joblib.externals.loky import get_reusable_executor

    count, waiting, pending = jobs or cpu_count(), iter(batches(tasks)), set[Any]()
    executor = get_reusable_executor(count, timeout=60, env=ONE_THREAD)
    try:
        while True:
            for batch in map(pack, islice(waiting, 2 * count - len(pending))):
                with _deaf_to_interrupts():
                    pending.add(executor.submit(run_packed, batch))
            if not pending:
                return
            finished, pending = wait(pending, return_when=FIRST_COMPLETED)
            for future in sorted(finished, key=lambda one: one.exception() is not None):
                yield from future.result()
    except BrokenExecutor:
        raise InputError(DIED, "jobs") from None
    finally:
        if pending:
            executor.shutdown(kill_workers=True)


def run_on_cluster(tasks: Sequence[Task], scheduler: str) -> Iterator[Outcome]:
    """As they finish. The scheduler gives a lost worker's tasks to another."""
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
    with _quiet("distributed", "distributed.client", "tornado"), client:
        try:
            futures = [client.submit(run_packed, pack(one), pure=False) for one in batches(tasks)]
            pending = as_completed(futures, loop=client.loop)
            del futures  # so that the cluster can forget what has been fetched
            for future in pending:
                yield from future.result()
        except KilledWorker:
            raise InputError(
                "A run ended several workers in turn. Give them more memory.", "scheduler"
            ) from None
        except (CancelledError, OSError, RuntimeError):
            raise InputError(f"Lost the scheduler at {shown(scheduler)}.", "scheduler") from None


@contextmanager
def _quiet(*names: str) -> Iterator[None]:
    """Dask logs a traceback for each attempt to reconnect."""
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


def warm_up(worlds: Sequence[str] = ("sailing", "riverswim")) -> None:
    """Compile the kernels of the three algorithms, or load them from the cache."""
    for env in map(EnvSpec.of, worlds):
        for agent in ALGORITHMS:
            _load_kernels(RunSpec(env, AgentSpec.of(agent, env), FUSED_FROM, 0))
