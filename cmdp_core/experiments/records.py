"""What is kept of one run."""

from collections.abc import Hashable
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, model_validator

Count = Annotated[int, Field(ge=1, le=10**9)]
Amount = Annotated[float, Field(ge=0, le=1e15)]


class Record(BaseModel):
    """One finished run. It needs neither its agent's code nor its environment's."""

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

    @property
    def contest(self) -> tuple[Hashable, ...]:
        """Equal for the runs of one agent, in one world and at one point."""
        return self.env, self.label, *self.point.values()

    @property
    def exploring(self) -> list[float] | None:
        """The rest of `regret`."""
        pairs = zip(self.regret, self.unlearned or (), strict=False)
        return [max(total - part, 0.0) for total, part in pairs] or None

    def with_scale(self, scale: float) -> "Record":
        """Format 1 did not record it."""
        return self if scale == self.scale else self.model_copy(update={"scale": scale})

    def in_original_units(self) -> "Record":
        """For charts and tables. `scale` stays, to say that they are."""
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
        """As JSON."""
        return self.model_dump_json(exclude_defaults=True)

    @model_validator(mode="after")
    def _aligned(self) -> "Record":
        curves = self.regret, self.gap, self.unlearned
        if any(curve is not None and len(curve) != len(self.at) for curve in curves):
            raise ValueError("its curves differ in length")
        return self
