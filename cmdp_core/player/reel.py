"""What the player in the browser is sent: a run's description, frames and curves.

The browser asks for absolute episodes, so asking twice is harmless. A frame shows the plan of its
episode in one context. Arrays travel as base64 float32, shaped [slice, state, step]; slice 0 is
for all actions (for a bonus, the policy's action), and slice a + 1 for action a.
"""

import base64
import hashlib
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.charts.grids import Grid, indifferent, prompt_policy, reachable
from cmdp_core.charts.style import Json
from cmdp_core.common.arrays import Flags, Floats, Ints
from cmdp_core.common.bins import spread
from cmdp_core.common.cache import ByteCache
from cmdp_core.player.panels import panels
from cmdp_core.player.status import statuses
from cmdp_core.player.stills import Still, stacked, still
from cmdp_core.runs.simulation import COLUMNS
from cmdp_core.runs.specs import RunSpec
from cmdp_core.runs.tape import Tape

FRAMES, SECONDS = 360, 20  # a run plays in this many frames and about this long
LEAD = 60  # frames that the browser keeps in hand
QUICK_SECONDS = 0.5  # a longer run could fall behind late on, so it gets all the lead there is
CURVE_POINTS = 1200
FRAME_BYTES = 12 * 2**20  # of one context's frames; larger frames mean fewer
REPLY_BYTES = 2**20
STACK_CELLS = 50_000  # of the plans that become frames together


def pack(values: ArrayLike) -> Json:
    """An array for the browser. NaN survives, which it would not in JSON."""
    array = np.asarray(values, dtype="<f4")
    return {"shape": array.shape, "data": base64.b64encode(array.tobytes()).decode()}


def _pack_each(stack: Floats) -> list[Json]:
    return [pack(values) for values in np.ascontiguousarray(stack, dtype="<f4")]


def _rows(columns: dict[str, list[Any]]) -> list[Json]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


