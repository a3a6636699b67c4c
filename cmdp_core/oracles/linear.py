"""The linear class: for each state and action, a blend of tables by a basis w(x) of the context.

    P(s′|s,a,x) = Σ_b w_b(x)·θ_b(s′|s,a)          r(s,a,x) = Σ_b w_b(x)·η_b(s,a)

θ has the greatest likelihood, with one pseudo-sample per b spread over the possible successors.
η is ridge regression towards the median reward. Steps share both if the world is stationary.
"""

from typing import Any, ClassVar

import numpy as np

from cmdp_core.common.arrays import Floats, Ints, kernel
from cmdp_core.common.params import Params, param
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.size import Size
from cmdp_core.oracles import fits
from cmdp_core.oracles.base import Oracle
from cmdp_core.oracles.blend import Blend
from cmdp_core.oracles.history import History

_TABULATED = 100_000  # numbers


_RESOLUTION = (
    "Hat functions per coordinate of the context. 1 ignores the context, 2 is a straight line "
    "along each coordinate, and more can draw curves."
)


def resolution_param(text: str = _RESOLUTION) -> Any:
    """The number of hat functions per coordinate. A world may have its own default."""
    return param(2, "Resolution", text, low=1, high=16)


class LinearParams(Params):
    resolution: int = resolution_param()


class Linear(Oracle):
    name = "linear"
    title = "linear class"
    summary = "It fits chances and rewards that change smoothly with the context."
    Params: ClassVar[Any] = LinearParams
    family, blends, merges = name, True, True

    def setup(self) -> None:
        prior = self.prior
        self.w = self.basis(prior.size, self.params)
        self._one = prior.successors.uniform  # pseudo-sample
        # The latest fit, and the samples that each entry of its θ explains.
        self.mass = self._pseudo(1)
        untouched = np.zeros(self.w.functions, np.int64)
        self.latest = Blend(prior, self.w, untouched, self.mass, np.zeros(self.mass.shape[:-1]))

    def fit(self, history: History) -> Blend:
        prior, (functions, weights) = self.prior, self._basis_rows(history)
        touched = np.flatnonzero(np.bincount(functions.ravel(), minlength=self.w.functions))
        row_of, pseudo = np.zeros(self.w.functions, np.int64), self._pseudo(1 + len(touched))
        row_of[touched] = 1 + np.arange(len(touched))
        theta = self.latest.theta.take(np.append(0, self.latest.row_of[touched]), axis=0)
        _, steps, n_places, n_actions, width = theta.shape

        # A sample rests on its state, or on that state's anchors.
        places, shares = history.states[:, None], np.ones((len(history), 1))
        if prior.anchors is not None:
            places, shares = (
                prior.anchors.near[history.states],
                prior.anchors.weight[history.states],
            )
        pairs = places * n_actions + history.actions[:, None]
        rows, weights, entries, coefficients = _design(
            row_of.take(functions) * (steps * n_places * n_actions),
            weights,
            pairs if steps == 1 else pairs + (history.steps * (n_places * n_actions))[:, None],
            shares,
            *self._outcomes(history, pairs),
            width,
        )
        by_row = pseudo.reshape(-1, width), theta.reshape(-1, width)
        mass = fits.likeliest(
            entries, coefficients, history.counts.copy(), *by_row, fits.ITERATIONS
        )

        centre = self.request.untried
        if centre is None:
            centre = fits.median_reward(history.pairs(self.prior), history.counts, history.rewards)
        eta = fits.ridge(rows, weights, history.counts, history.rewards, centre, len(mass))
        self.mass = mass.reshape(theta.shape)
        self.latest = Blend(prior, self.w, row_of, theta, eta.reshape(theta.shape[:-1]))
        return self.latest

    def _pseudo(self, rows: int) -> Floats:
        return np.full((rows, self.prior.size.steps, *self._one.shape), self._one)

    def _basis_rows(self, history: History) -> tuple[Ints, Floats]:
        """(b, w_b) of each sample, from a table of all contexts' if that is small."""
        prior = self.prior
        if prior.n_contexts is None or prior.n_contexts * self.w.active > _TABULATED:
            return self.w.rows(history.indices, prior.scaled(history.contexts))
        functions, weights = prior.weights(self.w, prior.every_context)
        return functions.take(history.indices, axis=0), weights.take(history.indices, axis=0)

    def _outcomes(self, history: History, pairs: Ints) -> tuple[Ints, Floats]:
        """The successors that can explain each sample and how well, both [N, place, successor]."""
        prior, arrivals = self.prior, history.next_states[:, None, None]
        if prior.anchors is None and prior.size.moves is None:
            return arrivals.copy(), np.ones(arrivals.shape)
        columns, possible = (
            t.reshape(-1, t.shape[2]).take(pairs, axis=0) for t in prior.successors
        )
        if prior.anchors is None:
            slots = ((columns == arrivals) & possible).argmax(axis=-1, keepdims=True)
            return slots, np.ones(slots.shape)
        slots = np.full(columns.shape, np.arange(columns.shape[-1]))
        return slots, prior.anchors.landing[columns, arrivals] * possible

    @classmethod
    def basis(cls, size: Size, params: Any) -> Basis:
        return Basis.of(size, params.resolution)

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        return size.fitted_numbers(cls.basis(size, params).functions)


@kernel
def _design(
    firsts: Ints,
    weights: Floats,
    pairs: Ints,
    shares: Floats,
    slots: Ints,
    chances: Floats,
    width: int,
) -> tuple[Ints, Floats, Ints, Floats]:
    """Each sample as a sum over (b, place) for its reward, and over successors too for its move.

    Returns the entries of η with their coefficients, and those of θ.
    """
    (count, active), (_, places, outcomes) = firsts.shape, slots.shape
    rows, terms = np.empty((count, active * places), np.int64), np.empty((count, active * places))
    shape = count, active * places * outcomes
    entries, coefficients = np.empty(shape, np.int64), np.empty(shape)
    for n in range(count):
        for b in range(active):
            for p in range(places):
                at = b * places + p
                rows[n, at], terms[n, at] = firsts[n, b] + pairs[n, p], weights[n, b] * shares[n, p]
                for i in range(outcomes):
                    entries[n, at * outcomes + i] = rows[n, at] * width + slots[n, p, i]
                    coefficients[n, at * outcomes + i] = terms[n, at] * chances[n, p, i]
    return rows, terms, entries, coefficients
