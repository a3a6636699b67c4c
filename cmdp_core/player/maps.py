"""The maps of Policy by context: what the learner would do in every context, met or not."""

import time
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from cmdp_core.charts.grids import quickest_policy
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
    """The maps of one run. A map's cells are [aim, its probability, regret or estimate, context].

    The estimate and the model's error cost more than all the rest, so they are added on request.
    The last episode's map always has them, since every player comes to rest there.
    """

    def __init__(self, scene: Scene, growth: float = GROWTH, with_estimates: bool = False) -> None:
        """Choose the contexts to map. With `with_estimates`, every map has those from the start."""
        self.scene, self.env, self._growth = scene, scene.env, growth
        env = self.env
        self.ids = spread_over(env, min(MOST_CONTEXTS, max(2, MOST_CELLS // env.size.cells)))
        self.batches = env.prior.in_batches([env.contexts[at] for at in self.ids])
        self.made: list[Json] = []
        self.with_estimates: list[Json] = self.made if with_estimates else []
        self.rare = False  # whether a map has been left out for its cost
        self._next_episode, self._error = 1, ModelError(env)
        self._seconds: list[float] = []  # of each map
        self.plane = Plane(env, self.ids)

    @cached_property
    def best_value(self) -> float:
        """The largest optimal value of any mapped context."""
        return max(float(self.env.truth(batch).value.max()) for batch in self.batches)

    def watch(self, sim: Simulation, seconds: float) -> None:
        """Make a map if one is due. Call this before each episode, with the run's time so far."""
        episode = sim.episode + 1
        if episode not in (self._next_episode, sim.episodes):
            return
        slow = len(self._seconds) > 1 and min(self._seconds[-2:]) > SLOW_SECONDS
        if slow and 3 * sum(self._seconds) > seconds and episode < sim.episodes:
            self.rare = True
        else:
            start = time.thread_time()
            with_estimates = self.with_estimates is self.made or episode == sim.episodes
            self.made.append(self.make(sim, with_estimates))
            self._seconds.append(time.thread_time() - start)
        self._next_episode = next_epoch(episode, self._growth)

    def add_estimates(self, history: RunHistory, deadline: float) -> list[Json]:
        """Make the maps again with estimates, as far as there is time, and return those."""
        for made in self.made[len(self.with_estimates) :]:
            checkpoint = history.before(made["episode"], deadline)
            if checkpoint is None:
                break
            self.with_estimates.append(self.make(checkpoint.sim))
            if time.thread_time() > deadline:
                break
        return self.with_estimates

    def make(self, sim: Simulation, with_estimates: bool = True) -> Json:
        """Return the map as it is before the simulation's next episode."""
        cells, errors = [], []
        for batch in self.batches:
            plan, occupancy, regrets = sim.survey(batch)
            intended = plan.model.add_occupancy(plan.policy) if plan.model else occupancy
            aims = self.scene.aims(intended, occupancy)
            model = plan.model if with_estimates else None
            cells.append([aims.outcome, aims.probability, regrets, self._estimate(model, regrets)])
            if with_estimates:
                errors.append(self._error.of(batch, model))
        made = {"episode": sim.episode + 1, "cells": pack(np.hstack(cells)), "error": [None, None]}
        if with_estimates:
            means = self._error.means(sim, np.concatenate(errors), self.ids, SAMPLE // 4)
            made["error"] = plain(self.env.reward_scale * np.array(means))
        if sim.spec.order == HOSTILE:  # whose contexts are not known beforehand
            made["dots"] = self.plane.dots(sim, sim.episode)
        return made

    def describe(self, sim: Simulation | None = None) -> Json:
        """Return the maps' layout and the optimal map. A simulation adds the contexts it meets."""
        env, probe = self.env, self.env.drawing.probe
        if env not in _OPTIMAL:
            _OPTIMAL[env] = self._optimal_map()
        best = self.best_value or 1
        return self.plane.describe(sim) | {
            "ids": self.ids.tolist(),
            "names": [env.context_labels[at] for at in self.ids],
            "all": len(env.contexts),
            "truth": _OPTIMAL[env],
            "estimate": probe.label if probe else "optimal value",
            "units": [env.reward_scale, env.original_value(0, 1 if probe else None)],
            "tops": {"regret": best, "estimate": 1 if probe else best},
        }

    def _optimal_map(self) -> Json:
        cells = []
        for truth in map(self.env.truth, self.batches):
            mdp, values = truth.mdp, truth.value
            occupancy = mdp.add_occupancy(quickest_policy(mdp.plan(mdp.means)[0]))
            aims = self.scene.aims(occupancy, occupancy)
            cells.append([aims.outcome, aims.probability, 0 * values, self._estimate(mdp, values)])
        return pack(np.hstack(cells))

    def _estimate(self, model: MDP | None, like: Floats) -> Floats:
        """Return the model's value for the world's probe in each context, or NaN for no model."""
        if model is None:
            return np.full_like(like, np.nan)
        if probe := self.env.drawing.probe:
            return model.means[:, 0, probe.state, probe.action]
        return np.asarray(model.plan(model.means)[0][:, 0, model.start_state].max(axis=1))
