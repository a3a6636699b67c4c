"""Results with their figure and their table."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cmdp_core.charts import comparison, sweeps
from cmdp_core.charts.style import Chart, literal
from cmdp_core.common.errors import InputError, unknown
from cmdp_core.common.text import read_bytes
from cmdp_core.common.words import number
from cmdp_core.experiments import results as stored
from cmdp_core.experiments import statistics

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

_RESULTS_BYTES = 2**31
_PANEL_HEIGHT = 360


class Results(stored.Results):
    """Figures and tables are in the units of each world's source."""

    def plot(self, x: str = "episodes", y: str = "regret", log: bool = False) -> "Figure":
        """Mean curves with 95% intervals or, for a sweep, total regret. A panel for each world."""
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
                charts = [comparison.curves_chart(statistics.groups(part)[()], x, y, log)]
            panels += [(f"{world}: {c.title}" if self.sweep else world, c) for c in charts]
        columns = min(len(panels), 2 if len(panels) == 4 else 3)
        rows, listed = -(-len(panels) // columns), set()
        figure = make_subplots(rows, columns, subplot_titles=[literal(name) for name, _ in panels])
        for at, (_, chart) in enumerate(panels):
            place = {"row": at // columns + 1, "col": at % columns + 1}
            for trace in chart.figure["data"]:
                first = trace.get("showlegend", "z" not in trace) and trace["name"] not in listed
                figure.add_trace(trace | {"showlegend": first}, **place)
                listed.add(trace["name"])
            figure.update_xaxes(chart.figure["layout"]["xaxis"], **place)
            figure.update_yaxes(chart.figure["layout"]["yaxis"], **place)
        return figure.update_layout(template="plotly_white", height=_PANEL_HEIGHT * rows + 100)

    def table(self) -> "pd.DataFrame":
        """Total regret by world, point and agent: its mean, 95% interval and worst seed."""
        import pandas as pd

        rows = []
        for world, part in self.by_env().items():
            for point, runs in statistics.groups(part).items():
                for label, records in runs.items():
                    totals = [record.regret[-1] for record in records]
                    band = (float("nan" if v is None else v) for v in statistics.estimate(totals))
                    row: dict[str, Any] = {"env": world} if "envs" in self.config else {}
                    row |= {"agent": label, **dict(zip(self.sweep, point, strict=True))}
                    row |= dict(zip(("mean", "low", "high"), band, strict=True))
                    rows.append(row | {"worst": max(totals), "seeds": len(totals)})
        return pd.DataFrame(rows)

    def latex(self) -> str:
        """`table` for a paper, with a column for each world. It needs the package booktabs."""
        table = self.table()
        table["cell"] = [
            number(mean) + (f" [{number(low)}, {number(high)}]" if seeds > 1 else "")
            for mean, low, high, seeds in table[["mean", "low", "high", "seeds"]].to_numpy()
        ]
        table["env"] = table.get("env", "total regret")
        keys = ["agent", *self.sweep]
        wide = table.pivot_table("cell", keys, "env", aggfunc="first", sort=False)
        wide = wide.rename_axis(columns=None).reset_index(allow_duplicates=True).astype(str)
        text = wide.to_latex(index=False, escape=True)
        signs = {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
        return re.sub(r"^(?=[\[*])", "{}", text.translate(str.maketrans(signs)), flags=re.MULTILINE)


def load_results(path: str | Path) -> Results:
    """The results that `run_experiment` or `cmdp-lab run` wrote: their folder, or its JSON file."""
    folder = isinstance(path, str | Path) and Path(path).is_dir()
    data = read_bytes(Path(path) / stored.RESULTS_FILE if folder else path, _RESULTS_BYTES)
    found = stored.parse_results(data)
    return Results(found.config, found.records)
