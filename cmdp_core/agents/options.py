"""The parameters that the three algorithms share."""

from typing import Any

from cmdp_core.common.params import param

BONUSES = ("reward_bonus", "dynamics_bonus")
LARGEST_MULTIPLIER = 1_000


def bonus_param(which: str, default: float, symbol: str) -> Any:
    """Declare a multiplier on one of a paper's bonus coefficients."""
    return param(
        default,
        f"{which.capitalize()} bonus",
        f"Multiplies the paper's {which} coefficient, inside the min. 1 is the paper, 0 is none.",
        symbol=symbol,
        low=0,
        high=LARGEST_MULTIPLIER,
        unit="× paper",
        log=True,
    )


def bonus_rule_param() -> Any:
    """Declare whether the multipliers are fixed, or follow the data."""
    text = (
        "With 'data', both multipliers are rescaled in each epoch to the noise and spread of the "
        "rewards seen. No theorem covers that. Choosing a multiplier makes it 'fixed'."
    )
    return param("fixed", "Size of the bonus", text)


def delta_param() -> Any:
    """Declare the confidence parameter δ."""
    text = "The guarantees may fail with about this probability."
    return param(0.05, "Failure probability", text, symbol="δ", low=1e-12, high=0.999, log=True)


def ridge_param(default: float) -> Any:
    """Declare Deng's γ₁, the ridge of Σ."""
    text = (
        "Acts like λ = γ·d·log(2tH/δ) tries that were never made: the more there are, the less a "
        "real one changes, so the bonus fades slowly. The paper's preset uses 1."
    )
    return param(default, "Ridge", text, symbol="γ", low=1e-9, high=1_000, log=True)


def reward_ridge_param() -> Any:
    """Declare Deng's γ₂, the ridge of Λ."""
    text = "The same for the reward bonus and the reward's regression alone. It is ξ in place of λ."
    return param("same", "Reward ridge", text, symbol="γ₂", low=1e-9, high=1_000, log=True)


def rounded(value: float) -> float:
    """Round a default to two digits, within the range of every parameter that has one."""
    return float(f"{min(max(value, 1e-9), LARGEST_MULTIPLIER):.2g}")
