"""Speed and memory of the core. Each ratio is measured within one run of this script.

python benchmarks/speed.py [--peer PYTHON_WITH_RLBERRY] [--only NAME …]
"""

import argparse
import itertools
import resource
import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cmdp_core import InputError, Simulation, from_arrays, from_log, make_env, run, run_experiment
from cmdp_core.agents.registry import ALGORITHMS
from cmdp_core.envs.importers.reader import read_table
from cmdp_core.experiments.workers import local_pool
from cmdp_core.links.queries import query_of
from cmdp_core.links.reader import Reader

RIVER = make_env("riverswim")
HEADER = b"context,state,action,next_state,probability,reward\n"


def seconds(work: Callable[..., Any], *arguments: Any, repeats: int = 1, **more: Any) -> float:
    """The median time of a call."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work(*arguments, **more)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def peak(work: Callable[..., Any], *arguments: Any) -> int:
    """The most bytes that a call holds."""
    tracemalloc.start()
    work(*arguments)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def throughput(peer: str | None = None) -> None:
    """Episodes per second: the median of five rounds, in each of which the peer takes a turn."""
    sea, timed = make_env("sailing"), {}
    for name, env, agent, episodes, given in (
        *(("river, list", RIVER, agent, 10_000, {}) for agent in ALGORITHMS),
        ("river, linear class", RIVER, "uc3rl", 100_000, {"oracle": "linear"}),
        *(("sea", sea, agent, 1000, {}) for agent in ALGORITHMS),
    ):
        timed[f"{agent}, {name}"] = episodes, partial(run, env, agent, episodes, **given)
    rates: dict[str, list[float]] = {name: [] for name in timed}
    theirs = []
    for _ in range(6):  # the first round compiles
        if peer:
            command = [peer, str(Path(__file__).with_name("peer.py")), "3000"]
            theirs.append(float(subprocess.check_output(command)))
        for name, (episodes, work) in timed.items():
            rates[name].append(episodes / seconds(work))
    print(f"rlberry's UCBVI: {np.median(theirs[1:]):,.0f}" if peer else "")
    for name, ours in rates.items():
        ratio = f", {np.median(np.divide(ours, theirs)[1:]):.1f}× the peer" if peer else ""
        print(f"{name}: {np.median(ours[1:]):,.0f}{ratio}")


def rivals() -> None:
    """1,000 episodes on the sea: each rival's time ÷ UC³RL's, at the median of five rounds."""
    sea, names = (
        make_env("sailing"),
        ("uc3rl", "lsvi-ucb", "ucrl-vtr", "glm-rlsvi", "log-barrier", "q-learning"),
    )
    rounds = np.array([[seconds(run, sea, name) for name in names] for _ in range(6)])[1:]
    for name, ratio in zip(names, np.median(rounds / rounds[:, :1], axis=0), strict=True):
        print(f"{name}: {ratio:.1f}×")


def logs() -> None:
    """Fitting a world to a shuffled CSV log, in which no two rewards are equal."""
    for rows in (1000, 50_000, 500_000):
        rng, count = np.random.default_rng(0), rows // 10
        paths = rng.integers(50, size=(count, 11))
        log = pd.DataFrame({"state": paths[:, :-1].ravel(), "next_state": paths[:, 1:].ravel()})
        log["episode"], log["step"] = np.divmod(np.arange(rows), 10)
        log["context"], log["action"] = log.episode % 20, rng.integers(4, size=rows)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "log.csv")
            log.assign(reward=rng.normal(size=rows)).sample(frac=1).to_csv(file, index=False)
            print(f"{rows:,} rows: {seconds(from_log, file):.2f} s")


def causes() -> None:
    """The time with `split=True`, over that without: the median of seven turns."""
    for name, agent in itertools.product(("sailing", "riverswim", "fishing"), ALGORITHMS):
        env = make_env(name)
        turns = [seconds(run, env, agent, split=True) / seconds(run, env, agent) for _ in range(8)]
        print(f"{agent} on {name}: {np.median(turns[1:]):.2f}×")


def growth() -> None:
    """Ten times the episodes."""
    for agent in ALGORITHMS:
        short, long = (seconds(run, RIVER, agent, count, repeats=3) for count in (10**4, 10**5))
        small, large = (peak(run, RIVER, agent, count) for count in (10**4, 10**5))
        extra = (large - small) / 90_000
        print(f"{agent}: {long / short:.1f}× the time; {extra:.0f} B an episode")


def continuous() -> None:
    """Contexts that never repeat: the quadratic case, and ten times the episodes with epochs."""
    river, sea = (make_env(name, contexts="continuous") for name in ("riverswim", "sailing"))
    print(f"2,000 episodes on the river's list: {seconds(run, river, 'uc3rl', 2000):.1f} s")
    for agent in ALGORITHMS:
        short, long = (seconds(run, sea, agent, count) for count in (1000, 10_000))
        small, large = (peak(run, sea, agent, count) for count in (1000, 10_000))
        print(
            f"{agent} on the sea: {short:.1f} s and {small / 1e6:.0f} MB, then "
            f"{long / short:.1f}× the time and {large / small:.1f}× the memory"
        )


def neural() -> None:
    """Fishing with the network, seeds 0–19."""
    env, times, totals = make_env("fishing"), [], []
    for seed in range(20):
        start = time.perf_counter()
        totals.append(run(env, "uc3rl", seed=seed, oracle="neural").regret.sum())
        times.append(time.perf_counter() - start)
    print(f"regret {np.mean(totals):.0f}, worst {max(totals):.0f}")
    print(f"a run takes {np.median(times):.1f} s, at most {max(times):.1f} s")


def _arrays() -> str:
    rng, moves = np.random.default_rng(0), np.zeros((700, 25, 700))
    for row in moves.reshape(-1, 700):
        row[rng.choice(700, 86, replace=False)] = 1 / 86
    took = seconds(lambda: from_arrays(moves, rng.random((700, 25))).mdp(0).solve())
    return f"arrays with {np.count_nonzero(moves):,} transitions: {took:.1f} s, {_resident()}"


def _many_runs() -> str:
    resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9,) * 2)
    config = {"env": {"name": "lock"}, "agents": [{"name": "uniform"}], "episodes": 100}
    with tempfile.TemporaryDirectory() as out:
        took = seconds(run_experiment, config | {"seeds": 100_000}, out)
    return f"100,000 runs under a cap of 3 GB: {took:.0f} s, {_resident()}"


def imports() -> None:
    """Ten times the rows of a table, and large arrays."""
    rows = "c,s{0},a{1},s{2},0.2,{3}\n".format
    files = []
    for states in (1000, 10_000):
        cells = np.ndindex(states, 8, 5)
        text = "".join(rows(s, a, (s + a + k) % states, (s * a) % 97 / 100) for s, a, k in cells)
        files.append(HEADER + text.encode())
    # In turns of equal length, so that the machine's drift touches both sizes alike.
    turns = [
        (np.mean([seconds(read_table, files[0]) for _ in range(10)]), seconds(read_table, files[1]))
        for _ in range(11)
    ]
    small, large = np.transpose(turns)
    print(f"40,000 rows: {np.median(small):.2f} s; 400,000: {np.median(large / small):.1f}× that")
    print(_alone(_arrays))


def many() -> None:
    """The largest experiment that is allowed."""
    print(_alone(_many_runs))


def workers() -> None:
    """A sweep of 1,200 runs, with the start of the workers."""
    config = {"env": {"name": "riverswim"}, "agents": [{"name": name} for name in ALGORITHMS]}
    config |= {"seeds": 80, "sweep": {"agent.bonus": [0, 1e-5, 1e-4, 1e-3, 1]}}
    for _ in range(3):  # a shared machine's speed drifts, so one pair says little
        one, two = (seconds(run_experiment, config, jobs=jobs) for jobs in (1, 2))
        print(f"one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f}×", flush=True)
        local_pool.cache_clear()


def _resident() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB for the process"


def _alone(work: Callable[..., str], *arguments: Any) -> str:
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(work, *arguments).result()


def _large(agent: str, oracle: str) -> str:
    took = seconds(run, make_env("continuum", states=10_000), agent, 1000, oracle=oracle)
    return f"{agent}, {oracle}, on 10,000 states: {took:.1f} s, {_resident()}"


def large() -> None:
    """The finest continuum, each run in a new process."""
    for agent, oracle in itertools.product(ALGORITHMS, ("finite", "linear")):
        print(_alone(_large, agent, oracle), flush=True)


def million() -> None:
    """Nothing drifts in a million noisy episodes."""
    env = make_env("riverswim", reward_noise="bernoulli")
    for agent in ALGORITHMS:
        result = run(env, agent, 10**6)
        finite, least = np.isfinite(result.to_numpy()).all(), result["regret"].min()
        print(f"{agent}: finite {finite}, least regret {least}, total {result['regret'].sum():.0f}")


def refusals() -> None:
    """How soon a size past the limits is refused."""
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
        "upload, too many rows": lambda: read_table(HEADER + b"c,s,a,s,1,0\n" * 2_000_000),
        "upload, too many states": lambda: read_table(HEADER + many_states),
    }
    for name, attempt in attempts.items():
        start = time.perf_counter()
        try:
            attempt()
        except InputError as error:
            name += f" ({str(error)[:40]}…)"
        print(f"{name}: {time.perf_counter() - start:.2f} s")


def main() -> None:
    """Run the benchmarks named, or all."""
    every = (
        throughput,
        growth,
        continuous,
        neural,
        imports,
        workers,
        large,
        million,
        refusals,
        causes,
        rivals,
        logs,
        many,
    )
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
