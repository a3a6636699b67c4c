"""Episodes a second of rlberry's UCBVI on the calm river, for `python -m benchmarks --peer`.

It needs an environment of its own: pip install rlberry==0.5.0 numba gymnasium==0.29.1
"""

import sys
import time

import numpy as np
from rlberry.agents.ucbvi import UCBVIAgent
from rlberry.envs.finite import FiniteMDP

rewards, moves = np.zeros((6, 2)), np.zeros((6, 2, 6))
rewards[0, 0], rewards[5, 1] = 0.05, 1.0
for state in range(6):
    moves[state, 0, max(state - 1, 0)] = 1.0
    for shift, chance in ((-1, 0.05), (0, 0.15), (1, 0.8)):
        moves[state, 1, min(max(state + shift, 0), 5)] += chance

agent = UCBVIAgent(FiniteMDP(rewards, moves), horizon=12, gamma=1.0)
agent.set_writer(None)
agent.fit(200)  # compiles
episodes = int(sys.argv[1])
start = time.perf_counter()
agent.fit(episodes)
print(episodes / (time.perf_counter() - start))
