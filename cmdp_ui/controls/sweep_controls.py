"""Choosing what to sweep, and over which values."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import streamlit as st

from cmdp_core.common.errors import InputError
from cmdp_core.common.params import Spec
from cmdp_core.common.words import exactly
from cmdp_core.experiments.config import Experiment, sweepable, swept_names
from cmdp_core.experiments.effects import has_regret_to_lose, idle_keys
from cmdp_core.experiments.knobs import value_of, worth_trying
from cmdp_core.links.queries import text as as_text
from cmdp_core.links.values import typed_values
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.specs import RunSpec
from cmdp_ui.controls.state import Link
from cmdp_ui.server.work import small_world

BONUS_VALUES = (0, 1e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 1e-2, 0.1, 1)


def _suggested(
    experiment: Experiment, key: str, spec: Spec, few: bool, other: str = ""
) -> list[Any]:
    """Return values worth trying that can run beside each value of the `other` key.

    A number at which every policy is optimal, such as too short a horizon, is left out.
    """
    beside = {other: experiment.sweep[other]} if other in experiment.sweep else {}
    if spec.unit:  # times the paper's
        return [0, 1e-5, 1e-4, 1e-3, 1e-2, 1] if few else list(BONUS_VALUES)
    agents = [one for one in experiment.agents.values() if key in sweepable(experiment.env, [one])]
    now = value_of(
        RunSpec(experiment.env, agents[0], experiment.episodes, 0, experiment.order), key
    )
    found = []
    for value in worth_trying(spec, now):
        with suppress(InputError):
            replace(experiment, sweep={**beside, key: [value]})
            if spec.kind not in (int, float) or _worth_running(experiment.env, key, value):
                found.append(value)
    return found


def _worth_running(env: EnvSpec, key: str, value: Any) -> bool:
    if not key.startswith("env."):
        return True
    changed = env.changed({key.removeprefix("env."): value})
    return not small_world(changed) or has_regret_to_lose(changed)


def _offered(experiment: Experiment, key: str, spec: Spec, other: str) -> bool:
    """Return whether a key has two values to try. A number always has, but a word may not."""
    return spec.kind in (int, float) or len(_suggested(experiment, key, spec, True, other)) > 1


def _clash(key: str, other: str) -> bool:
    """Return whether two keys would set the same parameter."""
    names = (swept_names([one]) or {one} for one in (key, other))
    return bool(set.intersection(*names))


def sweep_controls(link: Link[Experiment]) -> None:
    """Show the choice of one or two settings to sweep, each with its values."""
    experiment = link.value
    agents = list(experiment.agents.values())
    specs = sweepable(experiment.env, agents)
    swept = {key: ",".join(map(as_text, values)) for key, values in experiment.sweep.items()}
    keys, idle = [*swept, ""][:2], idle_keys(experiment)

    for slot, label in enumerate(("Sweep", "And also")):

        def choose(new: str, slot: int = slot) -> None:
            wanted = [*keys[:slot], new, *keys[slot + 1 :]]
            chosen = {}
            for key in filter(None, wanted):
                fresh = _suggested(experiment, key, specs[key], all(wanted), keys[1 - slot])
                chosen[f"sweep.{key}"] = swept.get(key) or ",".join(map(as_text, fresh))
            link.change(chosen, lambda key: not key.startswith("sweep."))

        options = {"": "nothing else"} if slot else {}
        options |= {
            key: spec.title
            for key, spec in specs.items()
            if not _clash(key, keys[1 - slot])
            and (
                key in swept
                or (key not in idle and _offered(experiment, key, spec, keys[1 - slot]))
            )
        }
        st.selectbox(label, **link.choice(f"swept-{slot}", keys[slot], options, choose))
        if key := keys[slot]:

            def edit(values: str, key: str = key) -> None:
                try:
                    link.change({f"sweep.{key}": ",".join(typed_values(values))})
                except InputError as error:
                    link.refuse(str(error))

            shown = ", ".join(map(exactly, swept[key].split(",")))
            st.text_area("Values", height="content", **link.bind(f"values-{slot}", shown, edit))
