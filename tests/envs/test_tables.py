"""Users' tables, as people save them, and Gymnasium's environments."""

import io
from contextlib import suppress

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmdp_core import InputError, check_env, load_env, make_env, run
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.reader import read_table
from cmdp_core.envs.importers.writer import to_csv
from tests.helpers import ALGORITHMS, HEADER, best_value

ROWS = [
    ["été", "007", "go", "007", "0.75", "0"],
    ["été", "007", "go", "NA", "0.25", "1"],
    ["été", "007", "rest", "007", "1", "0.125"],
    ["été", "NA", "go", "end", "1", "0.5"],
    ["été", "NA", "rest", "NA", "1", "0"],
]
CLEAN = "\n".join([HEADER, *map(",".join, ROWS)]) + "\n"


def load(text, **parameters):
    return TableEnv(read_table(text if isinstance(text, bytes) else text.encode()), **parameters)


def workbook(rows, notes_first=False):
    book = openpyxl.Workbook()
    if notes_first:
        book.active.append(["Read me"])
    sheet = book.create_sheet() if notes_first else book.active
    for row in rows:
        sheet.append(row)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def test_a_clean_table(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN, "utf-8")
    env = load_env(tmp_path / "t.csv", horizon=2, rescale=False)
    assert (env.states, env.actions) == (("007", "NA", "end"), ("go", "rest"))
    assert (env.context_labels, env.start_state) == (("été",), 0)
    np.testing.assert_array_equal(env.mdp(0).rewards[0], [[0.25, 0.125], [0.5, 0], [0, 0]])
    np.testing.assert_array_equal(
        env.mdp(0).transitions[0, :, 0], [[0.75, 0.25, 0], *[[0, 0, 1]] * 2]
    )
    assert env.mdp(0).solve().value == 0.25 + 0.75 * 0.25 + 0.25 * 0.5
    assert env.notices == ("Terminal, because no row starts there: 'end'.",)
    check_env(env)
    for agent in ALGORITHMS:
        assert (run(env, agent, 20).regret >= 0).all()


NUMERIC = [[*row[:4], float(row[4]), float(row[5])] for row in ROWS]
SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("0.75", '"0,75"'),
    "tabs": CLEAN.replace(",", "\t"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "My model; v2, final\n\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,\n"),
    "header": CLEAN.replace(HEADER, " Context ,STATE,Action,Next State,Probability , reward"),
    "order": "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.split()),
    "spaces": CLEAN.replace(",", " , "),
    "fractions": CLEAN.replace("0.75", "3/4").replace("0.25", "25%").replace("0.125", "12.5 %"),
    "wide digits": CLEAN.replace("0.75", "０．７５").replace("0.25", "¼"),
    "repeated rows": CLEAN.replace("0.75,0", "0.5,0\nété,007,go,007,0.25,0"),
    "decomposed accents": CLEAN.replace("é", "e\u0301", 2),
    "empty optional column": CLEAN.replace("reward", "reward,step"),
    "xlsx": workbook([["Title"], [], HEADER.split(","), *NUMERIC]),
    "xlsx, second sheet": workbook([HEADER.split(","), *ROWS], notes_first=True),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_file_equals_the_clean_one(form):
    assert load(SAVED[form]).table.digest == load(CLEAN).table.digest


