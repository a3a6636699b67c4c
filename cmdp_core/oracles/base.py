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
from cmdp_core.oracles.history import History, Log


class Estimate(Protocol):
    """A model of the world. It never changes once an oracle has returned it."""

    def mdp(self, context: Context) -> MDP:
        """The estimated MDP of a context: an index, or a vector of a continuous space."""


def model_of(estimate: Estimate, contexts: Contexts) -> MDP:
    """The MDP of a context, or the stack of a batch's, which an estimate may offer as `mdps`."""
    if not isinstance(contexts, Batch):
        return estimate.mdp(contexts)
    model: MDP | None = estimate.mdps(contexts) if hasattr(estimate, "mdps") else None
    return model or stack(list(map(estimate.mdp, contexts.contexts)))


class Request(NamedTuple):
    """What an agent wants of its oracle, where the class leaves a choice."""

    per_step: bool = False  # of a list: a candidate for each step, as Deng's oracles pick
    reward_loss: Literal["squared", "log", "none"] = "squared"  # by which a list is ranked
    untried: float | None = None  # the reward of a pair with no sample, in place of the median


class Ranking(NamedTuple):
    """How a list's candidates fit the data. Arrays are [H, J] if per step, and else [1, J]."""

    kind: Literal["dynamics", "reward"]
    loss: str  # its name
    losses: Floats
    misses: Ints  # samples to which a candidate gave no chance
    order: Ints  # in which ties are broken
    used: Ints  # [H]: the candidate that the plan was made with
    reason: str = "fits best"


class Belief(NamedTuple):
    """What an oracle believes, for the explanation of an episode."""

    words: str = ""
    rankings: tuple[Ranking, ...] = ()

    @property
    def refuted(self) -> bool:
        """Whether the data contradict every candidate."""
        return any(ranking.misses.all(axis=1).any() for ranking in self.rankings)


class Oracle:
    """A function class with the way to fit it. To add one, subclass this with a `name` and `fit`.

    `fit` must depend only on the history, earlier fits and `self.rng()`. That is what makes
    replay and links exact.
    """

    name: ClassVar[str] = ""
    title: ClassVar[str] = ""
    summary: ClassVar[str] = ""  # one sentence
    Params: ClassVar[type[declared.Params]] = declared.Params
    default_growth: ClassVar[float] = 1.1
    merges: ClassVar[bool] = False  # whether `fit` takes `History.merged`
    # What a kind of class can do. Subclasses inherit these, and with them their parent's tuning.
    family: ClassVar[str] = ""  # the name of the built-in class that it starts from
    has_candidates: ClassVar[bool] = False  # whether it ranks the world's candidates
    blends: ClassVar[bool] = False  # whether it keeps a `Blend` as `latest`, and its `mass`
    quick: ClassVar[bool] = True  # whether a fit on a small world takes only milliseconds
    # Free parameters of the dynamics, and as many of the rewards. If not given, those of `linear`.
    n_parameters: int | None = None

    def __init__(
        self, prior: Prior, params: Any = None, seed: int = 0, request: Request | None = None
    ) -> None:
        self.prior, self.seed, self.request = prior, seed, request or Request()
        self.params: Any = self.Params() if params is None else params
        self.log = Log(prior)
        self._history, self._fitted = self.log.take(), 0
        self.setup()

    def setup(self) -> None:
        """Create whatever it remembers between fits."""

    def fit(self, history: History) -> Estimate:
        """The estimate from all samples so far. The first call has none."""
        raise InputError(f"{type(self).__name__} must define fit(self, history).", "oracle")

    def rng(self) -> np.random.Generator:
        """A generator that depends only on the run's seed and the episodes fitted."""
        return np.random.default_rng([self.seed, 2**32, self._fitted])

    def observe(self, context: Context, samples: Samples) -> None:
        """Keep one episode for the next fit."""
        self.log.add(context, samples)

    @property
    def observes_many(self) -> bool:
        """Whether episodes only go into its `log`, which takes many at once."""
        return type(self).observe is Oracle.observe

    def refit(self) -> Estimate:
        """The estimate from every episode observed."""
        self._fitted += self.log.episodes
        self._history += self.log.take()
        if self.merges:
            self._history = self._history.merged(self.prior)
        return self.fit(self._history)

    def belief(self) -> Belief:
        """What the latest estimate rests on."""
        name = self.title or self.name or type(self).__name__
        if not self._fitted:
            return Belief(f"Its model ({name}) has no data yet.")
        return Belief(
            f"Its model ({name}) is fitted to the first {counted(self._fitted, 'episode')}."
        )

    def unused_part(self, plenty: bool) -> str:
        """Why some estimator of its own has not been fitted to anything yet, if that is so.

        With `plenty`, only if that cannot be for want of samples.
        """
        return ""

    @classmethod
    def basis(cls, size: Size, params: Any) -> Basis:
        """The functions of the context in Model I's features, where a world has none of its own."""
        return Basis.of(size, size.resolution)

    @classmethod
    def class_size(cls, size: Size, params: Any) -> ClassSize:
        """What the bonus coefficients take for |𝒫| and |F|."""
        copies = cls.basis(size, params).functions * size.steps
        return ClassSize(1, copies * (size.successors[0] - size.pairs), copies * size.pairs)

    @classmethod
    def libraries(cls) -> dict[str, str]:
        """The versions of the packages that its fits rest on, for a stored config."""
        return {}

    @classmethod
    def check(cls, size: Size, params: Any) -> None:
        """Refuse a world on which it cannot work, with the reason."""

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        """Numbers in one estimate, so that a class past the limit is refused at once."""
        return 0
