"""What an oracle is: it is shown samples, and returns something that has an MDP for any context."""

from typing import Any, ClassVar, Literal, NamedTuple, Protocol

import numpy as np

from cmdp_core.common import params as declared
from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.errors import InputError
from cmdp_core.common.words import counted
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.contexts import Batch, Context, Contexts
from cmdp_core.envs.prior import Prior
from cmdp_core.envs.size import ClassSize, Size
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples
from cmdp_core.mdp.stack import stack
from cmdp_core.oracles.epochs import next_epoch
from cmdp_core.oracles.findings import Findings, examine
from cmdp_core.oracles.history import History, Log
from cmdp_core.oracles.regression import Layout

# The samples are examined anew once they have grown by one of these factors.
TESTING_GROWTH = 1.2  # while a class may have to grow, since a delay then costs regret
MEASURING_GROWTH = 2  # where only the bonus rule needs it


class Estimate(Protocol):
    """A model of the world. It never changes once an oracle has returned it."""

    def mdp(self, context: Context) -> MDP:
        """Return the estimated MDP of a context: an index, or a vector of a continuous space."""


def model_of(estimate: Estimate, contexts: Contexts) -> MDP:
    """Return an estimate's MDP in a context, or their stack for a batch of contexts."""
    if not isinstance(contexts, Batch):
        return estimate.mdp(contexts)
    model: MDP | None = estimate.mdps(contexts) if hasattr(estimate, "mdps") else None
    return model or stack(list(map(estimate.mdp, contexts.contexts)))


class Request(NamedTuple):
    """What an agent wants of its oracle, where the class leaves a choice."""

    per_step: bool = False  # of a list: a candidate for each step, as Deng's oracles pick
    reward_loss: Literal["squared", "log", "none"] = "squared"  # by which a list is ranked
    untried: float | None = None  # the reward of a pair with no sample, in place of the median
    findings: bool = False  # whether the oracle must examine its samples, for the bonus rule


class Ranking(NamedTuple):
    """How a list's candidates fit the data. Arrays are [H, J] if per step, and else [1, J]."""

    kind: Literal["dynamics", "reward"]
    loss: str  # its name
    losses: Floats
    misses: Ints  # samples to which a candidate gave probability 0
    order: Ints  # in which ties are broken
    used: Ints  # [H]: the candidate that the plan was made with
    reason: str = "fits best"


class Belief(NamedTuple):
    """What an oracle's estimate rests on, for the explanation of an episode."""

    words: str = ""
    rankings: tuple[Ranking, ...] = ()

    @property
    def refuted(self) -> bool:
        """Whether the data contradict every candidate."""
        return any(ranking.misses.all(axis=1).any() for ranking in self.rankings)


