"""What the player in the browser is sent: a run's description, frames and curves.

The browser asks for absolute episodes, so asking twice is harmless. A frame shows the plan of its
episode in one context. Arrays travel as base64 float32, shaped [slice, state, step]; slice 0 is
for all actions (for a bonus, the policy's action), and slice a + 1 for action a.
"""

import base64
import hashlib
import time
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.common.arrays import Flags, Floats
from cmdp_core.common.bins import spread
from cmdp_core.common.cache import ByteCache
from cmdp_core.experiments.simulation import COLUMNS
from cmdp_core.experiments.specs import RunSpec
from cmdp_core.experiments.tape import Tape
from cmdp_core.plots.grids import Grid, indifferent, prompt_policy, reachable
from cmdp_core.plots.panels import panels
from cmdp_core.plots.status import status
from cmdp_core.plots.style import Json

FRAMES, SECONDS = 360, 20  # a run plays in this many frames and about this long
CURVE_POINTS = 1200
FRAME_BYTES = 12 * 2**20  # of one context's frames; larger frames mean fewer
REPLY_BYTES = 2**20
QUICK_SECONDS = 0.5  # on a quiet server, a run this short has its curves finished ahead


def pack(values: ArrayLike) -> Json:
    """An array for the browser. NaN survives, which it would not in JSON."""
    array = np.asarray(values, dtype="<f4")
    return {"shape": array.shape, "data": base64.b64encode(array.tobytes()).decode()}


class Reel:
    """A tape with its frames. Its methods take the tape's lock."""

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
        first = start.sim.peek(self.env.contexts[0])
        self.coefficients: dict[str, float] = first.details.get("coefficients", {})
        self._panels = panels(tape, first)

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
            "contexts": list(enumerate(self.env.context_labels)),
            "actions": self.env.actions,
            "panels": self._panels,
        }

    def reply(self, context: int, episodes: Sequence[int], points: int, seconds: float) -> Json:
        """Frames of `episodes`, as many as fit the time, and the curves from point `points` on."""
        tape = self.tape
        with tape.lock:
            began = time.monotonic()
            deadline, frames = time.thread_time() + seconds, []
            for episode in episodes[: max(1, REPLY_BYTES // self._frame_bytes)]:
                frame = self.frame(context, episode, deadline)
                if frame is not None:
                    frames.append(frame)
                if frame is None or time.thread_time() > deadline:
                    break
            quiet = time.monotonic() - began < 1.5 * (time.thread_time() - deadline + seconds)
            if points and quiet and tape.spec.seconds < QUICK_SECONDS:
                tape.extend(tape.spec.episodes, deadline)  # a whole line for the next run to recall
            return {
                "context": context,
                "optimal": self.optimal(context),
                "frames": frames,
                "curves": self.curves(points),
                "reached": tape.reached,
            }

    def frame(self, context: int, episode: int, deadline: float = np.inf) -> Json | None:
        """One frame, or None if the clock passed `deadline` on the way to it."""
        cached = self._frames.get((context, episode))
        if cached is not None:
            return cached
        tape, env, grid = self.tape, self.env, self.grid
        moment = tape.before(episode, deadline)
        if moment is None:
            return None
        vector = env.contexts[context]
        plan, mdp = moment.sim.peek(vector), env.mdp(vector)
        occupancy = mdp.occupancy(plan.policy)
        counts = plan.details.get("counts")
        sums = tape.tally(moment, vector)[0] if counts is None else grid.total(counts)
        value, hope = (occupancy * mdp.means).sum(), plan.q[0, env.start_state].max()
        frame: Json = {
            "episode": episode,
            "status": status(tape.agent, plan, occupancy, episode),
            "current.note": f"V = {value:.3g}",
            "current.values": f"V̂ = {hope:.3g}, V = {value:.3g}",
            "current.actions": pack(grid.choices(plan.policy, self._where(context))[None]),
            **self._whereabouts("current", occupancy),
            "accumulated": pack(grid.shares(sums)),
        }
        policy = grid.sample(plan.policy)
        for name, table in zip(("reward_bonus", "dynamics_bonus"), plan.bonus, strict=True):
            bonus = np.where(
                grid.anywhere(self._where(context))[..., None], grid.sample(table), np.nan
            )
            played = (bonus * policy).sum(axis=2, keepdims=True)
            frame[name] = pack(np.concatenate([played, bonus], axis=2).T)
        tape.extend(episode)
        frame["tip"] = self._tip(episode)
        return self._frames.put((context, episode), frame, self._frame_bytes)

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
                **self._whereabouts("optimal", mdp.occupancy(policy)),
            }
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

    def _tip(self, episode: int) -> dict[str, float]:
        """The exact end of each curve at an episode."""
        tip = dict(zip(COLUMNS[2:], self.tape.rows[episode - 1, 2:].tolist(), strict=True))
        for who, regret in self._regrets(episode).items():
            total = float(regret.sum())
            tip[f"{who}.cumulative"], tip[f"{who}.average"] = total, total / episode
            tip[f"{who}.regret"] = float(regret[-1])
        return tip

    def _whereabouts(self, who: str, occupancy: Floats) -> Json:
        shares = self.grid.shares(self.grid.total(occupancy))
        return {f"{who}.occupancy": pack(shares), f"{who}.map": pack(shares.mean(axis=2))}

    def _where(self, context: int) -> Flags:
        if context not in self._reachable:
            self._reachable = {context: reachable(self.env.mdp(self.env.contexts[context]))}
        return self._reachable[context]
