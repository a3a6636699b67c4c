"""A trace: the steps through one episode of a box, each with its words, numbers and pictures."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.boxes.pseudocode import Box
from cmdp_core.charts.style import Json
from cmdp_core.common.arrays import Floats
from cmdp_core.common.bins import evenly
from cmdp_core.envs.environment import Environment
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples
from cmdp_core.player.packing import pack
from cmdp_core.player.plane import Plane, spread_over
from cmdp_core.player.scene import Scene
from cmdp_core.runs.simulation import Simulation

MOST_TURNS = 30  # of a loop, that get steps of their own
MOST_ARROWS = 125  # places of a world in which a policy is still drawn as arrows
MOST_CONTEXTS, MOST_CELLS = 144, 500_000  # in a map: contexts, and cells of all their tables
# The colour scales of `colours.js`, by what they stand for.
OCCUPANCY, BONUS, VALUE = "blue", "violet", "slate"


class Choice(NamedTuple):
    """What the viewer has chosen to look at. A negative index leaves the choice to the trace."""

    context: int = -1  # in `env.contexts`, in place of the episode's own
    place: int = -1  # in the world's drawing
    action: int = -1


class Equation(NamedTuple):
    """A line of arithmetic, read as name = formula = numbers = result. Any part may be empty."""

    name: str
    formula: str
    numbers: str
    result: str


class Table(NamedTuple):
    """A small table of text, with one row to stress, or −1."""

    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    stressed: int = -1


def digits(value: float) -> str:
    """Write a number with the four significant digits that a check by hand needs."""
    text = np.format_float_positional(value, 4, fractional=False, trim="-")
    return (text if value == 0 or abs(value) >= 1e-6 else f"{value:.3e}").replace("-", "−")


def sum_of(name: str, formula: str, terms: Sequence[float]) -> Equation:
    """Return the equation that adds up some terms."""
    return Equation(name, formula, " + ".join(map(digits, terms)), digits(sum(terms)))


class ContextMap:
    """The contexts that a map shows, which are all of them unless they are too many."""

    def __init__(self, env: Environment) -> None:
        self.env = env
        self.ids = spread_over(env, min(MOST_CONTEXTS, max(2, MOST_CELLS // env.size.cells)))
        self.batches = env.prior.in_batches([env.contexts[at] for at in self.ids])

    def describe(self) -> Json:
        """Return the map's layout, as `map.js` takes it."""
        names = [self.env.context_labels[at] for at in self.ids]
        return Plane(self.env, self.ids).describe(None) | {"ids": self.ids.tolist(), "names": names}


