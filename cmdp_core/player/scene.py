"""A world's drawing as the player takes it: places, which stand for states, and shapes."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.charts.style import OUTCOMES, Json
from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.bins import Bins
from cmdp_core.envs.drawing import Drawing, Outcome
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.layout import MOST_NODES

MOST_STEPS = 40  # that a picture tells apart
MOST_CELLS, MOST_TILES, MOST_BEADS = 625, 144, 40  # places on a grid, in a heatmap, and otherwise


def _plain(items: Iterable[Any]) -> list[Json]:
    return [item._asdict() for item in items]


class Aims(NamedTuple):
    """For each of some policies, outcomes by their place in `Scene.outcomes`."""

    outcome: Ints  # that the policy aims for
    probability: Floats  # that it gets there
    likeliest: Ints


class Scene:
    """A world's picture. `place[h, s]` is where a state is drawn; very many share their places."""

    def __init__(self, env: Environment) -> None:
        self.env, drawing = env, env.drawing
        horizon, n_states, _ = env.prior.shape
        spots = np.stack([drawing.x, drawing.y], axis=1) if drawing.spots is None else drawing.spots
        self.per_step = spots.ndim == 3 and horizon <= MOST_STEPS
        if spots.ndim == 3 and not self.per_step:
            spots = spots[horizon // 2]
        most = MOST_CELLS if drawing.cell == "square" else 64
        if n_states > most and not drawing.scenery:
            bins, side = Bins(n_states, MOST_TILES), math.ceil(math.sqrt(min(n_states, MOST_TILES)))
            drawing = Drawing.grid(side, side)
            spots = np.stack([drawing.x, drawing.y], axis=1)[: len(bins)]
        else:
            bins = Bins(n_states, most if n_states <= most else MOST_BEADS)
            spots = spots[..., bins.middle, :].reshape(-1, 2)
        self.drawing, self.spots = drawing, spots
        self.state_bins, self.step_bins = bins, Bins(horizon, MOST_STEPS)
        stride = len(bins) if self.per_step else 0
        self.place: Ints = bins.index + stride * np.arange(horizon)[:, None]
        self.states: Ints = np.tile(bins.middle, len(spots) // len(bins))  # one for each place
        special = [env.start_state, *drawing.prizes]
        self.states[self.place[0, special]] = special
        self.names = bins.labels(env.states) * (len(spots) // len(bins))
        self.outcomes = list(env.drawing.outcomes) or [
            Outcome(f"“{name}” first", OUTCOMES[at % len(OUTCOMES)], [env.start_state], at)
            for at, name in enumerate(env.actions)
        ]
        masks = np.zeros((len(self.outcomes), *env.prior.shape[1:]))
        for mask, outcome in zip(masks, env.drawing.outcomes, strict=False):
            actions = slice(None) if outcome.action is None else outcome.action
            mask[list(outcome.states), actions] = 1
        self._masks = masks.reshape(len(self.outcomes), -1).T
        self._mishaps = np.array([outcome.mishap for outcome in self.outcomes])
        self._at_end = np.array([outcome.action is None for outcome in self.outcomes])

    def probabilities(self, occupancy: Floats) -> Floats:
        """Return the probability of each outcome, […, outcome], from occupancies […, H, S, A]."""
        if not self.env.drawing.outcomes:
            return np.asarray(occupancy[..., self.env.added_steps, :, :].sum(axis=-2))
        flat = occupancy.reshape(*occupancy.shape[:-2], -1)
        if self._at_end.all():
            return np.asarray(flat[..., -1, :] @ self._masks)
        each = flat @ self._masks
        return np.where(self._at_end, each[..., -1, :], np.minimum(each.sum(axis=-2), 1))

    def aims(self, intended: Floats, occupancy: Floats) -> Aims:
        """Return what each of some policies aims for, and how that turns out.

        Args:
            intended: The policies' occupancies in the learner's own model, [policy, H, S, A].
            occupancy: Their occupancies in the true MDP, of the same shape.
        """
        wanted = np.where(self._mishaps, -1, self.probabilities(intended))
        for at, outcome in enumerate(self.outcomes):
            if outcome.first_action is not None:
                wanted[:, at] = intended[:, 0, self.env.start_state, outcome.first_action]
        true = self.probabilities(occupancy)
        # Where the model expects to reach no outcome at all, the true occupancy breaks the tie.
        aim = (wanted + 1e-9 * true).argmax(axis=1)
        return Aims(aim, true[np.arange(len(aim)), aim], true.argmax(axis=1))

    def _first_choice(self) -> int:
        """Return the start state or, if that is random, the likeliest in the first context."""
        env, state = self.env, self.env.start_state
        for step in range(env.added_steps):
            state = int(env.mdp(env.contexts[0]).rows(step, np.array([state]))[0, 0].argmax())
        return state

    def binned(self, table: Floats) -> Floats:
        """Sum a table […, H, S] within bins, to […, step bin, state bin]."""
        return self.step_bins.reduce(self.state_bins.reduce(table, -1), -2)

    def describe(self) -> Json:
        """Return all of the picture that never changes, for `scene.js`."""
        drawing, spots, graph = self.drawing, self.spots, not self.drawing.scenery
        named = graph and len(spots) <= MOST_NODES
        room = drawing.radius + 0.3 * named
        frame = drawing.frame or (*(spots.min(axis=0) - room), *(spots.max(axis=0) + room))
        return {
            "frame": list(frame),
            "spots": spots.tolist(),
            "names": self.names,
            "start": int(self.place[0, self.env.start_state]),
            "firstChoice": int(self.place[0, self._first_choice()]),
            "cell": drawing.cell,
            "radius": drawing.radius,
            "graph": graph,
            "named": named,
            "perStep": self.per_step,
            "automatic": self.env.drawing.automatic,
            "stepBins": np.stack([self.step_bins.first, self.step_bins.last], axis=1).tolist(),
            "edges": list(drawing.streets) if named else [],
            "scenery": _plain(drawing.scenery),
            "landmarks": _plain(drawing.landmarks),
            "labels": _plain(drawing.labels),
            "token": _plain(drawing.token),
            "signs": [
                {"shape": shape._asdict(), "linear": [list(map(float, row)) for row in linear]}
                for shape, *linear in drawing.signs
            ],
            "prizes": self.place[-1, list(drawing.prizes)].tolist(),
            "outcomes": [
                {"label": o.label, "colour": o.colour, "mishap": o.mishap} for o in self.outcomes
            ],
            "ownOutcomes": bool(self.env.drawing.outcomes),  # or else they are the first actions
            "actions": self.env.actions,
            "noun": drawing.noun,
            "units": {
                "scale": self.env.reward_scale,
                "offset": self.env.reward_offset,
                "horizon": self.env.horizon,
                "addedSteps": self.env.added_steps,  # which have no reward of the source
            },
        }
