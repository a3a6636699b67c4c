"""The linear class: for each state and action, a blend of tables by a basis w(x) of the context.

    P(s′|s,a,x) = Σ_b w_b(x)·θ_b(s′|s,a)          r(s,a,x) = Σ_b w_b(x)·η_b(s,a)

θ has the greatest likelihood, with one pseudo-sample per b spread over the possible successors.
η is ridge regression towards the median reward. Steps share both if the world is stationary.
"""

from typing import Any, ClassVar

import numpy as np

from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.params import Params, param
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.size import Size
from cmdp_core.oracles import fits
from cmdp_core.oracles.base import Oracle
from cmdp_core.oracles.blend import Blend
from cmdp_core.oracles.history import History


def resolution_param(text: str) -> Any:
    """The number of hat functions per coordinate. A world may have its own default."""
    return param(2, "Resolution", text, low=1, high=16)


class LinearParams(Params):
    resolution: int = resolution_param(
        "Hat functions per coordinate of the context. 1 ignores the context, 2 is a straight line "
        "along each coordinate, and more can draw curves."
    )


class Linear(Oracle):
    name = "linear"
    title = "linear class"
    summary = "It fits chances and rewards that change smoothly with the context."
    Params: ClassVar[Any] = LinearParams
    merges = True

    def setup(self) -> None:
        prior = self.prior
        self.w = self.basis(prior.size, self.params)
        possible = prior.successors.possible
        self.shape = (self.w.functions, prior.size.steps, *possible.shape)
        self._one = possible / possible.sum(axis=-1, keepdims=True)  # pseudo-sample
        # The latest fit, and the samples that each entry of it explains.
        self.theta = self.mass = self._pseudo()

    def fit(self, history: History) -> Blend:
        rows, weights, places = self._rows(history)
        width = self.shape[-1]
        slots, chances = self._outcomes(history, places)
        entries = rows[..., None] * width + slots[:, None]
        coefficients = weights[..., None] * chances[:, None]
        theta, mass = fits.likeliest(
            _by_sample(entries),
            _by_sample(coefficients),
            history.counts,
            self._pseudo().reshape(-1, width),
            self.theta.reshape(-1, width),
        )
        self.theta, self.mass = theta.reshape(self.shape), mass.reshape(self.shape)

        centre = self.request.untried
        if centre is None:
            centre = fits.median_reward(history.pairs(self.prior), history.counts, history.rewards)
        eta = fits.ridge(
            _by_sample(rows),
            _by_sample(weights),
            history.counts,
            history.rewards,
            centre,
            len(theta),
        )
        return Blend(self.prior, self.w, self.theta, eta.reshape(self.shape[:-1]))

    def _pseudo(self) -> Floats:
        return np.broadcast_to(self._one, self.shape).copy()

    def _rows(self, history: History) -> tuple[Ints, Floats, Ints]:
        """Per sample, the rows of θ that it rests on and their weights, both [N, b, place].

        Its places, [N, place], are its state or that state's anchors.
        """
        prior, anchors = self.prior, self.prior.anchors
        index, weight = self.w.rows(history.indices, prior.scaled(history.contexts))
        places, shares = history.states[:, None], np.ones((len(history), 1))
        if anchors is not None:
            places, shares = anchors.near[history.states], anchors.weight[history.states]
        steps = history.steps * (not prior.stationary)
        where = (
            index[:, :, None],
            steps[:, None, None],
            places[:, None],
            history.actions[:, None, None],
        )
        rows = np.ravel_multi_index(where, self.shape[:-1])
        return np.asarray(rows), weight[:, :, None] * shares[:, None], places

    def _outcomes(self, history: History, places: Ints) -> tuple[Ints, Floats]:
        """The successors that can explain each sample and how well, both [N, place, successor]."""
        prior, arrivals = self.prior, history.next_states[:, None, None]
        if prior.anchors is None and prior.size.moves is None:
            return arrivals, np.ones(arrivals.shape)
        columns, possible = (table[places, history.actions[:, None]] for table in prior.successors)
        if prior.anchors is None:
            slots = ((columns == arrivals) & possible).argmax(axis=-1, keepdims=True)
            return slots, np.ones(slots.shape)
        slots = np.broadcast_to(np.arange(columns.shape[-1]), columns.shape)
        return slots, prior.anchors.landing[columns, arrivals] * possible

    @classmethod
    def basis(cls, size: Size, params: Any) -> Basis:
        return Basis.of(size, params.resolution)

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        return (
            cls.basis(size, params).functions * size.steps * size.pairs * (size.successors[1] + 1)
        )

    @classmethod
    def seconds(cls, size: Size, params: Any, samples: float) -> tuple[float, float]:
        basis, numbers = cls.basis(size, params), cls.memory(size, params)
        if isinstance(size.contexts, int) and not size.anchors:
            samples = min(samples, size.contexts * size.steps * size.successors[0] / 2)
        terms = samples * basis.active * (6 if size.anchors else 1)
        model = 5e-6 + 1e-9 * numbers / basis.functions * basis.active
        model += 4e-5 + 1e-8 * size.states * size.pairs if size.anchors else 0
        return 2e-3 + 2e-7 * terms + 2e-8 * numbers, model


def _by_sample(array: np.ndarray) -> np.ndarray:
    return array.reshape(len(array), np.prod(array.shape[1:])).copy()
