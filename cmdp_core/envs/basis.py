"""The functions w_b(x) of a context's vector x that fitted classes are linear in.

They are never negative and sum to 1, so a blend of distributions is a distribution.

| contexts | resolution | w |
|---|---|---|
| any | 1 | the constant 1 |
| labels | 2 or more | one-hot |
| weights | 2 | the weights themselves |
| numbers; weights, less their first | r | a product of r hat functions per coordinate |

Where that product would be too large, the coordinates' hats are averaged instead.
"""

from typing import Literal, NamedTuple

import numpy as np

from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.envs.size import Size

PRODUCT_FUNCTIONS, PRODUCT_COORDINATES = 256, 4  # the most that a product may have


class Basis(NamedTuple):
    """A basis of so many `functions`, of which `active` may be nonzero in one context."""

    form: Literal["constant", "one-hot", "weights", "product", "average"]
    functions: int
    active: int
    resolution: int = 0

    @classmethod
    def of(cls, size: Size, resolution: int | None) -> "Basis":
        """Return a world's basis. With no resolution, each of its contexts has a function."""
        if resolution is None or (resolution > 1 and size.kind == "labels"):
            return cls("one-hot", size.shown_contexts, 1)
        if size.kind == "weights" and resolution == 2 and size.coordinates > 1:
            return cls("weights", size.coordinates, size.coordinates)
        return cls.of_numbers(size.coordinates - (size.kind == "weights"), resolution)

    @classmethod
    def of_numbers(cls, free: int, resolution: int) -> "Basis":
        """Return the basis of hat functions over `free` coordinates."""
        if resolution == 1 or free == 0:
            return cls("constant", 1, 1)
        if free <= PRODUCT_COORDINATES and resolution**free <= PRODUCT_FUNCTIONS:
            return cls("product", resolution**free, 2**free, resolution)
        return cls("average", resolution * free, 2 * free, resolution)

    def rows(self, ids: Ints, scaled: Floats) -> tuple[Ints, Floats]:
        """Return (b, w_b), each [N, active], of contexts given by index and as scaled vectors."""
        count = len(scaled)
        if self.form in ("constant", "one-hot"):
            return np.where(self.form == "one-hot", ids[:, None], 0), np.ones((count, 1))
        if self.form == "weights":
            return np.tile(np.arange(self.functions), (count, 1)), (scaled + 1) / 2
        free = self.active // 2 if self.form == "average" else self.active.bit_length() - 1
        position = (scaled[:, -free:] + 1) / 2 * (self.resolution - 1)
        lower = np.minimum(position.astype(np.int64), self.resolution - 2)
        index = lower[..., None] + np.arange(2)
        hats = np.stack([1 - (position - lower), position - lower], axis=-1)
        if self.form == "average":
            index += self.resolution * np.arange(free)[:, None]
            return index.reshape(count, 2 * free), hats.reshape(count, 2 * free) / free
        flat, product = index[:, 0], hats[:, 0]
        for axis in range(1, free):
            shape = count, 2 ** (axis + 1)
            flat = (flat[:, :, None] * self.resolution + index[:, axis, None]).reshape(shape)
            product = (product[:, :, None] * hats[:, axis, None]).reshape(shape)
        return np.ascontiguousarray(flat), np.ascontiguousarray(product)
