"""What a learner reads uses the field's words."""

import re

import pytest

from cmdp_core.envs.registry import BUILT_IN_ENVIRONMENTS
from cmdp_core.theory.statements import STATEMENTS
from tests.conftest import ROOT

NOT_THE_FIELDS = re.compile(
    r"(?<!\.)\b(chances?|moves|a move|pa(?:ys?|id)|guess\w*|belie\w+|walks?|trusts?)\b",
    re.IGNORECASE,
)
FILES = [
    *sorted(ROOT.glob("cmdp_core/lessons/*.toml")),
    *sorted(ROOT.glob("cmdp_core/homework/files/*.*")),
    *(
        ROOT / name
        for name in ("examples/my_lesson.toml", "docs/glossary.md", "docs/environments.md")
    ),
]


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_lessons_homework_and_glossary(file):
    assert NOT_THE_FIELDS.findall(file.read_text("utf-8")) == []


def test_worlds_and_theory():
    texts = [f"{world.gist} {world.story} {world.decoys}" for world in BUILT_IN_ENVIRONMENTS]
    texts += map(repr, STATEMENTS.values())
    assert NOT_THE_FIELDS.findall(" ".join(texts)) == []
