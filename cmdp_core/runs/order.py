"""The order in which contexts arrive. Both papers draw them independently, as "random" does."""

import copy
import math
from array import array
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cmdp_core.common.arrays import Flags, Floats
from cmdp_core.common.errors import InputError, not_allowed
from cmdp_core.common.params import Spec
from cmdp_core.envs.contexts import Context, ContextSpace
from cmdp_core.envs.size import Size

ContextList: TypeAlias = tuple[int | tuple[float, ...], ...]  # places in `env.contexts`, or vectors
Order: TypeAlias = str | ContextList
RANDOM, HOSTILE = "random", "hostile"
ORDER = Spec(
    "Order of contexts",
    "Random is what the papers assume. Drift passes once through the contexts, from each to a near "
    "one. Hostile always serves the one in which the learner's plan loses most.",
    name="order",
    default=RANDOM,
    annotation=Literal["random", "drift", "hostile"],
)
OWN_CONTEXTS = "Hostile order: each learner meets its own contexts, those in which it loses most."
BLOCK = 1024  # contexts made at a time


def check_context_list(value: Any, size: Size, name: str) -> ContextList:
    """Validate a list of contexts, and return it in a form that a config can hold."""
    last, continuous = size.shown_contexts - 1, size.contexts is None

    def one(context: Any) -> int | tuple[float, ...]:
        found = np.asarray(context)
        if found.dtype.kind in "iu" and not found.ndim and 0 <= found <= last:
            return int(found)
        if continuous and found.dtype.kind in "iuf" and found.shape == (size.coordinates,):
            return tuple(found.astype(float).tolist())
        raise ValueError

    try:
        if len(value) and not isinstance(value, str):
            return tuple(map(one, value))
    except (TypeError, ValueError):
        pass
    words = "true, false" if name == "gap" else ", ".join(map(repr, ORDER.words))
    vectors = f" or {size.coordinates} numbers" if continuous else ""
    each = f"a whole number from 0 to {last}{vectors}"
    raise not_allowed(name, value, f"give {words}, or a list of contexts, each {each}")


def check_order(value: Any, size: Size) -> Order:
    """Validate an order: a word, or a sequence of contexts that is repeated as needed."""
    known = isinstance(value, str) and value in ORDER.words
    return str(value) if known else check_context_list(value, size, "order")


def order_words(order: Order) -> str:
    """Return one line that describes any order but the random one."""
    if isinstance(order, str):
        return {HOSTILE: OWN_CONTEXTS, "drift": "The context drifts, and never comes back."}.get(
            order, ""
        )
    return "The contexts come in your sequence, again and again."


def contexts_of(given: ContextList, space: ContextSpace) -> list[Context]:
    """Return a validated list of contexts as the indices or vectors that a world takes."""
    return [space.contexts[one] if isinstance(one, int) else space.check(one) for one in given]


