"""An agent that gives policies and takes episodes. It is the code that `run` uses."""

import copy
import warnings
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.agents.base import Agent
from cmdp_core.agents.registry import BUILT_IN_AGENTS
from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.errors import InputError
from cmdp_core.common.version import FORMAT
from cmdp_core.envs.contexts import Context
from cmdp_core.learner.file import Observed, Saved
from cmdp_core.learner.unknown import ANYWHERE, Outline, OutsideRun, UnknownWorld
from cmdp_core.mdp.draws import choose, uniform
from cmdp_core.mdp.sampling import Samples
from cmdp_core.mdp.tables import as_numbers
from cmdp_core.oracles.base import Oracle
from cmdp_core.runs.specs import EPISODES, SEED


class Learner:
    """Any agent in your own loop. It is given only the sizes and the contexts.

    `contexts` is their number, or their vectors [C, d]. Continuous ones have `bounds=(low, high)`
    instead. `start_state` is a state, a chance for each, or "any". `support` [S, A, S] says where
    moves can lead. Further keywords are the agent's settings.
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
        """How many episodes it has taken."""
        return self._run.episode

    @property
    def settings(self) -> dict[str, Any]:
        """Those of the agent, with all that followed from the sizes."""
        return self._run.spec.agent.values()

    def policy(self, context: Any = None) -> Floats:
        """The chance of each action, [H, S, A], for the next episode. Asking changes nothing."""
        policy = self._run.plan(self._context(context)).policy
        return np.array(policy[1:, :-1] if self._outline.random_start else policy)

    def observe(
        self, context: Any, states: ArrayLike, actions: ArrayLike, rewards: ArrayLike
    ) -> None:
        """Learn from one episode, whoever chose it: H + 1 states, H actions and H rewards."""
        self._observe(context, states, actions, rewards, None)

    def save(self, path: str | Path) -> None:
        """As JSON. A file that is there stays whole until the new one is."""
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
        """The learner that was saved. A file holds no code, so give any class of your own again."""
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
        if saved.own_code and not np.isclose(learner._fingerprint(), saved.fingerprint):
            warnings.warn(
                "The loaded learner has another policy: has your code changed?", stacklevel=2
            )
        return learner

    def _fingerprint(self) -> float:
        policy = self._run.plan(self._run.env.contexts[0]).policy
        return float(policy.ravel() @ np.sin(np.arange(policy.size)))

    def _context(self, given: Any) -> Context:
        space = self._outline.space
        if not space.continuous:
            return space.check(0 if given is None and len(space.vectors) == 1 else given)
        vector, (low, high) = space.check([given] if np.isscalar(given) else given), space.bounds
        if np.any(vector < low) or np.any(vector > high):
            warnings.warn("A context lies outside the bounds, and counts as on them.", stacklevel=3)
        return vector

    def _observe(
        self, given: Any, states: Any, actions: Any, rewards: Any, first: int | None
    ) -> None:
        run, outline, horizon = self._run, self._outline, self._run.env.params.horizon
        run.check_unfinished()
        context = self._context(given)
        path = _indices("states", states, horizon + 1, len(outline.states))
        taken = _indices("actions", actions, horizon, len(outline.actions))
        paid = _sequence("rewards", rewards, horizon)
        low, high = as_numbers("reward_range", self._arguments["reward_range"])
        slack = 1e-6 * max(abs(low), abs(high))  # so that numbers of 32 bits pass
        _refuse(
            "rewards",
            paid,
            ~((paid >= low - slack) & (paid <= high + slack)),
            f"the reward_range is {low:g} to {high:g}",
        )
        self._check_path(context, path, taken)
        if outline.random_start and first is None:  # as a simulation would draw it
            chances = np.array(run.plan(context).policy[0, run.env.start_state])
            first = int(choose(chances, uniform(run.draws[0][0], run.episode + 1, 0, 0)))
        observed = Observed(
            context=np.asarray(context).tolist(),
            states=path.tolist(),
            actions=taken.tolist(),
            rewards=paid.tolist(),
            drawing_action=first,
        )
        if outline.random_start:
            path, paid = np.append(run.env.start_state, path), np.append(0.0, paid)
            taken = _indices("actions", [first, *taken], horizon + 1, len(outline.actions))
        scaled = np.clip((paid - outline.reward_offset) / outline.reward_scale, 0, 1)
        run.learn(context, Samples(path[:-1].copy(), taken, scaled, path[1:].copy()))
        self._observed.append(observed)

    def _check_path(self, context: Context, path: Ints, taken: Ints) -> None:
        start, support = self._outline.start_state, self._outline.support
        if isinstance(start, int):
            hint = f"start_state is {start}. If the start varies, give start_state={ANYWHERE!r}"
            _refuse("states", path, path[:1] != start, hint)
        else:
            chances = start[context if isinstance(context, int) else 0]
            _refuse("states", path, chances[path[:1]] == 0, "start_state gives it no chance")
        if support is not None:
            barred = np.append(False, ~support[path[:-1], taken, path[1:]])
            _refuse("states", path, barred, "support rules out the move that led there")


def _sequence(name: str, given: Any, length: int) -> Floats:
    values = as_numbers(name, given)
    if values.shape != (length,):
        has = f"length {len(values)}" if values.ndim == 1 else f"shape {values.shape}"
        rule = "one more than the horizon" if name == "states" else "the horizon"
        raise InputError(f"{name} has {has}; its length must be {length}, {rule}.", name)
    return values


def _indices(name: str, given: Any, length: int, count: int) -> Ints:
    values = _sequence(name, given, length)
    _refuse(
        name, values, ~np.isin(values, range(count)), f"give a whole number from 0 to {count - 1}"
    )
    return values.astype(np.int64)


def _refuse(name: str, values: Any, wrong: Any, why: str) -> None:
    for at in np.flatnonzero(wrong)[:1]:
        raise InputError(f"{name}[{at}] = {values[at]:g} is not allowed: {why}.", name)
