"""The paper's map of pair tokens: t-SNE, coloured by object class and marked by role."""

from collections import Counter
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from affordance_ros.saving import save_file
from affordance_ros.training.interact.photos import GIBSONIAN, TELIC
from affordance_ros.types.basic import Array

FEWEST_POINTS = 4
MOST_POINTS = 3000
# The paper's classes come first, then the data's commonest.
PAPER_CLASSES = (
    *("apple", "bicycle", "bottle", "car", "chair"),
    *("cup", "dog", "horse", "knife", "umbrella"),
)
FEWEST_OF_A_CLASS = 5
ROLE_STYLES = ((GIBSONIAN, "Gibsonian", "o", "tab:blue"), (TELIC, "telic", "^", "tab:orange"))


def draw_token_map(tokens: Array, labels: Sequence[str], roles: Sequence[int], path: Path) -> None:
    step = len(tokens) // MOST_POINTS + 1
    names, kinds = np.array(labels[::step]), np.array(roles[::step])
    perplexity = min(30, (len(names) - 1) / 3)
    points = TSNE(perplexity=perplexity, random_state=0).fit_transform(tokens[::step])
    counts = Counter(names.tolist())
    shown = sorted(
        counts, key=lambda n: (n not in PAPER_CLASSES or counts[n] < FEWEST_OF_A_CLASS, -counts[n])
    )[:10]
    figure = Figure((13, 6), layout="constrained")
    by_role, by_class = figure.subplots(1, 2)
    by_class.scatter(*points[~np.isin(names, shown)].T, 8, "0.85", label="other")
    for role, title, marker, color in ROLE_STYLES:
        by_role.scatter(*points[kinds == role].T, 18, color, marker=marker, label=title)
        for index, name in enumerate(shown):
            legend = name if role == TELIC else None
            chosen = points[(kinds == role) & (names == name)]
            by_class.scatter(*chosen.T, 22, f"C{index}", marker=marker, label=legend)
    for axes, title in ((by_role, "true role"), (by_class, "object class")):
        axes.set(title=f"Pair tokens by {title} (t-SNE)", xticks=[], yticks=[])
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    figure.savefig(picture := BytesIO(), format="png", dpi=110)
    save_file(path, picture.getvalue())