class Trace:
    """The next episode of a simulation, and the steps that have been written about it so far.

    Attributes:
        episode: That episode, in the chosen context.
        cell: The step, state and action whose arithmetic is written out.
        opening_step: The step h, from 0, at which the page opens, if its line is in such a loop.
        shown_steps: The steps h, from 0, that get a turn in a loop over the horizon.
    """

    def __init__(self, sim: Simulation, choice: Choice) -> None:
        self.sim, self.env = sim, sim.env
        self.scene, self.map = Scene(sim.env), ContextMap(sim.env)
        self.supposed = choice.context >= 0
        self.episode = sim.preview(self.env.contexts[choice.context] if self.supposed else None)
        self.context = self.env.prior.check(self.episode.context)
        self.steps: list[Json] = []
        self.notes: list[str] = []  # on what the pictures leave out
        # Whether each place of the drawing stands for its state at each step, [H, place].
        self._drawn = self.scene.place[:, self.scene.states] == np.arange(len(self.scene.spots))
        self.place, self.cell = self._choose_cell(choice)
        self.opening_step = self.cell[0]
        self.shown_steps: list[int] = np.union1d(
            evenly(self.env.horizon, MOST_TURNS), self.cell[:1]
        ).tolist()

    def _choose_cell(self, choice: Choice) -> tuple[int, tuple[int, int, int]]:
        """Return a place and its cell: the step at which the policy is likeliest to be there."""
        env, scene, plan = self.env, self.scene, self.episode.plan
        presence = (plan.model or env.mdp(self.context)).occupancy(plan.policy).sum(axis=2)
        place, step = choice.place, env.added_steps
        if 0 <= place < len(scene.spots):
            state = int(scene.states[place])
            step = int(np.where(self._drawn[:, place], presence[:, state], -1).argmax())
        else:
            state = int(self.episode.trajectories[-1].states[step])
            place = int(scene.place[step, state])
        played = int(plan.policy[step, state].argmax())
        return place, (step, state, choice.action if 0 <= choice.action < env.n_actions else played)

    def name_of(self, step: int, state: int, action: int) -> str:
        """Return a cell in words."""
        return f"“{self.env.actions[action]}” in “{self.env.states[state]}” at step {step + 1}"

    def add(
        self,
        line: str,
        title: str,
        words: str,
        pictures: Sequence[Json] = (),
        equations: Sequence[Equation] = (),
        table: Table | None = None,
        about: str = "",
        **turns: int,
    ) -> None:
        """Add a step.

        Args:
            line: The name of the box's line.
            title: What the line has computed.
            words: A few sentences on it.
            pictures: One or two, by default the world in this context.
            equations: The arithmetic of one cell.
            table: More of that arithmetic.
            about: That cell in words.
            **turns: The `round` and the `step`, from 1, of the loops around it, outermost first.
        """
        self.steps.append(
            {
                "line": line,
                "turns": turns,
                "title": title,
                "words": words,
                "pictures": list(pictures) or [self.world(self.env.title)],
                "about": about,
                "equations": [equation._asdict() for equation in equations],
                "table": table and table._asdict(),
            }
        )

    # Pictures

    def world(self, title: str, values: Floats | None = None, **more: object) -> Json:
        """Return a picture of the world, with a value for each place. `figures.js` has the rest."""
        picture: Json = {"title": title, **more}
        if values is not None:
            top = float(np.nanmax(values, initial=0))
            picture = {"values": pack(values), "scale": VALUE, "top": top} | picture
        return picture

    def contexts(self, title: str, values: Floats | None = None, **more: object) -> Json:
        """Return a map of the contexts, with a value for each."""
        return self.world(title, values, map=True, **more)

    def totals(self, table: Floats) -> Floats:
        """Sum a table [H, S, A] over all the cells of each place."""
        places, count = self.scene.place.ravel(), len(self.scene.spots)
        return np.bincount(places, table.sum(axis=2).ravel(), count).astype(float)

    def least(self, table: Floats) -> Floats:
        """Return the least entry of a table [H, S, A] at each place."""
        entries = table[:, self.scene.states].min(axis=2)
        return np.asarray(np.where(self._drawn, entries, np.inf).min(axis=0))

    def at_step(self, table: Floats, step: int) -> Floats:
        """Return one step of a table [H, S] by place. Places of other steps get NaN."""
        return np.where(self._drawn[step], table[step, self.scene.states], np.nan)

    def arrows(self, model: MDP, policy: Floats, step: int) -> Any:
        """Return pairs of a place and the other place to which its action most often leads."""
        places = np.flatnonzero(self._drawn[step])
        no_later_place = self.scene.per_step and step + 1 == self.env.horizon
        if len(places) > MOST_ARROWS or self.scene.state_bins.grouped or no_later_place:
            return []
        states, each = self.scene.states[places], np.arange(len(places))
        rows = model.rows(step, states)[each, policy[step, states].argmax(axis=1)]
        if not self.scene.per_step:
            rows[each, states] = 0
        targets = self.scene.place[min(step + 1, self.env.horizon - 1), rows.argmax(axis=1)]
        leads = (rows.max(axis=1) > 0) & (targets != places)
        return np.column_stack([places, targets])[leads].tolist()

    def path(self, trajectory: Samples, steps: int | None = None) -> Json:
        """Return a trajectory, or its first `steps`, as `scene.js` draws it."""
        states = np.append(trajectory.states, trajectory.next_states[-1])
        states = states[: None if steps is None else steps + 1][: len(self.scene.place) + 1]
        at = np.minimum(np.arange(len(states)), self.env.horizon - 1)
        places = self.scene.place[at, states][: self.env.horizon if self.scene.per_step else None]
        return {"places": places.tolist(), "actions": trajectory.actions[:steps].tolist()}

    def describe(self, box: Box) -> Json:
        """Return the finished trace, as `box.js` takes it."""
        env, context, notes = self.env, self.context, list(self.notes)
        if self.scene.state_bins.grouped:
            notes.append(
                "This world is too large to draw, so this is a slice: "
                f"{len(self.scene.state_bins)} of its {env.n_states:,} states. Counts and "
                "occupancies include the states between them."
            )
        if len(self.shown_steps) < env.horizon:
            notes.append(f"Loops show a slice: {len(self.shown_steps)} of {env.horizon:,} steps.")
        if env.units:
            notes.append("Rewards are on the learner's scale, from 0 to 1.")
        return {
            "title": self.sim.spec.agent.title,
            "source": box.source,
            "key": box.key,
            "lines": [line._asdict() for line in box.lines],
            "opening": {"line": box.opening, "step": self.opening_step + 1},
            "steps": self.steps,
            "episode": self.episode.number,
            "context": {
                "name": env.space.name(context),
                "context": context if isinstance(context, int) else None,
                "vector": env.space.vector(context).tolist(),
            },
            "place": self.place,
            "action": self.cell[2],
            "scene": self.scene.describe(),
            "map": self.map.describe(),
            "notes": " ".join(notes),
            "credit": self.sim.spec.stamp,
        }
