"""Belief propagation: what is known of a few nodes spreads along the graph's edges to the rest."""

import numpy as np

from speakerstitch.core.types import Floats, Integers

STRANGER, NOBODY = -2, -1  # the two labels that follow the voices
SURE = 0.8  # a belief that may teach a classifier

ROUNDS = 16  # a belief moves one burst per round, and is rarely needed more than a few seconds away
TEMPERATURES = (0.0, 0.1, 0.2, 0.35, 0.5, 0.7, 1.0)
DAMPING = 0.15  # against oscillation in loops


def softmax(logits: Floats, axis: int = -1) -> Floats:
    odds = np.exp(logits - logits.max(axis=axis, keepdims=True))
    return odds / odds.sum(axis=axis, keepdims=True)


def sigmoid(log_odds: Floats) -> Floats:
    return (1 + np.tanh(log_odds / 2)) / 2


def calibrated(logits: Floats, truth: Floats, floor: float) -> Floats:
    """(n, labels) log probabilities, at the temperature that best predicts `truth`; it may say nothing."""
    candidates = (np.log(softmax(temperature * logits) + floor / logits.shape[1]) for temperature in TEMPERATURES)
    return max(candidates, key=lambda candidate: (candidate * truth).sum())


def propagate(evidence: Floats, edges: Integers, weights: Floats) -> Floats:
    """evidence: (nodes, labels) log likelihoods. edges: (2, edges), with log odds that their ends share a label.

    Any number of outputs may be NOBODY at once. Returns (nodes, labels) probabilities.
    """
    nodes, labels = evidence.shape
    sender, receiver = np.concatenate(edges), np.concatenate(edges[::-1])
    # A change of speaker may be to any of the others, so each one alone is that much less likely.
    pull = np.tile(np.expm1(weights + np.log(max(labels - 2, 1)) * np.clip(weights, 0, 1)), 2).astype(np.float32)
    pull = np.vstack([np.tile(pull, (labels - 1, 1)), np.maximum(pull, 0)])
    slots = (receiver + nodes * np.arange(labels)[:, None]).ravel()
    own = np.ascontiguousarray(evidence.T, np.float32)
    messages, total = np.zeros((labels, len(sender)), np.float32), own
    for _ in range(ROUNDS if len(sender) else 0):
        others = total.take(sender, axis=1) - np.roll(messages, len(weights), axis=1)
        messages = DAMPING * messages + (1 - DAMPING) * np.log(1 + pull * softmax(others, axis=0))
        total = own + np.bincount(slots, messages.ravel(), own.size).reshape(own.shape).astype(np.float32)
    return softmax(total, axis=0).T
