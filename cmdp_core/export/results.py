"""Results with their figure and their table."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cmdp_core.charts import comparison, sweeps
from cmdp_core.charts.style import Chart, agent_title, literal
from cmdp_core.common.errors import InputError, unknown
from cmdp_core.common.files import write_atomically
from cmdp_core.common.params import Spec
from cmdp_core.common.text import read_bytes
from cmdp_core.common.words import number
from cmdp_core.envs.registry import ENVIRONMENTS
from cmdp_core.experiments import results as stored
from cmdp_core.experiments import statistics
from cmdp_core.export import paper
from cmdp_core.links.queries import text

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

_RESULTS_BYTES = 2**31
_PANEL_HEIGHT = 360
_DIFFERENCE = ("difference", "difference_low", "difference_high")
_WIDTH = Spec(name="width", low=2, high=20)


class Results(stored.Results):
    """Figures and tables are in the units of each world's source."""

    def plot(self, x: str = "episodes", y: str = "regret", log: bool = False) -> "Figure":
        """Mean curves with 95% intervals or, for a sweep, total regret. A panel for each world."""
        return self._figure(x, y, log, 3)[0]

    def save(
        self,
        path: str | Path,
        x: str = "episodes",
        y: str = "regret",
        log: bool = False,
        width: float = paper.COLUMN_INCHES,
    ) -> None:
        """`plot` as PDF, SVG or PNG, so many inches wide, with lines that differ in grey too."""
        inches = _WIDTH.check(width)
        figure, rows = self._figure(x, y, log, max(1, int(inches / 2.2)), titles=True)
        write_atomically(Path(path), paper.image(paper.for_print(figure, rows, inches), Path(path)))

    def _figure(
        self, x: str, y: str, log: bool, most_columns: int, titles: bool = False
    ) -> tuple["Figure", int]:
        from plotly.subplots import make_subplots

        for name, value, known in (("x", x, comparison.X_AXES), ("y", y, comparison.Y_AXES)):
            if value not in known:
                raise unknown(f"{name} axis", value, known, name)
        if y == "gap" and not self.config["gap"]:
            raise InputError("y = 'gap' needs an experiment with gap = true.", "y")
        if len(self.sweep) > 2:
            raise InputError("A figure shows at most two swept parameters. Use table().", "sweep")
        panels: list[tuple[str, Chart]] = []
        for world, part in self.by_env().items():
            if self.sweep:
                charts = sweeps.sweep_charts(part, sweeps.stored_landmarks(part))
            else:
                charts = [
                    comparison.curves_chart(
                        statistics.groups(part)[()], x, y, log, self.view.single
                    )
                ]
            name = _world_title(world) if titles else world
            panels += [(f"{name}: {c.title}" if self.sweep else name, c) for c in charts]
        columns = min(len(panels), 2 if len(panels) == 4 else 3, most_columns)
        rows, listed = -(-len(panels) // columns), set()
        headings = [literal(name) for name, _ in panels]
        figure = make_subplots(rows, columns, subplot_titles=headings, vertical_spacing=0.42 / rows)
        for at, (_, chart) in enumerate(panels):
            place = {"row": at // columns + 1, "col": at % columns + 1}
            for trace in chart.figure["data"]:
                first = trace.get("showlegend", "z" not in trace) and trace["name"] not in listed
                figure.add_trace(trace | {"showlegend": first}, **place)
                listed.add(trace["name"])
            figure.update_xaxes(chart.figure["layout"]["xaxis"], **place)
            figure.update_yaxes(chart.figure["layout"]["yaxis"], **place)
        return figure.update_layout(
            template="plotly_white", height=_PANEL_HEIGHT * rows + 100
        ), rows

    def table(self, baseline: str | None = None) -> "pd.DataFrame":
        """Total regret by world, point and agent: its mean, 95% interval and worst seed.

        With the label of a `baseline`, also the paired `difference` from that, with its interval.
        """
        import pandas as pd

        if baseline is not None and baseline not in self.labels:
            raise unknown("baseline", baseline, self.labels)
        rows = []
        for world, part in self.by_env().items():
            for point, runs in statistics.groups(part).items():
                for label, records in runs.items():
                    totals = statistics.totals(records)
                    row: dict[str, Any] = {"env": world} if "envs" in self.config else {}
                    row |= {"agent": label, **dict(zip(self.sweep, point, strict=True))}
                    row |= _named(("mean", "low", "high"), statistics.estimate(totals))
                    row |= {"worst": max(totals), "seeds": len(totals)}
                    if baseline is not None:
                        rival = runs.get(baseline, ()) if label != baseline else ()
                        row |= _named(_DIFFERENCE, statistics.difference(records, rival))
                    rows.append(row)
        return pd.DataFrame(rows)

    def latex(
        self,
        columns: str | None = None,
        titles: bool = False,
        bold: bool = False,
        baseline: str | None = None,
    ) -> str:
        """`table` for a paper, with a column for each world. It needs the package booktabs.

        `columns` is a swept key whose values get columns too. `titles` replaces raw names, `bold`
        marks the least mean among the agents, and a `baseline` adds the difference from it.
        """
        if columns is not None and columns not in self.sweep:
            raise unknown("swept key", columns, self.sweep, "columns")
        down = [key for key in self.sweep if key != columns]

        def name(key: str) -> str:
            return key.rpartition(".")[2].replace("_", " ").capitalize() if titles else key

        table = self.table(baseline)
        rivals = [table[key].astype(str) for key in ("env", *self.sweep) if key in table]
        least = table.groupby(rivals or (table.index * 0))["mean"].transform("min")
        rows: dict[tuple[str, ...], dict[tuple[str, bool], str]] = {}
        for row, best in zip(table.to_dict("records"), table["mean"] == least, strict=True):
            world = [_world_title(row["env"]) if titles else row["env"]] if "env" in row else []
            value = [f"{name(columns)} = {text(row[columns])}"] if columns else []
            heading = ", ".join(world + value) or name("total regret")
            who = agent_title(row["agent"]) if titles else row["agent"]
            cells = rows.setdefault((who, *(text(row[key]) for key in down)), {})
            cells[heading, False] = _cell(row["mean"], row["low"], row["high"], bold and best)
            if baseline is not None:
                cells[heading, True] = _cell(*(row[key] for key in _DIFFERENCE))
        across = list(dict.fromkeys(column for cells in rows.values() for column in cells))
        less = f"less {agent_title(baseline or '') if titles else baseline}"
        header = [*map(name, ["agent", *down]), *(less if second else k for k, second in across)]
        body = [
            [*map(paper.escaped, names), *(cells.get(column, "--") for column in across)]
            for names, cells in rows.items()
        ]
        return paper.tabular(list(map(paper.escaped, header)), body, 1 + len(down))


def _world_title(label: str) -> str:
    return (ENVIRONMENTS[label].title or label) if label in ENVIRONMENTS else label


def _named(names: tuple[str, ...], figure: statistics.Estimate | None) -> dict[str, float]:
    values = (math.nan if value is None else float(value) for value in figure or [None] * 3)
    return dict(zip(names, values, strict=True))


def _cell(mean: float, low: float, high: float, bold: bool = False) -> str:
    if math.isnan(mean):
        return "--"
    first, *ends = (("$-$" if v < 0 else "") + number(abs(v)) for v in (mean, low, high) if v == v)
    return (rf"\textbf{{{first}}}" if bold else first) + (f" [{', '.join(ends)}]" if ends else "")


def load_results(path: str | Path) -> Results:
    """The results that `run_experiment` or `cmdp-lab run` wrote: their folder, or its JSON file."""
    folder = isinstance(path, str | Path) and Path(path).is_dir()
    data = read_bytes(Path(path) / stored.RESULTS_FILE if folder else path, _RESULTS_BYTES)
    found = stored.parse_results(data)
    return Results(found.config, found.records, trials=found.trials, view=found.view)
