"""An experiment's results as one HTML page."""

import html
from dataclasses import asdict, replace

import tomli_w

from cmdp_core.charts import comparison, sweeps
from cmdp_core.charts.style import Chart
from cmdp_core.charts.sweep_axes import stored_landmarks
from cmdp_core.experiments import statistics
from cmdp_core.experiments.results import Results
from cmdp_core.export import pages

MOST_POINTS = 100  # whose table is printed


def report_html(results: Results) -> str:
    """Return the results' charts, tables and config as one HTML page that needs no network."""
    worlds, charts, tables, top = results.by_env(), list[Chart](), "", ""
    if len(worlds) > 1 and not results.sweep:
        top = f"{pages.table(comparison.worlds_table(results))}<p>{comparison.WORLDS_CAPTION}</p>"
    for world, part in worlds.items():
        name = f"{world}: " if len(worlds) > 1 else ""
        charts += [
            replace(chart, title=name + chart.title, stamp=part.stamp) for chart in _charts(part)
        ]
        tables += (f"<h2>{html.escape(world)}</h2>" if name else "") + _tables(part)
    config = f"<h2>Config</h2><pre>{html.escape(tomli_w.dumps(results.config))}</pre>"
    title = f"{len(results.records):,} runs on {', '.join(worlds)}"
    notes = (*results.notices, *comparison.notes(results))
    top = "".join(f"<p>{html.escape(note)}</p>" for note in notes) + top
    body = f'{top}<div id="charts"></div>{tables}{config}'
    return pages.page(title, body, {"charts": [asdict(chart) for chart in charts]})


def _charts(results: Results) -> list[Chart]:
    if len(results.sweep) > 2:
        return []
    if results.sweep:
        return sweeps.sweep_charts(results, stored_landmarks(results))
    runs = statistics.groups(results)[()]
    measures = ["regret", "gap"] if results.config["gap"] else ["regret"]
    charts = [comparison.curves_chart(runs, y=measure) for measure in measures]
    return [*charts, comparison.seeds_chart(runs, log=True)]


def _tables(results: Results) -> str:
    points, baseline = statistics.groups(results), results.baseline
    rows = [
        dict(zip(results.sweep, point, strict=True)) | row
        for point, runs in list(points.items())[:MOST_POINTS]
        for row in comparison.standings_table(runs, baseline)
    ]
    body = pages.table(rows)
    named = f"The baseline is {html.escape(baseline)}. " if results.labels[1:] else ""
    body += f"<p>{named}{comparison.table_caption(len(results.labels))}</p>"
    if len(points) > MOST_POINTS:
        body += f"<p>These are the first {MOST_POINTS} points; summary.csv has all.</p>"
    if exponents := sweeps.exponents_table(results)[:MOST_POINTS]:
        body += f"{pages.table(exponents)}<p>{sweeps.EXPONENTS_CAPTION}</p>"
    return body
