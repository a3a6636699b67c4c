"""A drawing for a world that brings none."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cmdp_core.envs.drawing import Drawing
from cmdp_core.mdp.model import MDP

MOST_NODES = 36
_TRIES = 12


def lay_out(mdps: Sequence[MDP]) -> Drawing:
    """Lay out the states of some contexts' MDPs on a grid, with likely transitions kept short.

    The grid leaves room for names. More states than `MOST_NODES` become the tiles of a heatmap.
    """
    from scipy.optimize import quadratic_assignment

    horizon, n_states, _ = mdps[0].shape
    columns = math.ceil(math.sqrt(n_states * (0.75 if n_states <= MOST_NODES else 1)))
    rows = -(-n_states // columns)
    grid = Drawing.grid(rows, columns)
    if n_states > MOST_NODES:
        return replace(grid, x=grid.x[:n_states], y=grid.y[:n_states], automatic=True)

    links = np.zeros((rows * columns, rows * columns))
    for mdp, step in ((mdp, step) for mdp in mdps for step in {0, horizon // 2}):
        links[:n_states, :n_states] += mdp.rows(step, np.arange(n_states)).max(axis=1)
    np.fill_diagonal(links, 0)
    points = np.stack([grid.x, grid.y], axis=1)
    distances = ((points[:, None] - points) ** 2).sum(axis=-1)
    options = {"rng": np.random.default_rng(0), "P0": "randomized"}
    tries = (
        quadratic_assignment(links + links.T, distances, options=options) for _ in range(_TRIES)
    )
    # The states' own order wins a tie, so that a grid comes back as it was, and not mirrored.
    orders = [np.arange(len(points)), *(found.col_ind for found in tries)]
    lengths = [(links * distances[np.ix_(order, order)]).sum() for order in orders]
    x, y = points[orders[np.argmin(np.round(lengths, 9))][:n_states]].T
    # Each state's three likeliest transitions; all of them would be a tangle.
    likeliest = np.argsort(-links[:n_states], axis=1)[:, :3]
    pairs = {
        (min(a, b), max(a, b))
        for a, row in enumerate(likeliest.tolist())
        for b in row
        if links[a, b]
    }
    start = mdps[0].start_state
    x = x.max() - x if x[start] > x.max() / 2 else x  # the start on the left
    return Drawing(x, y, sorted(pairs), radius=0.19, automatic=True)
