"""Results with their figure and their table."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cmdp_core.charts import comparison, sweeps
from cmdp_core.charts.style import Chart, agent_title, literal
from cmdp_core.charts.sweep_axes import stored_landmarks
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
    """An experiment's runs, with figures and tables in the units of each world's source."""

    def plot(self, x: str = "episodes", y: str = "regret", log: bool = False) -> "Figure":
        """Draw mean curves with 95% intervals or, for a sweep, the total regret at each point.

        Args:
            x: "episodes", "trajectories" or "steps". A sweep has its swept key there instead.
            y: "regret", or "gap" for an experiment with `gap = true`.
            log: Whether both axes of the curves are logarithmic.

        Returns:
            A Plotly figure with a panel for each world, or several for a sweep.

        Raises:
            InputError: If an axis is unknown or was not measured, or over two keys were swept.
        """
        return self._figure(x, y, log, 3)[0]

    def save(
        self,
        path: str | Path,
        x: str = "episodes",
        y: str = "regret",
        log: bool = False,
        width: float = paper.COLUMN_INCHES,
    ) -> None:
        """Save `plot` for a paper, with lines that can be told apart in grey too.

        Args:
            path: The file to write. Its name ends in .pdf, .svg or .png.
            x: "episodes", "trajectories" or "steps". A sweep has its swept key there instead.
            y: "regret", or "gap" for an experiment with `gap = true`.
            log: Whether both axes of the curves are logarithmic.
            width: The figure's width in inches, from 2 to 20.

        Raises:
            InputError: As in `plot`, if the file cannot be written, or without Kaleido or Chrome.
        """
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
                charts = sweeps.sweep_charts(part, stored_landmarks(part))
            else:
                charts = [
                    comparison.curves_chart(
                        statistics.groups(part)[()], x, y, log, self.view.single
                    )
                ]
            name = _world_title(world) if titles else world
            panels += [(f"{name}: {c.title}" if self.sweep else name, c) for c in charts]
        columns = min(len(panels), 2 if len(panels) == 4 else 3, most_columns)
        rows, in_legend = -(-len(panels) // columns), set()
        headings = [literal(name) for name, _ in panels]
        room_for_bars = 0.45 / columns if len(self.sweep) == 2 else None
        spacing = {"vertical_spacing": 0.42 / rows, "horizontal_spacing": room_for_bars}
        figure = make_subplots(rows, columns, subplot_titles=headings, **spacing)
        for at, (_, chart) in enumerate(panels):
            place = {"row": at // columns + 1, "col": at % columns + 1}
            for trace in chart.figure["data"]:
                first = trace.get("showlegend", "z" not in trace) and trace["name"] not in in_legend
                if "colorbar" in trace:
                    trace["colorbar"] |= _beside(figure.get_subplot(**place))
                figure.add_trace(trace | {"showlegend": first}, **place)
                in_legend.add(trace["name"])
            figure.update_xaxes(chart.figure["layout"]["xaxis"], **place)
            figure.update_yaxes(chart.figure["layout"]["yaxis"], **place)
        return figure.update_layout(
            template="plotly_white", height=_PANEL_HEIGHT * rows + 100
        ), rows

    def table(self, baseline: str | None = None) -> "pd.DataFrame":
        """Summarise the total regret over the seeds.

        Args:
            baseline: The label of an agent to subtract from the others, seed by seed.

        Returns:
            A row for each world, point and agent: the `mean`, its 95% interval from `low` to
            `high`, and the `worst` of its `seeds`. A baseline adds `difference`, `difference_low`
            and `difference_high`.

        Raises:
            InputError: If no agent has the baseline's label.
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
        """Write `table` for a paper, with a column for each world.

        Args:
            columns: A swept key whose values get columns too.
            titles: Whether agents and worlds go by their titles, and not by their names.
            bold: Whether the least mean among the agents is in bold.
            baseline: The label of an agent from which the differences are added.

        Returns:
            A LaTeX tabular, which needs the package booktabs.

        Raises:
            InputError: If `columns` was not swept, or no agent has the baseline's label.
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


def _beside(panel: Any) -> dict[str, float]:
    """Return the place of a colour bar at the right of one panel of a figure."""
    bottom, top = panel.yaxis.domain
    return {"x": panel.xaxis.domain[1], "y": (bottom + top) / 2, "len": top - bottom}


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
    """Read the results that `run_experiment` or `cmdp-lab run` wrote, with any release.

    Args:
        path: Their folder, or the results.json in it.

    Returns:
        The results, with their tables and figures.

    Raises:
        InputError: If the file cannot be read, is damaged, or comes from a newer release.
    """
    folder = isinstance(path, str | Path) and Path(path).is_dir()
    data = read_bytes(Path(path) / stored.RESULTS_FILE if folder else path, _RESULTS_BYTES)
    found = stored.parse_results(data)
    return Results(found.config, found.records, trials=found.trials, view=found.view)