class Reel:
    """A tape with its frames. `reply` takes the tape's lock."""

    def __init__(self, spec: RunSpec) -> None:
        self.tape = tape = Tape(spec)
        self.env, self.grid = tape.env, Grid(tape.env)
        self.id = hashlib.sha256(repr(spec.key).encode()).hexdigest()[:16]
        cells = len(self.grid.steps) * len(self.grid.states)
        self._frame_bytes = 1500 + 22 * cells * (self.env.n_actions + 1)
        count = min(FRAMES, max(40, FRAME_BYTES // self._frame_bytes))
        self.schedule: list[int] = spread(spec.episodes, count).tolist()
        self._edges = spread(spec.episodes, CURVE_POINTS)
        self._frames: ByteCache[Json] = ByteCache(FRAME_BYTES)
        self._reachable: dict[int, Flags] = {}
        start = tape.before(1)
        assert start is not None
        first, said = start.sim.explain(self.env.contexts[0])
        self.coefficients = said.coefficients
        self._panels = panels(tape, first, said.counts is not None)

    @property
    def bytes(self) -> int:
        """Roughly its memory."""
        return self.tape.bytes + self._frames.bytes + 8 * self.env.size.stored + 100_000

    @cached_property
    def description(self) -> Json:
        """All that does not change while the run plays."""
        return {
            "id": self.id,
            "episodes": self.tape.spec.episodes,
            "schedule": self.schedule,
            "rate": max(3, len(self.schedule) / SECONDS),
            "lead": LEAD if self.tape.spec.seconds < QUICK_SECONDS else FRAMES,
            "contexts": list(enumerate(self.env.context_labels)),
            "actions": self.env.actions,
            "panels": self._panels,
        }

    def reply(
        self,
        context: int,
        episodes: Sequence[int],
        points: int,
        seconds: float,
        finish: bool = False,
    ) -> Json:
        """Frames of `episodes`, as many as fit the time, and the curves from point `points` on.

        With `finish`, any time that is left goes into the rest of the curves.
        """
        tape = self.tape
        with tape.lock:
            deadline = time.thread_time() + seconds
            most = max(1, REPLY_BYTES // self._frame_bytes)
            frames = self.frames(context, episodes[:most], deadline)
            if finish:
                tape.extend(tape.spec.episodes, deadline)
            return {
                "context": context,
                "optimal": self.optimal(context),
                "frames": frames,
                "curves": self.curves(points),
                "reached": tape.reached,
            }

    def frames(self, context: int, episodes: Sequence[int], deadline: float = np.inf) -> list[Json]:
        """The frames of `episodes`, up to where the clock passes `deadline`."""
        found = {episode: self._frames.get((context, episode)) for episode in episodes}
        stills = self._stills(context, [e for e, frame in found.items() if not frame], deadline)
        while stack := list(islice(stills, max(1, STACK_CELLS // self.env.size.cells))):
            for frame in self._develop(context, stacked(stack)):
                episode = frame["episode"]
                found[episode] = self._frames.put((context, episode), frame, self._frame_bytes)
        return [frame for frame in found.values() if frame]

    def optimal(self, context: int) -> Json:
        """The part of a frame that is the same in every episode."""
        found = self._frames.get((context, None))
        if found is None:
            mdp = self.env.mdp(self.env.contexts[context])
            best, _, q = mdp.solve()
            policy, free = prompt_policy(q), indifferent(q)
            found = {
                "optimal.note": f"V* = {best:.3g}",
                "optimal.values": f"V* = {best:.3g}",
                "optimal.actions": pack(
                    self.grid.choices(policy, self._where(context), free)[None]
                ),
            }
            pictures = self._whereabouts("optimal", mdp.occupancy(policy))
            found |= {name: pack(picture) for name, picture in pictures.items()}
            self._frames.put((context, None), found, self._frame_bytes)
        return found

    def curves(self, first: int) -> Json:
        """The known points from `first` on. Each stands for the episodes since the last one."""
        known = int(np.searchsorted(self._edges, self.tape.reached, side="right"))
        first = min(first, known)
        ends = self._edges[first:known]
        series = {"episode": ends.astype(float)}
        if len(ends):
            starts = np.append(0, self._edges)[first:known]
            for who, regret in self._regrets(int(ends[-1])).items():
                series[f"{who}.cumulative"] = total = np.cumsum(regret)[ends - 1]
                series[f"{who}.average"] = total / ends
                series[f"{who}.regret"] = np.maximum.reduceat(regret, starts)
            for name, column in zip(COLUMNS[2:], self.tape.rows[: ends[-1], 2:].T, strict=True):
                if name.endswith("max"):
                    series[name] = np.maximum.reduceat(column, starts)
                else:
                    series[name] = np.add.reduceat(column, starts) / (ends - starts)
        return {"first": first, "series": {name: pack(values) for name, values in series.items()}}

    def _regrets(self, episodes: int) -> dict[str, Floats]:
        everyone = {"learner": self.tape.rows[:, 0], **self.tape.rival_regret}
        return {who: regret[:episodes] for who, regret in everyone.items()}

    def _stills(self, context: int, episodes: Sequence[int], deadline: float) -> Iterator[Still]:
        tape, vector = self.tape, self.env.contexts[context]
        truth = self.env.truth(vector).mdp
        for episode in episodes:
            moment = tape.before(episode, deadline)
            if moment is None:
                return
            plan, said = moment.sim.explain(vector)
            counts = said.counts
            sums = tape.tally(moment, vector)[0] if counts is None else self.grid.total(counts)
            yield still(episode, plan, said, truth, sums)
            if time.thread_time() > deadline:
                return

    def _develop(self, context: int, stack: Still) -> list[Json]:
        """The frames of a stack."""
        env, grid, where = self.env, self.grid, self._where(context)
        means = env.truth(env.contexts[context]).mdp.means
        values = (stack.occupancy * means).sum(axis=(1, 2, 3))
        hopes = stack.q[:, 0, env.start_state].max(axis=1)
        pictures = {
            "current.actions": grid.choices(stack.policy, where)[:, None],
            **self._whereabouts("current", stack.occupancy),
            "accumulated": grid.shares(stack.sums),
            "reward_bonus": grid.bonuses(stack.bonus[:, 0], stack.policy, where),
            "dynamics_bonus": grid.bonuses(stack.bonus[:, 1], stack.policy, where),
        }
        fields: dict[str, list[Any]] = {
            "episode": stack.episode.tolist(),
            "status": statuses(stack, self.tape.agent.rolls_in),
            "current.note": [f"V = {value:.3g}" for value in values],
            "current.values": [
                f"V̂ = {hope:.3g}, " * known + f"V = {value:.3g}"
                for hope, known, value in zip(hopes, stack.has_values.tolist(), values, strict=True)
            ],
            "tip": self._tips(stack.episode),
        }
        return _rows(fields | {name: _pack_each(each) for name, each in pictures.items()})

    def _tips(self, episodes: Ints) -> list[Json]:
        """The exact end of each curve at some episodes."""
        last, at = int(episodes.max()), episodes - 1
        self.tape.extend(last)
        tips = dict(zip(COLUMNS[2:], self.tape.rows[at, 2:].T, strict=True))
        for who, regret in self._regrets(last).items():
            tips[f"{who}.cumulative"] = total = np.cumsum(regret)[at]
            tips[f"{who}.average"], tips[f"{who}.regret"] = total / episodes, regret[at]
        return _rows({name: values.tolist() for name, values in tips.items()})

    def _whereabouts(self, who: str, occupancy: Floats) -> dict[str, Floats]:
        shares = self.grid.shares(self.grid.total(occupancy))
        return {f"{who}.occupancy": shares, f"{who}.map": shares.mean(axis=-1)}

    def _where(self, context: int) -> Flags:
        if context not in self._reachable:
            self._reachable = {context: reachable(self.env.mdp(self.env.contexts[context]))}
        return self._reachable[context]
