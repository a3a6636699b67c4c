import gc
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from cmdp_core.agents.registry import AGENTS
from cmdp_core.envs.registry import ENVIRONMENTS
from cmdp_core.oracles.registry import ORACLES

ROOT = Path(__file__).parents[1]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The imports leave a million objects, which every full collection would look at."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture
def registries():
    """Undo whatever a test's plug-ins register."""
    saved = [(registry, dict(registry)) for registry in (AGENTS, ENVIRONMENTS, ORACLES)]
    yield
    for registry, entries in saved:
        registry.clear()
        registry.update(entries)
