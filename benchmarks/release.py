"""This checkout's speed beside that of another, in turns.

    mkdir ../release && git archive 7be1d8c | tar -x -C ../release
    python benchmarks/release.py ../release [WORD]

Each figure is the best of its rounds, since other work on a machine can only slow a run. A WORD
chooses the rows that have it in their name.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from cmdp_core import UC3RL, Bonus, from_arrays, make_env, run

ROUNDS = 30
ALGORITHMS = ("uc3rl", "linear-i", "linear-ii")


class InNumPy(UC3RL):
    batched_bonus = True

    def bonus(self, counts: np.ndarray) -> Bonus:
        """Return UC³RL's own bonus."""
        reward = np.minimum(1.0, self.beta_r / 2 / (1 + counts))
        return Bonus(reward, self.prior.horizon * np.minimum(1.0, self.beta_p / 2 / (1 + counts)))


def table(contexts: int, numbers: int = 0) -> Any:
    """Five states and two actions, in contexts that are bare labels or have so many numbers."""
    rng = np.random.default_rng(0)
    moves, rewards = rng.dirichlet(np.ones(5), (contexts, 5, 2)), rng.random((contexts, 5, 2))
    vectors = rng.normal(size=(contexts, numbers)) if numbers else None
    return from_arrays(moves, rewards, 5, contexts=vectors)


SEA, RIVER = (cache(partial(make_env, name)) for name in ("sailing", "riverswim"))
# A world, an agent, its episodes and its settings.
ROWS: dict[str, tuple[Callable[[], Any], Any, int, dict[str, Any]]] = {
    **{f"sea, {agent}": (SEA, agent, 1000, {}) for agent in ALGORITHMS},
    "sea, a subclass with the bonus in NumPy": (SEA, InNumPy, 1000, {}),
    **{f"river's list, {agent}": (RIVER, agent, 3000, {}) for agent in (*ALGORITHMS, "greedy")},
    "river's linear class": (RIVER, "uc3rl", 30_000, {"oracle": "linear"}),
    **{f"{n:,} contexts": (cache(partial(table, n)), "uc3rl", 50, {}) for n in (1000, 10_000)},
    **{f"{n} numbers": (cache(partial(table, 200, n)), "uc3rl", 100, {}) for n in (30, 300)},
}


RATIOS = {
    "sea, a subclass with the bonus in NumPy": "sea, uc3rl",
    "10,000 contexts": "1,000 contexts",
    "300 numbers": "30 numbers",
}


def answer() -> None:
    """Time each row that arrives by name."""
    for name in sys.stdin:
        world, agent, episodes, settings = ROWS[name.strip()]
        env, start = world(), time.process_time()
        run(env, agent, episodes, **settings)
        print(time.process_time() - start, flush=True)


def timer(checkout: Path) -> Callable[[str], float]:
    """Start a process that imports the checkout's code."""
    env = os.environ | {"PYTHONPATH": str(checkout.resolve()), "OPENBLAS_NUM_THREADS": "1"}
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = subprocess.Popen([sys.executable, __file__], env=env, **pipes)

    def seconds(name: str) -> float:
        print(name, file=process.stdin, flush=True)
        return float(process.stdout.readline())

    return seconds


def in_turns(*timers: Callable[[], float]) -> Any:
    """Return the best milliseconds of each timer. Slow ones get fewer rounds."""
    rounds = [[seconds() for seconds in timers]]  # this one loads the kernels
    while len(rounds) < 3 or (len(rounds) <= ROUNDS and np.sum(rounds[1:]) < 15):
        rounds.append([seconds() for seconds in timers])
    return 1000 * np.min(rounds, axis=0)


def compare(other: Path, word: str = "") -> None:
    """Print each row beside the other checkout's, and beside the row that it is a ratio of."""
    here, there = timer(Path(__file__).parents[1]), timer(other)
    for name in (name for name in ROWS if word in name):
        ours, theirs = in_turns(partial(here, name), partial(there, name))
        print(f"{name}: {ours:,.0f} ms against {theirs:,.0f}, {theirs / ours:.2f}× the speed")
        if base := RATIOS.get(name):
            top, bottom = in_turns(partial(here, name), partial(here, base))
            print(f"  {top / bottom:.2f}× the time of {base}")


if __name__ == "__main__":
    compare(Path(sys.argv[1]), *sys.argv[2:]) if sys.argv[1:] else answer()
