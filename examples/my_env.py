"""A researcher's own environment: a corridor whose exit depends on the context.

cmdp-lab app --plugin examples/my_env.py
"""

import numpy as np

from cmdp_core import Blueprint, Environment, WorldParams, check_env, param, run


class CorridorParams(WorldParams):
    length: int = param(5, "Length", "Rooms in the corridor.", low=3, high=50)
    slip: float = param(0.1, "Slip", "The probability that a move fails.", low=0, high=1)


class Corridor(Environment):
    name = "corridor"
    title = "Corridor"
    story = "Waiting earns a little. The exit earns 1, at the end that the day's sign points to."
    Params = CorridorParams

    def build(self, params: CorridorParams, rng: np.random.Generator) -> Blueprint:
        """Return the true tables of both contexts, [context, state, action, …]."""
        rooms = np.arange(params.length)
        transitions = np.zeros((2, params.length, 3, params.length))
        for action, shift in enumerate((-1, 0, 1)):
            transitions[:, rooms, action, rooms] += params.slip
            transitions[:, rooms, action, np.clip(rooms + shift, 0, rooms[-1])] += 1 - params.slip
        rewards = np.zeros(transitions.shape[:-1])
        rewards[:, params.length // 2, 1] = 0.05
        rewards[0, 0, 0] = rewards[1, -1, 2] = 1
        return Blueprint.from_truth(
            transitions,
            rewards,
            states=[f"room {room}" for room in rooms],
            actions=["west", "wait", "east"],
            contexts=["sign points west", "sign points east"],
            start_state=params.length // 2,
        )


if __name__ == "__main__":
    check_env(Corridor)
    print(run(Corridor(slip=0.2), "uc3rl", episodes=200)["regret"].sum())
