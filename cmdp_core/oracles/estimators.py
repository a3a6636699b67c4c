"""Any scikit-learn classifier and regressor as an oracle, one copy per state and action."""

import hashlib
import re
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.cache import Unchanging
from cmdp_core.common.errors import InputError, not_allowed
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.prior import Prior
from cmdp_core.envs.size import Size
from cmdp_core.mdp.model import MDP, Dynamics
from cmdp_core.oracles.base import Belief, Oracle
from cmdp_core.oracles.history import History

FEW = 25  # an estimator may refuse an outcome with fewer samples; the pair then keeps its average

Inputs = Callable[[Floats], Floats]  # contexts' vectors → what an estimator is given
_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def quietly() -> Iterator[None]:
    """Warning filters and thread limits belong to the process, so threads change them in turn."""
    with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
        yield


class _Fit(Unchanging):
    """One pair's prediction in any context. For finitely many, all are made at once."""

    def __init__(self, prior: Prior, inputs: Inputs, predict: Callable[[Floats], Floats]) -> None:
        table = predict(inputs(prior.vectors))  # now, since some estimators refuse only here
        self._table: Any = table
        self._later = None if prior.n_contexts else (inputs, predict)

    def at(self, context: Context) -> Any:
        if self._later is None:
            return self._table[context]
        inputs, predict = self._later
        with quietly():
            return predict(inputs(np.atleast_2d(context)))[0]


@dataclass(frozen=True, eq=False)
class _Predictions(Unchanging):
    """Each pair's averages, and the fits that replace some of them."""

    prior: Prior
    transitions: Floats
    means: Floats
    transition_fits: dict[int, _Fit]
    reward_fits: dict[int, _Fit]

    @property
    def numbers(self) -> int:
        """Roughly how many numbers the estimate holds."""
        fits = len(self.transition_fits) * self.transitions.shape[1] + len(self.reward_fits)
        return int(self.transitions.size + fits * len(self.prior.vectors))

    def mdp(self, context: Context) -> MDP:
        prior, transitions, means = self.prior, self.transitions.copy(), self.means.copy()
        for table, fits in ((transitions, self.transition_fits), (means, self.reward_fits)):
            for pair, fit in fits.items():
                table[pair] = fit.at(context)
        shape = (-1, *prior.shape[1:])
        dynamics = Dynamics(
            transitions.reshape(1, *shape, transitions.shape[1]), prior.successors.columns
        )
        return MDP(dynamics, prior.picks[0], means.reshape(shape), prior.start_state)


def _probabilities(
    pseudo: Floats, samples: float, slots: Ints, model: Any, inputs: Floats
) -> Floats:
    probabilities = np.zeros((len(inputs), len(pseudo)))
    probabilities[:, slots[np.asarray(model.classes_, dtype=int)]] = model.predict_proba(inputs)
    probabilities = samples * probabilities + pseudo
    if not (np.isfinite(probabilities).all() and probabilities.min() >= 0):
        raise ValueError("predict_proba gave something other than probabilities")
    return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))


def _means(model: Any, inputs: Floats) -> Floats:
    means = np.asarray(model.predict(inputs), dtype=float).reshape(len(inputs))
    if not np.isfinite(means).all():
        raise ValueError("predict gave NaN or infinity")
    return means.clip(0, 1)


def _one_hot(count: int, indices: Floats) -> Floats:
    return np.asarray(indices == np.arange(count), dtype=float)


