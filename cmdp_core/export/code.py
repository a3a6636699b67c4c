"""A run as Python."""

from typing import Any

from cmdp_core.agents.registry import BUILT_IN_AGENTS
from cmdp_core.envs.registry import BUILT_IN_ENVIRONMENTS
from cmdp_core.oracles.registry import BUILT_IN_ORACLES
from cmdp_core.runs.order import RANDOM
from cmdp_core.runs.specs import RunSpec

_BUILT_IN = BUILT_IN_AGENTS | BUILT_IN_ENVIRONMENTS | BUILT_IN_ORACLES


def run_code(spec: RunSpec, table_file: str = "table.csv") -> str:
    """Return Python that reproduces a run, with every parameter spelled out."""
    imports: list[str] = []

    def source(value: Any) -> str:
        if not isinstance(value, type):
            return repr(value)
        own = vars(value)
        if value in _BUILT_IN:
            return repr(own["name"])
        name = str(own.get("variable", value.__name__))
        imports.append(f"from {own.get('module', value.__module__)} import {name}\n")
        return name

    def arguments(*first: str, **values: Any) -> str:
        parts = [*first, *(f"{name}={source(value)}" for name, value in values.items())]
        return "".join(f"    {part},\n" for part in parts)

    maker = "load_env" if spec.env.table else "make_env"
    world = arguments(
        source(table_file if spec.env.table else spec.env.kind), **spec.env.params.as_dict()
    )
    values = {"episodes": spec.episodes, "seed": spec.seed} | spec.agent.arguments()
    values |= {} if spec.order == RANDOM else {"order": spec.order}
    call = arguments("env", source(spec.agent.kind), **values)
    return (
        f"from cmdp_core import {maker}, run\n{''.join(imports)}\n"
        f"env = {maker}(\n{world})\n"
        f"result = run(\n{call})\n"
        'print(result["cumulative_regret"].iloc[-1])\n'
    )
