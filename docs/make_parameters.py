"""Write docs/parameters.md from the parameters' declarations: python -m docs.make_parameters"""

from collections.abc import Iterable
from pathlib import Path

from cmdp_core.agents.registry import AGENTS
from cmdp_core.common.params import Spec
from cmdp_core.envs.importers.environment import TableParams
from cmdp_core.envs.options import EnvParams, WorldParams
from cmdp_core.envs.registry import ENVIRONMENTS
from cmdp_core.oracles.epochs import GROWTH
from cmdp_core.oracles.registry import ORACLES
from cmdp_core.runs.specs import EPISODES, SEED

FILE = Path(__file__).with_name("parameters.md")


def section(heading: str, specs: Iterable[Spec]) -> str:
    """Return a heading and its table."""
    rows = [f"| `{s.name}` | `{s.default}` | {s.allowed} | {s.title}. {s.help} |\n" for s in specs]
    table = "| name | default | allowed | meaning |\n|---|---|---|---|\n" + "".join(rows)
    return f"\n## {heading}\n\n{table}" if rows else ""


def text() -> str:
    """Return the whole page."""
    shared = EnvParams.specs()
    parts = [
        "# Parameters\n\nThe names are those of Python and configs. "
        "A link has `env_seed` for a world's `seed`, "
        "`race.delta` for a rival's, `2.delta` for the second agent of an experiment, and "
        "`w2.horizon` for its second world. With a fitted class the defaults of "
        "an agent follow from the world: see [Function classes](oracles.md#the-default-bonus). "
        "`python -m docs.make_parameters` writes this page.\n",
        section("Every run", (EPISODES, SEED)),
        section("Every environment", WorldParams.specs().values()),
        section("Environments with a list", [shared["candidates"], shared["realizable"]]),
    ]
    for name, env in ENVIRONMENTS.items():
        own = [spec for key, spec in env.Params.specs().items() if spec != shared.get(key)]
        parts.append(section(f"Environment `{name}`", own))
    own = [spec for key, spec in TableParams.specs().items() if key not in shared]
    parts.append(section("Tables, arrays and Gymnasium", own))
    parts += [section(f"Agent `{name}`", a.Params.specs().values()) for name, a in AGENTS.items()]
    parts.append(section("Every oracle", [GROWTH]))
    parts += [section(f"Oracle `{name}`", o.Params.specs().values()) for name, o in ORACLES.items()]
    return "".join(parts)


if __name__ == "__main__":
    FILE.write_text(text(), "utf-8")
