"""Around a user's oracle: its errors get its name, and its models are checked.

The kernels do not check bounds, so this must.
"""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from cmdp_core.common.cache import Unchanging
from cmdp_core.common.errors import InputError, describe
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.prior import Prior
from cmdp_core.mdp import tables
from cmdp_core.mdp.model import MDP
from cmdp_core.oracles.base import Estimate, Oracle
from cmdp_core.oracles.blend import Blend
from cmdp_core.oracles.finite import Picks
from cmdp_core.oracles.history import History


@contextmanager
def blamed(kind: type[Oracle], doing: str) -> Iterator[None]:
    """Turn any error into one that names the oracle."""
    name = kind.name or kind.__name__
    try:
        yield
    except Exception as error:
        fault = str(error) if isinstance(error, InputError) else describe(error, "it")
        raise InputError(f"The oracle {name!r} failed in {doing}: {fault}", "oracle") from error


def checked_model(model: Any, prior: Prior) -> MDP:
    """Return a copy of a user's MDP, or refuse one that does not fit the world."""
    if not isinstance(model, MDP):
        raise InputError(
            f"the model is a {type(model).__name__}; it must be an MDP, as from MDP.from_tables."
        )
    if model.shape != prior.shape:
        raise InputError(f"the model has (H, S, A) = {model.shape}; the world has {prior.shape}.")
    if model.start_state != prior.start_state:
        raise InputError(
            f"the model starts in state {model.start_state} and the world in {prior.start_state}. "
            "Pass start_state=self.prior.start_state."
        )
    means = np.array(model.means, dtype=float, order="C")
    return MDP(model.dynamics, model.pick.copy(), means, prior.start_state)


class Checked(Unchanging):
    """A user's estimate, whose every MDP is checked."""

    def __init__(self, oracle: Oracle, estimate: Any) -> None:
        if not callable(getattr(estimate, "mdp", None)):
            raise InputError(
                f"it returned a {type(estimate).__name__}; it must return something with a method "
                "mdp(context)."
            )
        self._kind, self._prior = type(oracle), oracle.prior
        self.numbers = oracle.memory(oracle.prior.size, oracle.params)
        # An oracle that returns itself, as scikit-learn's do, changes with its next fit.
        self._estimate: Any = copy.deepcopy(estimate) if estimate is oracle else estimate

    def mdp(self, context: Context) -> MDP:
        """Return the estimate's MDP in a context, if that is valid."""
        with blamed(self._kind, "mdp(context)"):
            model = checked_model(self._estimate.mdp(copy.copy(context)), self._prior)
            tables.check_unit_rewards(model.means, ("step", "state", "action"), slack=1e-9)
        return model


def checked_fit(oracle: Oracle, history: History | None = None) -> Estimate:
    """Refit a user's oracle, or fit it to a history, and return an estimate that is checked."""
    with blamed(type(oracle), "fit"):
        estimate = oracle.refit() if history is None else oracle.fit(history)
        return estimate if type(estimate) in (Picks, Blend) else Checked(oracle, estimate)