class FixedOrder:
    """The contexts of a run in any order that ignores the learner, made a block at a time."""

    def __init__(self, order: Order, space: ContextSpace, key: int, episodes: int) -> None:
        self._make_block: Callable[[int], Sequence[Context]]
        if order == RANDOM:
            self._make_block = partial(_drawn, space, key)
        elif isinstance(order, str):
            self._make_block = partial(_drifting, *_drift(space, key, episodes), episodes)
        else:
            self._make_block = partial(_repeated, contexts_of(order, space))
        self._number = -1  # of the block at hand
        self._contexts: Sequence[Context] = ()
        self._array: NDArray[Any] = np.empty(0)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return copy.copy(self)  # its blocks are replaced, and never changed

    def context_of(self, episode: int) -> Context:
        """Return the context of an episode, counted from 1."""
        number, place = divmod(episode - 1, BLOCK)
        if number != self._number:
            self._load(number)
        return self._contexts[place]

    def between(self, first: int, last: int) -> NDArray[Any]:
        """Return the contexts of the episodes after `first` up to `last`, as one array."""
        blocks = []
        for number in range(first // BLOCK, math.ceil(last / BLOCK)):
            if number != self._number:
                self._load(number)
            blocks.append(self._array)
        return np.concatenate(blocks)[first % BLOCK :][: last - first]

    def _load(self, number: int) -> None:
        self._number, self._contexts = number, self._make_block(number)
        self._array = np.array(self._contexts)


class HostileOrder:
    """The contexts that have been chosen against the learner so far."""

    def __init__(self, space: ContextSpace) -> None:
        self._space, self._places = space, array("i")  # in `space.contexts`

    @property
    def chosen(self) -> int:
        """The number of episodes that have their context."""
        return len(self._places)

    def serve(self, regrets: Floats, episodes: int) -> int:
        """Choose the context of the greatest regret for so many episodes, and return its place."""
        worst = int(regrets.round(9).argmax())  # a tie goes to the first
        self._places.extend([worst] * episodes)
        return worst

    def context_of(self, episode: int) -> Context:
        """Return the context of an episode, counted from 1."""
        self._check_chosen(episode)
        return self._space.contexts[self._places[episode - 1]]

    def between(self, first: int, last: int) -> NDArray[Any]:
        """Return the contexts of the episodes after `first` up to `last`, as one array."""
        self._check_chosen(last)
        places = np.array(self._places[first:last], np.int64)
        return self._space.vectors[places] if self._space.continuous else places

    def _check_chosen(self, episode: int) -> None:
        if self.chosen < episode:
            raise InputError(
                f"A hostile order has not yet chosen the context of episode {episode:,}.", "order"
            )


def _drawn(space: ContextSpace, key: int, block: int) -> list[Context]:
    return space.draw(np.random.default_rng([key, block]), BLOCK)


def _repeated(sequence: Sequence[Context], block: int) -> list[Context]:
    return [sequence[(block * BLOCK + at) % len(sequence)] for at in range(BLOCK)]


def _drifting(stops: Sequence[Context], ends: Floats, episodes: int, block: int) -> list[Context]:
    times = np.minimum(block * BLOCK + np.arange(BLOCK), episodes - 1) + 0.5
    return [stops[at] for at in np.searchsorted(ends, times / episodes * ends[-1])]


def _drift(space: ContextSpace, key: int, episodes: int) -> tuple[list[Context], Floats]:
    """Return the contexts of a drift in turn, and the share of the run after which each ends.

    A drift stays with each context for as long as a random order would bring it.
    """
    rng, stops, shares = np.random.default_rng(key), space.contexts, space.probabilities
    if space.continuous:
        stops = space.draw(rng, min(episodes, BLOCK))
        shares = np.full(len(stops), 1 / len(stops))
    points = space.scaled(np.array(list(map(space.vector, stops))))
    tour = _tour(points, int(rng.integers(len(stops))))
    return [stops[at] for at in tour], np.cumsum(shares[tour])


def _tour(points: Floats, first: int) -> list[int]:
    """Return the path that goes from each point to the nearest one that it has not yet visited."""
    from scipy.spatial import KDTree

    tour, left = [first], np.delete(np.arange(len(points)), first)
    while len(left):
        # A tree of the points that are left serves until half of them have been visited.
        tree, visited = KDTree(points[left]), np.zeros(len(left), bool)
        for _ in range(math.ceil(len(left) / 2)):
            nearest = _nearest_unvisited(tree, points[tour[-1]], visited)
            visited[nearest] = True
            tour.append(int(left[nearest]))
        left = left[~visited]
    return tour


def _nearest_unvisited(tree: Any, point: Floats, visited: Flags) -> int:
    count = 8
    while True:
        distances, places = np.atleast_1d(*tree.query(point, min(count, tree.n)))
        free = ~visited[places]
        if free.any():
            return int(places[free & (distances == distances[free][0])].min())
        count *= 4
