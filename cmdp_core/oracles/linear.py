"""The linear class: for each state and action, a blend of tables by a basis w(x) of the context.

    P(s′|s,a,x) = Σ_b w_b(x)·θ_b(s′|s,a)          r(s,a,x) = Σ_b w_b(x)·η_b(s,a)

θ has the greatest likelihood, with one pseudo-sample per b spread over the possible successors.
η is ridge regression towards the median reward. Steps share both unless they differ.

With `refine` the basis grows with the data, and both lean on averages over all contexts and steps:
θ on the pair's transitions, and η on the pair's rewards or its state's, whichever are higher. The
ridge then follows the noise, so that one unlucky reward does not condemn an action.
"""

from typing import Any, ClassVar

import numpy as np

from cmdp_core.common.arrays import Floats, Ints, kernel
from cmdp_core.common.params import Params, param
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.size import Size
from cmdp_core.mdp import fits
from cmdp_core.oracles.base import Oracle
from cmdp_core.oracles.blend import Blend
from cmdp_core.oracles.history import History
from cmdp_core.oracles.regression import Layout, basis_rows

# With `refine`, a pair's rewards start from so many pseudo-samples for each (noise/spread)², shared
# among its tables. No table gets more than the most.
PSEUDO_REWARDS, MOST_PSEUDO_REWARDS = 4, 3

_RESOLUTION = (
    "Hat functions per coordinate of the context. 1 ignores the context, 2 is a straight line "
    "along each coordinate, and more can draw curves."
)


def resolution_param(text: str = _RESOLUTION) -> Any:
    """Declare the number of hat functions per coordinate. A world may have its own default."""
    return param(2, "Resolution", text, low=1, high=16)


class LinearParams(Params):
    resolution: int = resolution_param()
    refine: bool = param(
        False,
        "Refine",
        "Raise the resolution whenever the samples contradict the fit. In your own worlds it is "
        "on, unless you choose a resolution.",
    )


class Linear(Oracle):
    """The oracle `linear`, which blends a few fitted tables by weights that depend on the context.

    Choose it with `oracle="linear"`. `resolution` is the number of hat functions per coordinate,
    and `refine` raises it whenever the samples contradict the fit. A class too large for the
    memory is refused with an `InputError`.
    """

    name = "linear"
    title = "linear class"
    summary = "It fits transitions and rewards that change smoothly with the context."
    Params: ClassVar[Any] = LinearParams
    family, blends, merges = name, True, True

    def setup(self) -> None:
        self._start_afresh(self.findings.layout)

    @property
    def refines(self) -> bool:
        return bool(vars(self.params).get("refine"))

    def _start_afresh(self, layout: Layout) -> None:
        """Take a layout, with nothing but pseudo-samples in its tables."""
        self._layout, self.w = layout, layout.basis
        self.mass = self._pseudo(1)  # the samples that each entry of the latest θ explains
        untouched, eta = np.zeros(self.w.functions, np.int64), np.zeros(self.mass.shape[:-1])
        self.latest = Blend(self.prior, self.w, untouched, self.mass, eta)

    def fit(self, history: History) -> Blend:
        if self.findings.layout != self._layout:
            self._start_afresh(self.findings.layout)
        prior, (functions, weights) = self.prior, basis_rows(history, self.prior, self.w)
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
        centre = self.request.untried
        if centre is None:
            centre = history.median_reward(history.pairs(prior, steps))
        centres, ridge = np.full(n_places * n_actions, centre), fits.RIDGE  # of each pair's rewards
        if self.refines and prior.anchors is None:
            self._lean_on_averages(history, entries[:, 0], pseudo, centres)
            ridge = self._ridge_for_noise()
            unsampled = np.bincount(rows.ravel(), minlength=pseudo.size // width) == 0
            theta.reshape(-1, width)[unsampled] = pseudo.reshape(-1, width)[unsampled]
        by_row = pseudo.reshape(-1, width), theta.reshape(-1, width)
        mass = fits.likeliest(
            entries, coefficients, history.counts.copy(), *by_row, fits.ITERATIONS
        )
        blocks = n_actions if prior.anchors else steps * len(centres)
        excess = history.rewards - centres.take(pairs[:, 0])
        eta = fits.ridge(rows, weights, history.counts, excess, len(mass), blocks, ridge)
        eta = eta.reshape(-1, len(centres)) + centres
        self.mass = mass.reshape(theta.shape)
        self.latest = Blend(prior, self.w, row_of, theta, eta.reshape(theta.shape[:-1]))
        return self.latest

    def _lean_on_averages(
        self, history: History, entries: Ints, pseudo: Floats, centres: Floats
    ) -> None:
        """Set each pair's pseudo-sample and the centre of its ridge to averages so far.

        An action that was poor in the contexts where it was tried may be the best in others, so its
        centre is no lower than its state's average. Bare labels share nothing but the pair's own.
        """
        one, pairs = self.prior.successors.uniform, history.pairs(self.prior, 1)
        arrivals = one + np.bincount(entries % one.size, history.counts, one.size).reshape(
            one.shape
        )
        pseudo[:] = arrivals / arrivals.sum(axis=-1, keepdims=True)
        tries = np.bincount(pairs, history.counts, len(centres))
        sums = np.bincount(pairs, history.counts * history.rewards, len(centres))
        states = np.arange(len(centres)) // self.prior.n_actions  # of each pair
        visits, earned = np.bincount(states, tries)[states], np.bincount(states, sums)[states]
        np.divide(earned, visits, out=centres, where=visits > 0)
        own = np.divide(sums, tries, out=centres.copy(), where=tries > 0)
        centres[:] = own if self.w.form == "one-hot" else np.maximum(own, centres)

    def _ridge_for_noise(self) -> float:
        """Return how many samples the centre of a table's rewards counts for."""
        noise, spread = self.findings.noise, self.findings.spread
        pseudo = PSEUDO_REWARDS * (noise / spread) ** 2 if spread > 1e-9 else 0.0
        return min(max(pseudo / self.w.functions, fits.RIDGE), MOST_PSEUDO_REWARDS)

    def _pseudo(self, rows: int) -> Floats:
        one = self.prior.successors.uniform
        return one[None].repeat(rows * self._layout.steps, axis=0).reshape(rows, -1, *one.shape)

    def _outcomes(self, history: History, pairs: Ints) -> tuple[Ints, Floats]:
        """Return which successors can explain each sample and how well, [N, place, successor]."""
        prior, arrivals = self.prior, history.next_states[:, None, None]
        if prior.anchors is None and prior.size.known_successors is None:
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
    probabilities: Floats,
    width: int,
) -> tuple[Ints, Floats, Ints, Floats]:
    """Write each sample as a sum over (b, place), and for its transition over successors too.

    Returns the entries of η with their coefficients, and those of θ.
    """
    (count, active), (_, places, outcomes) = firsts.shape, slots.shape
    rows, terms = np.empty((count, active * places), np.int64), np.empty((count, active * places))
    shape = count, active * places * outcomes
    entries, coefficients = np.empty(shape, np.int64), np.empty(shape)
    for b in range(active):
        for p in range(places):
            at = b * places + p
            for n in range(count):
                rows[n, at], terms[n, at] = firsts[n, b] + pairs[n, p], weights[n, b] * shares[n, p]
            for i in range(outcomes):
                for n in range(count):
                    entries[n, at * outcomes + i] = rows[n, at] * width + slots[n, p, i]
                    coefficients[n, at * outcomes + i] = terms[n, at] * probabilities[n, p, i]
    return rows, terms, entries, coefficients
