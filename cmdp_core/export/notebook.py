"""A world or a run inside a Jupyter notebook."""

import html
from dataclasses import dataclass, field

from cmdp_core.common.errors import InputError
from cmdp_core.envs.environment import Environment
from cmdp_core.export import pages
from cmdp_core.export.offline import fitted_page, player_data
from cmdp_core.export.variants import Variants
from cmdp_core.player.frame_buffer import OWN
from cmdp_core.player.survey import survey
from cmdp_core.runs.full_run import origin_of
from cmdp_core.runs.simulation import Simulation


@dataclass(frozen=True)
class Shown:
    """A page that needs no server, as `html`. A notebook shows it as a cell's last value."""

    title: str
    height: int
    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        size = f"width: 100%; height: {self.height}px; border: 0"
        title, page = html.escape(self.title), html.escape(self.html)
        return f'<iframe title="{title}" style="{size}" srcdoc="{page}"></iframe>'


def show(thing: object) -> Shown:
    """Show a world or a run in a notebook.

    Args:
        thing: An `Environment`, a `Simulation`, or the very table that `run` returned.

    Returns:
        The world's picture or the run's player, which a notebook displays as a cell's last value.
        Its `html` is a page that needs no server.

    Raises:
        InputError: If `thing` is none of these, or is a copy or a part of a run's table.
    """
    if isinstance(thing, Environment):
        title = thing.title or thing.name or type(thing).__name__
        body = (
            f'<p>{html.escape(" ".join([thing.story, *thing.notices]))}</p><div id="survey"></div>'
        )
        return Shown(title, 560, pages.page(title, body, {"survey": survey(thing, 0)}))
    spec = thing.spec if isinstance(thing, Simulation) else origin_of(thing)
    if spec is None:
        raise InputError(
            f"show cannot show a {type(thing).__name__}. Give it a world, a Simulation, or the "
            "very table that run returned."
        )
    title = f"{spec.env.build().title or spec.env.name}: {spec.agent.title}"
    data = player_data(Variants([], lambda _: [spec]), [OWN], lambda _: None)
    return Shown(title, 720, fitted_page(title, '<div id="player"></div>', data))
