"""The lessons' own charts: their evidence, and the factors φ and μ of a linear model."""

from dataclasses import replace

import numpy as np

from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.charts import causes, comparison, style, sweeps
from cmdp_core.charts.style import Chart, Json
from cmdp_core.charts.sweep_axes import landmarks
from cmdp_core.common.arrays import Floats
from cmdp_core.common.words import counted, number
from cmdp_core.experiments import statistics
from cmdp_core.experiments.results import Record, Results
from cmdp_core.lessons.evidence import Evidence
from cmdp_core.lessons.lesson import Lesson
from cmdp_core.runs.simulation import simulate
from cmdp_core.runs.specs import RunSpec

_STROKE = 0, 1, 1  # the state, action and next state of a stroke upstream from the river's bank


def evidence_charts(lesson: Lesson, evidence: Evidence, results: Results) -> list[Chart]:
    """Return the charts of what one piece of a lesson's evidence has measured so far."""
    if evidence.first_episodes:
        charts = _charts_of_first(evidence.first_episodes, results)
    elif results.sweep:
        charts = sweeps.sweep_charts(results, landmarks(evidence.experiment()))
    else:
        runs, y = statistics.groups(results)[()], "gap" if results.config["gap"] else "regret"
        charts = [comparison.curves_chart(runs, x, y, y == "gap") for x in lesson.x_axes]
        if len(charts) == 1:
            charts.append(comparison.seeds_chart(runs))
    return [replace(chart, height=260, stamp=results.stamp) for chart in charts]


def _charts_of_first(episodes: int, results: Results) -> list[Chart]:
    """Chart the regret and its causes in the first episodes, for each agent and point."""
    runs: dict[str, list[Record]] = {}
    for point, by_label in statistics.groups(results).items():
        values = [
            f"{key.rpartition('.')[2]} = {value if isinstance(value, str) else number(value)}"
            for key, value in zip(results.sweep, point, strict=True)
        ]
        for label, records in by_label.items():
            name = ", ".join([style.agent_title(label), *values])
            runs[name] = [_until(episodes, record) for record in records]
    charts = [comparison.curves_chart(runs), *causes.causes_chart(runs)]
    span = f"in the first {counted(episodes, 'episode')}"
    return [replace(chart, title=f"{chart.title}, {span}") for chart in charts]


def _until(episode: int, record: Record) -> Record:
    """Return a record whose curves end at one of its recorded episodes."""
    end = record.at.index(episode) + 1
    curves = {name: getattr(record, name) for name in ("at", "regret", "gap", "unlearned")}
    return record.model_copy(update={name: one and one[:end] for name, one in curves.items()})


def factors(run: RunSpec) -> tuple[Floats, Floats, Floats]:
    """Return φ, the true μ and the run's last estimate of μ for one stroke: [context, entry]."""
    sim, (state, action, _) = simulate(run), _STROKE
    env, agent, kind = sim.env, sim.agent, sim.agent.linear_model
    assert kind and isinstance(agent, OracleAgent)
    for _ in range(run.episodes):
        sim.step()
    phi = np.array([env.prior.features(kind, c)[0][0, state, action] for c in env.contexts])
    phi = phi[:, phi.any(axis=0)]

    def weights(probabilities: list[float]) -> Floats:
        if kind == "linear-ii":
            return np.asarray(np.array(probabilities)[:, None] / phi)
        return np.broadcast_to(np.linalg.lstsq(phi, probabilities)[0], phi.shape)

    true, fitted = (
        weights([model.mdp(c).transitions[0, *_STROKE] for c in env.contexts])
        for model in (env, agent.estimate)
    )
    return phi, true, fitted


def factor_charts(run: RunSpec) -> list[Chart]:
    """Return charts of φ, μ and their product against the context, on the river."""
    phi, true, fitted = factors(run)
    flood = 100 * run.env.build().space.vectors[:, 1]
    first = run.agent.kind.linear_model == "linear-i"
    names = ["calm", "flood"] if first else ["this stroke"]

    def lines(table: Floats, labels: list[str], estimated: bool = False) -> list[Json]:
        colours = (style.SKY, style.ORANGE) if labels[1:] else (style.GREEN,)
        return [
            style.line(f"{name}, estimated", flood, column, colour, dash="dot")
            | {"showlegend": False}
            if estimated
            else style.line(name, flood, column, colour)
            for name, column, colour in zip(labels, table.T, colours, strict=True)
        ]

    def chart(title: str, up: str, traces: list[Json], caption: str) -> Chart:
        axes = style.axis("Flood, %"), style.axis(up, range=[-0.05, 1.08], dtick=0.5)
        figure = style.figure(traces, *axes, showlegend=True)
        return Chart(
            f"{run.agent.title.removeprefix('Linear ')}: {title}", figure, caption, 190, run.stamp
        )

    changing, fixed = "Changes with the context.", "The same in every context."
    product = [(phi * mu).sum(axis=1, keepdims=True) for mu in (true, fitted)]
    return [
        chart("φ, known", "φ", lines(phi, names), changing if first else fixed),
        chart(
            "μ, to be learned",
            "μ",
            lines(true, names) + lines(fitted, names, estimated=True),
            f"{fixed if first else changing} Dotted: the estimate.",
        ),
        chart(
            "φ · μ",
            "Probability",
            lines(product[0], ["success"]) + lines(product[1], ["success"], estimated=True),
            "The probability that a stroke from the bank succeeds.",
        ),
    ]
