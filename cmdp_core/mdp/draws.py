"""Counter-based random numbers: a draw is a pure function of a key and three counters.

Nothing is used up, so any episode can be replayed, and a checkpoint holds no generator.
"""

import numpy as np

from cmdp_core.common.arrays import Floats, inlined_kernel, kernel


@kernel
def uniform(key: int, first: int, second: int, third: int) -> float:
    """Return a number in [0, 1), from one round of the SplitMix64 mixer per counter."""
    x = np.uint64(key)
    for counter in (np.uint64(first), np.uint64(second), np.uint64(third)):
        x += (counter + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        x ^= x >> np.uint64(31)
    return float(x >> np.uint64(11)) * 2.0**-53


@inlined_kernel
def choose(probabilities: Floats, draw: float) -> int:
    """Invert the distribution at `draw`. A row that sums short yields its last possible entry."""
    chosen = 0
    for index in range(len(probabilities)):
        if probabilities[index] > 0:
            chosen = index
            draw -= probabilities[index]
            if draw < 0:
                break
    return chosen
