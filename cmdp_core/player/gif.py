"""The frames that `web/film.js` has drawn, as a GIF."""

import base64
import io
from collections.abc import Sequence
from typing import Any

from cmdp_core.common.errors import InputError

SIZE, RATE, MOST_SECONDS = (960, 540), 10, 30
BYTES_A_SECOND = 480_000
BYTES_A_FRAME = 3 * SIZE[0] * SIZE[1]  # of memory
INCOMPLETE = "The film's frames did not arrive whole. Try again."


def make(frames: Sequence[str]) -> str:
    """Return a GIF made of PNG files, both in base 64.

    To stay small it takes fewer colours, and then fewer frames.
    """
    from PIL import Image

    def opened(frame: str) -> Any:
        picture = Image.open(io.BytesIO(base64.b64decode(frame)), formats=["PNG"])
        if picture.size != SIZE:
            raise ValueError
        return picture.convert("RGB")

    try:
        if not 0 < len(frames) <= RATE * MOST_SECONDS:
            raise ValueError
        samples = Image.new("RGB", (SIZE[0], 4 * SIZE[1]))
        for at in range(4):
            samples.paste(opened(frames[at * (len(frames) - 1) // 3]), (0, at * SIZE[1]))
        for colours, stride in ((127, 1), (47, 1), (47, 2), (31, 4)):
            # One palette for all, so that a frame holds only what has changed.
            palette = samples.quantize(colours, Image.Quantize.MAXCOVERAGE, kmeans=1)
            first, *rest = (
                opened(frame).quantize(palette=palette, dither=Image.Dither.NONE)
                for frame in frames[::-stride][::-1]
            )
            file, duration = io.BytesIO(), 1000 * stride // RATE
            first.save(file, "GIF", save_all=True, append_images=rest, duration=duration, loop=0)
            if file.tell() <= BYTES_A_SECOND * len(frames) / RATE:
                break
    except (ValueError, TypeError, OSError, Image.DecompressionBombError):
        raise InputError(INCOMPLETE) from None
    return base64.b64encode(file.getvalue()).decode()
