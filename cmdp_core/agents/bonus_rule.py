"""The default size of the bonus, taken from the data by one rule for all three algorithms.

The rule multiplies an algorithm's two coefficients, and leaves its formula alone. Let a fitted
parameter have k samples so far. After m of them, an action's bonus should be about

    width(m) = NOISE·noise/√m + SPREAD·spread/max(m, FADE·k)

where noise and spread are measured (`oracles.findings`). The first term covers bad luck. The second
makes every action worth a few tries even without noise, and fades once that is long past.

The three bonuses fade at different rates, so each can equal that width at one m only. The rule
takes the m at which a losing action is given up: enough to resolve a quarter of the spread, but at
least 2 and no more than a twentieth of k. With b(n) the sum of both bonuses after n tries, the
factor is

    width(m)/b(m) + optimism/b(0)

The second term makes an untried action look better by `optimism`. While new pairs still turn up,
and in the first episodes while any is untried, that is all that the declared range of rewards
leaves room for, but at most FAMILIAR·spread once every pair has been tried in some context. Later
it is at most SPREAD·spread, while a visited state has an untried action.

No theorem covers it. docs/results.md says on which problems its constants were chosen.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from cmdp_core.common.words import roughly
from cmdp_core.envs.size import Size
from cmdp_core.oracles.findings import Findings

NOISE, SPREAD, FADE = 0.8, 0.35, 0.15
FAMILIAR = 2  # the most optimism, in spreads, once every pair has been tried somewhere
RESOLVED = 4  # differences of spread/RESOLVED are worth telling apart
SHARE = 0.05  # of a parameter's samples, the most that a losing action gets
RECENT = 6  # a pair is new if it was first tried after the first 1/RECENT of the episodes so far
PATIENCE = 24  # episodes before it starts to give up on a pair that it could not try


class Counting(NamedTuple):
    """How an algorithm's count of tries differs from the samples behind one fitted parameter."""

    merges_contexts: bool  # whether a try in one context counts in all
    separates_steps: bool  # whether a try at one step counts at no other


class BonusRule:
    """The factor on both coefficients, which follows the samples from one epoch to the next."""

    def __init__(
        self, size: Size, bonus_after: Callable[[float], float] | None, counting: Counting
    ) -> None:
        """Take `bonus_after(n)`, both bonuses after n tries, or None to switch the rule off."""
        self._size, self._counting = size, counting
        self._untried = bonus_after(0) if bonus_after else 0.0
        self._bonus_after = bonus_after if self._untried else None
        self._found: Findings | None = None
        self._tried: list[tuple[int, int]] = []  # the episodes at which more pairs had been tried
        self.factor = 1.0

    def update(self, found: Findings, episode: int) -> float:
        """Return the factor for the epoch that begins at `episode`."""
        if self._bonus_after is None or found is self._found:
            return self.factor
        self._found, untried = found, self._untried
        unexplored, upside = self._unexplored(found, episode), max(1 - found.median, 0)
        if found.noise + found.spread < 1e-9:  # all rewards so far are equal, and give no scale
            self.factor = max(upside, 0.1) / untried
        else:
            tries, width = self._reference(found)
            if found.all_states_seen and not found.untried_share:
                upside = min(upside, FAMILIAR * found.spread)
            neglected = SPREAD * found.spread * min(1, found.untried_share * math.sqrt(episode))
            optimism = max(unexplored * upside, neglected)
            self.factor = width / self._bonus_after(tries) + optimism / untried
        return self.factor

    def in_words(self) -> str:
        """Return a sentence on the size that the rule has chosen, or "" if it is off."""
        if self._bonus_after is None:
            return ""
        return f" The data have set them to {roughly(self.factor)} times their starting values."

    def _reference(self, found: Findings) -> tuple[float, float]:
        """Return the tries that the algorithm counts after m samples, and width(m)."""
        functions, steps = found.layout.basis.functions, found.layout.steps
        merged = functions if self._counting.merges_contexts else 1
        repeats = self._size.horizon / steps if self._counting.separates_steps else 1
        enough = (RESOLVED * found.noise / max(found.spread, 1e-12)) ** 2
        k = found.samples_per_pair / functions
        m = max(2, repeats / merged, min(enough, SHARE * k))
        # Steps that are counted apart each try a pair anew, and the fit has all their samples.
        luck = NOISE * found.noise / math.sqrt(m * repeats)
        width = luck + SPREAD * found.spread / max(m, FADE * k)
        return m * merged / repeats, width

    def _unexplored(self, found: Findings, episode: int) -> float:
        """Return a number from 0, when no new pair is turning up, to 1."""
        if not self._tried or found.tried > self._tried[-1][1]:
            self._tried.append((episode, found.tried))
        old = max((tried for at, tried in self._tried if at <= episode / RECENT), default=0)
        if found.all_states_seen and found.all_actions_tried:
            return 0.0
        if found.tried > old and not found.all_states_seen:
            return 1.0
        return max((found.tried - old) / max(found.tried, 1), min(1, (PATIENCE / episode) ** 2))
