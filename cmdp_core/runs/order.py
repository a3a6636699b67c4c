"""The order in which contexts arrive. Both papers draw them independently, as "random" does."""

from array import array
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from cmdp_core.common.arrays import Floats
from cmdp_core.common.errors import not_allowed
from cmdp_core.common.params import Spec
from cmdp_core.envs.contexts import Context, ContextSpace
from cmdp_core.envs.size import Size

ContextList: TypeAlias = tuple[int | tuple[float, ...], ...]  # places in `env.contexts`, or vectors
Order: TypeAlias = str | ContextList
Schedule: TypeAlias = Callable[[int], Sequence[Context]]  # the contexts of each `BLOCK` of episodes
RANDOM, HOSTILE = "random", "hostile"
ORDER = Spec(
    "Order of contexts",
    "Random is what the papers assume. Drift walks once through the contexts, from each to a near "
    "one. Hostile always serves the one in which the learner's plan loses most.",
    name="order",
    default=RANDOM,
    annotation=Literal["random", "drift", "hostile"],
)
OWN_CONTEXTS = "Hostile order: each learner meets its own contexts, those in which it loses most."
BLOCK = 1024  # contexts made at a time


def check_context_list(value: Any, size: Size, name: str) -> ContextList:
    """Some contexts, as a config can hold them."""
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
    """A word, or a sequence that is repeated as needed."""
    known = isinstance(value, str) and value in ORDER.words
    return str(value) if known else check_context_list(value, size, "order")


def order_words(order: Order) -> str:
    """One line on any order but the random one."""
    if isinstance(order, str):
        return {HOSTILE: OWN_CONTEXTS, "drift": "The context drifts, and never comes back."}.get(
            order, ""
        )
    return "The contexts come in your sequence, again and again."


def contexts_of(listed: ContextList, space: ContextSpace) -> list[Context]:
    """What `check_context_list` gave, as a world has them."""
    return [space.contexts[one] if isinstance(one, int) else space.check(one) for one in listed]


def _tour(points: Floats, first: int) -> list[int]:
    """From each point to the nearest that has not been visited."""
    tour, visited = [first], np.zeros(len(points))
    while len(tour) < len(points):
        visited[tour[-1]] = np.inf
        tour.append(int((((points - points[tour[-1]]) ** 2).sum(axis=1) + visited).argmin()))
    return tour


def _drawn(space: ContextSpace, key: int, block: int) -> list[Context]:
    return space.draw(np.random.default_rng([key, block]), BLOCK)


def _repeated(listed: Sequence[Context], block: int) -> list[Context]:
    return [listed[(block * BLOCK + at) % len(listed)] for at in range(BLOCK)]


def _drifting(stops: Sequence[Context], ends: Floats, episodes: int, block: int) -> list[Context]:
    times = np.minimum(block * BLOCK + np.arange(BLOCK), episodes - 1) + 0.5
    return [stops[at] for at in np.searchsorted(ends, times / episodes * ends[-1])]


def schedule(order: Order, space: ContextSpace, key: int, episodes: int) -> Schedule:
    """For an order that ignores the learner."""
    if order == RANDOM:
        return partial(_drawn, space, key)
    if not isinstance(order, str):
        return partial(_repeated, contexts_of(order, space))
    # A drift stays with each context for as long as a random order would bring it.
    rng, stops, shares = np.random.default_rng(key), space.contexts, space.probabilities
    if space.continuous:
        stops = space.draw(rng, min(episodes, BLOCK))
        shares = np.full(len(stops), 1 / len(stops))
    points = space.scaled(np.array(list(map(space.vector, stops))))
    tour = _tour(points, int(rng.integers(len(stops))))
    return partial(_drifting, [stops[at] for at in tour], np.cumsum(shares[tour]), episodes)


class Served:
    """What a hostile order has chosen so far, by place in `env.contexts`."""

    def __init__(self) -> None:
        self.places = array("i")

    def serve(self, regrets: Floats, episodes: int) -> int:
        """The context of the greatest regret, for so many episodes. A tie goes to the first."""
        worst = int(regrets.round(9).argmax())
        self.places.extend([worst] * episodes)
        return worst
