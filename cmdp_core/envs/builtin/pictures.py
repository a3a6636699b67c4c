"""The pictures of the built-in worlds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cmdp_core.common.arrays import Floats
from cmdp_core.envs.builtin import art
from cmdp_core.envs.builtin.art import BROWN, GREEN, ORANGE, OUTLINE, PINK, SKY
from cmdp_core.envs.drawing import Drawing, Label, Outcome, Probe, Shape, Sign


def _island(at: tuple[float, float], colour: str, size: float = 0.36) -> list[Shape]:
    coast = art.blob(at[0] + 2 * at[1])
    return [
        Shape(coast, art.SAND, at=at, scale=size),
        Shape(coast, colour, at=at, scale=0.86 * size),
    ]


def _compass(at: tuple[float, float], size: float) -> tuple[Shape, Sign]:
    """Return a dial, and the arrow in it that shows a context of two numbers."""
    dial = Shape(art.disc(0.5), "paper", "#8A8F98", 0.02 * size, at, size)
    arrow = Shape(art.ARROW, "", "ink", 0.07 * size, at, 0.66 * size)
    return dial, Sign(arrow, (0, 1, 0), (0, 0, 1))


def sea(side: int, islands: Mapping[str, int], wind: float) -> Drawing:
    """Draw the sea. `islands` has each island's state by name, and `wind` scales the arrows."""
    grid, edge, middle = Drawing.grid(side, side), side - 0.5, side // 2
    outcomes = [
        Outcome(f"the {name}", colour, [state])
        for (name, state), colour in zip(islands.items(), (ORANGE, BROWN, GREEN, PINK), strict=True)
    ]
    corners = np.unique(np.linspace(0, side - 2, min(side - 1, 4)).round()) + 0.5
    gusts = [
        Shape(art.ARROW, "", "ink", 0.006 * side, (x, -y), 0.11 * side)
        for x in corners
        for y in corners
    ]
    landmarks = [Shape(art.disc(0.22), art.SAND, "#B9A46B", 0.025, (middle, -middle))]
    landmarks.append(Shape(art.HOUSE, "#B5533C", at=(middle, -middle), scale=0.13))
    for outcome in outcomes:
        landmarks += _island((grid.x[outcome.states[0]], grid.y[outcome.states[0]]), outcome.colour)
    return replace(
        grid,
        frame=(-0.5, -edge, edge, 0.5),
        scenery=[Shape(art.box(-0.5, -edge, edge, 0.5, 0.15), art.WATER)],
        landmarks=landmarks,
        signs=[
            Sign(gust, (0, 2.5 * wind, 0), (0, 0, 2.5 * wind), (0.4,)) for gust in gusts if wind
        ],
        token=art.BOAT,
        prizes=list(islands.values()),
        outcomes=outcomes,
        noun="wind",
    )


def fishery() -> Drawing:
    """Draw the harbour in the west, and a route to each ground."""
    x, y = np.array([0.0, 1.3, 2.7, 1.3, 2.7]), np.array([0.0, 0.9, 1.3, -0.9, -1.3])
    dial, arrow = _compass((2.7, 0), 0.8)
    fish = [
        Shape(art.FISH, colour, at=(x[ground] + dx, y[ground] + dy), scale=0.15)
        for ground, colour in ((2, ORANGE), (4, GREEN))
        for dx, dy in ((-0.42, 0.36), (0.45, 0.3), (0.5, -0.25))
    ]
    route = art.through(np.stack([x, y], axis=1)[[2, 1, 0, 3, 4]])
    return Drawing(
        x,
        y,
        radius=0.42,
        frame=(-0.7, -2.1, 3.5, 2.1),
        scenery=[
            Shape(art.box(-0.7, -2.1, 3.5, 2.1, 0.12), art.WATER),
            Shape("M-.7 1.3Q.1 .9 -.1 0T-.7 -1.3Z", art.SAND),
            Shape(route, "", art.STONE, 0.06),
        ],
        landmarks=[Shape(art.HOUSE, "#B5533C", at=(-0.42, 0.1), scale=0.18), dial, *fish],
        labels=[
            Label("north ground", (1.4, 1.85)),
            Label("south ground", (1.4, -1.85)),  # beside the reward that stands below it
            Label("weather", (1.85, 0)),
        ],
        signs=[arrow],
        token=art.BOAT,
        prizes=(2, 4),
        outcomes=[
            Outcome("the north ground", ORANGE, [1, 2]),
            Outcome("the south ground", GREEN, [3, 4]),
            Outcome("a rest in the harbour", BROWN, [0]),
        ],
        probe=Probe("catch at the north ground", 2, 1),
        noun="weather",
    )


