"""Where a page's work is done: here if each of its steps is short, and else in a worker."""

from collections.abc import Callable, Hashable
from concurrent.futures import wait
from contextlib import suppress
from typing import Any

from cmdp_core.common.errors import InputError
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.specs import RunSpec
from cmdp_ui.server.pool import FULL, Call, Unwanted, pool
from cmdp_ui.server.watchers import Watchers

# Past any of these, one step of a run can take more than about a tenth of a second.
_PLAN, _ALL_PLANS, _STORED, _GRAM_BLOCK, _SAMPLES = 60_000, 600_000, 1_000_000, 16, 30_000


class Pending(Exception):
    """The answer is not there yet. The message says why."""


def small_world(env: EnvSpec) -> bool:
    """Whether the server can build a world and plan all its contexts without keeping others."""
    size = env.size
    every = min(size.shown_contexts, 1000) * size.cells
    return size.cells * size.width <= _PLAN and every <= _ALL_PLANS and size.stored <= _STORED


def small_run(run: RunSpec) -> bool:
    """The same for a learner's steps in it."""
    agent, world = run.agent, run.env.size
    size = agent.size_in(world)
    block = size.blocks.get(agent.kind.linear_model or "", (0, 0))[1]
    repeats = (world.contexts or run.episodes + 1) <= run.episodes  # so that its history is merged
    oracle = agent.oracle
    return (
        small_world(run.env)
        and (repeats or run.episodes * world.horizon <= _SAMPLES)
        and block <= _GRAM_BLOCK
        and agent.check(world) <= _STORED
        and (not oracle or (oracle.kind.quick and oracle.basis(world).active <= _GRAM_BLOCK))
        and size.estimates <= _STORED / 10
    )


def world_bytes(env: EnvSpec) -> int:
    """Roughly what a worker needs for a world and a few plans in it."""
    return 8 * (2 * env.size.stored + 20 * env.size.cells)


def run_bytes(run: RunSpec, copies: int = 1) -> int:
    """The same with so many copies of its learner."""
    return world_bytes(run.env) + 8 * copies * run.agent.check(run.env.size, run.episodes)


class Work:
    """`function(*arguments)` in a worker. It stops with nobody watching, and restarts."""

    def __init__(
        self, function: Callable[..., Any], *arguments: Any, needs: int, keeps: Hashable = None
    ) -> None:
        self._order, self._watchers = (function, *arguments), Watchers()
        self._needs, self._keeps = needs, keeps
        self._call: Call | None = None
        self.bytes = 2**20  # in a cache

    @property
    def share(self) -> float:
        """That which is done."""
        return self._call.share if self._call else 0.0

    def result(self, patience: float, doing: str = "") -> Any:
        """Its result, or `Pending` after so many seconds."""
        self._watchers.watch()
        call = self._call
        if call is None or (call.done() and isinstance(call.exception(), Unwanted)):
            call = Call(self._order, self._watchers, self._needs, self._keeps)
            self._call = pool.submit(call)
        if not wait([call], patience).done or isinstance(call.exception(), Unwanted):
            raise Pending(FULL if call.lacks_memory else doing)
        if call.exception():
            self._call = None  # whoever asks next gets another try
        return call.result()

    def finish(self) -> Any:
        """Its result, however long that takes, unless the viewer leaves."""
        while True:
            with suppress(Pending):
                return self.result(1)
            if not self._watchers():
                raise InputError("Nobody is waiting for this any more.")

    def leave(self) -> None:
        """This viewer no longer wants it."""
        self._watchers.leave()