class Estimators(Oracle):
    """The base of oracles that fit scikit-learn estimators to each state and action.

    Transitions get one pseudo-sample, spread over the possible successors. Rewards are clipped.

    A pair with one outcome so far keeps its average, and one with no sample the median reward.
    """

    quick = False
    classifier: ClassVar[Any] = None
    regressor: ClassVar[Any] = None

    def setup(self) -> None:
        self._refusals: set[tuple[int, bool, str]] = set()  # samples, of transitions?, its words
        self._warning = ""
        self._start_afresh(self.findings.layout.steps)

    def _start_afresh(self, steps: int) -> None:
        """Forget all fits, and from now on keep them for so many steps."""
        one, self._steps = self.prior.successors.uniform, steps
        self._pseudo = np.concatenate([one] * steps).reshape(-1, one.shape[-1])
        self._samples: Any = np.zeros(len(self._pseudo))  # of each pair, at its latest fit
        self._transition_fits: dict[int, _Fit] = {}
        self._reward_fits: dict[int, _Fit] = {}

    def estimators(self) -> tuple[Any, Any]:
        """Return the classifier and the regressor. Either may be None, for averages alone."""
        return self.classifier, self.regressor

    def inputs(self) -> Inputs:
        """Return the map from contexts' vectors to an estimator's inputs. Labels become one-hot."""
        size = self.prior.size
        return partial(_one_hot, size.shown_contexts) if size.kind == "labels" else np.array

    def fit(self, history: History) -> _Predictions:
        if self.findings.layout.steps != self._steps:
            self._start_afresh(self.findings.layout.steps)
        prior, pairs, count = self.prior, history.pairs(self.prior, self._steps), len(self._pseudo)
        columns, possible = (table[history.states, history.actions] for table in prior.successors)
        slots = ((columns == history.next_states[:, None]) & possible).argmax(axis=1)
        samples, transitions = np.bincount(pairs, history.counts, count), self._pseudo.copy()
        np.add.at(transitions, (pairs, slots), history.counts)
        centre = self.request.untried
        if centre is None:
            centre = history.median_reward(pairs)
        sums = np.bincount(pairs, history.counts * history.rewards, count)
        means = np.where(samples > 0, sums / np.maximum(samples, 1), centre).clip(0, 1)

        warned = self._warning
        with quietly():
            for pair in np.flatnonzero(samples > self._samples).tolist():
                self._fit_pair(pair, history[pairs == pair], slots[pairs == pair])
        if self._warning and not warned:
            warnings.warn(self._warning, stacklevel=1)
        self._samples, transitions = samples, transitions / transitions.sum(axis=1, keepdims=True)
        return _Predictions(
            prior, transitions, means, dict(self._transition_fits), dict(self._reward_fits)
        )

    def _fit_pair(self, pair: int, rows: History, slots: Ints) -> None:
        seen, labels, counts = np.unique(slots, return_inverse=True, return_counts=True)
        probabilities: Callable[..., Floats] = partial(
            _probabilities, self._pseudo[pair], rows.counts.sum(), seen
        )
        for template, targets, predict, fits, fewest in zip(
            self.estimators(),
            (labels, rows.rewards),
            (probabilities, _means),
            (self._transition_fits, self._reward_fits),
            (counts.min(), len(rows)),
            strict=True,
        ):
            if template is None or targets.min() == targets.max():
                continue
            model, inputs = self._seeded(template), self.inputs()
            weighted = {"sample_weight": rows.counts} if self.merges else {}
            try:
                model.fit(inputs(rows.contexts), np.array(targets), **weighted)
                fits[pair] = _Fit(self.prior, inputs, partial(predict, model))
            except Exception as error:
                bad_parameter = isinstance(error, ValueError) and isinstance(error, TypeError)
                if fewest >= FEW or bad_parameter:
                    raise
                fits.pop(pair, None)
                said = f"{type(template).__name__} says: {' '.join(str(error).split())}"
                self._refusals.add((len(rows), fits is self._transition_fits, said))
                if len(rows) >= 2 * FEW:
                    self._warning = self._warning or (
                        f"A state and action with {len(rows):,} samples keeps its average over all "
                        f"contexts, since {said}"
                    )

    def unused_part(self, plenty: bool) -> str:
        fits = {True: self._transition_fits, False: self._reward_fits}
        rows, said = max(
            ((n, s) for n, transitions, s in self._refusals if not fits[transitions]),
            default=(0, ""),
        )
        return said if rows >= FEW or not plenty else ""

    def belief(self) -> Belief:
        return Belief(f"{super().belief().words} {self._warning}".strip())

    def _seeded(self, template: Any) -> Any:
        from sklearn.base import clone

        unset = [
            k for k, v in template.get_params().items() if k.endswith("random_state") and v is None
        ]
        model = clone(template).set_params(**dict.fromkeys(unset, self.seed % 2**32))
        for part in model.get_params().values():  # a splitter, such as KFold, is no estimator
            if hasattr(part, "get_n_splits") and getattr(part, "random_state", 0) is None:
                part.random_state = self.seed % 2**32
        return model

    @classmethod
    def libraries(cls) -> dict[str, str]:
        import sklearn

        models = [model for model in (cls.classifier, cls.regressor) if model is not None]
        parts = [part for model in models for part in (model, *model.get_params().values())]
        names = {type(p).__module__.partition(".")[0] for p in parts if hasattr(p, "fit")}
        versions = {n: getattr(sys.modules.get(n), "__version__", "") for n in names - {"sklearn"}}
        others = {name: str(version) for name, version in sorted(versions.items()) if version}
        return {"scikit-learn": sklearn.__version__} | others

    @classmethod
    def check(cls, size: Size, params: Any) -> None:
        if size.anchors:
            raise InputError(
                f"oracle = {cls.name!r} fits each state on its own, and this world must be fitted "
                "through its anchors. Try 'linear' or 'tabular'.",
                "oracle",
            )

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        return size.fitted_numbers(size.shown_contexts)


