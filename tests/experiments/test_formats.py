"""What a missing `oracle` means, and how defaults follow one another in links."""

import pytest

from cmdp_core import Agent, Params, param, run_experiment
from cmdp_core.agents.registry import AGENTS
from cmdp_core.envs.builtin.riverswim import RiverSwim
from cmdp_core.envs.registry import ENVIRONMENTS
from cmdp_core.experiments.files import from_mapping
from cmdp_core.experiments.plugins import load_plugin
from cmdp_core.experiments.stored import stored_config
from cmdp_core.links.queries import run_query
from cmdp_core.links.reader import Reader


class Fitted(RiverSwim):
    name, default_oracle = "fitted", "linear"


@pytest.mark.parametrize(
    ("world", "version", "oracle", "notices"),
    [
        ("riverswim", None, "finite", 0),
        ("riverswim", 2, "finite", 0),
        ("sailing", None, "linear", 0),
        ("sailing", 1, "linear", 0),
        ("fitted", None, "finite", 1),
        ("fitted", 1, "finite", 1),
        ("fitted", 2, "linear", 0),
    ],
)
def test_a_missing_oracle(world, version, oracle, notices, registries):
    ENVIRONMENTS["fitted"] = Fitted
    config = {"env": {"name": world}, "agents": [{"name": "uc3rl"}, {"name": "uniform"}]}
    experiment = from_mapping(config | ({"format": version} if version else {}))
    reader = Reader({"env": world} | ({"v": str(version)} if version else {}))
    assert (
        run_query(reader.run())["oracle"]
        == stored_config(experiment)["agents"][0]["oracle"]
        == oracle
    )
    assert len(reader.notices) == len(experiment.notices) == notices
    assert all(
        "linear" in line and "\n" not in line for line in (*reader.notices, *experiment.notices)
    )


def test_a_link_with_a_setting_but_no_world_means_the_river():
    assert Reader({"seed": "3"}).run().env.name == "riverswim"


def test_labels_tell_oracles_apart():
    agents = [{"name": "uc3rl", "oracle": oracle} for oracle in ("finite", "linear")]
    experiment = from_mapping({"env": {"name": "lock"}, "agents": agents})
    assert list(experiment.agents) == ["uc3rl (oracle=finite)", "uc3rl (oracle=linear)"]


def test_a_folder_knows_its_oracle(tmp_path):
    def config(**agent):
        agents = [{"name": "greedy", **agent}]
        return {"episodes": 5, "seeds": 1, "env": {"name": "fishing"}, "agents": agents}

    run_experiment(config(), tmp_path)
    run_experiment(config(oracle="linear", resolution=4), tmp_path)
    with pytest.raises(ValueError, match="agents differs"):
        run_experiment(config(resolution=2), tmp_path)


def test_a_plug_in_may_keep_a_name_that_was_built_in_later(tmp_path, registries):
    source = """
import numpy as np
from cmdp_core import Agent, Params, Plan, param

class Settings(Params):
    oracle: str = param("delphi")
    growth: float = param(0.5)

class Mine(Agent):
    name, Params, colour = "visit-bonus", Settings, 7

    def plan(self, context, episode):
        assert (self.params.oracle, self.params.growth) == ("dodona", 0.5)
        return Plan(np.full(self.prior.shape, 0.5))
"""
    (tmp_path / "p.py").write_text(source)
    load_plugin(tmp_path / "p.py")
    agents = [{"name": "visit-bonus", "oracle": "dodona"}, {"name": "uniform"}]
    config = {"episodes": 5, "seeds": 1, "env": {"name": "lock"}, "agents": agents}
    mine, uniform = run_experiment(config, tmp_path / "out").summary.total_regret
    assert mine == uniform


def test_an_earlier_links_mixing_stays_a_plug_ins_own(registries):
    class Settings(Params):
        mixing: float = param(0.5)

    AGENTS["mixer"] = type("Mixer", (Agent,), {"name": "mixer", "Params": Settings})
    for version, expected in (("2", (0.2, 0)), ("3", (0.5, 0.2))):
        run = Reader({"v": version, "agent": "mixer", "mixing": "0.2"}).run()
        assert (run.agent.params.mixing, run.env.params.mixing) == expected
