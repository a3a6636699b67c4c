"""Context spaces and their distributions."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np

from cmdp_core.common.arrays import Floats, frozen
from cmdp_core.common.cache import Unchanging
from cmdp_core.common.errors import not_allowed
from cmdp_core.envs.size import SAMPLE, ContextKind

Context: TypeAlias = int | Floats  # an index, or a vector of a continuous space
Sampler: TypeAlias = Callable[[np.random.Generator, int], Floats]


class Batch(Unchanging):
    """Contexts that are worked on together. What is made of them has a first axis for them."""

    def __init__(self, contexts: Sequence[Context]) -> None:
        self.contexts = tuple(contexts)
        self.key = b"batch" + np.array(self.contexts).tobytes()

    def __len__(self) -> int:
        return len(self.contexts)


Contexts: TypeAlias = Context | Batch


def context_key(context: Contexts) -> Hashable:
    """Return a dictionary key for a context or a batch."""
    if isinstance(context, int):
        return context
    return context.key if isinstance(context, Batch) else context.tobytes()


@dataclass(frozen=True)
class ContextSpace:
    """Finitely many contexts or, with a `sampler`, a continuous law and a sample of it."""

    vectors: Floats
    probabilities: Floats
    labels: Sequence[str]
    kind: ContextKind = "labels"
    sampler: Sampler | None = None
    axes: Sequence[str] = ()  # what each coordinate measures
    describe: Callable[[Floats], str] | None = None  # any vector in words
    extent: tuple[Floats, Floats] | None = None  # of the coordinates, if wider than the sample

    @property
    def continuous(self) -> bool:
        """Whether contexts are fresh vectors rather than indices."""
        return self.sampler is not None

    @cached_property
    def contexts(self) -> Sequence[Context]:
        """All contexts, or the sample of a continuous space."""
        return tuple(frozen(self.vectors)) if self.continuous else range(len(self.vectors))

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """The range of each coordinate."""
        if self.kind == "weights":
            return np.zeros(self.vectors.shape[1]), np.ones(self.vectors.shape[1])
        return self.extent or (self.vectors.min(axis=0), self.vectors.max(axis=0))

    def draw(self, rng: np.random.Generator, count: int) -> list[Context]:
        """Return `count` contexts, drawn independently."""
        if self.sampler is not None:
            return list(self.sampler(rng, count))
        drawn: list[Context] = rng.choice(len(self.vectors), count, p=self.probabilities).tolist()
        return drawn

    def vector(self, context: Context) -> Floats:
        """Return the numbers that describe a valid context."""
        return self.vectors[context] if isinstance(context, int) else context

    def scaled(self, vectors: Floats) -> Floats:
        """Return vectors with each coordinate's range as [−1, 1], and clipped to it."""
        low, high = self.bounds
        return np.asarray(
            np.clip(2 * (vectors - low) / np.where(high > low, high - low, 1) - 1, -1, 1)
        )

    def name(self, context: Context) -> str:
        """Return a valid context in words."""
        if isinstance(context, int):
            return self.labels[context]
        if self.describe:
            return self.describe(context)
        return f"{self.kind} " + ", ".join(f"{value:.2f}" for value in context)

    def check(self, context: Any) -> Context:
        """Return a context as an index or, in a continuous space, as a vector; or refuse it."""
        count, length = self.vectors.shape
        if not self.continuous:
            integer = isinstance(context, int | np.integer) and not isinstance(context, bool)
            if integer and 0 <= context < count:
                return int(context)
            allowed = f"a whole number from 0 to {count - 1}"
        else:
            try:
                vector = np.array(context, dtype=float)
            except (TypeError, ValueError):
                vector = np.empty(0)
            valid, allowed = vector.shape == (length,), f"{length} finite numbers"
            if self.kind == "weights":
                valid = valid and vector.min() >= 0 and abs(vector.sum() - 1) < 1e-9
                allowed = f"{length} weights that are not negative and sum to 1"
            elif self.sampler is _uniform_square:
                valid, allowed = valid and abs(vector).max() <= 1, "2 numbers from −1 to 1"
            if valid and np.isfinite(vector).all():
                return vector
        raise not_allowed("context", context, f"give {allowed}")


def _dirichlet(concentration: Floats, rng: np.random.Generator, count: int) -> Floats:
    return rng.dirichlet(concentration, count)


def _uniform_square(rng: np.random.Generator, count: int) -> Floats:
    return rng.uniform(-1, 1, (count, 2))


def square(
    side: int, continuous: bool, axes: Sequence[str], describe: Callable[[Floats], str]
) -> ContextSpace:
    """Return contexts in [−1, 1]²: a grid, row by row from the south-west, or any point."""
    ticks = np.arange(1 - side, side, 2) / (side - 1)
    vectors = np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)
    labels, sampler = [describe(v) for v in vectors], _uniform_square if continuous else None
    return ContextSpace(vectors, zipf(side**2, 0), labels, "numbers", sampler, axes, describe)


def zipf(count: int, skew: float) -> Floats:
    """Return probabilities proportional to 1/rank^skew."""
    weights = np.arange(1.0, count + 1) ** -skew
    return np.asarray(weights / weights.sum())


def indexed(labels: Sequence[str], probabilities: Floats) -> ContextSpace:
    """Return contexts that have nothing in common but a number."""
    return ContextSpace(np.arange(len(labels), dtype=float)[:, None], probabilities, labels)


def _between(first: str, last: str, digits: int, weights: Floats) -> str:
    return (
        first if weights[1] == 0 else last if weights[1] == 1 else f"{weights[1]:.{digits}%} {last}"
    )


def line(contexts: int | str, skew: float, first: str, last: str) -> ContextSpace:
    """Return weights (1 − x, x) of two extremes, with x evenly spaced or drawn at random."""
    if isinstance(contexts, str):
        # x ~ Beta(1, 1 + skew); the sample is its quantiles.
        x = 1 - (1 - (np.arange(SAMPLE) + 0.5) / SAMPLE) ** (1 / (1 + skew))
        probabilities, sampler = zipf(SAMPLE, 0), partial(_dirichlet, np.array([1 + skew, 1.0]))
    else:
        x = np.linspace(0, 1, contexts)
        probabilities, sampler = zipf(contexts, skew), None
    digits = 0 if len(x) <= 50 else 2
    vectors, describe = np.stack([1 - x, x], axis=1), partial(_between, first, last, digits)
    labels = [describe(vector) for vector in vectors]
    return ContextSpace(vectors, probabilities, labels, "weights", sampler, (first, last), describe)


def simplex(
    contexts: int | str,
    skew: float,
    concentration: Sequence[float],
    rng: np.random.Generator,
    label: Callable[[int, Floats], str],
) -> ContextSpace:
    """Return Dirichlet weights as contexts: drawn once or, if continuous, anew in every episode."""
    law = np.array(concentration, dtype=float)
    if isinstance(contexts, str):
        law[0] += skew
        vectors, probabilities = rng.dirichlet(law, SAMPLE), zipf(SAMPLE, 0)
    else:
        vectors, probabilities = rng.dirichlet(law, contexts), zipf(contexts, skew)
    labels = [label(index + 1, vector) for index, vector in enumerate(vectors)]
    sampler = partial(_dirichlet, law) if isinstance(contexts, str) else None
    return ContextSpace(vectors, probabilities, labels, "weights", sampler)
