"""Paths, colours and tokens that the built-in pictures share."""

import numpy as np

from cmdp_core.common.arrays import Floats
from cmdp_core.envs.drawing import Shape

# After Okabe and Ito. Scenery lets the page show through, so that it suits both themes.
ORANGE, SKY, GREEN, PINK, RED = "#E69F00", "#56B4E9", "#009E73", "#CC79A7", "#D55E00"
BROWN = "#9C6B43"
WATER, LAND, SAND, STONE = "#56B4E938", "#7CB51833", "#F0DCA8", "#8A8F9844"
OUTLINE = "#22303F"

ARROW = "M-.5 0H.5M.28 .16L.5 0L.28 -.16"
STAR = "M0 1L.24 .32L.95 .31L.38 -.12L.59 -.81L0 -.4L-.59 -.81L-.38 -.12L-.95 .31L-.24 .32Z"
HOUSE = "M-.7 -.7H.7V.15H1L0 1L-1 .15H-.7Z"
FISH = "M1 0Q.3 .7 -.5 .1L-1 .45V-.45L-.5 -.1Q.3 -.7 1 0Z"


def box(left: float, bottom: float, right: float, top: float, corner: float = 0) -> str:
    """Return the path of a rectangle with round corners."""
    c = corner
    return (
        f"M{left + c:g} {bottom:g}H{right - c:g}q{c:g} 0 {c:g} {c:g}"
        f"V{top - c:g}q0 {c:g} {-c:g} {c:g}"
        f"H{left + c:g}q{-c:g} 0 {-c:g} {-c:g}V{bottom + c:g}q0 {-c:g} {c:g} {-c:g}Z"
    )


def disc(radius: float, x: float = 0, y: float = 0) -> str:
    """Return the path of a circle."""
    r = f"{radius:g}"
    return f"M{x - radius:g} {y:g}a{r} {r} 0 1 0 {2 * radius:g} 0a{r} {r} 0 1 0 {-2 * radius:g} 0Z"


def through(points: Floats) -> str:
    """Return the path of a line through points."""
    return "M" + "L".join(f"{x:.3f} {y:.3f}" for x, y in points)


def blob(phase: float) -> str:
    """Return the path of an island's coast, of about radius 1."""
    angle = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    radius = 1 + 0.06 * np.sin(3 * angle + phase) + 0.04 * np.sin(5 * angle + 2 * phase)
    return through(np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1)) + "Z"


BOAT = (
    Shape("M-.3 -.1H.34L.2 -.26H-.22Z", "#7A4A25", OUTLINE, 0.02),
    Shape("M-.02 -.05V.4L-.27 -.05Z", "#FFFFFF", OUTLINE, 0.02),
    Shape("M.03 -.05V.34Q.24 .15 .27 -.05Z", "#FFFFFF", OUTLINE, 0.02),
)
SWIMMER = (
    Shape("M-.36 -.06L-.12 0L.1 .02M-.02 .02Q.06 .36 .38 .24", "", RED, 0.09),
    Shape(disc(0.11, 0.22, 0.05), "#FFD9B0", OUTLINE, 0.02),
    Shape("M-.42 -.13q.1 .08 .2 0t.2 0t.2 0t.2 0", "", "#FFFFFF", 0.05),
)
CAR = (
    Shape("M-.3 -.07V.06L-.2 .08L-.12 .2H.08L.18 .08L.3 .05V-.07Z", "#F2C230", OUTLINE, 0.02),
    Shape("M-.13 .08L-.08 .16H.06L.12 .08Z", "#DFF1FB"),
    Shape(disc(0.06, -0.16, -0.08) + disc(0.06, 0.16, -0.08), OUTLINE, "#FFFFFF", 0.012),
)
PERSON = (
    Shape("M-.17 -.24Q-.17 .06 0 .06T.17 -.24Z", RED, OUTLINE, 0.02),
    Shape(disc(0.11, 0, 0.17), "#FFD9B0", OUTLINE, 0.02),
)
KEY = (
    Shape("M-.1 0H.36M.24 0V-.13M.34 0V-.11", "", "#C98A00", 0.08),
    Shape(disc(0.13, -0.2, 0), "#F2C230", OUTLINE, 0.025),
)
