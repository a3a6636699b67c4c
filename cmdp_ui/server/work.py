"""Where a page's work is done: here if each of its steps is short, and else in a worker."""

from collections.abc import Callable, Hashable
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from typing import Any

from cmdp_core.common.errors import InputError
from cmdp_core.experiments.pool import Call
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.specs import RunSpec
from cmdp_ui.server.pool import FULL, pool
from cmdp_ui.server.watchers import Viewer, Watchers, this_viewer

# Past any of these, one step of a run can take more than about a tenth of a second.
_PLAN = 60_000  # transitions that one plan looks at
_ALL_PLANS = 600_000  # entries in the plans of all contexts
_STORED = 1_000_000  # numbers that a world or a learner holds
_GRAM_BLOCK = 16  # rows of a block of a Gram matrix
_SAMPLES = 30_000  # in a history whose contexts do not repeat


class Pending(Exception):
    """A worker's result is not there yet. The message says why."""


def small_world(env: EnvSpec) -> bool:
    """Return whether the server can build and solve a world without making others wait."""
    size = env.size
    all_plans = min(size.shown_contexts, 1000) * size.cells
    return size.cells * size.width <= _PLAN and all_plans <= _ALL_PLANS and size.stored <= _STORED


def small_run(run: RunSpec) -> bool:
    """Return whether the server can play a run's episodes without making others wait."""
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
    """Return roughly the memory that a worker needs for a world and a few plans in it."""
    return 8 * (2 * env.size.stored + 20 * env.size.cells)


def run_bytes(run: RunSpec, copies: int = 1) -> int:
    """Return roughly the memory that a worker needs for a run with so many copies of its agent."""
    return world_bytes(run.env) + 8 * copies * run.agent.check(run.env.size, run.episodes)


class Work:
    """`function(*arguments)` in a worker. It stops when nobody is watching, and starts again.

    `needs` and `keeps` are those of `Call`.
    """

    def __init__(
        self, function: Callable[..., Any], *arguments: Any, needs: int, keeps: Hashable = None
    ) -> None:
        self._watchers = Watchers()
        self._new_call = partial(
            Call, function, *arguments, wanted=self._watchers, needs=needs, keeps=keeps
        )
        self._call: Call | None = None
        self.bytes = 2**20  # that it counts for in a cache

    @property
    def share(self) -> float:
        """The share of the work that is done, from 0 to 1."""
        return self._call.share if self._call else 0.0

    def result(self, patience: float, doing: str = "") -> Any:
        """Start the work if need be, and return its result.

        Raises:
            Pending: It has not finished within `patience` seconds. The message is `doing`, unless
                the work is waiting for memory.
            InputError: It failed.
        """
        return self._result_for(this_viewer(), patience, doing)

    def finish(self) -> Any:
        """Return the result however long it takes. Raise an `InputError` if the viewer leaves."""
        viewer = this_viewer()
        while viewer.connected:
            with suppress(Pending):
                return self._result_for(viewer, patience=1, doing="")
        raise InputError("Nobody is waiting for this any more.")

    def leave(self) -> None:
        """Note that this viewer no longer wants the work."""
        self._watchers.leave()

    def _result_for(self, viewer: Viewer, patience: float, doing: str) -> Any:
        self._watchers.watch(viewer)
        call = self._call
        if call is None or call.cancelled():
            call = self._call = pool.submit(self._new_call())
        if not wait([call], patience).done or call.cancelled():
            raise Pending(FULL if call.lacks_memory else doing)
        if call.exception():
            self._call = None  # whoever asks next gets another try
        return call.result()
