"""Choosing what to sweep, and over which values."""

from typing import Any

import streamlit as st

from cmdp_core.agents.options import LARGEST_MULTIPLIER
from cmdp_core.common.errors import InputError
from cmdp_core.common.params import Spec
from cmdp_core.experiments.config import Experiment, sweepable
from cmdp_core.links.queries import text as as_text
from cmdp_core.links.values import typed_values
from cmdp_ui.controls.state import Link

BONUS_VALUES = (0, 1e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 1e-2, 0.1, 1)


def suggested(spec: Spec, current: Any, few: bool) -> list[Any]:
    """Values worth trying around the current one."""
    if spec.high == LARGEST_MULTIPLIER and spec.low == 0:
        return [0, 1e-5, 1e-4, 1e-3, 1e-2, 1] if few else list(BONUS_VALUES)
    current = spec.default if isinstance(current, str) else current
    if not current:
        values = [0, 1, 2, 3] if spec.kind is int else [0, 0.5, 1, 2]
    elif spec.log and spec.kind is float:
        values = [current * factor for factor in (0.01, 0.1, 1, 10, 100)] + [1]
    else:
        factors = (0.25, 0.5, 1, 2, 4) if spec.log else (0.5, 0.75, 1, 1.5, 2)
        values = [current * factor for factor in factors]
    values = [round(v) if spec.kind is int else float(f"{v:.3g}") for v in values]
    low, high = spec.low, spec.high
    return sorted({v for v in values if (low is None or v >= low) and (high is None or v <= high)})


def sweep_controls(link: Link[Experiment]) -> None:
    """One or two parameters, each with its values."""
    experiment = link.value
    agents = list(experiment.agents.values())
    specs = sweepable(experiment.env, agents)
    swept = {key: ",".join(map(as_text, values)) for key, values in experiment.sweep.items()}
    titles = {k: s.title for k, s in specs.items() if s.kind in (int, float) or k in swept}
    now: dict[str, Any] = {f"agent.{k}": v for a in agents[::-1] for k, v in a.values().items()}
    now |= {f"env.{k}": v for k, v in experiment.env.params.as_dict().items()}
    now["episodes"] = experiment.episodes
    keys = [*swept, ""][:2]

    for slot, label in enumerate(("Sweep", "And also")):

        def choose(new: str, slot: int = slot) -> None:
            wanted = [*keys[:slot], new, *keys[slot + 1 :]]
            chosen = {}
            for key in filter(None, wanted):
                fresh = suggested(specs[key], now.get(key), few=all(wanted))
                chosen[f"sweep.{key}"] = swept.get(key) or ",".join(map(as_text, fresh))
            link.change(chosen, lambda key: not key.startswith("sweep."))

        options = {"": "nothing else"} if slot else {}
        options |= {key: title for key, title in titles.items() if key != keys[1 - slot]}
        st.selectbox(label, **link.choice(f"swept-{slot}", keys[slot], options, choose))
        if key := keys[slot]:

            def edit(values: str, key: str = key) -> None:
                try:
                    link.change({f"sweep.{key}": ",".join(typed_values(values))})
                except InputError as error:
                    link.refuse(str(error))

            shown = swept[key].replace(",", ", ").replace("e-0", "e-")
            st.text_area("Values", height="content", **link.bind(f"values-{slot}", shown, edit))
