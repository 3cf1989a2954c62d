"""Fitting a linear head that starts from the text encoder's answer and moves little from it."""

import numpy as np
from scipy.optimize import minimize

from affordance_ros.geometry.vectors import softmax
from affordance_ros.types.basic import Array

TEXT_SCALE = 120.0  # about SigLIP's own temperature
BIAS_FEATURE = 0.1
ITERATIONS = 40


def head_from_words(words: Array) -> Array:
    """The zero-shot head: (classes, 769), bias last."""
    return np.pad(TEXT_SCALE * words, ((0, 0), (0, 1))).astype(np.float32)


def fit_head(
    start: Array, embeddings: Array, labels: Array, covariance: Array, rivals: Array
) -> Array:
    """Logistic regression with a Gaussian prior round `start`.

    `covariance` (classes, classes) says how far rows may move, and which move together. Only the
    `rivals` take part in the softmax: a class without photographs must not be trained to lose.
    """
    mean = embeddings.mean(0)
    centred = np.pad(embeddings - mean, ((0, 0), (0, 1)), constant_values=BIAS_FEATURE)
    spreads, directions = np.linalg.eigh(covariance[np.ix_(rivals, rivals)])
    usable = spreads > 1e-6
    mix = covariance[:, rivals] @ directions[:, usable] / np.sqrt(spreads[usable])
    mix = mix.astype(np.float32)
    base = embeddings @ start[rivals, :-1].T + start[rivals, -1]
    truth = labels[:, None] == rivals
    weights = np.bincount(labels)[labels] ** -0.5  # rare classes count more, but not equally
    weights = (weights / weights.sum()).astype(np.float32)

    def loss(flat: Array) -> tuple[float, Array]:
        step = flat.reshape(mix.shape[1], -1).astype(np.float32)
        posterior = softmax(base + centred @ (mix[rivals] @ step).T)
        value = (step**2).sum() / 2 - weights @ np.log(posterior[truth] + 1e-30)
        slope = mix[rivals].T @ (((posterior - truth) * weights[:, None]).T @ centred) + step
        return float(value), slope.ravel().astype(np.float64)

    first = np.zeros(mix.shape[1] * centred.shape[1])
    best = minimize(loss, first, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}).x
    change = mix @ best.reshape(mix.shape[1], -1)
    change[:, -1] = BIAS_FEATURE * change[:, -1] - change[:, :-1] @ mean
    return (start + change).astype(np.float32)
