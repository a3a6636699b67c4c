"""What is kept of one run: its settings as they were resolved, and its curves."""

from collections.abc import Hashable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

Count = Annotated[int, Field(ge=1, le=10**9)]
Amount = Annotated[float, Field(ge=0, le=1e15)]


class Record(BaseModel):
    """One finished run. Reading it needs neither its agent's code nor its environment's."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    index: int
    label: str
    agent: str
    seed: int
    point: dict[str, bool | int | float | str]
    horizon: Count
    trajectories: Count  # per episode
    steps: Count  # per episode
    at: list[Count] = Field(min_length=1)  # episodes, up to the last
    regret: list[Amount]  # cumulative, at those episodes
    gap: list[Amount] | None  # Deng's average gap, at those episodes
    seconds: Amount
    env: str | None = None  # the world's label, in an experiment with several
    scale: Annotated[float, Field(gt=0)] = 1.0  # of regret, to the units of the world's source
    unlearned: list[Amount] | None = None  # the part of `regret` that exploring did not cause
    unlimited: Amount | None = None  # in a sweep: what its class would lose in an episode at best
    tuned: dict[str, bool | int | float | str] = {}  # the setting that tuning tried or chose
    env_settings: dict[str, Any] = {}  # every parameter of the world, chosen or not
    agent_settings: dict[str, Any] = {}  # every parameter of the agent and its oracle

    @property
    def contest(self) -> tuple[Hashable, ...]:
        """A key that the runs of one agent share, in one world and at one point of the sweep."""
        return self.env, self.label, *self.point.values()

    @property
    def exploring(self) -> list[float] | None:
        """The part of `regret` that exploring caused, if the run was split by cause."""
        pairs = zip(self.regret, self.unlearned or (), strict=False)
        return [max(total - part, 0.0) for total, part in pairs] or None

    def in_original_units(self) -> "Record":
        """Return the record with its curves in the units of the world's source."""
        if self.scale == 1:
            return self
        curves = {
            name: getattr(self, name)
            for name in ("regret", "gap", "unlearned")
            if getattr(self, name)
        }
        scaled = {name: [self.scale * value for value in curve] for name, curve in curves.items()}
        return self.model_copy(
            update=scaled | {"unlimited": self.unlimited and self.scale * self.unlimited}
        )

    def text(self) -> str:
        """Return the record as one line of JSON."""
        return self.model_dump_json(exclude_defaults=True)

    @model_validator(mode="after")
    def _aligned(self) -> "Record":
        curves = self.regret, self.gap, self.unlearned
        if any(curve is not None and len(curve) != len(self.at) for curve in curves):
            raise ValueError("its curves differ in length")
        return self
