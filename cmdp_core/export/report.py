"""An experiment's results as one HTML page."""

import html
from dataclasses import asdict

import tomli_w

from cmdp_core.charts import comparison, sweeps
from cmdp_core.charts.style import Chart
from cmdp_core.experiments import statistics
from cmdp_core.experiments.results import Results
from cmdp_core.export import pages

MOST_POINTS = 100  # whose table is printed


def report_html(results: Results) -> str:
    """Charts, tables and the config."""
    points, baseline = statistics.groups(results), comparison.default_baseline(results.labels)
    charts: list[Chart] = []
    if not results.sweep:
        (runs,) = points.values()
        measures = ["regret", "gap"] if results.config["gap"] else ["regret"]
        charts = [comparison.curves_chart(runs, y=measure) for measure in measures]
        charts.append(comparison.seeds_chart(runs, log=True))
    elif len(results.sweep) <= 2:
        charts = sweeps.sweep_charts(results, sweeps.stored_landmarks(results))
    rows = [
        dict(zip(results.sweep, point, strict=True)) | row
        for point, runs in list(points.items())[:MOST_POINTS]
        for row in comparison.standings_table(runs, baseline)
    ]
    body = f'<div id="charts"></div>{pages.table(rows)}'
    body += f"<p>The baseline is {html.escape(baseline)}. {comparison.TABLE_CAPTION}</p>"
    if len(points) > MOST_POINTS:
        body += f"<p>These are the first {MOST_POINTS} points; summary.csv has all.</p>"
    if exponents := sweeps.exponents_table(results)[:MOST_POINTS]:
        body += f"{pages.table(exponents)}<p>{sweeps.EXPONENTS_CAPTION}</p>"
    body += f"<h2>Config</h2><pre>{html.escape(tomli_w.dumps(results.config))}</pre>"
    env = results.config["env"]
    title = f"{len(results.records):,} runs on {env.get('name') or env.get('file')}"
    return pages.page(title, body, {"charts": [asdict(chart) for chart in charts]})