def _course(share: Floats) -> Floats:
    bend = 0.62 * np.sin(2 * np.pi * share)
    return np.stack([4 * share + bend, 4 * share - bend], axis=-1)


def river(x: Floats) -> Drawing:
    """Draw states at `x` along a river that flows to the bank. Its context is (calm, flood)."""
    count, shares = len(x), np.linspace(0.1, 0.9, 5)
    sides = (np.array([0.33, -0.33]) * side for side in (-1, 1))
    marks = np.concatenate([_course(shares) + side for side in sides])
    down = np.tile(_course(shares - 0.01) - _course(shares + 0.01), (2, 1))
    down /= np.hypot(*down.T)[:, None]
    strength = np.array([0, 0.22, 0.75])
    currents = [
        Sign(Shape(art.ARROW, "", "ink", 0.035, (a, b)), east * strength, north * strength, (0.5,))
        for (a, b), (east, north) in zip(marks.tolist(), down.tolist(), strict=True)
    ]
    return Drawing(
        x,
        np.zeros(count),
        spots=_course(x / x[-1]),
        radius=min(0.34, max(2.4 / count, 0.13)),
        frame=(-0.8, -0.8, 4.8, 4.8),
        scenery=[
            Shape(art.box(-0.8, -0.8, 4.8, 4.8, 0.15), art.LAND),
            Shape(art.through(_course(np.linspace(0, 1, 40))), "", "paper", 1.35),
            Shape(art.through(_course(np.linspace(0, 1, 40))), "", "#56B4E955", 1.35),
            Shape(art.blob(1), art.SAND, at=(-0.2, -0.2), scale=0.5),
        ],
        landmarks=[Shape(art.STAR, ORANGE, OUTLINE, 0.02, (4.35, 4.38), 0.3)],
        labels=[Label("bank", (-0.25, 0.95)), Label("prize", (4.3, 3.05))],
        signs=currents,
        token=art.SWIMMER,
        prizes=(0, count - 1),
        outcomes=[
            Outcome("the prize upstream", ORANGE, range(count // 2, count), first_action=1),
            Outcome("the bank", GREEN, range(max(1, count // 5)), first_action=0),
        ],
        noun="current",
    )


def lock(horizon: int) -> Drawing:
    """Draw a dial for each step, in a row, above the row of a lock that is lost."""
    steps, width = np.arange(horizon), max(horizon, 5)
    left, right = (horizon - 1 - width) / 2 - 0.2, (horizon - 1 + width) / 2 + 0.2
    middle, bow, gap = (left + right) / 2, 0.27 * width, 0.24 * width
    spots = np.stack(np.broadcast_arrays(steps[:, None], [0, -gap]), axis=-1)
    shackle = f"M{middle - bow:g} {gap * 0.6:g}v{bow / 3:g}"
    shackle += f"a{bow:g} {bow:g} 0 0 0 {2 * bow:g} 0v{-bow / 3:g}"
    dials = "".join(art.disc(0.42, step) for step in range(min(horizon, 40)))
    return replace(
        Drawing.line(2),
        spots=spots,
        radius=0.42,
        frame=(left, -1.8 * gap, right, 0.6 * gap + 1.5 * bow),
        scenery=[
            Shape(shackle, "", "#8A8F98", 0.07 * width),
            Shape(art.box(left, -1.8 * gap, right, 0.8 * gap, 0.05 * width), "paper"),
            Shape(art.box(left, -1.8 * gap, right, 0.8 * gap, 0.05 * width), "#E69F0044"),
            Shape(dials, "paper", "#8A8F98", 0.05),
        ],
        labels=[
            Label("on track", (middle, 0.52 * gap)),
            Label("off track, for good", (middle, -1.5 * gap)),
        ],
        token=art.KEY,
        outcomes=[Outcome("an open lock", ORANGE, [0]), Outcome("giving up", BROWN, [1])],
        noun="door",
    )


def staircase(levels: Sequence[str], tastes: Sequence[str]) -> Drawing:
    """Draw engagement as stairs, beside bars for the user's taste."""
    steps = np.arange(len(levels))
    top = len(levels) - 0.15
    stairs = [
        Shape(art.box(s - 0.5, -1.2, s + 0.5, 0.9 * s - 0.32), art.STONE) for s in steps.tolist()
    ]
    rows = [top - 0.55 - 0.36 * at for at in range(len(tastes))]
    bars = [
        Sign(Shape("M0 0H1", "", colour, 0.18, (0.85, y), 1.7), (0.01, *np.eye(len(tastes))[at]))
        for at, (y, colour) in enumerate(zip(rows, (ORANGE, GREEN, PINK, BROWN), strict=True))
    ]
    labels = [Label(level, (s, 0.9 * s - 0.58)) for s, level in enumerate(levels[:-1])]
    labels += [Label(levels[-1], (steps[-1].item(), 0.9 * steps[-1] + 0.52))]  # clear of its reward
    labels += [Label("today's user likes", (0.7, top - 0.18))]
    labels += [Label(taste, (0.1, y)) for taste, y in zip(tastes, rows, strict=True)]
    return replace(
        Drawing.line(len(levels)),
        spots=np.stack([steps, 0.9 * steps], axis=1),
        frame=(-0.55, -1.2, len(levels) - 0.45, top),
        scenery=stairs,
        labels=labels,
        signs=bars,
        token=art.PERSON,
        prizes=(len(levels) - 1,),
        noun="user",
    )


def town(x: Floats, y: Floats, streets: Sequence[tuple[int, int]]) -> Drawing:
    """Draw a street map, with a jam at the south bridge that grows towards rush hour."""
    roads = "".join(f"M{x[a]:g} {y[a]:g}L{x[b]:g} {y[b]:g}" for a, b in streets)
    blocks = "".join(
        art.box(a + 0.24, b + 0.24, a + 0.76, b + 0.76, 0.06) for a in (0, 2) for b in (0, 1)
    )
    jam = [
        Sign(
            Shape(art.box(-0.06, -0.04, 0.06, 0.04, 0.02), art.RED, at=(1.26 + 0.16 * at, -0.02)),
            opacity=(-at / 2, 0, 2.5),
        )
        for at in range(4)
    ]
    return Drawing(
        x,
        y,
        streets,
        radius=0.2,
        frame=(-0.5, -0.65, 3.5, 2.65),
        scenery=[
            Shape(art.box(-0.5, -0.65, 3.5, 2.65, 0.1), art.LAND),
            Shape(art.box(1.3, -0.65, 1.7, 2.65), "#56B4E977"),
            Shape(blocks, art.STONE),
            Shape(roads, "", "paper", 0.2),
        ],
        landmarks=[
            Shape(art.HOUSE, "#B5533C", at=(-0.28, -0.28), scale=0.15),
            Shape(art.box(-0.1, -0.1, 0.12, 0.28), "#5F7A8A", at=(3.26, 2.2)),
        ],
        labels=[
            Label("home", (0.15, -0.42)),
            Label("office", (2.85, 2.42)),
            Label("north bridge", (1.5, 2.28)),
            Label("south bridge", (1.5, -0.3)),
        ],
        signs=jam,
        token=art.CAR,
        prizes=(len(x) - 1,),
        outcomes=[
            Outcome("the north bridge", ORANGE, [9], 1),
            Outcome("the south bridge", GREEN, [1], 1),
        ],
        noun="time of day",
    )


def lake(side: int, states: Sequence[str]) -> Drawing:
    """Draw ice with holes, which shines the more the more slippery it is."""
    grid, edge = Drawing.grid(side, side), side - 0.5
    holes = [at for at, name in enumerate(states) if name.startswith("hole")]
    at = list(zip(grid.x.tolist(), grid.y.tolist(), strict=True))
    shine = "M-.3 -.1L-.1 .25M-.14 -.14L.02 .14"
    return replace(
        grid,
        frame=(-0.5, -edge, edge, 0.5),
        scenery=[Shape(art.box(-0.5, -edge, edge, 0.5, 0.12), "#56B4E926")],
        landmarks=[
            *(Shape(art.blob(hole), "#1C3D5A", SKY, 0.04, at[hole], 0.33) for hole in holes),
            Shape(art.STAR, ORANGE, OUTLINE, 0.02, at[-1], 0.33),
        ],
        signs=[
            Sign(Shape(shine, "", SKY, 0.05, at[s]), opacity=(0, 0, 1))
            for s in range(side**2 - 1)
            if s not in holes
        ],
        token=art.PERSON,
        outcomes=[
            Outcome("the goal", ORANGE, [side**2 - 1]),
            Outcome("a hole", BROWN, holes, mishap=True),
        ],
        noun="kind of ice",
    )
