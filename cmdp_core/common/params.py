"""Parameters, declared once. Widgets, links, configs, validation and docs all read these."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, Self, get_args, get_origin

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from cmdp_core.common.errors import InputError, not_allowed, shown, unknown


@dataclass(frozen=True)
class Spec:
    """All that is known about one parameter."""

    label: str = ""
    help: str = ""
    symbol: str = ""
    low: float | None = None
    high: float | None = None
    log: bool = False  # best explored on a logarithmic scale
    name: str = ""
    default: Any = None
    annotation: Any = float
    unit: str = ""  # of a multiplier, whose value is not that of its symbol
    step: float | None = None  # of its slider

    @property
    def kind(self) -> type:
        """`int`, `float`, `bool` or `str`. A number that may also be a word counts as a number."""
        options = (self.annotation, *get_args(self.annotation))
        return next((kind for kind in (bool, int, float) if kind in options), str)

    @property
    def words(self) -> tuple[str, ...]:
        """The words that the parameter accepts."""
        options = (self.annotation, *get_args(self.annotation))
        return tuple(w for o in options if get_origin(o) is Literal for w in get_args(o))

    @property
    def number(self) -> Any:
        """The default of a number that may also be a word, or 1 if the default is the word."""
        return self.kind(1) if isinstance(self.default, str) else self.default

    @property
    def title(self) -> str:
        """The label, followed by the symbol or unit."""
        label = self.label or self.name.replace("_", " ").capitalize()
        if self.unit:
            return f"{label}, {self.unit}"
        return f"{label}, {self.symbol}" if self.symbol else label

    @property
    def allowed(self) -> str:
        """What may be given, in words."""
        if self.kind is bool:
            return "true or false"
        options = [repr(word) for word in self.words]
        if self.kind is not str:
            text = "a whole number" if self.kind is int else "a number"
            if self.low is not None:
                text += f" from {self.low:,.12g}"
            if self.high is not None:
                text += f" {'to' if self.low is not None else 'up to'} {self.high:,.12g}"
            options.insert(0, text)
        return " or ".join(options) or "text"

    def check(self, value: Any) -> Any:
        """Validate a value, and return it in its proper type. Text and NumPy scalars convert."""
        if isinstance(value, np.generic):
            value = value.item()
        try:
            result = _adapter(self.annotation).validate_python(value)
            valid = self.kind is bool or not isinstance(value, bool)
            if valid and isinstance(result, int | float):
                low = -math.inf if self.low is None else self.low
                high = math.inf if self.high is None else self.high
                valid = math.isfinite(result) and low <= result <= high
        except (ValueError, OverflowError):
            valid = False
        if not valid:
            raise not_allowed(self.name, value, f"give {self.allowed}")
        return result


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)


def param(
    default: Any,
    label: str = "",
    help: str = "",
    *,
    low: float | None = None,
    high: float | None = None,
    symbol: str = "",
    log: bool = False,
    unit: str = "",
    step: float | None = None,
) -> Any:
    """Declare a field of a `Params` class, from which its widget, link key and checks follow.

    Args:
        default: Its value unless one is chosen.
        label: Its name on screen.
        help: A sentence or two for its tooltip and the docs.
        low: The least value allowed.
        high: The greatest value allowed.
        symbol: Its letter in formulas, such as "β".
        log: Whether it is best explored on a logarithmic scale.
        unit: What it is measured in, such as "× paper".
        step: The step of its slider.

    Returns:
        A field to assign in the class, as in `scale: float = param(0.3, "Scale", low=0)`.
    """
    field = Field(default)
    field.metadata.append(Spec(label, help, symbol, low, high, log, unit=unit, step=step))
    return field


class Params(BaseModel):
    """The parameters of an agent, an oracle or a world, as a frozen Pydantic model.

    Subclass it, and declare each field with a type and `param`. A value that is not allowed raises
    an `InputError` that names the field.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        """Return the parameters' declarations by name, in their order."""
        return _specs(cls)

    @classmethod
    def parse(cls, values: Mapping[str, Any], owner: str) -> Self:
        """Validate `values`, and fill in the defaults."""
        specs = cls.specs()
        for name in values:
            if name not in specs:
                raise unknown(f"{owner} parameter", name, specs, field=str(name))
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            if isinstance(ours := first.get("ctx", {}).get("error"), InputError):
                raise ours from None
            name = str(first["loc"][0]) if first["loc"] else ""  # a subclass's own validator
            given = f"{name} = {shown(first['input'])}" if name else f"This setting of {owner}"
            raise InputError(f"{given} is not allowed: {first['msg']}.", name or None) from None

    @field_validator("*", mode="before")
    @classmethod
    def _in_range(cls, value: Any, info: ValidationInfo) -> Any:
        return cls.specs()[str(info.field_name)].check(value)

    def as_dict(self) -> dict[str, Any]:
        """Return every parameter with its value."""
        return {name: getattr(self, name) for name in type(self).model_fields}


@cache
def _specs(owner: type[Params]) -> dict[str, Spec]:
    specs = {}
    for name, field in owner.model_fields.items():
        spec = next((item for item in field.metadata if isinstance(item, Spec)), Spec())
        specs[name] = replace(spec, name=name, default=field.default, annotation=field.annotation)
    return specs
