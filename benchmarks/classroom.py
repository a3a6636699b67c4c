"""Classes on one server, which this script starts on 127.0.0.1.

So many browsers would need more cores than the server. The viewers here speak Streamlit's
protocol and ask for frames as player.js does. One of them plays at full rate if no frame is late.
"""

import asyncio
import itertools
import json
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import psutil
import websockets
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from benchmarks.timing import Row
from tests.browser.driver import serve

JOIN_RATE = 10  # viewers a second
LOOKAHEAD = 90  # frames, as in player.js
AGENTS = ("uc3rl", "linear-i", "linear-ii")
HEAVIEST = (
    "env=sailing&agent=linear-i&resolution=16&episodes=50",
    "env=sailing&size=25&resolution=16",
    "env=riverswim&states=10000&horizon=100&episodes=300",
    "env=sailing&size=25&horizon=799&agent=linear-i&episodes=300",
)
LARGEST_SWEEP = "agents=uc3rl&seeds=500&episodes=4000"  # 5,000 runs, near the limit of time


class Session:
    """One browser tab."""

    def __init__(self, socket: Any, page: str, query: str) -> None:
        self.socket, self.page, self.query = socket, page, query
        self.elements: dict[str, Any] = {}
        self.fragment = ""

    async def rerun(self, fragment: str = "", **widget: Any) -> None:
        """Ask for a run of the script or a fragment, and read until it has finished."""
        message = BackMsg()
        state = message.rerun_script
        state.query_string, state.page_name, state.fragment_id = self.query, self.page, fragment
        if widget:
            state.widget_states.widgets.add(**widget)
        await self.socket.send(message.SerializeToString())
        while True:
            reply = ForwardMsg.FromString(await asyncio.wait_for(self.socket.recv(), 300))
            if reply.HasField("page_info_changed"):
                self.query = reply.page_info_changed.query_string
            element = reply.delta.new_element
            if element.HasField("bidi_component") and b'"slot"' in element.bidi_component.bytes:
                self.elements["charts"] = element.bidi_component
            self.fragment = reply.delta.fragment_id or self.fragment
            early = reply.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
            if reply.HasField("script_finished") and not early:
                return


def connect(url: str) -> Any:
    """Open a WebSocket to the server, as a browser would."""
    address = url.replace("http", "ws") + "_stcore/stream"
    return websockets.connect(
        address,
        subprotocols=["streamlit"],
        max_size=None,
        proxy=None,
        open_timeout=300,
        ping_interval=None,
    )


def timetable(data: dict[str, Any]) -> tuple[list[int], list[float]]:
    """Return a run's episodes, and the time at which each is due."""
    schedule = data["runs"][0]["schedule"]
    steady = min(0.33, max(1 / 30, 14 / len(schedule)))  # as in pace.js
    dwell = (max(steady, 1.38 * 0.79**at) for at in range(len(schedule)))
    return schedule, [0, *itertools.accumulate(dwell)]


async def answered(session: Session, ask: dict[str, Any] | None) -> dict[str, Any]:
    """Send a request, or open the page, and keep asking until the player has its answer."""
    for attempt in itertools.count():
        if ask or attempt:
            value = json.dumps({"ask": ask or {"again": attempt}})
            await session.rerun(
                session.fragment, id=session.elements["charts"].id, json_value=value
            )
        else:
            await session.rerun()
        data: dict[str, Any] = json.loads(session.elements["charts"].bytes)
        if "waiting" not in data:
            break
        await asyncio.sleep(0.3)
    return data


async def watch(url: str, query: str, delay: float) -> tuple[float, float, int]:
    """Play one run. Returns the wait for its first frame, the time stalled, and its frames."""
    await asyncio.sleep(delay)
    start = time.monotonic()
    async with connect(url) as socket:
        session = Session(socket, "", query)
        data = await answered(session, None)
        began, (schedule, due), name = time.monotonic(), timetable(data), data["runs"][0]["id"]
        have, stalled, received = 0, 0.0, [0, 0, False]
        ask = {"run": name, "kind": [-1, False], "received": [received]}
        for request in itertools.count(1):
            (one,) = data["replies"]
            have += len(one["frames"])
            if have == len(schedule):
                break
            received[0] = one["curves"]["first"] + one["curves"]["series"]["episode"]["shape"][0]
            received[1] += len(one["maps"]["made"])
            lead = len(schedule) if data["crowded"] else LOOKAHEAD
            await asyncio.sleep(began + stalled + due[max(have - lead, 0)] - time.monotonic())
            ask |= {"id": request, "slack": max(began + stalled + due[have] - time.monotonic(), 0)}
            data = await answered(session, ask | {"episodes": schedule[have : have + LOOKAHEAD]})
            stalled = max(stalled, time.monotonic() - began - due[have])
        await asyncio.sleep(began + stalled + due[have] - time.monotonic())
        ask |= {"id": request, "slack": 0, "paused": schedule[-1], "diagnose": True}
        await answered(session, ask | {"episodes": schedule[-1:]})
    return began - start, stalled, have


