"""The Contexts panel: what the learner would do in every context, those never met too."""

import time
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
from cmdp_core.player.plane import Plane, spread_over
from cmdp_core.player.scene import Scene
from cmdp_core.runs.model_error import ModelError
from cmdp_core.runs.order import HOSTILE
from cmdp_core.runs.run_history import RunHistory
from cmdp_core.runs.simulation import Simulation

MOST_CONTEXTS, MOST_CELLS = 256, 2_000_000  # in one map: contexts, and cells of all their plans
GROWTH = 1.1  # of the episodes at which a map is made unasked, which are the default epochs
SLOW_SECONDS = 0.25  # of a map, from which maps get at most a third of a run's time
_OPTIMAL: WeakKeyDictionary[Environment, Json] = WeakKeyDictionary()  # of each world, for all runs


class Maps:
    """A map is [outcome, its chance, regret, estimate; context].

    The estimate and the model's error cost more than all the rest, so only `deep` maps have them.
    """

    def __init__(self, scene: Scene, growth: float = GROWTH, deep: bool = False) -> None:
        """With `deep`, every map is so from the start."""
        self.scene, self.env, self._growth = scene, scene.env, growth
        env = self.env
        self.ids = spread_over(env, min(MOST_CONTEXTS, max(2, MOST_CELLS // env.size.cells)))
        self.contexts = [env.contexts[at] for at in self.ids]
        self.batches = env.prior.in_batches(self.contexts)
        self.made: list[Json] = []
        self.deep: list[Json] = self.made if deep else []  # as far as somebody has asked
        self.rare = False  # whether one has been left out for its cost
        self._next, self._meter = 1, ModelError(env)
        self._seconds: list[float] = []  # of each map
        self.plane = Plane(env, self.ids)

    def watch(self, sim: Simulation, seconds: float) -> None:
        """Before each episode in turn: make a map if one is due.

        The run has taken so many `seconds` so far.
        """
        episode = sim.episode + 1
        if episode in (self._next, sim.episodes):
            slow = min(self._seconds[-2:], default=0) > SLOW_SECONDS and len(self._seconds) > 1
            if slow and 3 * sum(self._seconds) > seconds and episode < sim.episodes:
                self.rare = True
            else:
                start = time.thread_time()
                self.made.append(self.make(sim, deep=self.deep is self.made))
                self._seconds.append(time.thread_time() - start)
            self._next = next_epoch(episode, self._growth)

    def deepen(self, history: RunHistory, deadline: float) -> list[Json]:
        """Bring `deep` up to the maps made, as far as there is time."""
        for made in self.made[len(self.deep) :]:
            moment = history.before(made["episode"], deadline)
            if moment is None:
                break
            self.deep.append(self.make(moment.sim))
            if time.thread_time() > deadline:
                break
        return self.deep

    def make(self, sim: Simulation, deep: bool = True) -> Json:
        """The map before the simulation's next episode."""
        cells, errors = [], []
        for batch in self.batches:
            plan, occupancy, regrets = sim.survey(batch)
            model = plan.model if deep else None
            cells.append(self._cells(occupancy, regrets, model))
            errors += [self._meter.of(batch, model)] if deep else []
        error = [None, None]
        if deep:
            means = self._meter.means(sim, np.concatenate(errors), self.ids, SAMPLE // 4)
            error = plain(self.env.reward_scale * np.array(means))
        made = {"episode": sim.episode + 1, "cells": pack(np.hstack(cells)), "error": error}
        # A hostile order's contexts are not known beforehand.
        return made | (
            {"dots": self.plane.dots(sim, sim.episode)} if sim.spec.order == HOSTILE else {}
        )

    def _cells(self, occupancy: Floats, regrets: Floats, model: MDP | None) -> Floats:
        probe = self.env.drawing.probe
        estimate = np.full(len(regrets), np.nan)
        if model and probe:
            estimate = model.means[:, 0, probe.state, probe.action]
        elif model:
            estimate = model.plan(model.means)[0][:, 0, model.start_state].max(axis=1)
        return np.array([*self.scene.aims(occupancy)[:2], regrets, estimate])

    def describe(self, sim: Simulation | None = None) -> Json:
        """The layout, and the optimal map."""
        env, probe = self.env, self.env.drawing.probe
        if env not in _OPTIMAL:
            cells = []
            for mdp, values in map(env.truth, self.batches):
                policy = np.array(list(map(prompt_policy, mdp.plan(mdp.means)[0])))
                cells.append(self._cells(mdp.add_occupancy(policy), 0 * values, mdp))
            _OPTIMAL[env] = pack(np.hstack(cells))
        best = max(float(env.truth(batch).value.max()) for batch in self.batches) or 1
        return self.plane.describe(sim) | {
            "ids": self.ids.tolist(),
            "names": [env.context_labels[at] for at in self.ids],
            "all": len(env.contexts),
            "truth": _OPTIMAL[env],
            "estimate": probe.label if probe else "value of the best policy",
            "units": [env.reward_scale, env.original_value(0, 1 if probe else None)],
            "tops": {"regret": best, "estimate": 1 if probe else best},
        }
