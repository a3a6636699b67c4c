"""UCRL-VTR on its authors' RiverSwim, beside Figure 2 of Ayoub et al. (2020).

It runs with their constant, `bonus=1`. They give it the rewards; here it learns them.
"""

import numpy as np

from cmdp_core import Environment, from_arrays, run

PUBLISHED = {10_000: 45_000, 20_000: 70_000, 50_000: 100_000}  # regret, as read off the figure


def river(states: int = 5) -> Environment:
    """Left is sure, and earns 0.05 at the bank. Right earns 1 in the last state."""
    transitions, rewards = np.zeros((states, 2, states)), np.zeros((states, 2))
    for s in range(states):
        transitions[s, 0, max(s - 1, 0)] = 1
        probabilities = (
            (0, 0.3, 0.7) if s == 0 else (0.1, 0.9, 0) if s == states - 1 else (0.1, 0.6, 0.3)
        )
        np.add.at(transitions[s, 1], np.clip([s - 1, s, s + 1], 0, states - 1), probabilities)
    rewards[0, 0], rewards[-1, 1] = 0.05, 1
    return from_arrays(transitions, rewards, horizon=4 * states)


if __name__ == "__main__":
    lost = run(river(), "ucrl-vtr", max(PUBLISHED), bonus=1, centred=False, reward_factor=1)[
        "cumulative_regret"
    ]
    for episodes, theirs in PUBLISHED.items():
        print(f"After {episodes:,} episodes: {lost[episodes - 1]:,.0f}, and theirs {theirs:,}.")
