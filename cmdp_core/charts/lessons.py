"""The lessons' own charts: their evidence, and the factors φ and μ of a linear model."""

from dataclasses import replace

import numpy as np

from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.charts import comparison, style, sweeps
from cmdp_core.charts.style import Chart, Json
from cmdp_core.common.arrays import Floats
from cmdp_core.experiments import statistics
from cmdp_core.experiments.config import Experiment
from cmdp_core.experiments.results import Results
from cmdp_core.lessons.lesson import Lesson
from cmdp_core.runs.simulation import simulate
from cmdp_core.runs.specs import RunSpec

_STROKE = 0, 1, 1  # on the river: from the bank, right, to the next place


def evidence_charts(lesson: Lesson, experiment: Experiment, results: Results) -> list[Chart]:
    """One or two charts of what a lesson has measured."""
    if results.sweep:
        charts = sweeps.sweep_charts(results, sweeps.landmarks(experiment))
    else:
        runs, y = statistics.groups(results)[()], "gap" if experiment.gap else "regret"
        charts = [comparison.curves_chart(runs, x, y, y == "gap") for x in lesson.x_axes]
        charts += [comparison.seeds_chart(runs)] if len(charts) == 1 else []
    return [replace(chart, height=240, stamp=results.stamp) for chart in charts]


def factors(run: RunSpec) -> tuple[Floats, Floats, Floats]:
    """φ, the true μ and the run's last estimate of it, each [context, entry], for one stroke."""
    sim, (state, action, _) = simulate(run), _STROKE
    env, agent, kind = sim.env, sim.agent, sim.agent.linear_model
    assert kind and isinstance(agent, OracleAgent)
    for _ in range(run.episodes):
        sim.step()
    phi = np.array([env.prior.features(kind, c)[0][0, state, action] for c in env.contexts])
    phi = phi[:, phi.any(axis=0)]

    def weights(chances: list[float]) -> Floats:
        if kind == "linear-ii":
            return np.asarray(np.array(chances)[:, None] / phi)
        return np.broadcast_to(np.linalg.lstsq(phi, chances)[0], phi.shape)

    true, fitted = (
        weights([model.mdp(c).transitions[0, *_STROKE] for c in env.contexts])
        for model in (env, agent.estimate)
    )
    return phi, true, fitted


def factor_charts(run: RunSpec) -> list[Chart]:
    """φ, μ and their product against the context, on the river."""
    phi, true, fitted = factors(run)
    flood = 100 * run.env.build().space.vectors[:, 1]
    first = run.agent.kind.linear_model == "linear-i"
    names = ["calm", "flood"] if first else ["this stroke"]

    def lines(table: Floats, labels: list[str], learned: bool = False) -> list[Json]:
        colours = (style.SKY, style.ORANGE) if labels[1:] else (style.GREEN,)
        return [
            style.line(f"{name}, learned", flood, column, colour, dash="dot")
            | {"showlegend": False}
            if learned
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
            lines(true, names) + lines(fitted, names, learned=True),
            f"{fixed if first else changing} Dotted: learned.",
        ),
        chart(
            "φ · μ",
            "Chance",
            lines(product[0], ["success"]) + lines(product[1], ["success"], learned=True),
            "The chance that a stroke from the bank succeeds.",
        ),
    ]
