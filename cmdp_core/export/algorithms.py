"""The Algorithms page for the static site, with its traces and comparisons made beforehand."""

from cmdp_core.agents.registry import ALGORITHMS
from cmdp_core.boxes.episode import OPENING_EPISODE, TINY, played_until, trace_next
from cmdp_core.boxes.models import PLAYED, PRESETS, side_by_side
from cmdp_core.boxes.trace import Choice
from cmdp_core.charts.style import Json
from cmdp_core.export import pages
from cmdp_core.links.queries import Query
from cmdp_core.links.reader import HOME, Reader
from cmdp_core.runs.simulation import simulate


def _trace(query: Query) -> Json:
    sim = simulate(Reader(query).run())
    return trace_next(played_until(sim, int(query.get("episode", OPENING_EPISODE))), Choice())


def page() -> str:
    """Return a page with each box on the sea and in the tiny world, and with the second view."""
    worlds = {"sea": HOME, "tiny": HOME | TINY}
    traces = {
        world: {agent: _trace(query | {"agent": agent}) for agent in ALGORITHMS}
        for world, query in worlds.items()
    }
    models = {served: side_by_side(Reader(HOME).run(), served, PLAYED) for served in PRESETS}
    body = '<div id="algorithms"></div><nav><a href="index.html">All lessons</a></nav>'
    return pages.page("The algorithms", body, {"algorithms": {"traces": traces, "models": models}})
