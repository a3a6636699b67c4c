"""When an oracle is refitted: epochs start at t₁ = 1 and t_{j+1} = max(t_j + 1, ⌈growth·t_j⌉)."""

import math

from cmdp_core.common.params import Spec

GROWTH = Spec(
    "Epoch growth",
    "The model is refitted each time the episodes have grown by this factor. 1 is the papers, "
    "and the default with a list: after every episode. No theorem covers more.",
    low=1,
    high=10,
    name="growth",
    default=1.1,
)


def next_epoch(start: int, growth: float) -> int:
    """Return t_{j+1}. The product is rounded first, since 1.1·10 is a little over 11 in binary."""
    return start + 1 if growth == 1 else max(start + 1, math.ceil(growth * start * (1 - 1e-13)))


def epoch_count(episodes: int, growth: float) -> float:
    """Return roughly how many epochs a run has."""
    if (growth - 1) * episodes <= 1:
        return episodes
    return 1 / (growth - 1) + math.log((growth - 1) * episodes) / math.log(growth)