def _in_full(value: Any) -> str:
    """Describe an estimator or one of its settings. Its own `repr` leaves parts out."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        return f"{type(value).__qualname__}({_in_full(value.get_params(deep=False))})"
    if isinstance(value, dict):
        return _in_full(sorted(value.items(), key=lambda item: repr(item[0])))
    if isinstance(value, np.ndarray):
        return _in_full(value.tolist())
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_in_full, value))}]"
    return re.sub(r"\s+at 0x[0-9a-fA-F]+", "", repr(value))  # a function shows its address


def from_sklearn(
    dynamics: Any = None, rewards: Any = None, *, name: str = "sklearn"
) -> type[Oracle]:
    """Make an oracle from scikit-learn estimators; pipelines will do.

    Each state and action gets clones of them, seeded by the run, whose input is the context's
    vector [d]. Where one is left out, that part is the average over all contexts.

    Args:
        dynamics: A classifier with `predict_proba`, which learns the next state.
        rewards: A regressor, which learns the mean reward.
        name: The oracle's name in links and configs.

    Returns:
        A subclass of `Oracle`, to pass as `oracle=`.

    Raises:
        InputError: If both are left out, or one is not an estimator of the right kind.
    """
    from sklearn.base import clone, is_classifier

    if dynamics is None and rewards is None:
        raise InputError("from_sklearn needs a classifier as dynamics, or a regressor as rewards.")

    def usable(model: Any, method: str) -> bool:
        fitting = hasattr(model, "get_params") and hasattr(model, method)
        return fitting and not isinstance(model, type)

    if dynamics is not None and not usable(dynamics, "predict_proba"):
        wanted = "give a classifier with predict_proba, such as LogisticRegression()"
        raise not_allowed("dynamics", dynamics, wanted)
    if rewards is not None and (not usable(rewards, "predict") or is_classifier(rewards)):
        raise not_allowed("rewards", rewards, "give a regressor, such as Ridge()")
    classifier, regressor = (None if one is None else clone(one) for one in (dynamics, rewards))
    attributes = {"name": name, "title": name, "classifier": classifier, "regressor": regressor}
    attributes["summary"] = "It fits your scikit-learn estimators to each state and action."
    settings = _in_full([classifier, regressor])
    attributes["digest"] = hashlib.sha256(settings.encode()).hexdigest()[:16]
    return type("Sklearn", (Estimators,), attributes | {"made": True})
