"""Statistics over paired seeds."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.common.arrays import Floats
from cmdp_core.experiments.results import Record, Results

ONE_SEED = "One seed gives no band: a spread needs at least two runs."


class Estimate(NamedTuple):
    """A mean with its 95% interval, which one sample does not have."""

    mean: Floats
    low: Floats | None
    high: Floats | None


def estimate(samples: ArrayLike, least: float = 0) -> Estimate:
    """Return the mean over the first axis with its t-interval, which ends no lower than `least`."""
    from scipy.special import stdtrit

    values = np.asarray(samples, dtype=float)
    mean, count = values.mean(axis=0), len(values)
    if count < 2:
        return Estimate(mean, None, None)
    margin = stdtrit(count - 1, 0.975) * values.std(axis=0, ddof=1) / np.sqrt(count)
    return Estimate(mean, np.maximum(mean - margin, least), mean + margin)


def exponent(x: ArrayLike, y: ArrayLike) -> float | None:
    """Return the least-squares slope of log y on log x, over points where both are positive."""
    xs, ys = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    usable = (xs > 0) & (ys > 0)
    log_x, log_y = np.log(xs[usable]), np.log(ys[usable])
    if len(np.unique(log_x)) < 2:
        return None
    log_x -= log_x.mean()
    return float(log_x @ (log_y - log_y.mean()) / (log_x @ log_x))


def totals(runs: Sequence[Record]) -> Floats:
    """Return the total regret of each run."""
    return np.array([record.regret[-1] for record in runs])


def _paired(runs: Sequence[Record], baseline: Sequence[Record]) -> Floats:
    theirs = {record.seed: record.regret[-1] for record in baseline}
    return np.array([(r.regret[-1], theirs[r.seed]) for r in runs if r.seed in theirs])


def difference(runs: Sequence[Record], baseline: Sequence[Record]) -> Estimate | None:
    """Return the total regret less the baseline's, seed by seed."""
    pairs = _paired(runs, baseline)
    return estimate(pairs[:, 0] - pairs[:, 1], -np.inf) if len(pairs) else None


def share_beating(runs: Sequence[Record], baseline: Sequence[Record]) -> float | None:
    """Return the share of common seeds on which `runs` has less regret. A tie counts half."""
    pairs = _paired(runs, baseline)
    if not len(pairs):
        return None
    tied = np.isclose(pairs[:, 0], pairs[:, 1], rtol=1e-9, atol=1e-12)
    return float(np.where(tied, 0.5, pairs[:, 0] < pairs[:, 1]).mean())


def groups(results: Results) -> dict[tuple[Any, ...], dict[str, list[Record]]]:
    """Return the runs by the values of their point, then by label in the config's order.

    Their curves are in the units of the world's source.
    """
    found: dict[tuple[Any, ...], dict[str, list[Record]]] = {}
    for record in map(Record.in_original_units, results.records):
        by_label = found.setdefault(tuple(record.point.values()), {})
        by_label.setdefault(record.label, []).append(record)
    labels = results.labels
    return {at: {k: runs[k] for k in labels if k in runs} for at, runs in found.items()}


def late_exponent(runs: Sequence[Record]) -> float | None:
    """Return the `exponent` of mean cumulative regret over the last nine tenths of the episodes."""
    at, mean = np.array(runs[0].at), np.mean([record.regret for record in runs], axis=0)
    return exponent(at[at >= at[-1] / 10], mean[at >= at[-1] / 10])
