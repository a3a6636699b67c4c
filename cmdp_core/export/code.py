"""A run as Python."""

from typing import Any

from cmdp_core.runs.specs import RunSpec


def run_code(spec: RunSpec, table_file: str = "table.csv") -> str:
    """Python that reproduces a run, with every parameter spelled out."""

    def arguments(*first: str, **values: Any) -> str:
        parts = [*first, *(f"{name}={value!r}" for name, value in values.items())]
        return "".join(f"    {part},\n" for part in parts)

    def reference(kind: type[Any], imports: list[str]) -> str:
        if kind.__module__.startswith("cmdp_core."):
            return repr(kind.name)
        imports.append(f"from {vars(kind).get('module', kind.__module__)} import {kind.__name__}\n")
        return kind.__name__

    imports: list[str] = []
    maker = "load_env" if spec.env.table else "make_env"
    source = repr(table_file) if spec.env.table else reference(spec.env.kind, imports)
    values = {"episodes": spec.episodes, "seed": spec.seed} | spec.agent.params.as_dict()
    call = arguments("env", reference(spec.agent.kind, imports), **values)
    return (
        f"from cmdp_core import {maker}, run\n{''.join(imports)}\n"
        f"env = {maker}(\n{arguments(source, **spec.env.params.as_dict())})\n"
        f"result = run(\n{call})\n"
        'print(result["cumulative_regret"].iloc[-1])\n'
    )
