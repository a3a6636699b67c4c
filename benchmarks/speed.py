"""Speed and memory of the core. Each ratio is measured within one run of this script.

python benchmarks/speed.py [--peer PYTHON_WITH_RLBERRY] [--only NAME …]
"""

import argparse
import resource
import subprocess
import time
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from joblib.externals.loky import get_reusable_executor

from cmdp_core import InputError, Simulation, make_env, run, run_experiment
from cmdp_core.agents.registry import ALGORITHMS
from cmdp_core.envs.importers.reader import read_table
from cmdp_core.links.queries import query_of
from cmdp_core.links.reader import Reader
from cmdp_core.runs.simulation import simulate
from cmdp_core.runs.whole import play_out

RIVER = make_env("riverswim")


def seconds(work: Callable[..., Any], *arguments: Any, repeats: int = 1, **more: Any) -> float:
    """The median time of a call."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work(*arguments, **more)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def throughput(peer: str | None = None) -> None:
    """Episodes per second on the default river, beside the peer's."""
    theirs = float("nan")
    if peer:
        command = [peer, str(Path(__file__).with_name("peer.py")), "10000"]
        theirs = float(np.median([float(subprocess.check_output(command)) for _ in range(3)]))
        print(f"rlberry's UCBVI: {theirs:,.0f} episodes/s")
    for agent in ALGORITHMS:
        ours = 10_000 / seconds(run, RIVER, agent, 10_000, repeats=5)
        ratio = f", {ours / theirs:.1f}× the peer" if peer else ""
        print(f"{agent}: {ours:,.0f} episodes/s{ratio}")


def growth() -> None:
    """Ten times the episodes."""
    for agent in ALGORITHMS:
        short, long = (seconds(run, RIVER, agent, count, repeats=3) for count in (10**4, 10**5))
        peaks = []
        for count in (10**4, 10**5):
            tracemalloc.start()
            result = run(RIVER, agent, count)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
        row = result.memory_usage().sum() / len(result)
        extra = (peaks[1] - peaks[0]) / 90_000
        print(f"{agent}: {long / short:.1f}× the time; {extra:.0f} B an episode, rows {row:.0f}")


def continuous() -> None:
    """UC³RL's quadratic case."""
    env = make_env("riverswim", contexts="continuous")
    print(f"2,000 continuous contexts: {seconds(run, env, 'uc3rl', 2000):.1f} s")


def workers() -> None:
    """A sweep of 1,200 runs, with the start of the workers."""
    config = {"env": {"name": "riverswim"}, "agents": [{"name": name} for name in ALGORITHMS]}
    config |= {"seeds": 80, "sweep": {"agent.bonus": [0, 1e-5, 1e-4, 1e-3, 1]}}
    for _ in range(3):  # a shared machine's speed drifts, so one pair says little
        one, two = (seconds(run_experiment, config, jobs=jobs) for jobs in (1, 2))
        print(f"one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f}×", flush=True)
        get_reusable_executor().shutdown()


def _large(agent: str) -> str:
    took = seconds(run, make_env("continuum", states=10_000), agent, 1000)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{agent} on 10,000 states: {took:.1f} s, {peak:.0f} MB for the process"


def large() -> None:
    """The finest continuum, each run in a new process."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        print(*pool.map(_large, ALGORITHMS), sep="\n")


def million() -> None:
    """Nothing drifts in a million noisy episodes."""
    env = make_env("riverswim", reward_noise="bernoulli")
    for agent in ALGORITHMS:
        result = run(env, agent, 10**6)
        finite, least = np.isfinite(result.to_numpy()).all(), result["regret"].min()
        print(f"{agent}: finite {finite}, least regret {least}, total {result['regret'].sum():.0f}")


def refusals() -> None:
    """How soon a size past the limits is refused."""
    header = b"context,state,action,next_state,probability,reward\n"
    many_states = b"".join(b"c,s%d,a,s0,1,0\n" % at for at in range(490_000))
    sweep = {"env.states": list(range(5002, 10_000))}
    config = {
        "env": {"name": "random", "model": "general"},
        "agents": [{"name": "uc3rl"}],
        "sweep": sweep,
    }
    attempts = {
        "API": lambda: Simulation(make_env("riverswim", states=1000, contexts=10_000), "uc3rl"),
        "link": lambda: Reader(query_of("env=random&states=10000&candidates=4096")).run(),
        "config": lambda: run_experiment(config),
        "upload, too many rows": lambda: read_table(header + b"c,s,a,s,1,0\n" * 2_000_000),
        "upload, too many states": lambda: read_table(header + many_states),
    }
    for name, attempt in attempts.items():
        start = time.perf_counter()
        try:
            attempt()
        except InputError as error:
            name += f" ({str(error)[:40]}…)"
        print(f"{name}: {time.perf_counter() - start:.2f} s")


def estimates() -> None:
    """The estimates that the pages show, over the time taken."""
    for query in (
        *(f"agent={agent}" for agent in (*ALGORITHMS, "ucbvi-blind", "posterior-sampling")),
        "contexts=256",
        "contexts=continuous&counterfactual=current",
        "env=traffic&agent=linear-i&contexts=continuous",
        "env=random&agent=linear-i&dimension=16",
        "env=random&model=general&states=50&episodes=200",
        "states=300&candidates=512&contexts=64&episodes=200",
        "env=continuum&states=10000&episodes=50",
        "env=continuum&states=10000&episodes=50&agent=linear-ii",
    ):
        spec = Reader(query_of(query)).run()
        print(f"{query}: {spec.seconds / seconds(play_out, simulate(spec)):.1f}")


def main() -> None:
    """Run the benchmarks named, or all."""
    every = (throughput, growth, continuous, workers, large, million, refusals, estimates)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer")
    parser.add_argument("--only", nargs="*", choices=[b.__name__ for b in every])
    arguments = parser.parse_args()
    for agent in (*ALGORITHMS, "ucbvi-blind"):
        run(RIVER, agent, 2)
    for benchmark in every:
        if not arguments.only or benchmark.__name__ in arguments.only:
            print(f"\n{benchmark.__doc__}", flush=True)
            throughput(arguments.peer) if benchmark is throughput else benchmark()


if __name__ == "__main__":
    main()
