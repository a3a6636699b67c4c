"""Arrays on their way to the browser, as base64 float32, in which NaN survives."""

import base64

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.charts.style import Json


def pack(values: ArrayLike) -> Json:
    """Return an array's shape and its data as text, which `unpack` in `buffer.js` reads."""
    array = np.asarray(values, dtype="<f4")
    return {"shape": array.shape, "data": base64.b64encode(array.tobytes()).decode()}
