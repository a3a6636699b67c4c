"""A researcher's own environment: a corridor whose exit depends on the context.

cmdp-lab app --plugin examples/my_env.py
"""

import numpy as np

from cmdp_core import Blueprint, Environment, EnvParams, check_env, param, run


class CorridorParams(EnvParams):
    length: int = param(5, "Length", "Rooms in the corridor.", low=3, high=50)
    slip: float = param(0.1, "Slip", "The chance that a move fails.", low=0, high=1)


class Corridor(Environment):
    name = "corridor"
    title = "Corridor"
    story = "Waiting pays a little. The exit pays 1, at the end that the day's sign points to."
    decoys = "The decoys say that the exit pays less, often nothing."
    Params = CorridorParams

    def build(self, params: CorridorParams, rng: np.random.Generator) -> Blueprint:
        """Tables for `params.models` candidates, the truth first."""
        rooms = np.arange(params.length)
        moves = np.zeros((params.models, 2, params.length, 3, params.length))
        for action, shift in enumerate((-1, 0, 1)):
            moves[:, :, rooms, action, rooms] += params.slip
            moves[:, :, rooms, action, np.clip(rooms + shift, 0, rooms[-1])] += 1 - params.slip
        prize = rng.choice([0, 0, 0.3], params.models)
        prize[0] = 1
        rewards = np.zeros(moves.shape[:-1])
        rewards[:, :, params.length // 2, 1] = 0.05
        rewards[:, 0, 0, 0] = rewards[:, 1, -1, 2] = prize
        return Blueprint.from_tables(
            moves,
            rewards,
            states=[f"room {room}" for room in rooms],
            actions=["west", "wait", "east"],
            contexts=["sign points west", "sign points east"],
            start_state=params.length // 2,
        )


if __name__ == "__main__":
    check_env(Corridor)
    print(run(Corridor(slip=0.2), "uc3rl", episodes=200)["regret"].sum())
