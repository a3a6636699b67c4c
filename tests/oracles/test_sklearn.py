"""scikit-learn's estimators as oracles."""

import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sklearn
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_info

from cmdp_core import (
    InputError,
    Simulation,
    check_oracle,
    from_arrays,
    from_sklearn,
    make_env,
    run,
    run_experiment,
)
from cmdp_core.experiments.files import from_mapping
from cmdp_core.experiments.plugins import load_plugin
from cmdp_core.experiments.shipping import pack
from cmdp_core.experiments.workers import run_packed
from cmdp_core.oracles.registry import ORACLES
from tests.oracles.test_linear import history_of

PAIRS = {
    "linear": (LogisticRegression(max_iter=2), Ridge()),
    "pipelines with a seed to set": (
        make_pipeline(StandardScaler(), RandomForestClassifier(2)),
        make_pipeline(PolynomialFeatures(), RandomForestRegressor(2)),
    ),
    "refusing few samples": (KNeighborsClassifier(), KNeighborsRegressor()),
    "rewards alone": (None, Ridge()),
}


@pytest.mark.parametrize("pair", PAIRS)
def test_any_pair_is_repeatable_and_quiet(pair):
    with warnings.catch_warnings(action="error"):
        check_oracle(from_sklearn(*PAIRS[pair]), make_env("fishing", horizon=3), growth=3)
    assert not hasattr(PAIRS[pair][1], "n_features_in_")  # only clones were fitted


@pytest.mark.parametrize("contexts", ["grid", "continuous"])
def test_a_pair_is_fitted_to_its_own_samples(contexts):
    env = make_env("fishing", pattern="line", contexts=contexts)
    rows, context = history_of(env, 200), env.contexts[40]
    model = from_sklearn(LogisticRegression(), Ridge())(env.prior).fit(rows).mdp(context)
    x = [env.prior.vector(context)]
    out = rows[(rows.states == 0) & (rows.actions == 1)]
    chance = LogisticRegression().fit(out.contexts, out.next_states == 0).predict_proba(x)[0, 0]
    assert model.transitions[0, 0, 1, 1] == pytest.approx(
        (len(out) * chance + 0.5) / (len(out) + 1)
    )
    caught = rows[(rows.states == 2) & (rows.actions == 1)]
    expected = Ridge().fit(caught.contexts, caught.rewards).predict(x).clip(0, 1)
    assert model.rewards[0, [2, 4], [1, 2]] == pytest.approx([*expected, 0.3])


def test_it_works_per_step_and_with_bare_labels():
    sim = Simulation(make_env("lock", horizon=2), "linear-ii", 20, oracle="neural", growth=4)
    model = [sim.step() for _ in range(20)][-1].plan.model
    np.testing.assert_allclose(model.transitions.sum(axis=-1), 1)
    assert model.rewards[0, 0].max() == 0 < model.rewards[1].max()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs a classifier"),
        ({"dynamics": SVC()}, "with predict_proba"),
        ({"dynamics": LogisticRegression}, r"such as LogisticRegression\(\)"),
        ({"rewards": LogisticRegression()}, "give a regressor"),
    ],
)
def test_a_wrong_estimator_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        from_sklearn(**arguments)


def test_an_estimators_own_error_is_not_swallowed():
    with pytest.raises(InputError, match=r"'sklearn' failed in fit: .*'C' parameter"):
        run(
            make_env("fishing"), "epsilon-greedy", 20, oracle=from_sklearn(LogisticRegression(C=-1))
        )


def test_a_plug_in_can_name_one(tmp_path, registries):
    (tmp_path / "p.py").write_text(
        "from sklearn.linear_model import Ridge\nfrom cmdp_core import from_sklearn\n"
        "mine = from_sklearn(rewards=Ridge(), name='ridge')"
    )
    assert load_plugin(tmp_path / "p.py") == ["ridge"]
    assert isinstance(ORACLES["ridge"].regressor, Ridge)


def test_the_network_draws_the_circle():
    assert run(make_env("fishing"), "uc3rl", oracle="neural").regret.sum() <= 150


