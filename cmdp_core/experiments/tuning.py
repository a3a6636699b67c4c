"""What the trials of a tuned experiment say: the setting of least mean regret, and any doubt."""

from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.common.errors import shown
from cmdp_core.common.words import assignments, comma_list
from cmdp_core.experiments.config import Experiment, Task
from cmdp_core.experiments.records import Record


class Trial(NamedTuple):
    """One setting of one agent, in one world and at one point, on the tuning seeds."""

    runs: Sequence[Record]
    mean: float
    chosen: bool


def contests(records: Iterable[Record]) -> dict[tuple[Hashable, ...], list[Trial]]:
    """Group trials by world, agent and point, and mark the best of each group as chosen.

    Of equally good trials, the one nearest the middle of the grid is chosen.
    """
    groups: dict[tuple[Hashable, ...], dict[tuple[Any, ...], list[Record]]] = {}
    for record in sorted(records, key=lambda one: one.index):
        rivals = groups.setdefault(record.contest, {})
        rivals.setdefault(tuple(record.tuned.values()), []).append(record)
    found = {}
    for contest, by_setting in groups.items():
        runs = list(by_setting.values())
        means = [float(np.mean([r.scale * r.regret[-1] for r in each])) for each in runs]
        best = min(range(len(runs)), key=lambda at: (means[at], abs(2 * at + 1 - len(runs))))
        found[contest] = [Trial(runs[at], means[at], at == best) for at in range(len(runs))]
    return found


class Schedule:
    """The order of an experiment's tasks, in which a tuned one waits for all its trials."""

    def __init__(self, experiment: Experiment) -> None:
        self._trials: dict[tuple[Hashable, ...], list[int]] = {}
        for trial in experiment.trials:
            self._trials.setdefault(trial.contest, []).append(trial.index)
        self.waiting = [*experiment.trials, *experiment.tasks]

    def release(self, done: Mapping[int, Record]) -> list[Task]:
        """Return, once each, the tasks that can now be run and are not `done`."""
        if not self.waiting:
            return []
        open_ = {k for k, indices in self._trials.items() if not all(at in done for at in indices)}
        held = [task for task in self.waiting if task.contest in open_ and not task.trial]
        ready = [task for task in self.waiting if task.contest not in open_ or task.trial]
        tried = {task.contest for task in ready if not task.trial} & self._trials.keys()
        chosen = {
            contest: next(trial for trial in trials if trial.chosen).runs[0].tuned
            for contest, trials in contests(done[i] for k in tried for i in self._trials[k]).items()
        }
        self.waiting = held
        return [
            task if task.trial else task.with_setting(chosen.get(task.contest, {}))
            for task in ready
            if task.index not in done
        ]


def doubts(records: Iterable[Record]) -> list[str]:
    """Warn of each agent whose best value ends its grid, or whose grid changes nothing."""
    found: dict[str, list[str]] = {}
    for trials in contests(records).values():
        best = next(trial for trial in trials if trial.chosen).runs[0]
        where = ", ".join(filter(None, [best.env, assignments(best.point)]))
        where, who = f" ({where})" if where else "", shown(best.label)
        if trials[1:] and len({trial.mean for trial in trials}) == 1:
            start = f"Tuning changed nothing for {who}, which has the same regret with every"
            found.setdefault(start, []).append(comma_list(list(best.tuned)) + where)
            continue
        for name, value in best.tuned.items():
            tried = {trial.runs[0].tuned[name] for trial in trials}
            numbers = {one for one in tried if type(one) in (int, float)}
            if value in numbers and len(numbers) > 1 and value in (min(numbers), max(numbers)):
                start = f"A better {name} may lie past the edge of the grid: {who} did best at"
                end = "least" if value == min(numbers) else "greatest"
                found.setdefault(start, []).append(f"the {end}, {value:g}{where}")
    return [f"{start} {'; '.join(cases)}." for start, cases in found.items()]


def tuning_rows(
    records: Iterable[Record], decided: Container[tuple[Hashable, ...]]
) -> list[dict[str, Any]]:
    """Return a row for each trial, in its world's units. Only a `decided` contest has a winner."""
    rows = []
    for trial in (trial for trials in contests(records).values() for trial in trials):
        first = trial.runs[0]
        row: dict[str, Any] = {} if first.env is None else {"env": first.env}
        row |= {"agent": first.label, **first.point}
        totals = {f"seed_{run.seed}": run.scale * run.regret[-1] for run in trial.runs}
        rest = {"mean": trial.mean, "chosen": trial.chosen and first.contest in decided} | totals
        own = {f"agent.{k}" if k in row | rest else k: v for k, v in first.tuned.items()}
        rows.append(row | own | rest)
    return rows