def three(*probabilities):
    return "\n".join(
        [HEADER, *(f"c,s,a,{to},{p},0" for to, p in zip("stu", probabilities, strict=True))]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (three(0.45, 0.9, 0.45), "Row 2: .*context 'c', state 's', action 'a' sum to 1.8"),
        (three(0.5, 0.47, 0), "sum to 0.97"),
        (three(0.5, "NaN", 0.5), "Row 3: probability 'NaN' is not a number"),
        (three(0.6, 0.5, -0.1), "Row 4: probability '-0.1' is negative"),
        (three(0.5, "", 0.5), "Row 3: probability is empty"),
        (three(0.5, "1/0", 0.5), "Row 3: probability '1/0'"),
        (three(0.5, "03-Jan", 0.5), "is a date"),
        (three("0,5", 0.5, 0).replace(",0\n", ",1\n"), "Row 2 has more cells"),
        (CLEAN.replace("0.125", "inf"), "Row 4: reward 'inf'"),
        (CLEAN + "hiver,007,go,NA,1,0\nhiver,007,rest,NA,1,0", "No action .* 'hiver', state 'NA'"),
        (CLEAN.replace("007,go,NA", "007,Go,NA"), "'go' and 'Go' count as different labels"),
        (CLEAN.replace(",end,", ",,"), "Row 5: next_state is empty"),
        (CLEAN.replace("reward", "prize"), "lacks the column 'reward'"),
        (CLEAN.replace("reward", "reward,Reward"), "'reward' appears twice"),
        (f'{HEADER}\nc,s,a,s,1,"1,500"', "could be 1.500 or 1500"),
        (f"{HEADER},step\nc,s,a,s,1,0,1\nc,s,a,s,1,0,3", "Row 3: step '3' comes where step 2"),
        (f"{HEADER},context_probability\nc,s,a,s,1,0,0.7\nd,s,a,s,1,0,0.7", "sum to 1.4"),
        (f"{HEADER},context_probability\nc,s,a,s,1,0,1\nc,s,b,s,1,0,0.5", "Row 3: .* differs"),
        (f"{HEADER},context_probability\nc,s,a,s,1,0,1\nd,s,a,s,1,0,", "Row 3: .* is missing"),
        (f'{HEADER},note\nc,s,a,s,1,0,"best\nd,s,a,s,1,0,', "Row 2: .* quote left open"),
        (f"{HEADER},horizon\nc,s,a,s,1,0,\nc,s,b,s,1,0,2.5", "Row 3: horizon '2.5' is not a whole"),
        (HEADER, "no rows"),
        ("", "No header"),
        (b"PK\x03\x04broken", "not a readable xlsx"),
        (b"\xd0\xcf\x11\xe0", "Save it as xlsx"),
    ],
    ids=lambda value: value[-25:] if isinstance(value, str) else "",
)
def test_a_wrong_table_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_limits_and_missing_files(tmp_path):
    with pytest.raises(InputError, match="more than 500,000 rows"):
        load(HEADER + "\nc,s,a,s,1,0" * 600_000)
    with pytest.raises(InputError, match="larger than the limit"):
        load(b"x" * (31 * 2**20))
    with pytest.raises(InputError, match="Cannot read"):
        load_env(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("probabilities", "notice"),
    [((0.33,) * 3, True), ((0.34,) * 3, True), ((0.1, 0.2, 0.7000000000000002), False)],
)
def test_a_sum_near_one_is_normalised(probabilities, notice):
    env = load(three(*probabilities))
    np.testing.assert_allclose(
        env.mdp(0).transitions[0, 0, 0], np.divide(probabilities, sum(probabilities))
    )
    assert any("Normalised" in text for text in env.notices) == notice


@pytest.mark.parametrize("column", ["context_probability", "start_probability"])
def test_other_probabilities_are_normalised_with_a_notice_too(column):
    env = load(f"{HEADER},{column}\nc,s,a,s,1,0,0.99")
    assert column in env.notices[0] and "sum to 0.99. Normalised" in env.notices[0]


@pytest.mark.parametrize(
    ("cell", "other", "value"),
    [("1.500", "0,5", 1500), ("1,500", "0,5", 1.5), ("1.500", "0", 1.5), ("1.234,5", "0", 1234.5)],
)
def test_thousands_follow_the_files_decimal_mark(cell, other, value):
    env = load(f"{HEADER.replace(',', ';')}\nc;s;a;s;1;{cell}\nc;s;b;s;1;{other}", horizon=1)
    assert env.original_value(env.mdp(0).solve().value) == pytest.approx(value)


@pytest.mark.parametrize(
    ("data", "rewards"),
    [
        (f"{HEADER}\nc,s,a,s,1,1.500\nc,s,b,s,1,2.000.000".replace(",", ";"), [1500, 2e6]),
        (f'{HEADER}\nc,s,a,s,1,1.125\nc,s,b,s,1,"0,5"', [1.125, 0.5]),
        (workbook([HEADER.split(","), ["c", "s", "a", "s", "1,0", 1.125]]), [1.125]),
    ],
    ids=["grouped", "comma-separated", "workbook"],
)
def test_a_dot_groups_thousands_only_where_the_file_shows_that(data, rewards):
    env = load(data, horizon=1)
    assert env.original_value(env.mdp(0).rewards[0, 0]) == pytest.approx(rewards)


