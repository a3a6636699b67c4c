"""The statements that a run can check, and our readings where a paper contradicts itself."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Statement:
    """An inequality from one of the papers, with the names of its `left` and `right` sides.

    A "sure" statement that fails is a bug. A "likely" one may fail in a share δ of runs.
    """

    title: str
    kind: Literal["sure", "likely"]
    latex: str
    meaning: str
    left: str
    right: str


_AVERAGE_GAP = (
    "The gap is the optimal value less the policy's, averaged over the contexts w. This is the "
    "paper's bound on its average, times T, with ζ = log(2HT|Ψ|/δ) and λ = min{λ₁, ξ₁}. It holds "
    "with probability 1 − 3δ/2."
)
NOTATION = (
    "T is the number of episodes, H the horizon (steps in an episode), and V a policy's value: its "
    "expected total reward. P is the true transition probabilities, and r or f the true reward. A "
    "hat marks an estimate, and a star the optimum. q is an occupancy: the probability of a state "
    "and action at a step. b is a bonus, and d the number of features."
)
ORDERS = (
    "Every theorem here needs contexts that are drawn independently. None covers a drift, a "
    "hostile order or a given sequence."
)
LOWER_BOUND = (
    r"**A lower bound.** For a class $G$ with $|G|>|S|$, some world makes any learner lose "
    r"$\Omega\big(\sqrt{T\,H\,|S|\,A\,\log(|G|/|S|)/\log A}\big)$ (Levy and Mansour 2022). "
    r"Levy's Theorem 1 lies a factor $H^{2.5}$ above it. It is a worst case with no constant, so "
    "no run can check it."
)
STATEMENTS = {
    "change-of-measure": Statement(
        "Levy, Lemma 3: change of measure",
        "sure",
        r"V^\pi_{\hat P}\le 3\,V^\pi_{P}+9H^2\,\mathbb E_{P,\pi}\sum_h D_H^2(\hat P,P)",
        "Estimated transitions can overstate a value only as far as they are wrong, in Hellinger "
        "distance, along the true trajectories. It is checked with the estimated reward, without "
        "bonuses, in the context where it is tightest.",
        "value under the estimate",
        "its bound",
    ),
    "potential": Statement(
        "Levy, Lemma 9: contextual potential",
        "sure",
        r"\sum_{t\le T}\mathbb E_c\sum_{h,s,a}\frac{q_h(s,a\mid\pi_t,\hat P_t)}"
        r"{1+\sum_{i<t}q_h(s,a\mid\pi_i,\hat P_i)}\le 2\,|S|\,A\log(T+1)",
        "A policy can be new only so often: each visit raises the count that divides the next. "
        "The paper's bound has one more factor H, which the proof does not need.",
        "summed potential",
        "its bound",
    ),
    "reward-oracle": Statement(
        "Levy, Corollary 4: reward oracle",
        "likely",
        r"\mathbb E_c\sum_{i<t}\mathbb E_{\pi_i,P}\sum_h(\hat f_t-f_\star)^2"
        r"\le 68H\log(2T^3|\mathcal F|/\delta)",
        "The latest reward estimate is accurate under the occupancy of past policies.",
        "squared error along past policies",
        "its bound",
    ),
    "dynamics-oracle": Statement(
        "Levy, Corollary 5: dynamics oracle",
        "likely",
        r"\mathbb E_c\sum_{i<t}\mathbb E_{\pi_i,P}\sum_h D_H^2(P,\hat P_t)"
        r"\le 2H\log(TH|\mathcal P|/\delta)",
        "The latest transition estimate is accurate under the occupancy of past policies.",
        "Hellinger error along past policies",
        "its bound",
    ),
    "reward-value": Statement(
        "Levy, Lemma 6: value error from rewards",
        "sure",
        r"\mathbb E_c|V(r,\hat P)-V(\hat f,\hat P)|\le\mathbb E_cV(b_R,\hat P)"
        r"+\frac{3E_r+9H^2E_P+H}{2\beta_r}",
        "The reward bonus covers the error that estimated rewards cause in a value. "
        "E_r and E_P are the left sides of Corollaries 4 and 5. This and the similar statements "
        "below show the learner's policy or the optimal one, whichever is tighter.",
        "error of the value",
        "bonus + remainder",
    ),
    "dynamics-value": Statement(
        "Levy, Lemma 7: value error from dynamics",
        "sure",
        r"\mathbb E_c|V(r,P)-V(r,\hat P)|\le\mathbb E_cV(b_P,\hat P)"
        r"+\frac{78H^3E_P+H^2/2}{\beta_P}",
        "The dynamics bonus covers the error that estimated transitions cause in a value.",
        "error of the value",
        "bonus + remainder",
    ),
    "value": Statement(
        "Levy, Corollary 8: value error in all",
        "likely",
        r"\mathbb E_c|V(r,P)-V(\hat f,\hat P)|\le\mathbb E_cV(b_R+b_P,\hat P)+K",
        "This joins Lemmas 6 and 7, with the oracles' bounds put in. The slack K is the sum of "
        "the two last terms of Lemma 10.",
        "error of the value",
        "bonuses + slack",
    ),
    "optimism": Statement(
        "Levy, Lemma 10: optimism in expectation",
        "likely",
        r"\mathbb E_c V^*\le\mathbb E_c\hat V_t+\frac{157H^4}{\beta_P}\log\frac{3TH|\mathcal P|}"
        r"{\delta}+\frac{112H^3}{\beta_r}\log\frac{18T^4H|\mathcal F||\mathcal P|}{\delta^2}",
        "The optimistic value is high enough on average over contexts, up to a slack K. "
        "In a single context it may fall short.",
        "optimal value",
        "optimistic value + slack",
    ),
    "price": Statement(
        "Levy, Lemma 11: the price of optimism",
        "likely",
        r"\mathbb E_c\hat V_t\le\mathbb E_cV^{\pi_t}+(\beta_r+H\beta_P)\,\phi_t+K",
        "The optimistic value exceeds the true one only as far as the policy is new: φ is one "
        "episode's term of Lemma 9.",
        "optimistic value",
        "true value + price",
    ),
    "uc3rl": Statement(
        "Levy, Theorem 1: regret",
        "likely",
        r"\mathrm{Regret}_T\le 94H^3\sqrt{T\,|S|\,A\,\log(T+1)\,"
        r"\log(18T^4H|\mathcal F||\mathcal P|/\delta^2)}",
        "Shown as the paper's claim: its proof draws on both counterfactual forms.",
        "regret so far",
        "bound for the planned T",
    ),
    "model-i-value": Statement(
        "Deng, Lemma 4: Model I's dynamics bonus",
        "likely",
        r"|V(r,P)-V(r,\hat P)|\le\bar V(b_P,\hat P)",
        "In every single context, the bonus covers the error that estimated transitions cause "
        "in a value. V̄ caps each Q at H. Shown where it is tightest.",
        "error of the value",
        "value of the bonus",
    ),
    "reward-bonus": Statement(
        "Deng, Lemma 5: reward bonus",
        "sure",
        r"|\hat f_h-r_h|\le\min\{\beta_t\,\|\psi_h\|_{\Lambda_h^{-1}},\,1\}",
        "Ridge regression errs by no more than the reward bonus. Shown where it is tightest.",
        "reward error",
        "reward bonus there",
    ),
    "elliptical": Statement(
        "Deng, Lemma 24: elliptical potential",
        "sure",
        r"\sum_{t\le T}\|\phi_t\|^2_{M_{t-1}^{-1}}\le 2d\,\log\!\Big(1+\frac{T}{d\lambda_0}\Big)",
        "Features can point in new directions only so often. Checked on Model I's samples, or "
        "else Model II's, with λ₀ = max(1, λ₁), at the step where the sum is largest.",
        "summed squared norms",
        "its bound",
    ),
    "linear-i": Statement(
        "Deng, Theorem 1: Model I",
        "likely",
        r"\sum_{t\le T}\mathbb E_w[V^*-V^{\pi_t}]\le\Big(42H\sqrt{2d\lambda_T+4\zeta}"
        r"+6\sqrt{d\xi_T}\Big)H\sqrt{2dT\log\!\Big(1+\frac{T}{d\lambda}\Big)}",
        _AVERAGE_GAP,
        "summed gap so far",
        "bound for the planned T",
    ),
    "squared-norm": Statement(
        "Deng, Lemma 12: why the norm is squared",
        "likely",
        r"\mathrm{TV}(\hat P,P)\le\min\Big\{\frac\kappa2\|\phi\|^2_{\Sigma^{-1}},1\Big\}"
        r"+\frac{\lambda_td+2C^2z}\kappa",
        "Model II's φ ignores the context, so its norm cannot bound one context's error. Its "
        "square can, up to a remainder: z sums the squared errors of past samples in that "
        "context. Σ is the expected one, and κ = C√(dT/A). Shown where it is tightest.",
        "error of a transition",
        "its bound",
    ),
    "model-ii-value": Statement(
        "Deng, Lemma 13: Model II's dynamics bonus",
        "likely",
        r"\mathbb E_w|V(r,P)-V(r,\hat P)|\le\mathbb E_w\bar V(b_P,\hat P)"
        r"+H^2\,\frac{\lambda_td+2C^2\zeta}\kappa",
        "On average over contexts that remainder is small, so there the bonus covers the error.",
        "error of the value",
        "bonus + remainder",
    ),
    "linear-ii": Statement(
        "Deng, Theorem 2: Model II",
        "likely",
        r"\begin{aligned}\sum_{t\le T}\mathbb E_w[V^*-V^{\pi_t}]\le{}&912\,CH^2\sqrt{d^3AT}\,"
        r"\log\!\Big(1+\frac{T}{d\lambda}\Big)\\&+\frac{H^2}{C}\sqrt{\frac{AT}{d}}\,"
        r"\big(2\xi_Td+4\lambda_Td+9C^2\zeta\big)\end{aligned}",
        _AVERAGE_GAP,
        "summed gap so far",
        "bound for the planned T",
    ),
}

# (where, what the paper prints, what CMDP Lab does)
READINGS = (
    (
        "Levy, the version",
        "The authors have since replaced the paper by a version whose regret bound has a factor "
        "for the Eluder dimension of the class.",
        "We implement and check the first version, of November 2022.",
    ),
    (
        "Levy, counterfactual counts",
        "Algorithm 1 weighs each past policy by its own round's estimate. Eq. 1 and Lemmas 6–8, "
        "10 and 11 weigh it by the current estimate, yet Lemma 9 telescopes only for the former.",
        "Algorithm 1's form is 'past', the default; Eq. 1's is 'current'. This page starts on "
        "'current', so that Lemma 10 applies.",
    ),
    (
        "Levy, Lemma 3",
        "Section 4 and the appendix exchange the true and the estimated MDP.",
        "As in Section 4.",
    ),
    (
        "Levy, Lemma 9",
        "The bound is 2H|S||A|·log(T+1), although |S| already counts the states of all steps.",
        "The check uses the tighter bound, without H. |S| is S·H throughout.",
    ),
    (
        "Deng, Model I's α",
        "Section 4.1 closes the square root before the logarithm; Lemma 4 closes it after.",
        "As in Lemma 4.",
    ),
    (
        "Deng, Model II's β̃",
        "Section 5.1 defines α̃ twice and β̃ never.",
        "The second definition is β̃, as in Lemma 15.",
    ),
    (
        "Deng, the constant C",
        "Section 5.1 has p_max/p_min; Theorem 2 has its square root.",
        "The square root.",
    ),
    (
        "Deng, Assumption 3",
        "Every state must be likely at every step, but the first state is fixed.",
        "p_min and p_max are taken over steps 2 to H.",
    ),
    (
        "Deng, Model II's roll-ins",
        "The text follows the policy for h steps and then acts uniformly; Algorithm 2 makes the "
        "action of step h itself uniform.",
        "As in Algorithm 2: h − 1 steps of the policy.",
    ),
    (
        "Deng, Theorem 2",
        "Section 5.2 has δ² in its last logarithm; Appendix B.2 has δ.",
        "As in the appendix.",
    ),
)
