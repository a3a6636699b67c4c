"""A small network of scikit-learn for each state and action, with one hidden layer."""

from typing import Any

from cmdp_core.common.params import Params, param
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.size import Size
from cmdp_core.oracles.estimators import Estimators, Inputs, quietly
from cmdp_core.oracles.history import History
from cmdp_core.oracles.linear import resolution_param


class NeuralParams(Params):
    hidden: int = param(16, "Hidden units", "Of each network's one hidden layer.", low=1, high=256)
    resolution: int = resolution_param(
        "The bonuses take the network for as large as the linear class of this resolution, and "
        "Model I takes that class's features."
    )


class Neural(Estimators):
    """The oracle `neural`, which trains scikit-learn's networks on the context.

    Choose it with `oracle="neural"`. `hidden` is the number of units in each network, and the
    bonuses take it for as large as the linear class of the given `resolution`.
    """

    name = "neural"
    title = "neural network"
    summary = "It trains a small network on the context, for each state and action."
    Params = NeuralParams
    family, merges = name, True

    def estimators(self) -> tuple[Any, Any]:
        from sklearn.neural_network import MLPClassifier, MLPRegressor

        layer = (self.params.hidden,)
        # Next states are noisy, so their network is held back more.
        return (
            MLPClassifier(hidden_layer_sizes=layer, solver="lbfgs", alpha=3.0, max_iter=15),
            MLPRegressor(hidden_layer_sizes=layer, solver="lbfgs", alpha=0.01, max_iter=150),
        )

    def fit(self, history: History) -> Any:
        from threadpoolctl import threadpool_limits

        with quietly(), threadpool_limits(1):  # on small matrices, more threads only spin
            return super().fit(history)

    def inputs(self) -> Inputs:
        return super().inputs() if self.prior.size.kind == "labels" else self.prior.scaled

    @classmethod
    def basis(cls, size: Size, params: Any) -> Basis:
        return Basis.of(size, params.resolution)
