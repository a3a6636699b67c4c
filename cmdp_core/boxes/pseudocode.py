"""The three algorithms' boxes in our words, with the line numbers of the papers."""

from typing import NamedTuple


class Line(NamedTuple):
    """One line of a box. A line that only spells out the one above it has no `number`."""

    name: str  # in links and in steps
    number: str
    indent: int
    text: str
    formula: str = ""


class Box(NamedTuple):
    """An algorithm's pseudocode, with the line at which the page opens."""

    source: str
    lines: tuple[Line, ...]
    opening: str
    key: str = ""  # to its symbols


UC3RL_BOX = Box(
    "Algorithm 1 of Levy et al. (2022)",
    (
        Line("1", "1", 0, "Set the bonus coefficients βᵣ and βₚ."),
        Line("2", "2", 0, "For each episode t = 1, …, T:"),
        Line("3", "3", 1, "Fit the rewards f̂ₜ by least squares."),
        Line("4", "4", 1, "Fit the transitions P̂ₜ by log loss."),
        Line("5", "5", 1, "Observe the context c."),
        Line("6", "6", 1, "Replay each round k = 1, …, t in c:"),
        Line("7", "7", 2, "Add bonuses that fall with the counts n.", "r̂ₖ = f̂ₖ + bᵣ(n) + bₚ(n)"),
        Line("8", "8", 2, "Form the optimistic MDP (P̂ₖ, r̂ₖ)."),
        Line("9", "9", 2, "Plan in it, which gives the policy πₖ."),
        Line("9a", "", 3, "For h = H, …, 1:", "Qₕ = r̂ₖ + P̂ₖVₕ₊₁,  Vₕ = max Qₕ"),
        Line("9b", "", 3, "Add its occupancy to the counts.", "n ← n + q(πₖ, P̂ₖ)"),
        Line("10", "10", 1, "Play πₜ, and store the trajectory."),
    ),
    opening="7",
    key="A hat marks an estimate. Q is the value of an action, and V that of a state. The "
    "occupancy q is the probability of each state and action at each step.",
)

_CAPPED_BACKUP = "Qₕ = min{3H, r̂ + P̂Vₕ₊₁},  Vₕ = max Qₕ"
_LINEAR_KEY = (
    "A hat marks an estimate. φ and ψ are known features, μ and η unknown weights. Σ sums the "
    "features of all samples."
)

MODEL_I_BOX = Box(
    "Algorithm 1 of Deng et al. (2024)",
    (
        Line("1", "1", 0, "For each episode n = 1, …, N:"),
        Line("2", "2", 1, "Observe the context w."),
        Line("3", "3–4", 1, "If n = 1, take the uniform policy."),
        Line("6", "5–6", 1, "Otherwise, for each step h = 1, …, H:"),
        Line("7", "7–8", 2, "Estimate the rewards f̂."),
        Line("9", "9–10", 2, "Fit μ̂, and so the transitions.", "P̂ = ⟨φ(s, a, w), μ̂(s′)⟩"),
        Line("11", "11–12", 2, "Add bonuses for new features.", "r̂ = f̂ + β‖ψ‖ + α‖φ‖"),
        Line("14", "14", 1, "Form the optimistic MDP (P̂, r̂)."),
        Line("15", "15–16", 1, "Plan in it, which gives the policy π."),
        Line("15a", "", 2, "For h = H, …, 1:", _CAPPED_BACKUP),
        Line("18", "18–19", 1, "Play π for one trajectory."),
        Line("20", "20–21", 1, "Store the sample of each step h.", "Σ ← Σ + φφᵀ"),
    ),
    opening="11",
    key=_LINEAR_KEY,
)

MODEL_II_BOX = Box(
    "Algorithm 2 of Deng et al. (2024)",
    (
        Line("1", "1", 0, "For each episode n = 1, …, N:"),
        Line("2", "2", 1, "Observe the context w."),
        Line("3", "3–4", 1, "If n = 1, take the uniform policy."),
        Line("6", "5–6", 1, "Otherwise, for each step h = 1, …, H:"),
        Line("7", "7", 2, "Fit the weights η̂, and so the rewards f̂."),
        Line("8", "8", 2, "Form the transitions.", "P̂ = ⟨φ(s, a), μ̂(s′, w)⟩"),
        Line("9", "9–10", 2, "Add bonuses for new features.", "r̂ = f̂ + β‖ψ‖² + α‖φ‖²"),
        Line("12", "12", 1, "Form the optimistic MDP (P̂, r̂)."),
        Line("13", "13", 1, "Plan in it, which gives the policy π."),
        Line("13a", "", 2, "For h = H, …, 1:", _CAPPED_BACKUP),
        Line("15", "15", 1, "For each step h = 1, …, H, start anew:"),
        Line("16", "16", 2, "Roll in: follow π up to step h."),
        Line("17", "17–18", 2, "Take one uniformly random action."),
        Line("19", "19", 2, "Store only that last sample.", "Σ ← Σ + φφᵀ"),
    ),
    opening="17",
    key=_LINEAR_KEY,
)