def test_rescaling_keeps_terminal_states_free():
    env = load(f"{HEADER}\nc,s,wait,s,1,−1\nc,s,go,end,1,-3", horizon=10)
    assert env.original_value(env.mdp(0).solve().value) == pytest.approx(-3)
    assert any("rescaled" in text for text in env.notices)


def test_steps_candidates_and_context_probabilities():
    text = f"{HEADER},step,candidate\nc,s,a,t,1,0.1,1,other\nc,t,a,t,1,0.2,2,other\n"
    text += "c,s,a,t,1,0.3,1,truth\nc,t,a,t,1,0.4,2,truth"
    env = load(text)  # a state needs no rows at a step where it cannot be reached
    assert (env.horizon, env.prior.n_candidates) == (2, 2)
    assert best_value(env) == pytest.approx(0.7)
    assert load(text, realizable=False, rescale=False).prior.rewards(0)[:, 0, 0, 0].tolist() == [
        0.1
    ]
    assert best_value(load(text, horizon=1)) == pytest.approx(0.3)
    with pytest.raises(InputError, match="the table has 2 steps"):
        load(text, horizon=3)
    weighted = load(f"{HEADER},context probability\nc,s,a,s,1,0,25%\nd,s,a,s,1,0,3/4")
    assert weighted.context_probabilities.tolist() == [0.25, 0.75]


@pytest.mark.parametrize("with_class", [False, True])
@pytest.mark.parametrize(
    "name", ["riverswim", "lock", "recommender", "traffic", "continuum", "random", "frozenlake"]
)
def test_a_built_in_loads_back_equal(name, with_class):
    sizes = {"states": 12} if name == "continuum" else {}
    env = make_env(name, contexts=3, skew=1, candidates=3, horizon=4, **sizes)
    back = load(to_csv(env, with_class), horizon=4)
    assert (back.states, back.actions) == (env.states, env.actions)
    assert back.context_labels == env.context_labels
    np.testing.assert_allclose(back.context_probabilities, env.context_probabilities)
    for c in env.contexts:
        np.testing.assert_allclose(back.mdp(c).transitions, env.mdp(c).transitions, atol=1e-14)
        np.testing.assert_allclose(back.mdp(c).rewards, env.mdp(c).rewards, atol=1e-14)
        if with_class:
            np.testing.assert_allclose(back.prior.dynamics(c), env.prior.dynamics(c), atol=1e-14)
            np.testing.assert_allclose(back.prior.rewards(c), env.prior.rewards(c), atol=1e-14)


def test_labels_that_look_like_formulas_are_saved_as_text_and_come_back():
    env = load(f"{HEADER}\n=1+1,@s,-a,@s,1,1")
    assert to_csv(env).split()[1].startswith("'=1+1,'@s,'-a,'@s")
    assert load(to_csv(env)).table.digest == env.table.digest


CELLS = st.sampled_from(["a", "b", "", "0", "1", "2", "0.5", "-1", "1e99", "1e-320", '"', "nan"])


@given(st.binary(max_size=200) | st.text(max_size=80).map(lambda t: f"{HEADER}\n{t}".encode()))
def test_any_bytes_give_a_table_or_our_error(data):
    with suppress(InputError):
        check_env(load(data, horizon=1))


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 8), CELLS), max_size=3), st.booleans())
def test_any_edit_gives_a_valid_table_or_our_error(edits, xlsx):
    rows = [[*HEADER.split(","), "step", "candidate", "context_probability"]]
    rows += [[*row, "", "", ""] for row in ROWS]
    for row, column, cell in edits:
        rows[row][column] = cell
    try:
        env = load(workbook(rows) if xlsx else "\n".join(map(",".join, rows)))
    except InputError:
        return
    check_env(env)


@given(st.integers(0, 4000), st.binary(min_size=1, max_size=8))
def test_a_damaged_workbook_gives_a_table_or_our_error(at, noise):
    data = SAVED["xlsx"]
    with suppress(InputError):
        assert load(data[:at] + noise + data[at + len(noise) :]).n_states == 3
