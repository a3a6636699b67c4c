"""Classes on one server, which this script starts on 127.0.0.1.

    python -m benchmarks.classroom [--beside OTHER_CHECKOUT]

So many browsers would need more cores than the server. The viewers here speak Streamlit's
protocol and ask for frames as player.js does. One of them plays at full rate if no frame is late.
"""

import argparse
import asyncio
import itertools
import json
import time
from pathlib import Path
from typing import Any

import psutil
import websockets
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.browser.driver import serve

JOIN_RATE = 10  # viewers a second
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
            reply = ForwardMsg.FromString(await asyncio.wait_for(self.socket.recv(), 300))
            if reply.HasField("page_info_changed"):
                self.query = reply.page_info_changed.query_string
            element = reply.delta.new_element
            if element.HasField("bidi_component") and b'"reply"' in element.bidi_component.bytes:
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
    return websockets.connect(
        address,
        subprotocols=["streamlit"],
        max_size=None,
        proxy=None,
        open_timeout=300,
        ping_interval=None,
    )


def timetable(data: dict[str, Any]) -> tuple[list[int], list[float], int, int]:
    """A run's episodes and when each is due; its lead, and the frames asked for at a time."""
    if "run" in data:  # format 1's player
        schedule, rate, lead = (data["run"][key] for key in ("schedule", "rate", "lead"))
        return schedule, [at / rate for at in range(len(schedule) + 1)], lead, 45
    schedule, lead = (data["runs"][0][key] for key in ("schedule", "lead"))
    steady = min(0.33, max(1 / 30, 14 / len(schedule)))  # as in pace.js
    dwell = (max(steady, 1.38 * 0.79**at) for at in range(len(schedule)))
    return schedule, [0, *itertools.accumulate(dwell)], lead, 90


async def watch(url: str, query: str, delay: float) -> tuple[float, float, int]:
    """Play one run. Returns the wait for its first frame, the time stalled, and its frames."""
    await asyncio.sleep(delay)
    start = time.monotonic()
    async with connect(url) as socket:
        session = Session(socket, "", query)
        await session.rerun()
        began, component = time.monotonic(), session.elements["charts"]
        data = json.loads(component.bytes)
        schedule, due, lead, most = timetable(data)
        have, stalled, held, reply = 0, 0.0, [0, 0, False], data["reply"]
        for request in itertools.count(1):
            one = reply.get("replies", [reply])[0]
            have += len(one["frames"])
            if have == len(schedule):
                break
            held[0] = one["curves"]["first"] + one["curves"]["series"]["episode"]["shape"][0]
            held[1] += len(one.get("maps", {}).get("made", ()))
            await asyncio.sleep(began + stalled + due[max(have - lead, 0)] - time.monotonic())
            ask = {"id": request, "run": data["id"], "context": 0, "track": [-1, False]}
            ask |= {"episodes": schedule[have : have + most], "points": held[0], "held": [held]}
            ask["slack"] = max(began + stalled + due[have] - time.monotonic(), 0)
            await session.rerun(
                session.fragment, id=component.id, json_value=json.dumps({"ask": ask})
            )
            stalled = max(stalled, time.monotonic() - began - due[have])
            reply = json.loads(session.elements["charts"].bytes)["reply"]
            assert reply["id"] == request
        await asyncio.sleep(began + stalled + due[have] - time.monotonic())
    return began - start, stalled, have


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
    """Their memory, with shared pages counted once."""
    return sum(process.memory_full_info().pss for process in family(server)) / 2**20


async def lecture(url: str, server: psutil.Process, name: str, queries: list[str]) -> None:
    """Everyone joins within some seconds, and plays a whole run."""
    joining = (watch(url, query, at / JOIN_RATE) for at, query in enumerate(queries))
    everyone, peak, before = asyncio.gather(*joining), 0.0, sum(server.cpu_times()[:2])
    while not everyone.done():
        peak = max(peak, megabytes(server))
        await asyncio.sleep(2)
    waits, stalls, frames = zip(*everyone.result(), strict=True)
    each = (sum(server.cpu_times()[:2]) - before) / len(queries)
    print(
        f"{len(queries)} {name}: {sum(stall == 0 for stall in stalls)} never stalled (worst "
        f"{max(stalls):.1f} s); first frame within {max(waits):.1f} s; {each:.2f} s of processor "
        f"each; {min(frames)} to {max(frames)} frames; peak {peak:.0f} MB",
        flush=True,
    )


def own_runs(count: int, world: str) -> list[str]:
    """A seed for each viewer, and the three algorithms in turn."""
    return [f"env={world}&seed={100 * count + n}&agent={AGENTS[n % 3]}" for n in range(count)]


async def classes(url: str, server: psutil.Process, worlds: tuple[str, ...]) -> None:
    """With a run each, and all on one link."""
    for world in worlds:
        await asyncio.gather(*(watch(url, query, 0) for query in own_runs(3, world)))  # warms up
        for count in (30, 60) if world == "riverswim" else (10, 20):
            await lecture(url, server, f"on {world}, a run each", own_runs(count, world))
    await lecture(url, server, f"on one link to {world}", [f"env={world}&seed=1"] * 300)


async def beside_a_sweep(url: str, server: psutil.Process) -> None:
    """And what is left when its viewer has gone."""
    sweeping = asyncio.create_task(sweep(url, 25))
    await asyncio.sleep(5)
    await lecture(url, server, "beside the largest sweep", own_runs(15, "riverswim"))
    await sweeping
    await asyncio.sleep(5)
    before = sum(sum(process.cpu_times()[:2]) for process in family(server))
    await asyncio.sleep(5)
    used = sum(sum(process.cpu_times()[:2]) for process in family(server)) - before
    print(f"5 s after its viewer left: {used / 5:.0%} of a core", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path)
    other = parser.parse_args().beside
    with serve() as started:
        asyncio.run(classes(*started, ("riverswim", "sailing")))
        asyncio.run(beside_a_sweep(*started))
    if other:
        print(f"{other}:")
        with serve(env={"PYTHONPATH": str(other.resolve())}) as started:
            asyncio.run(classes(*started, ("riverswim",)))
