"""The Contexts panel: what the learner would do in every context, those never met too."""

import time
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from cmdp_core.charts.grids import prompt_policy
from cmdp_core.charts.style import Json, plain
from cmdp_core.common.arrays import Floats
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.size import SAMPLE
from cmdp_core.mdp.model import MDP
from cmdp_core.oracles.epochs import next_epoch
from cmdp_core.player.packing import pack
from cmdp_core.player.plane import Plane
from cmdp_core.player.scene import Scene
from cmdp_core.runs.model_error import ModelError, split_mean
from cmdp_core.runs.simulation import Simulation
from cmdp_core.runs.tape import Tape

MOST_CONTEXTS, MOST_CELLS = 256, 2_000_000  # in one map: contexts, and cells of all their plans
GROWTH = 1.1  # of the episodes at which a map is made unasked, which are the default epochs
_OPTIMAL: WeakKeyDictionary[Environment, Json] = WeakKeyDictionary()  # of each world, for all runs


class Maps:
    """A map is [outcome, its chance, regret, estimate; context].

    The estimate and the model's error cost more than all the rest, so only `deep` maps have them.
    """

    def __init__(self, scene: Scene, growth: float = GROWTH) -> None:
        self.scene, self.env, self._growth = scene, scene.env, growth
        env, count = self.env, len(scene.env.contexts)
        most = min(MOST_CONTEXTS, max(2, MOST_CELLS // env.size.cells))
        self.ids = np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(int))
        self.contexts = [env.contexts[at] for at in self.ids]
        self.made: list[Json] = []
        self.deep: list[Json] = []  # the same again, as far as somebody has asked
        self._next, self._meter = 1, ModelError(env)
        self._first_met = np.full(count, np.inf)
        self.plane = Plane(env, self.ids)

    def watch(self, sim: Simulation) -> None:
        """Before each episode in turn: note its context, and make a map if one is due."""
        episode, context = sim.episode + 1, sim.context_of(sim.episode + 1)
        if episode in (self._next, sim.episodes):
            self.made.append(self.make(sim, deep=False))
            self._next = next_epoch(episode, self._growth)
        if isinstance(context, int) and episode < self._first_met[context]:
            self._first_met[context] = episode

    def deepen(self, tape: Tape, deadline: float) -> list[Json]:
        """Bring `deep` up to the maps made, as far as there is time."""
        for made in self.made[len(self.deep) :]:
            moment = tape.before(made["episode"], deadline)
            if moment is None:
                break
            self.deep.append(self.make(moment.sim))
            if time.thread_time() > deadline:
                break
        return self.deep

    def make(self, sim: Simulation, deep: bool = True) -> Json:
        """The map before the simulation's next episode."""
        occupancies = np.empty((len(self.contexts), *self.env.prior.shape))
        regrets, models = [], []
        for at, context in enumerate(self.contexts):
            plan, regret, occupancies[at] = sim.rehearse(context)
            regrets.append(regret)
            models.append(plan.model if deep else None)
        error = self._error(sim, models) if deep else [None, None]
        cells = self._cells(occupancies, regrets, models)
        return {"episode": sim.episode + 1, "cells": cells, "error": error}

    def _error(self, sim: Simulation, models: list[MDP | None]) -> Any:
        errors = list(map(self._meter.of, self.contexts, models))
        weights, met = (
            self.env.context_probabilities[self.ids],
            self._first_met[self.ids] <= sim.episode,
        )
        if self.env.space.continuous:  # the latest contexts stand for those met
            latest = [
                sim.context_of(n)
                for n in range(max(1, sim.episode + 1 - SAMPLE // 4), sim.episode + 1)
            ]
            errors += [
                self._meter.of(context, sim.rehearse(context)[0].model) for context in latest
            ]
            weights, met = (
                np.append(weights, [1.0] * len(latest)),
                np.append(met, [True] * len(latest)) > 0,
            )
        return plain(split_mean(self.env.reward_scale * np.array(errors), weights, met))

    def _cells(
        self, occupancies: Floats, regrets: Sequence[float], models: Sequence[MDP | None]
    ) -> Json:
        chances, probe = self.scene.chances(occupancies), self.env.drawing.probe

        def estimate(model: MDP | None) -> float:
            if model is None:
                return np.nan
            return model.means[0, probe.state, probe.action] if probe else model.solve().value

        return pack(
            [chances.argmax(axis=1), chances.max(axis=1), regrets, list(map(estimate, models))]
        )

    def describe(self, sim: Simulation | None = None) -> Json:
        """The layout, and the optimal map."""
        env, probe = self.env, self.env.drawing.probe
        if env not in _OPTIMAL:
            mdps = [env.truth(context).mdp for context in self.contexts]
            occupancies = np.array([mdp.occupancy(prompt_policy(mdp.solve().q)) for mdp in mdps])
            _OPTIMAL[env] = self._cells(occupancies, [0] * len(mdps), mdps)
        best = max(env.truth(context).value for context in self.contexts) or 1
        return self.plane.describe(sim) | {
            "ids": self.ids.tolist(),
            "names": [env.context_labels[at] for at in self.ids],
            "all": len(env.contexts),
            "truth": _OPTIMAL[env],
            "estimate": probe.label if probe else "value of the best policy",
            "units": [env.reward_scale, env.original_value(0, 1 if probe else None)],
            "tops": {"regret": best, "estimate": 1 if probe else best},
        }
