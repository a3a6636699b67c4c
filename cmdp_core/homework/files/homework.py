"""Seven exercises. README.md has the formulas, and `pytest` checks your answers."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np


def backward_induction(transitions: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    """Exercise 1. Return the optimal Q, [H, S, A], from [H, S, A, S] and [H, S, A]."""
    raise NotImplementedError


def occupancy(transitions: np.ndarray, policy: np.ndarray, start: int) -> np.ndarray:
    """Exercise 2. Return the probability of each state and action at each step, [H, S, A]."""
    raise NotImplementedError


class Episode(NamedTuple):
    """What is known of an earlier episode."""

    transitions: np.ndarray  # its estimate for today's context, [H, S, A, S]
    policy: np.ndarray  # what it would have done in today's context, [H, S, A]
    visits: np.ndarray  # 1 on its real trajectory, in its own context, [H, S, A]


def counterfactual_counts(earlier: Sequence[Episode], start: int) -> np.ndarray:
    """Exercise 3. Return the counts for today's context, [H, S, A]. `earlier` is never empty."""
    raise NotImplementedError


def uc3rl_bonus(counts: np.ndarray, beta_r: float, beta_p: float, horizon: int) -> np.ndarray:
    """Exercise 4. Return b_R + b_P, in the shape of `counts`."""
    raise NotImplementedError


def elliptical_bonus(
    features: np.ndarray, gram: np.ndarray, ridge: float, alpha: float, horizon: int
) -> np.ndarray:
    """Exercise 5. Return a bonus for each row φ of `features`, [n, d]. `gram` is G, `ridge` λ."""
    raise NotImplementedError


def replay(
    transitions: np.ndarray, rewards: np.ndarray, start: int, beta_r: float, beta_p: float
) -> np.ndarray:
    """Exercise 6. Return the action that UC³RL now takes at each step and state, [H, S].

    `transitions` [t, H, S, A, S] and `rewards` [t, H, S, A] are the estimates of rounds 1…t in
    today's context. Of tied actions, take the first.
    """
    raise NotImplementedError


def roll_ins(
    policy: np.ndarray, start: int, step: Callable[[int, int, int], int], uniform: Callable[[], int]
) -> list[tuple[int, int, int]]:
    """Exercise 7. Return the (state, action, next state) that Model II stores for each step.

    `policy` [H, S] holds actions. `step(h, state, action)` acts in the world and returns the next
    state, and `uniform()` draws an action. Do the roll-in of step 0 first.
    """
    raise NotImplementedError


# Nothing below needs a change. It makes two learners of your functions, for CMDP Lab.

if find_spec("cmdp_core"):
    from cmdp_core import MDP, UC3RL, Bonus, Explanation, OracleAgent, Params, Plan, Samples, param

    def optimistic_plan(model: MDP, bonus: np.ndarray) -> Plan:
        """Return the optimal plan with a bonus added. Tied actions are equally probable."""
        q = backward_induction(model.transitions, model.rewards + bonus)
        best = q >= q.max(axis=2, keepdims=True) - 1e-9
        return Plan(best / best.sum(axis=2, keepdims=True), q, Bonus(0 * bonus, bonus), model)

    class MyUC3RL(UC3RL):
        name = "my-uc3rl"
        title = "My UC³RL"

        def setup(self) -> None:
            super().setup()
            self.epochs: list[tuple[int, Any, np.ndarray]] = []  # first episode, estimate, visits
            self.replayed: dict[bytes, tuple[int, np.ndarray]] = {}  # by context: epochs, counts

        def start_epoch(self) -> None:
            self.epochs.append((self.epoch, self.estimate, np.zeros(self.prior.shape)))

        def update(self, context: Any, samples: Samples) -> None:
            steps = np.arange(self.prior.horizon)
            self.epochs[-1][2][steps, samples.states, samples.actions] += 1
            super().update(context, samples)

        def plan(self, context: Any, episode: int) -> Plan:
            """Replay the epochs in this context. An epoch's episodes share one model and policy."""
            key, horizon = np.asarray(context).tobytes(), self.prior.horizon
            at, counts = self.replayed.get(key, (0, np.zeros(self.prior.shape)))
            while True:
                first, estimate, visits = self.epochs[at]
                model = estimate.mdp(context)
                plan = optimistic_plan(
                    model, uc3rl_bonus(counts, self.beta_r, self.beta_p, horizon)
                )
                if at + 1 == len(self.epochs):
                    self.replayed[key] = at, counts
                    return plan
                at, length = at + 1, self.epochs[at + 1][0] - first
                one = Episode(model.transitions, plan.policy, visits / length)
                counts = counts + length * counterfactual_counts([one], self.prior.start_state)

        def explain_plan(self, context: Any, episode: int) -> Explanation:
            return Explanation(self.oracle.belief())

    class EllipseParams(Params):
        alpha: float = param(1.0, "Bonus", "α of exercise 5.", low=0, high=100)

    class MyModelI(OracleAgent):
        name = "my-model-i"
        title = "My Model I"
        linear_model = "linear-i"
        Params = EllipseParams

        def setup(self) -> None:
            self.gram = np.zeros(())  # of all steps together

        def plan(self, context: Any, episode: int) -> Plan:
            phi = self.prior.features("linear-i", context)[0][0]  # [S, A, d]
            rows = phi.reshape(-1, phi.shape[-1])
            gram = np.zeros((rows.shape[1],) * 2) + self.gram
            bonus = elliptical_bonus(rows, gram, 1.0, self.params.alpha, self.prior.horizon)
            every_step = np.zeros(self.prior.shape) + bonus.reshape(phi.shape[:2])
            return optimistic_plan(self.estimate.mdp(context), every_step)

        def update(self, context: Any, samples: Samples) -> None:
            super().update(context, samples)
            phi = self.prior.features("linear-i", context)[0][0, samples.states, samples.actions]
            self.gram = self.gram + phi.T @ phi
