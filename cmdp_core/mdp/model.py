"""One finite-horizon MDP, held as factors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.common import limits
from cmdp_core.common.arrays import Columns, Floats, Ints, frozen
from cmdp_core.common.errors import InputError
from cmdp_core.common.params import Spec
from cmdp_core.mdp import kernels, tables

_HORIZON = Spec(name="horizon", low=1, high=limits.HORIZON, annotation=int)
NO_EMISSION: Floats = np.empty((1, 1, 0, 0))
NO_BONUS: tuple[Floats, Floats] = np.empty(0), np.empty(0)


class Dynamics(NamedTuple):
    """A stack of transition models. `kernels` defines the arrays."""

    weights: Floats
    columns: Columns
    emission: Floats = NO_EMISSION


class Solution(NamedTuple):
    """An optimal policy with its values."""

    value: float
    policy: Floats
    q: Floats


def all_columns(n_states: int, n_actions: int, width: int) -> Columns:
    """Return the columns of dense weights: 0…width−1 for every state and action."""
    return np.tile(np.arange(width, dtype=np.uint32), (n_states, n_actions, 1))


def check_policy(policy: Floats, name: str = "policy") -> None:
    """Refuse a table [H, S, A] whose rows are not distributions."""
    valid = (policy.min(axis=2) >= 0) & (abs(policy.sum(axis=2) - 1) <= 1e-9)
    if not valid.all():
        step, state = np.argwhere(~valid)[0]
        raise InputError(
            f"{name} at step {step}, state {state} is {policy[step, state]}; "
            "it must be probabilities that sum to 1.",
            "policy",
        )


class MDP:
    """A finite-horizon MDP with one start state. Make one with `MDP.from_tables`.

    Its dense tables are `transitions` [H, S, A, S] and `rewards` [H, S, A]. It holds them as
    factors. In a stack of MDPs, `pick`, `means` and all tables have a first axis of contexts.

    Attributes:
        dynamics: M sparse transition models. `mdp/kernels.py` defines their arrays.
        pick: The model that each step follows, [H].
        means: The mean rewards, [H, S, A], or [1, S, A] if all steps share them.
        start_state: The index of the state in which every episode begins.
    """

    __slots__ = ("dynamics", "means", "pick", "start_state")

    def __init__(self, dynamics: Dynamics, pick: Ints, means: Floats, start_state: int) -> None:
        self.dynamics = dynamics
        self.pick = pick
        self.means = means
        self.start_state = start_state

    @classmethod
    def from_tables(
        cls, transitions: ArrayLike, rewards: ArrayLike, horizon: int = 0, start_state: int = 0
    ) -> "MDP":
        """Make an MDP from dense tables.

        Args:
            transitions: P(s′|s,a), [S, A, S], or [H, S, A, S] if the steps differ.
            rewards: The mean rewards, [S, A], or [H, S, A] with transitions that have steps.
            horizon: H. It may be left out if the tables have a step axis.
            start_state: The state in which every episode begins.

        Returns:
            The MDP.

        Raises:
            InputError: If the shapes disagree, or a row of transitions is no distribution.
        """
        p, r = tables.as_numbers("transitions", transitions), tables.as_numbers("rewards", rewards)
        if p.ndim == r.ndim + 2 and p.shape[1:-1] == r.shape:  # only the transitions change by step
            r = np.broadcast_to(r, p.shape[:-1]).copy()
        tables.check_shapes(p, r, "H")
        tables.check_values(p, r, ("step", "state", "action"))
        horizon = _HORIZON.check(horizon or (len(p) if p.ndim == 4 else None))
        if p.ndim == 3:
            p, r = p[None], r[None]
        if len(p) not in (1, horizon):
            raise InputError(
                f"horizon = {horizon} does not match the {len(p)} steps of the tables.", "horizon"
            )
        dynamics = Dynamics(p[None], all_columns(*p.shape[1:]))
        start = tables.check_start(start_state, p.shape[1])
        return cls(dynamics, np.zeros(horizon, np.int64), r, start)

    @property
    def shape(self) -> tuple[int, ...]:
        """The sizes (H, S, A)."""
        return self.pick.shape + self.means.shape[-2:]

    @property
    def horizon(self) -> int:
        """The number of steps, H."""
        return int(self.pick.shape[-1])

    def of_context(self, at: int) -> "MDP":
        """Return the MDP at one place of a stack."""
        return MDP(self.dynamics, self.pick[at], self.means[at], self.start_state)

    @property
    def rewards(self) -> Floats:
        """Mean rewards, [H, S, A]."""
        return np.broadcast_to(self.means, self.shape)

    @property
    def transitions(self) -> Floats:
        """The dense table [H, S, A, S], built on demand."""
        horizon, n_states, n_actions = self.shape
        size = horizon * n_states * n_actions * n_states
        limits.require("The dense transition table", size, limits.STORED, "states or horizon")
        return frozen(np.stack([self.rows(h, np.arange(n_states)) for h in range(horizon)]))

    def detached(self) -> "MDP":
        """Return a copy with its own picks and rewards, which is safe to hand to a user."""
        return MDP(self.dynamics, self.pick.copy(), self.means.copy(), self.start_state)

    def rows(self, step: int, states: Ints) -> Floats:
        """Return P(·|s,a) at one step for some states, [len(states), A, S]."""
        weights, columns, emission = self.dynamics
        model = self.pick[step]
        chosen = weights[model % len(weights), step % weights.shape[1], states]
        rows = np.zeros((*chosen.shape[:2], emission.shape[2] + len(columns)))
        s, a, _ = np.indices(chosen.shape, sparse=True)
        np.add.at(rows, (s, a, columns[states]), chosen)
        through, direct = np.split(rows, [emission.shape[2]], axis=-1)
        if emission.size:
            direct = direct + through @ emission[model % len(emission), step % emission.shape[1]]
        return np.asarray(direct)

    def plan(
        self,
        rewards: Floats,
        key: int = 0,
        episode: int = 0,
        bonus: tuple[Floats, Floats] = NO_BONUS,
        cap: float = np.inf,
        cap_fall: float = 0.0,
        share_ties: bool = False,
    ) -> tuple[Floats, Floats]:
        """Return Q and a policy for these transitions and other `rewards`: see `kernels.plan`."""
        (weights, columns, emission), (b_r, b_p), shape = self.dynamics, bonus, self.shape
        q, policy, picks = np.empty(shape), np.empty(shape), self.pick.ravel()
        kernels.plan(
            weights, columns, emission, picks, shape[-3], rewards.ravel(), b_r.ravel(), b_p.ravel(),
            float(cap), cap_fall, key, episode, share_ties, q.ravel(), policy.ravel(),
        )  # fmt: skip
        return q, policy

    def add_occupancy(self, policy: Floats, to: Floats | None = None, times: float = 1) -> Floats:
        """Add a valid policy's occupancy to a table, by default to zeros."""
        (weights, columns, emission), pick = self.dynamics, self.pick
        to = np.zeros(policy.shape) if to is None else to
        kernels.add_occupancy(
            weights, columns, emission, pick.ravel(), pick.shape[-1], policy.ravel(),
            self.start_state, float(times), to.ravel(),
        )  # fmt: skip
        return to

    def ahead(self, step: int, values: Floats) -> Floats:
        """Return the expected `values` [S] of the next state at one step, as [S, A]."""
        pick, each = self.pick[..., step].flatten(), np.array(values, float, order="C", ndmin=2)
        return kernels.back_up(*self.dynamics, pick, step, each).reshape(*values.shape, -1)

    def future(self, values: Floats) -> Floats:
        """Return `ahead` of `values[h + 1]` at each step, and 0 at the last, as [H, S, A]."""
        out = np.zeros(self.shape)
        for h in range(self.horizon - 1):
            out[..., h, :, :] = self.ahead(h, values[..., h + 1, :])
        return out

    def solve(self) -> Solution:
        """Find an optimal policy by backward induction.

        Returns:
            A `Solution`: V* at the start as `value`, and the `policy` and its `q`, each [H, S, A].
        """
        q, policy = self.plan(self.means)
        return Solution(float(q[0, self.start_state].max()), policy, q)

    def occupancy(self, policy: ArrayLike) -> Floats:
        """Compute where a policy goes from the start state.

        Args:
            policy: The probability of each action, [H, S, A].

        Returns:
            The probability of being in each state and taking each action at each step, [H, S, A].

        Raises:
            InputError: If the policy has another shape, or its rows are not distributions.
        """
        table = np.array(policy, dtype=float, order="C")
        if table.shape != self.shape:
            raise InputError(f"policy has shape {table.shape}; it must be {self.shape}.", "policy")
        check_policy(table)
        return self.add_occupancy(table)

    def evaluate(self, policy: ArrayLike) -> float:
        """Compute the exact value of a policy.

        Args:
            policy: The probability of each action, [H, S, A].

        Returns:
            The expected sum of rewards from the start state.

        Raises:
            InputError: If the policy has another shape, or its rows are not distributions.
        """
        return kernels.expectation(self.occupancy(policy).ravel(), self.means.ravel())
