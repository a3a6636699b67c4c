"""Parameters, decoding and weighing."""

from collections import deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import model_validator

from cmdp_core import InputError, Params, param
from cmdp_core.common.cache import weigh
from cmdp_core.common.text import decode
from tests.helpers import HEADER


class Slotted:
    __slots__ = ("table",)

    def __init__(self, table):
        self.table = table


@pytest.mark.parametrize(
    "hold",
    [Slotted, lambda a: deque([a]), lambda a: {Slotted(a)}, lambda a: {Slotted(a): 1}],
    ids=["slots", "deque", "set", "key"],
)
def test_weigh_looks_into_any_container(hold):
    assert 80_000 < weigh(hold(np.zeros(10_000))) < 82_000


def test_a_subclass_can_validate_as_pydantic_does():
    class Range(Params):
        low: int = param(0, low=0)
        high: int = param(1)

        @model_validator(mode="after")
        def ordered(self):
            if self.low > self.high:
                raise ValueError("low is above high")
            return self

    assert Range.parse({"low": "1"}, "range").low == 1
    with pytest.raises(InputError, match="low is above high"):
        Range.parse({"low": 2}, "range")
    with pytest.raises(InputError, match="low = -1 is not allowed"):
        Range.parse({"low": -1}, "range")


WESTERN = ["été", "über", "€5", "½", "°C", "µ", "“q”", "–", "Ñ", "ß", "Œuf", "×", "x"]
OTHER = ["港", "привет", "😀", "αβ", "UC³RL", "שלום", "→"]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@given(data=st.data())
def test_text_comes_back_from_every_usual_encoding(encoding, data):
    words = st.sampled_from(WESTERN + OTHER * (encoding != "cp1252"))
    title, *labels = data.draw(st.lists(words, min_size=2, max_size=5))
    plain = "c,s,a,s,1,0\n" * data.draw(st.sampled_from([0, 3, 500]))
    text = f"{title}\n{HEADER}\n{plain}" + "".join(f"{label},s,a,s,1,0.5\n" for label in labels)
    assert decode(text.encode(encoding)) == text