def test_scikit_learn_is_imported_only_when_needed():
    code = (
        "import sys, cmdp_core as c; c.from_sklearn; c.run(c.make_env('fishing'), 'uc3rl', 3);"
        "print('sklearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


class Strict(DummyClassifier):
    """Like XGBoost it wants labels from 0, and like LightGBM it has an error of its own."""

    def fit(self, X, y):
        if len(y) < 4:
            raise RuntimeError("too few samples")
        assert sorted(set(y)) == list(range(len(set(y))))
        return super().fit(X, y)


def test_labels_count_from_0_and_any_error_on_few_samples_leaves_the_average():
    env = make_env("riverswim", horizon=4)
    sims = [
        Simulation(env, "epsilon-greedy", 60, epsilon=1, decay=0, oracle=from_sklearn(model))
        for model in (Strict(), DummyClassifier())
    ]
    for _ in range(60):
        strict, plain = (sim.step().plan.model.transitions for sim in sims)
    assert sims[0].agent.oracle.fit(sims[0].agent.oracle.history).transition_fits
    np.testing.assert_allclose(strict, plain)


def test_an_estimator_that_refuses_many_samples_is_quoted():
    class TwoOutcomes(DummyClassifier):
        def fit(self, X, y):
            if len(set(y)) > 2:
                raise ValueError("two classes at most")
            return super().fit(X, y)

    moves = np.tile([0.5, 0.48, 0.02], (3, 1, 1))
    env = from_arrays(moves, np.eye(3)[:, :1], horizon=4)
    with pytest.warns(UserWarning, match="TwoOutcomes says: two classes at most"):
        run(env, "greedy", 80, oracle=from_sklearn(TwoOutcomes()))


def test_an_estimator_that_refuses_everything_fails_the_check():
    class Never(DummyClassifier):
        def fit(self, X, y):
            raise ValueError("not today")

    with warnings.catch_warnings(action="ignore"), pytest.raises(InputError, match="not today"):
        check_oracle(from_sklearn(Never()))


def test_a_splitter_inside_an_estimator_is_seeded():
    oracle = from_sklearn(rewards=RidgeCV([0.01, 1], cv=KFold(2, shuffle=True)))
    made = oracle(make_env("riverswim").prior, seed=7)
    assert made._seeded(oracle.regressor).cv.random_state == 7
    assert oracle.regressor.cv.random_state is None


def test_a_pipeline_with_own_steps_resumes_travels_and_is_caught_when_edited(tmp_path):
    def config(power):
        step = FunctionTransformer(lambda x: x * power)
        oracle = from_sklearn(rewards=make_pipeline(step, Ridge(0.01)))
        agents = [{"name": "epsilon-greedy", "oracle": oracle, "growth": 3}]
        agents[0] |= {"epsilon": 1, "decay": 0.1}
        return {
            "env": {"name": "fishing", "pattern": "line"},
            "agents": agents,
            "episodes": 90,
            "seeds": 1,
        }

    first = run_experiment(config(1), tmp_path)
    assert first.config["written_by"]["scikit-learn"] == sklearn.__version__
    assert run_experiment(config(1), tmp_path).records == first.records
    with pytest.raises(InputError, match="another experiment"):
        run_experiment(config(0), tmp_path)
    ((shipped, _),) = run_packed(pack(from_mapping(config(1)).tasks))
    assert shipped.regret == first.records[0].regret


def test_runs_in_threads_leave_the_process_as_it_was():
    env, before = make_env("riverswim", horizon=4), (list(warnings.filters), threadpool_info())
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda seed: run(env, "uc3rl", 12, seed, oracle="neural"), range(4)))
    assert (warnings.filters, threadpool_info()) == before


def test_estimators_that_differ_late_in_a_long_list_are_different_experiments():
    from sklearn.linear_model import RidgeCV

    digests = [
        from_sklearn(rewards=RidgeCV(alphas=[*range(1, 40), last])).digest for last in (50, 51, 51)
    ]
    assert digests[0] != digests[1] == digests[2]
