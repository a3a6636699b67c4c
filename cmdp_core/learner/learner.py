"""An agent that gives policies and takes episodes. It is the code that `run` uses."""

import copy
import warnings
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.agents.base import Agent
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.planning import optimal_plan
from cmdp_core.agents.registry import BUILT_IN_AGENTS
from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.errors import InputError
from cmdp_core.common.version import FORMAT
from cmdp_core.envs.contexts import Context
from cmdp_core.learner.file import Observed, Saved
from cmdp_core.learner.unknown import ANYWHERE, Outline, OutsideRun, UnknownWorld
from cmdp_core.mdp.draws import choose, uniform
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples
from cmdp_core.mdp.tables import as_numbers
from cmdp_core.oracles.base import Oracle
from cmdp_core.runs.specs import EPISODES, SEED

_SLACK = 1e-6  # relative, so that a number of 32 bits at a bound passes


class Learner:
    """Any agent in your own loop: ask it for a `policy`, and let it `observe` the episode.

    Args:
        agent: A name, such as "uc3rl", or a subclass of `Agent`.
        states: The number of states, S.
        actions: The number of actions, A.
        horizon: The steps in an episode, H.
        contexts: Their number, or their vectors [C, d]. A context is then an index.
        bounds: For continuous contexts, (low, high) of each coordinate. A context is then a vector.
        episodes: How many are planned. The papers' bonuses depend on that number, and the learner
            goes on past it.
        seed: Draws the agent's own randomness.
        reward_range: The least and the greatest reward of a step, in your units.
        support: Where each action can lead, [S, A, S], if you know that.
        start_state: A state, a probability for each, or "any".
        reward_noise: "bernoulli" if every reward is one end of `reward_range`.
        **settings: Those of the agent and its oracle. Model II needs `roll_ins=False`.

    Raises:
        InputError: If an argument is not allowed, or the agent needs what a learner cannot have.
    """

    def __init__(
        self,
        agent: str | type[Agent],
        *,
        states: int,
        actions: int,
        horizon: int,
        contexts: ArrayLike | None = None,
        bounds: ArrayLike | None = None,
        episodes: int = EPISODES.default,
        seed: int = SEED.default,
        reward_range: tuple[float, float] = (0, 1),
        support: ArrayLike | None = None,
        start_state: ArrayLike = 0,
        reward_noise: str = "none",
        **settings: Any,
    ) -> None:
        given: dict[str, Any] = {
            "states": states,
            "actions": actions,
            "horizon": horizon,
            "contexts": contexts,
        }
        given |= {"bounds": bounds, "episodes": episodes, "seed": seed, "support": support}
        given |= {"reward_range": reward_range, "start_state": start_state}
        self._outline = Outline.of(given)
        self._arguments = copy.deepcopy(given) | {"reward_noise": reward_noise}
        world = UnknownWorld(self._outline, horizon=horizon, reward_noise=reward_noise)
        self._run = OutsideRun(world, agent, episodes, seed, **settings)
        self._observed: list[Observed] = []
        if self._run.spec.order != "random":
            raise InputError(
                "A Learner takes no order: its contexts are the ones you give.", "order"
            )
        if self._run.agent.rolls_in:
            raise InputError(
                f"An episode of {self._run.spec.agent.name} is H roll-ins, and a Learner takes one "
                "trajectory. Give roll_ins=False.",
                "roll_ins",
            )

    @property
    def episode(self) -> int:
        """The number of episodes that the learner has observed."""
        return self._run.episode

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting of the agent and its oracle, whether it was chosen or not."""
        return self._run.spec.agent.values()

    def policy(self, context: Any = None, *, explore: bool = True) -> Floats:
        """Say what to do in the next episode. Asking changes nothing.

        Args:
            context: An index, or a vector where there are `bounds`. With one context, leave it out.
            explore: False gives the policy to deploy: the greedy one, which is optimal for the
                learner's estimate with no bonus.

        Returns:
            The probability of each action, [H, S, A].

        Raises:
            InputError: If there is no such context, or `explore` is false and the agent has no
                estimate.
        """
        valid = self._context(context)
        policy = self._run.plan(valid).policy if explore else self._greedy_policy(valid)
        return np.array(policy[1:, :-1] if self._outline.random_start else policy)

    def observe(
        self, context: Any, states: ArrayLike, actions: ArrayLike, rewards: ArrayLike
    ) -> None:
        """Learn from one episode, whoever chose its actions.

        Args:
            context: The episode's context, as `policy` takes it.
            states: The states that it passed through, [H + 1].
            actions: The actions that were taken, [H].
            rewards: The rewards that came, in your units, [H].

        Raises:
            InputError: If the episode does not fit the learner, which then stays as it was.
        """
        self._observe(context, states, actions, rewards, None)

    def save(self, path: str | Path) -> None:
        """Write the learner's settings and episodes to a JSON file, whole or not at all.

        Args:
            path: The file. One that is there stays whole until the new one is.

        Raises:
            InputError: If the file cannot be written.
        """
        spec = self._run.spec.agent
        own = {
            "agent": spec.kind not in BUILT_IN_AGENTS,
            "oracle": spec.oracle and spec.oracle.plugin,
        }
        Saved(
            format=FORMAT,
            agent=spec.name,
            own_code=[name for name in ("agent", "oracle") if own[name]],
            arguments=self._arguments,
            settings=self.settings,
            fingerprint=self._fingerprint(),
            episodes=self._observed,
        ).write(path)

    @classmethod
    def load(
        cls,
        path: str | Path,
        *,
        agent: type[Agent] | None = None,
        oracle: type[Oracle] | None = None,
    ) -> Self:
        """Read a learner that `save` wrote. It warns if that now has another policy.

        Args:
            path: The file.
            agent: Your own class of agent, if it had one, since a file holds no code.
            oracle: Your own class of oracle, likewise.

        Returns:
            The learner, which goes on where it stopped.

        Raises:
            InputError: If the file is missing or damaged, or a class of your own is not given.
        """
        saved, own = Saved.read(path), {"agent": agent, "oracle": oracle}
        for name in saved.own_code:
            if own[name] is None:
                called = saved.agent if name == "agent" else saved.settings.get(name)
                raise InputError(
                    f"This learner has your own {name} {called!r}: pass {name}=.", name
                )
        try:
            settings: dict[str, Any] = saved.settings | ({"oracle": oracle} if oracle else {})
            learner = cls(agent or saved.agent, **saved.arguments, **settings)
        except TypeError as error:
            raise InputError(f"{str(path)!r} is damaged at arguments: {error}.", "file") from None
        with warnings.catch_warnings(action="ignore"):  # they were given the first time
            for one in saved.episodes:
                learner._observe(
                    one.context, one.states, one.actions, one.rewards, one.drawing_action
                )
        if not np.isclose(learner._fingerprint(), saved.fingerprint):
            cause = "your code has changed" if saved.own_code else "another version saved it"
            warnings.warn(
                f"The loaded learner has all its episodes, but another policy: perhaps {cause}.",
                stacklevel=2,
            )
        return learner

    def _greedy_policy(self, context: Context) -> Floats:
        run, agent = self._run, self._run.agent
        if isinstance(agent, OracleAgent):
            model: MDP | None = agent.estimated_mdp(context, run.episode + 1)
        else:
            model = run.plan(context).model
        if model is None:
            raise InputError(
                f"explore = False needs an estimated MDP, and {run.spec.agent.name} has none.",
                "explore",
            )
        return optimal_plan(model, None, agent.seed, 0).policy

    def _fingerprint(self) -> float:
        policy = self._run.plan(self._run.env.contexts[0]).policy
        return float(policy.ravel() @ np.sin(np.arange(policy.size)))

    def _context(self, given: Any) -> Context:
        space = self._outline.space
        if not space.continuous:
            return space.check(0 if given is None and len(space.vectors) == 1 else given)
        vector, (low, high) = space.check([given] if np.isscalar(given) else given), space.bounds
        slack = _SLACK * np.maximum(np.abs(low), np.abs(high))
        if np.any(vector < low - slack) or np.any(vector > high + slack):
            warnings.warn("A context lies outside the bounds, and counts as on them.", stacklevel=3)
        return vector

    def _observe(
        self, given: Any, states: Any, actions: Any, rewards: Any, first: int | None
    ) -> None:
        run, outline, horizon = self._run, self._outline, self._run.env.params.horizon
        context = self._context(given)
        path = _indices("states", states, horizon + 1, len(outline.states))
        taken = _indices("actions", actions, horizon, len(outline.actions))
        received = _sequence("rewards", rewards, horizon)
        low, high = as_numbers("reward_range", self._arguments["reward_range"])
        slack = _SLACK * max(abs(low), abs(high))
        _refuse(
            "rewards",
            received,
            ~((received >= low - slack) & (received <= high + slack)),
            f"the reward_range is {low:g} to {high:g}",
        )
        self._check_path(context, path, taken)
        if outline.random_start and first is None:  # as a simulation would draw it
            probabilities = np.array(run.plan(context).policy[0, run.env.start_state])
            first = int(choose(probabilities, uniform(run.draws[0][0], run.episode + 1, 0, 0)))
        observed = Observed(
            context=np.asarray(context).tolist(),
            states=path.tolist(),
            actions=taken.tolist(),
            rewards=received.tolist(),
            drawing_action=first,
        )
        if outline.random_start:
            path, received = (
                np.append(run.env.start_state, path),
                np.append(outline.reward_offset, received),
            )
            taken = _indices("actions", [first, *taken], horizon + 1, len(outline.actions))
        scaled = np.clip((received - outline.reward_offset) / outline.reward_scale, 0, 1)
        run.learn(context, Samples(path[:-1].copy(), taken, scaled, path[1:].copy()))
        self._observed.append(observed)

    def _check_path(self, context: Context, path: Ints, taken: Ints) -> None:
        start, support = self._outline.start_state, self._outline.support
        if isinstance(start, int):
            hint = f"start_state is {start}. If the start varies, give start_state={ANYWHERE!r}"
            _refuse("states", path, path[:1] != start, hint)
        else:
            probabilities = start[context if isinstance(context, int) else 0]
            _refuse(
                "states", path, probabilities[path[:1]] == 0, "start_state gives it probability 0"
            )
        if support is not None:
            barred = np.append(False, ~support[path[:-1], taken, path[1:]])
            _refuse("states", path, barred, "support rules out the transition that led there")


def _sequence(name: str, given: Any, length: int) -> Floats:
    values = as_numbers(name, given)
    if values.shape != (length,):
        has = f"length {len(values)}" if values.ndim == 1 else f"shape {values.shape}"
        rule = "one more than the horizon" if name == "states" else "the horizon"
        raise InputError(f"{name} has {has}; its length must be {length}, {rule}.", name)
    return values


def _indices(name: str, given: Any, length: int, count: int) -> Ints:
    values = _sequence(name, given, length)
    if not all(value in range(count) for value in map(_whole, values.tolist())):
        wrong = ~np.isin(values, range(count))
        _refuse(name, values, wrong, f"give a whole number from 0 to {count - 1}")
    return values.astype(np.int64)


def _whole(value: float) -> int:
    return int(value) if value.is_integer() else -1


def _refuse(name: str, values: Any, wrong: Any, why: str) -> None:
    """Raise an error that names the first of `values` for which `wrong` holds, if any does."""
    if wrong.any():
        at = int(wrong.argmax())
        raise InputError(f"{name}[{at}] = {values[at]:g} is not allowed: {why}.", name)
