"""This checkout's speed with a list of candidates, beside that of another, in turns.

Each figure is the best of five, since other work on a machine can only slow a run.

mkdir ../release && git archive afa3955 | tar -x -C ../release
python benchmarks/release.py ../release
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

ROUNDS = 5
TIMED = """
import json, time
from cmdp_core import make_env, run
env, rates = make_env("riverswim"), {}
for agent in ("uc3rl", "linear-i", "linear-ii", "greedy", "posterior-sampling"):
    run(env, agent, 2)
    start = time.process_time()
    run(env, agent, 20_000)
    rates[agent] = 20_000 / (time.process_time() - start)
print(json.dumps(rates))
"""


def rates(checkout: Path) -> dict[str, float]:
    """Episodes per second of processor time. The working folder decides which code is imported."""
    return json.loads(subprocess.check_output([sys.executable, "-c", TIMED], cwd=checkout))


if __name__ == "__main__":
    pairs = [(rates(Path(__file__).parents[1]), rates(Path(sys.argv[1]))) for _ in range(ROUNDS)]
    for agent in pairs[0][0]:
        ours, theirs = np.max([[pair[0][agent], pair[1][agent]] for pair in pairs], axis=0)
        print(f"{agent}: {ours:,.0f} episodes/s against {theirs:,.0f}, {ours / theirs:.2f}×")
