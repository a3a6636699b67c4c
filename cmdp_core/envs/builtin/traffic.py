"""A drive across town: Deng's example of Model II, where the weights vary with the traffic."""

import numpy as np

from cmdp_core.envs import contexts
from cmdp_core.envs.blueprint import Blueprint
from cmdp_core.envs.builtin import pictures
from cmdp_core.envs.builtin.shared import fixed_bonuses, mixture_size
from cmdp_core.envs.candidates.decoys import boast
from cmdp_core.envs.candidates.family import Family, Mixed
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.features import mixture_maps
from cmdp_core.envs.options import PlantedParams, horizon_param
from cmdp_core.envs.size import Size
from cmdp_core.mdp.model import all_columns

ROWS, COLUMNS = 3, 4  # junction 0 is in the south-west; the river runs east of column 1
JUNCTIONS = ROWS * COLUMNS
DIRECTIONS = {"north": (1, 0), "east": (0, 1), "south": (-1, 0), "west": (0, -1)}
STREET, SOUTH_BRIDGE, NORTH_BRIDGE = (0.95, 0.85), (0.9, 0.15), (0.6, 0.8)  # night, rush hour
DIVERSION = 0.05
DRIVING_REWARD = 0.05
CLOSED = 0.8  # the share of decoys that say the north bridge is closed


class TrafficParams(PlantedParams):
    horizon: int = horizon_param(10)


class Traffic(Environment):
    name = "traffic"
    title = "Traffic"
    gist = "The traffic is the context. The driver must learn which bridge to take at which hour."
    story = (
        "Drive from home in the south-west to the office in the north-east, which gives a reward "
        "of 1 a step. A river leaves two ways across: the south bridge is quick at night and jams "
        "at rush hour, when the north bridge is better. The context is the traffic. At every step, "
        "with probability 0.05, a diversion drops the car at a random junction, so no state is "
        "ever out of reach."
    )
    decoys = (
        "The wrong candidates differ only about the north bridge: most say that it is closed, and "
        "the rest that it crawls. A driver who is greedy for one of them never tries it."
    )
    multilinear = True
    tuned_fitted = fixed_bonuses({"uc3rl": 0.5}) | {"log-barrier": {"greed": 100}}
    tuned = {"glm-rlsvi": {"noise": 3e-4}}
    Params = TrafficParams

    @classmethod
    def measure(cls, params: TrafficParams, source: None) -> Size:
        return mixture_size(params, 2, JUNCTIONS, len(DIRECTIONS), width=JUNCTIONS)

    def build(self, params: TrafficParams, rng: np.random.Generator) -> Blueprint:
        models, office = params.models, JUNCTIONS - 1
        north = rng.uniform(0.05, 0.1, (2, models)) * (rng.random(models) >= CLOSED)
        north[:, 0] = NORTH_BRIDGE
        crossings = {0: np.array(SOUTH_BRIDGE)[:, None], ROWS - 1: north}

        transitions = np.zeros((2, models, 1, JUNCTIONS, len(DIRECTIONS), JUNCTIONS))
        rewards = np.zeros(transitions.shape[:-1])
        streets = set()
        for here in range(JUNCTIONS):
            row, column = divmod(here, COLUMNS)
            transitions[..., here, :, here] = 1.0
            for action, (up, right) in enumerate(DIRECTIONS.values()):
                crosses = {column, column + right} == {1, 2}
                success = crossings.get(row) if crosses else np.array(STREET)[:, None]
                inside = 0 <= row + up < ROWS and 0 <= column + right < COLUMNS
                if success is not None and inside and here != office:
                    there = here + up * COLUMNS + right
                    transitions[:, :, 0, here, action, there] = success
                    transitions[:, :, 0, here, action, here] = 1 - success
                    rewards[:, :, 0, here, action] = DRIVING_REWARD * success
                    streets.add((min(here, there), max(here, there)))
        rewards[..., office, :] = 1.0
        if params.decoys == "boastful":
            boast(rewards, rng)
        transitions = (1 - DIVERSION) * transitions + DIVERSION / JUNCTIONS

        y, x = np.divmod(np.arange(JUNCTIONS), COLUMNS)
        names = [f"{'ABCD'[column]}{row + 1}" for row, column in zip(y, x, strict=True)]
        return Blueprint(
            Family(
                Mixed(transitions),
                all_columns(JUNCTIONS, len(DIRECTIONS), JUNCTIONS),
                Mixed(rewards),
            ),
            contexts.line(params.contexts, params.skew, "night", "rush hour"),
            mixture_maps(JUNCTIONS, len(DIRECTIONS)),
            ["home", *names[1:-1], "office"],
            list(DIRECTIONS),
            pictures.town(x.astype(float), y.astype(float), sorted(streets)),
        )
