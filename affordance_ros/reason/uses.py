"""Every use that applies to an object, from the posterior over its names."""

import numpy as np

from affordance_ros.knowledge.uses import all_uses
from affordance_ros.knowledge.vocabulary import Vocabulary, spoken
from affordance_ros.types.basic import Array
from affordance_ros.types.semantics import Affordance, Use

NAME_WORTH_GIVING = 0.1


class UseFinder:
    """A use is as likely as all the names that have it together."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._names, self._uses = tuple(vocabulary.objects), all_uses(vocabulary)
        self._has = np.array([np.isin(self._names, use.objects) for use in self._uses.values()])

    def __call__(self, names: Array, main: Affordance, threshold: float) -> tuple[Use, ...]:
        """Best first, and as yet not active."""
        uses = []
        for (label, entry), shares in zip(self._uses.items(), self._has * names, strict=True):
            score = min(float(shares.sum()), 1.0)
            is_main = label == main.label and entry.trait is None
            if is_main and main.score > score:
                uses.append(Use(label, main.score, False, entry.part, main.explanation))
            elif is_main or (score > 0 and score >= threshold):
                explanation = f"{likeliest(self._names, shares)} > {spoken(label)} {score:.2f}"
                uses.append(Use(label, score, False, entry.part, explanation))
        return tuple(sorted(uses, key=lambda use: -use.score))


def likeliest(names: tuple[str, ...], shares: Array) -> str:
    """Such as `mug 0.62 or cup 0.31`."""
    first, *others = np.argsort(-shares, kind="stable")[:3]
    chosen = [first, *(index for index in others if shares[index] >= NAME_WORTH_GIVING)]
    return " or ".join(f"{spoken(names[index])} {shares[index]:.2f}" for index in chosen)