async def sweep(url: str, seconds: float) -> None:
    """Start the largest sweep, watch it for a while, and leave."""
    async with connect(url) as socket:
        session, end = Session(socket, "sweep", LARGEST_SWEEP), time.monotonic() + seconds
        await session.rerun()
        while time.monotonic() < end:
            await asyncio.sleep(0.3)
            await session.rerun(session.fragment)


def family(server: psutil.Process) -> list[psutil.Process]:
    """Return the server's process and its workers."""
    return [server, *server.children(recursive=True)]


def processor_seconds(server: psutil.Process) -> float:
    """Return the time that the server and its present workers have had on a processor."""
    return float(sum(sum(process.cpu_times()[:2]) for process in family(server)))


def megabytes(server: psutil.Process) -> float:
    """Return the memory of the server and its workers, with shared pages counted once."""
    total = 0
    for process in family(server):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 2**20


async def lecture(url: str, server: psutil.Process, name: str, queries: list[str]) -> Row:
    """Let a viewer for each query join and play a whole run, and say how that went."""
    joining = (watch(url, query, at / JOIN_RATE) for at, query in enumerate(queries))
    everyone, peak, before = asyncio.gather(*joining), 0.0, processor_seconds(server)
    while not everyone.done():
        peak = max(peak, megabytes(server))
        await asyncio.sleep(2)  # a measurement takes a twentieth of a second
    waits, stalls, frames = zip(*everyone.result(), strict=True)
    each = (processor_seconds(server) - before) / len(queries)
    counts = " to ".join(map(str, sorted({min(frames), max(frames)})))
    return Row(
        f"{len(queries)} {name}",
        f"first frame within {max(waits):.1f} s; longest wait after it {max(stalls):.1f} s; "
        f"{counts} frames; {each:.2f} s of processor a viewer; {peak:,.0f} MB",
    )


def own_runs(count: int, world: str) -> list[str]:
    """Return a query for each viewer, with its own seed and the three algorithms in turn."""
    return [f"env={world}&seed={100 * count + n}&agent={AGENTS[n % 3]}" for n in range(count)]


async def classes(url: str, server: psutil.Process) -> list[Row]:
    """Measure classes with a run for each viewer, and one with all viewers on one link."""
    found = []
    for world, counts in (("sailing", (40, 60)), ("riverswim", (60,))):
        warming = (watch(url, f"{query}&episodes=20", 0) for query in own_runs(3, world))
        await asyncio.gather(*warming)
        for count in counts:
            await asyncio.sleep(10)  # until the viewers before no longer count
            found += [
                await lecture(url, server, f"on `{world}`, a run each", own_runs(count, world))
            ]
    await asyncio.sleep(10)
    return [*found, await lecture(url, server, "on one link", ["env=sailing&seed=1"] * 300)]


async def beside(url: str, server: psutil.Process, name: str, neighbours: list[Any]) -> Row:
    """Measure a viewer beside costly work, and how soon that stops once its viewers leave."""
    tasks = list(map(asyncio.create_task, neighbours))
    await asyncio.sleep(8)
    row = await lecture(url, server, f"beside {name}", [f"env=sailing&seed={len(name)}"])
    for task in tasks:
        task.cancel()
    left, used = time.monotonic(), 1.0
    while used > 0.1 and time.monotonic() - left < 30:
        before = {process: sum(process.cpu_times()[:2]) for process in family(server)}
        await asyncio.sleep(0.25)
        used = 4 * sum(sum(p.cpu_times()[:2]) - t for p, t in before.items() if p.is_running())
    return row._replace(small=f"{row.small}; idle {time.monotonic() - left:.1f} s after they leave")


async def neighbours(url: str, server: psutil.Process) -> list[Row]:
    """Measure a viewer beside the largest sweep, and beside Live's four heaviest runs."""
    await watch(url, "env=sailing&episodes=5", 0)
    await asyncio.sleep(10)  # for the workers to start
    first = await beside(url, server, "the largest sweep", [sweep(url, 600)])
    heavy = [watch(url, f"v=2&{query}", 0) for query in HEAVIEST]
    return [first, await beside(url, server, "the four heaviest runs", heavy)]


def rows() -> Iterator[Row]:
    """Measure the classes on one server, and the neighbours on another."""
    for part in (classes, neighbours):
        with serve() as started:
            yield from asyncio.run(part(*started))
