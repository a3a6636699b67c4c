"""The frames of the step-by-state heatmaps.

Arrays are [slice, state, step]. Slice 0 is for all actions (for a bonus, the policy's action), and
slice a + 1 for action a.
"""

from functools import lru_cache

import numpy as np

from cmdp_core.charts.grids import Grid, indifferent, prompt_policy, reachable
from cmdp_core.charts.style import Json
from cmdp_core.common.arrays import Flags, Floats
from cmdp_core.player.packing import pack
from cmdp_core.player.snapshots import Snapshots

_TIE = ": another route, tied to within 1%"


class Heatmaps:
    """Contexts are given by their place in `env.contexts`."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.env = grid, grid.env
        self.frame_bytes = 1500 + 22 * len(grid.steps) * len(grid.states) * (self.env.n_actions + 1)
        self.optimal = lru_cache(4)(self._optimal)
        self._where, self._best_route = lru_cache(4)(self._reachable), lru_cache(4)(self._route)

    def _reachable(self, context: int) -> Flags:
        return reachable(self.env.mdp(self.env.contexts[context]))

    def _route(self, context: int) -> Floats:
        mdp = self.env.mdp(self.env.contexts[context])
        return mdp.occupancy(prompt_policy(mdp.solve()[2]))

    def _optimal(self, context: int) -> Json:
        """The part of a frame that is the same in every episode."""
        grid, mdp = self.grid, self.env.mdp(self.env.contexts[context])
        best, _, q = mdp.solve()
        best, policy = self.env.original_value(best), prompt_policy(q)
        return {
            "optimal.note": f"V* = {best:.3g}",
            "optimal.values": f"V* = {best:.3g}",
            "optimal.actions": pack(
                grid.choices(policy, self._where(context), indifferent(q))[None]
            ),
            "optimal.occupancy": pack(grid.shares(grid.total(self._best_route(context)))),
        }

    def develop(self, context: int, stack: Snapshots) -> list[Json]:
        """The frames of a stack."""
        env, grid, where = self.env, self.grid, self._where(context)
        mdp, best = env.truth(env.contexts[context])
        values = (stack.occupancy * mdp.means).sum(axis=(1, 2, 3))
        apart = np.abs(stack.occupancy - self._best_route(context)).sum(axis=(1, 2, 3))
        tied = (values >= 0.99 * best) & (apart > 0.1 * env.horizon)
        hopes = values if stack.q is None else stack.q[:, 0, env.start_state].max(axis=1)
        values, hopes = env.original_value(values), env.original_value(hopes)
        arrays = {
            "current.actions": grid.choices(stack.policy, where)[:, None],
            "current.occupancy": grid.shares(grid.total(stack.occupancy)),
            "accumulated": grid.shares(np.array([shot.sums for shot in stack.each])),
            "reward_bonus": grid.bonuses(stack.bonus[:, 0], stack.policy, where),
            "dynamics_bonus": grid.bonuses(stack.bonus[:, 1], stack.policy, where),
        }
        return [
            {name: pack(each[at]) for name, each in arrays.items()}
            | {
                "current.note": f"V = {value:.3g}" + (_TIE if tied[at] else ""),
                "current.values": ("" if stack.q is None else f"V̂ = {hopes[at]:.3g}, ")
                + f"V = {value:.3g}",
            }
            for at, value in enumerate(values)
        ]
