"""The Environments page shows the world's own numbers, under readable labels."""

import json
import re

import numpy as np
import pytest

from cmdp_core import make_env
from cmdp_core.charts import style, world
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_ui.server.world_view import NO_ARROWS, OPTIMAL, world_view


def test_the_sea_has_arrows_only_on_request_and_then_not_the_winds_too():
    plain, drawn = (
        world_view(EnvSpec.of("sailing"), 0, 0, a).picture for a in (NO_ARROWS, OPTIMAL)
    )
    assert "transitions" not in plain and plain["run"]["scene"]["signs"]
    assert drawn["transitions"]["arrows"] and not drawn["run"]["scene"]["signs"]


def test_the_values_of_a_grid_of_contexts_are_a_map():
    env = make_env("sailing", size=3, north_west=0.1)
    (cells,) = world.values_chart(env, 0).figure["data"]
    for context, (east, north) in enumerate(env.space.vectors.tolist()):
        shown = cells["z"][cells["y"].index(north)][cells["x"].index(east)]
        assert shown == pytest.approx(env.mdp(context).solve().value)


def test_other_contexts_go_by_their_whole_names():
    env = make_env("recommender")
    figure = world.values_chart(env, 0).figure
    assert figure["layout"]["yaxis"]["ticktext"] == list(env.context_labels)


def test_the_policy_table_names_the_optimal_actions():
    (cells,) = world.policy_chart(make_env("riverswim", states=3, horizon=4), 0).figure["data"]
    assert cells["y"] == ["bank", "river 1", "prize"]
    assert cells["text"][0] == ["→", "→", "←", "←"]
    assert cells["text"][2] == ["", "", "→", "→"]
    assert cells["meta"]["table"]["rows"][-1] == ["prize", 4, "right"]


@pytest.mark.parametrize("name", ["sailing", "traffic"])
def test_no_chart_takes_a_colour_of_the_picture(name):
    view = world_view(EnvSpec.of(name), 0, 0, NO_ARROWS)
    text = json.dumps([chart.figure for chart in (*view.charts, *view.candidates)])
    text = re.sub("#[0-9A-F]{6}", lambda colour: style.faint(colour[0], 1), text)
    taken = [style.faint(colour, 1).removesuffix("1)") for colour in (*style.OUTCOMES, style.BLUE)]
    assert not np.any([colour in text for colour in taken])
