"""Context spaces and their distributions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cmdp_core.common.arrays import Floats
from cmdp_core.envs.prior import Context

SAMPLE = 16  # vectors that stand for a continuous space in averages and pickers


@dataclass(frozen=True)
class ContextSpace:
    """Finitely many contexts or, with `concentration`, a Dirichlet law and a sample of it."""

    vectors: Floats
    probabilities: Floats
    labels: Sequence[str]
    concentration: Floats | None = None

    @property
    def continuous(self) -> bool:
        """Whether contexts are fresh vectors rather than indices."""
        return self.concentration is not None

    def draw(self, rng: np.random.Generator, count: int) -> list[Context]:
        """Independent contexts."""
        if self.concentration is not None:
            return list(rng.dirichlet(self.concentration, count))
        drawn: list[Context] = rng.choice(len(self.vectors), count, p=self.probabilities).tolist()
        return drawn


def zipf(count: int, skew: float) -> Floats:
    """Probabilities proportional to 1/rank^skew."""
    weights = np.arange(1.0, count + 1) ** -skew
    return np.asarray(weights / weights.sum())


def indexed(labels: Sequence[str], probabilities: Floats) -> ContextSpace:
    """Contexts that have nothing in common but a number."""
    return ContextSpace(np.arange(len(labels), dtype=float)[:, None], probabilities, labels)


def line(contexts: int | str, skew: float, first: str, last: str) -> ContextSpace:
    """Weights (1 − x, x) between two extremes, with x evenly spaced or, if continuous, drawn."""
    if isinstance(contexts, str):
        # x ~ Beta(1, 1 + skew); the sample is its quantiles.
        x = 1 - (1 - (np.arange(SAMPLE) + 0.5) / SAMPLE) ** (1 / (1 + skew))
        probabilities, concentration = zipf(SAMPLE, 0), np.array([1 + skew, 1.0])
    else:
        x = np.linspace(0, 1, contexts)
        probabilities, concentration = zipf(contexts, skew), None
    digits = 0 if len(x) <= 50 else 2
    labels = [first if v == 0 else last if v == 1 else f"{v:.{digits}%} {last}" for v in x]
    return ContextSpace(np.stack([1 - x, x], axis=1), probabilities, labels, concentration)


def simplex(
    contexts: int | str,
    skew: float,
    concentration: Sequence[float],
    rng: np.random.Generator,
    label: Callable[[int, Floats], str],
) -> ContextSpace:
    """Dirichlet weights: drawn once or, if continuous, anew in every episode."""
    law = np.array(concentration, dtype=float)
    if isinstance(contexts, str):
        law[0] += skew
        vectors, probabilities = rng.dirichlet(law, SAMPLE), zipf(SAMPLE, 0)
    else:
        vectors, probabilities = rng.dirichlet(law, contexts), zipf(contexts, skew)
    labels = [label(index + 1, vector) for index, vector in enumerate(vectors)]
    return ContextSpace(vectors, probabilities, labels, law if isinstance(contexts, str) else None)
