"""A class on one server, which this script starts on 127.0.0.1. It ends by itself in 5 minutes.

    python -m benchmarks.classroom

Thirty browsers would need more cores than the server. So the viewers here speak Streamlit's
protocol and ask for frames as player.js does; one of them plays at full rate if no frame is late.
"""

import asyncio
import json
import time
from typing import Any

import psutil
import websockets
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.browser.driver import serve

VIEWERS, JOIN_SECONDS = 30, 3
LOOKAHEAD = 45  # as in player.js
AGENTS = ("uc3rl", "linear-i", "linear-ii")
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
            reply = ForwardMsg.FromString(await asyncio.wait_for(self.socket.recv(), 60))
            if reply.HasField("page_info_changed"):
                self.query = reply.page_info_changed.query_string
            element = reply.delta.new_element
            if element.HasField("bidi_component"):
                self.elements["charts"] = element.bidi_component
            if element.HasField("button"):
                self.elements[element.button.label] = element.button
            self.fragment = reply.delta.fragment_id or self.fragment
            early = reply.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
            if reply.HasField("script_finished") and not early:
                return


def connect(url: str) -> Any:
    """The server's socket."""
    address = url.replace("http", "ws") + "_stcore/stream"
    return websockets.connect(address, subprotocols=["streamlit"], max_size=None, proxy=None)


async def watch(url: str, seed: int, delay: float) -> tuple[float, float]:
    """Play one default run. Returns the wait for its first frame, and the time spent stalled."""
    await asyncio.sleep(delay)
    async with connect(url) as socket:
        session, start = (
            Session(socket, "", f"seed={seed}&agent={AGENTS[seed % 3]}"),
            time.monotonic(),
        )
        await session.rerun()
        began, component = time.monotonic(), session.elements["charts"]
        data = json.loads(component.bytes)
        schedule, rate, lead = (data["run"][key] for key in ("schedule", "rate", "lead"))
        have, stalled = len(data["reply"]["frames"]), 0.0
        for request in range(1, 1000):
            if have == len(schedule):
                break
            await asyncio.sleep(began + stalled + (have - lead) / rate - time.monotonic())
            ask = {"id": request, "run": data["id"], "context": 0, "paused": None, "points": have}
            ask["episodes"] = schedule[have : have + LOOKAHEAD]
            await session.rerun(
                session.fragment, id=component.id, json_value=json.dumps({"ask": ask})
            )
            stalled = max(stalled, time.monotonic() - began - have / rate)
            reply = json.loads(session.elements["charts"].bytes)["reply"]
            assert reply["id"] == request
            have += len(reply["frames"])
        await asyncio.sleep(began + stalled + have / rate - time.monotonic())
    return began - start, stalled


async def sweep(url: str, seconds: float) -> None:
    """Start the largest sweep, watch it for a while, and leave."""
    async with connect(url) as socket:
        session, end = Session(socket, "sweep", LARGEST_SWEEP), time.monotonic() + seconds
        await session.rerun()
        await session.rerun(id=session.elements["Start"].id, trigger_value=True)
        while time.monotonic() < end:
            await asyncio.sleep(0.3)
            await session.rerun(session.fragment)


def family(server: psutil.Process) -> list[psutil.Process]:
    """The server and its workers."""
    return [server, *server.children(recursive=True)]


def megabytes(server: psutil.Process) -> float:
    """Their resident memory."""
    return sum(process.memory_info().rss for process in family(server)) / 2**20


async def lecture(url: str, server: psutil.Process, name: str, first_seed: int) -> None:
    """Everyone joins within a few seconds and plays a run of their own."""
    joining = (watch(url, first_seed + at, JOIN_SECONDS * at / VIEWERS) for at in range(VIEWERS))
    everyone, peak = asyncio.gather(*joining), 0.0
    while not everyone.done():
        peak = max(peak, megabytes(server))
        await asyncio.sleep(0.5)
    waits, stalls = zip(*everyone.result(), strict=True)
    print(
        f"{name}: {sum(stall == 0 for stall in stalls)} of {VIEWERS} never stalled (worst "
        f"{max(stalls):.2f} s); first frame within {max(waits):.1f} s; peak {peak:.0f} MB",
        flush=True,
    )


async def main(url: str, server: psutil.Process) -> None:
    """Alone, then beside a sweep; then what is left when all have gone."""
    await watch(url, 999, 0)
    print(f"after one viewer: {megabytes(server):.0f} MB")
    await lecture(url, server, "a class", 0)
    sweeping = asyncio.create_task(sweep(url, 30))
    await asyncio.sleep(5)
    await lecture(url, server, "a class beside the largest sweep", 100)
    await sweeping
    await asyncio.sleep(5)
    before = sum(sum(process.cpu_times()[:2]) for process in family(server))
    await asyncio.sleep(5)
    used = sum(sum(process.cpu_times()[:2]) for process in family(server)) - before
    print(f"5 s after its viewer left: {used / 5:.0%} of a core", flush=True)
    await asyncio.sleep(130)
    sizes = " + ".join(f"{process.memory_info().rss / 2**20:.0f}" for process in family(server))
    print(f"140 s after everyone left: {sizes} MB")


if __name__ == "__main__":
    with serve() as started:
        asyncio.run(main(*started))
