"""The Contexts panel: what the learner would do in every context, those never met too."""

import numpy as np

from cmdp_core.charts.grids import prompt_policy
from cmdp_core.charts.style import Json, plain
from cmdp_core.common.arrays import Floats
from cmdp_core.envs.size import SAMPLE
from cmdp_core.mdp.model import MDP
from cmdp_core.oracles.epochs import next_epoch
from cmdp_core.player.packing import pack
from cmdp_core.player.plane import Plane
from cmdp_core.player.scene import Scene
from cmdp_core.runs.model_error import ModelError, split_mean
from cmdp_core.runs.simulation import Simulation

MOST_CONTEXTS, MOST_CELLS = 256, 2_000_000  # in one map: contexts, and cells of all their plans
GROWTH = 1.1  # of the episodes at which a map is made unasked, which are the default epochs


class Maps:
    """A map is [outcome, its chance, regret, estimate; context]."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.env = scene, scene.env
        env, count = self.env, len(scene.env.contexts)
        most = min(MOST_CONTEXTS, max(2, MOST_CELLS // env.size.cells))
        self.ids = np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(int))
        self.contexts = [env.contexts[at] for at in self.ids]
        self.made: list[Json] = []
        self._next, self._meter = 1, ModelError(env)
        self._first_met = np.full(count, np.inf)
        self.plane = Plane(env, self.ids)

    def watch(self, sim: Simulation) -> None:
        """Before each episode in turn: note its context, and make a map if one is due."""
        episode, context = sim.episode + 1, sim.context_of(sim.episode + 1)
        if episode in (self._next, sim.episodes):
            self.made.append(self.make(sim))
            self._next = next_epoch(episode, GROWTH)
        if isinstance(context, int) and episode < self._first_met[context]:
            self._first_met[context] = episode

    def make(self, sim: Simulation) -> Json:
        """The map before the simulation's next episode, with the model's error."""
        rows, errors = [], []
        for context in self.contexts:
            plan, regret, occupancy = sim.rehearse(context)
            rows.append(self._row(occupancy, regret, plan.model))
            errors.append(self._meter.of(context, plan.model))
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
        error = plain(split_mean(self.env.reward_scale * np.array(errors), weights, met))
        return {"episode": sim.episode + 1, "cells": pack(np.transpose(rows)), "error": error}

    def _row(self, occupancy: Floats, regret: float, model: MDP | None) -> list[float]:
        chances, probe, estimate = self.scene.chances(occupancy), self.env.drawing.probe, np.nan
        if model is not None:
            estimate = model.means[0, probe.state, probe.action] if probe else model.solve().value
        return [float(chances.argmax()), chances.max(), regret, estimate]

    def describe(self, sim: Simulation | None = None) -> Json:
        """The layout, and the optimal map."""
        env, rows, probe = self.env, [], self.env.drawing.probe
        for context in self.contexts:
            mdp = env.truth(context).mdp
            rows.append(self._row(mdp.occupancy(prompt_policy(mdp.solve().q)), 0, mdp))
        best = max(env.truth(context).value for context in self.contexts) or 1
        return self.plane.describe(sim) | {
            "ids": self.ids.tolist(),
            "names": [env.context_labels[at] for at in self.ids],
            "all": len(env.contexts),
            "truth": pack(np.transpose(rows)),
            "estimate": probe.label if probe else "value of the best policy",
            "units": [env.reward_scale, env.original_value(0, 1 if probe else None)],
            "tops": {"regret": best, "estimate": 1 if probe else best},
        }
