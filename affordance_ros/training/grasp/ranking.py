"""How well scores tell the grasps that lift from those that do not."""

from scipy.stats import mannwhitneyu

from affordance_ros.types.basic import Array


def auc(scores: Array, succeeded: Array) -> float:
    """How often a success has a higher score than a failure. Chance is 0.5."""
    good, bad = scores[succeeded], scores[~succeeded]
    return float(mannwhitneyu(good, bad).statistic / (len(good) * len(bad)))
