"""A researcher's own bonus, on UC³RL's oracle and counterfactual counts.

cmdp-lab app --plugin examples/my_bonus.py
"""

import numpy as np

from cmdp_core import UC3RL, Params, check_agent, make_env, param, run


class RootParams(Params):
    scale: float = param(0.3, "Bonus scale", "The bonus is scale/√(1 + n).", low=0, high=100)


class RootBonus(UC3RL):
    name = "root-bonus"
    title = "Root bonus"
    Params = RootParams
    batched_bonus = True  # each entry depends on its own count alone, so many contexts go at once

    def bonus(self, counts: np.ndarray) -> np.ndarray:
        """Return the bonus for counts [step, state, action], or for a stack of those."""
        return self.params.scale / np.sqrt(1 + counts)


if __name__ == "__main__":
    check_agent(RootBonus)
    print(run(make_env("sailing"), RootBonus, episodes=200)["regret"].sum())