class Oracle:
    """A function class with the way to fit it. To add one, subclass this with a `name` and `fit`.

    `fit` must depend only on the history, earlier fits and `self.rng()`. That is what makes
    replay and links exact. The agent creates its oracle, and an estimate that is not a valid MDP
    raises an `InputError`. `check_oracle` tests the rest.

    Attributes:
        prior: What it may know of the world: sizes, contexts and features.
        params: Its settings, an instance of its `Params`.
        merges: Set it to get equal samples as one row of the history, with their `counts`.
        n_parameters: Its free parameters, for the bonuses. By default, those of `linear`.
    """

    name: ClassVar[str] = ""
    title: ClassVar[str] = ""
    summary: ClassVar[str] = ""  # one sentence
    Params: ClassVar[type[declared.Params]] = declared.Params
    default_growth: ClassVar[float] = 1.1
    merges: ClassVar[bool] = False
    # What a kind of class can do. Subclasses inherit these, and with them their parent's tuning.
    family: ClassVar[str] = ""  # the name of the built-in class that it starts from
    has_candidates: ClassVar[bool] = False  # whether it ranks the world's candidates
    blends: ClassVar[bool] = False  # whether it keeps a `Blend` as `latest`, and its `mass`
    quick: ClassVar[bool] = True  # whether a fit on a small world takes only milliseconds
    n_parameters: int | None = None  # of the dynamics, and as many of the rewards

    def __init__(
        self, prior: Prior, params: Any = None, seed: int = 0, request: Request | None = None
    ) -> None:
        self.prior, self.seed, self.request = prior, seed, request or Request()
        self.params: Any = self.Params() if params is None else params
        self.log = Log(prior)
        self.history, self._fitted = self.log.take(), 0  # of the latest fit
        self._first_layout = Layout(self.basis(prior.size, self.params), prior.size.steps)
        self.findings, self._examine_at = Findings(self._first_layout), 1
        self.setup()

    def setup(self) -> None:
        """Create whatever the oracle remembers between fits."""

    def fit(self, history: History) -> Estimate:
        """Fit a model to all samples so far.

        Args:
            history: A row for each sample. The first call has none.

        Returns:
            An estimate: any object whose `mdp(context)` gives an `MDP` of the world's shape
            (H, S, A). It must never change afterwards.
        """
        raise InputError(f"{type(self).__name__} must define fit(self, history).", "oracle")

    def rng(self) -> np.random.Generator:
        """Return a generator that depends only on the run's seed and the episodes fitted."""
        return np.random.default_rng([self.seed, 2**32, self._fitted])

    def observe(self, context: Context, samples: Samples) -> None:
        """Keep one episode for the next fit."""
        self.log.add(context, samples)

    @property
    def observes_many(self) -> bool:
        """Whether episodes only go into the `log`, which takes many at once."""
        return type(self).observe is Oracle.observe

    def refit(self) -> Estimate:
        """Return the estimate from every episode observed."""
        self.extend_history()
        return self.fit(self.history)

    def extend_history(self) -> None:
        """Move the logged episodes into `history`, and bring `findings` up to date if needed."""
        prior, due = self.prior, self.examination_due
        self._fitted += self.log.episodes
        self.history += self.log.take()
        if self.merges:
            self.history = self.history.merged(prior)
        tests = self.refines or not prior.size.steps_known
        if due and (tests or self.request.findings):
            first = self._first_layout
            self.findings = examine(self.history, prior, first, self.findings, self.refines)
            self._examine_at = next_epoch(
                self._fitted, TESTING_GROWTH if tests else MEASURING_GROWTH
            )

    @property
    def examination_due(self) -> bool:
        """Whether the samples have grown enough to be examined anew."""
        return self._fitted + self.log.episodes >= self._examine_at

    @property
    def refines(self) -> bool:
        """Whether the basis grows when the samples contradict it."""
        return False

    def belief(self) -> Belief:
        """Return what the latest estimate rests on, for the explanation of an episode."""
        name = self.title or self.name or type(self).__name__
        if not self._fitted:
            return Belief(f"Its model ({name}) has no data yet.")
        return Belief(
            f"Its model ({name}) is fitted to the first {counted(self._fitted, 'episode')}."
        )

    def unused_part(self, plenty: bool) -> str:
        """Return why one of its estimators has not been fitted to anything yet, or "".

        With `plenty`, only if that cannot be for want of samples.
        """
        return ""

    @classmethod
    def basis(cls, size: Size, params: Any) -> Basis:
        """Return the functions of the context in Model I's features, if a world has no others."""
        return Basis.of(size, size.resolution)

    @classmethod
    def class_size(cls, size: Size, params: Any) -> ClassSize:
        """Return what the bonus coefficients take for |𝒫| and |F|."""
        copies = cls.basis(size, params).functions * size.steps
        return ClassSize(1, copies * (size.successors[0] - size.pairs), copies * size.pairs)

    @classmethod
    def libraries(cls) -> dict[str, str]:
        """Return the versions of the packages that its fits rest on, for a stored config."""
        return {}

    @classmethod
    def check(cls, size: Size, params: Any) -> None:
        """Refuse a world on which it cannot work, with the reason."""

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        """Return how many numbers an estimate has, so that too large a class is refused at once."""
        return 0
