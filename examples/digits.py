"""scikit-learn's handwritten digits as a contextual bandit: see an image, name it, earn 1 if right.

    python examples/digits.py          # the comparison, on seeds 0–9
    python examples/digits.py --tune   # where its settings come from, on seeds 100–102

The images and their labels are by E. Alpaydin and C. Kaynak, from the UCI repository.
"""

import sys

import numpy as np
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

from cmdp_core import (
    Agent,
    Params,
    Plan,
    Samples,
    from_arrays,
    from_sklearn,
    param,
    run_experiment,
)

images, labels = load_digits(return_X_y=True)
pixels = PCA(20, random_state=0).fit_transform(images / 16)  # this uses no label
digits = from_arrays(
    np.ones((len(labels), 1, 10, 1)),  # one state, which every action keeps
    np.eye(10)[labels][:, None],
    horizon=1,
    contexts=pixels,
    name="digits",
)
ridge = from_sklearn(rewards=Ridge(), name="ridge")


class LinUCBParams(Params):
    width: float = param(0.3, "Width", "Of the confidence interval.", low=0, high=100)


class LinUCB(Agent):
    name = "linucb"
    title = "LinUCB"
    summary = "A ridge regression for each action, plus the width of its confidence interval."
    Params = LinUCBParams

    def setup(self) -> None:
        size = len(self.features(0))
        self.inverses = np.tile(np.eye(size), (self.prior.n_actions, 1, 1))
        self.sums = np.zeros((self.prior.n_actions, size))

    def features(self, context: int) -> np.ndarray:
        """Return an image's features, with a constant."""
        return np.append(self.prior.vector(context), 1)

    def plan(self, context: int, episode: int) -> Plan:
        x = self.features(context)
        towards = self.inverses @ x
        hope = (towards * self.sums).sum(axis=1) + self.params.width * np.sqrt(towards @ x)
        best = hope == hope.max()
        return Plan((best / best.sum())[None, None], hope[None, None])

    def update(self, context: int, samples: Samples) -> None:
        x, (action,) = self.features(context), samples.actions
        towards = self.inverses[action] @ x
        self.inverses[action] -= np.outer(towards, towards) / (1 + towards @ x)
        self.sums[action] += samples.rewards[0] * x


def settings(name: object, key: str, values: list[float], **shared: object) -> list[dict]:
    """Return one agent with each value of a parameter."""
    keys = ("reward_bonus", "dynamics_bonus") if key == "bonus" else (key,)
    return [{"name": name, **dict.fromkeys(keys, value), **shared} for value in values]


TRIED = [
    *settings(LinUCB, "width", [0.1, 0.2, 0.3, 0.5, 1]),
    *settings("uc3rl", "bonus", [3e-4, 6e-4, 1e-3, 2e-3, 4e-3], oracle=ridge),
    *settings("explore-then-commit", "explore", [50, 100, 200, 300, 500], oracle=ridge),
]
AGENTS = [
    {"name": LinUCB, "width": 0.3},
    *settings("uc3rl", "bonus", [2e-3], oracle=ridge),
    {"name": "explore-then-commit", "explore": 300, "oracle": ridge},
    {"name": "greedy", "oracle": ridge},
]

if __name__ == "__main__":
    agents, seeds = (TRIED, [100, 101, 102]) if "--tune" in sys.argv else (AGENTS, 10)
    config = {"env": digits, "agents": agents, "episodes": 2000, "seeds": seeds}
    print(run_experiment(config).table().round().to_string(index=False))
