"""What the chapter's checks rule out, and what they allow for."""

from simfirst.checks import Routine

# The lesson runs each stage as a library regression, so those are a fair building block.
IV = Routine(
    "an instrumental-variables routine (such as `IV2SLS`)",
    *("linearmodels.iv.*", "linearmodels.system.*", "statsmodels.sandbox.regression.gmm.*"),
)
F_TEST = Routine(
    "a ready-made F test (`f_test`, `compare_f_test`, `wald_test`, `anova_lm`)",
    *("statsmodels.*.f_test", "statsmodels.*.compare_f_test"),
    *("statsmodels.*.wald_test", "statsmodels.*.anova_lm"),
)

FOUR_DECIMALS = 6e-5  # Always enough.
N_WORLDS = 300
N_SHOWN = 100  # Worlds that show what a wrong answer does, and decide nothing.
