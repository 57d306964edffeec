"""Where each voice sits, told by the ripple that the room puts on its probes.

This holds for people who keep still in a room. Where they don't, a voice's ripples disagree, and count for nothing.
"""

import numpy as np

from speakerstitch.alignment.dynamic.beliefs import calibrated
from speakerstitch.core.arrays import unit_length
from speakerstitch.core.types import Floats

# Set on the tuning sets. All but the first are cosines of ripples.
SHARPNESS = 20.0  # the most log likelihood that a unit of cosine may be worth
STILL = (0.2, 0.35)  # between a probe and the one most like it: from chance to a room where people keep still
TWO_SEATS = 0.35  # the distance that they add between two probes
FLOOR = 1e-3


def seated_apart(ripples: Floats) -> Floats:
    """(probes, bins) -> (probes, probes) distance to add between two from different places, if people keep still."""
    if len(ripples) < 2:
        return np.zeros((len(ripples), len(ripples)))
    alike = ripples @ ripples.T
    best = np.sort(alike, axis=1)[:, -2]  # most probes have another from their own seat
    usual = np.median(best)
    return TWO_SEATS * np.interp(usual, STILL, (0, 1)) * np.clip(1 - alike / (usual / 2 + 1e-9), 0, 1)


class Seats:
    def __init__(self, voices: int) -> None:
        self._sums: Floats = np.zeros((voices, 1))
        self._weights, self._squares = np.zeros((2, voices))

    def add(self, ripples: Floats, members: Floats) -> "Seats":
        """ripples: (probes, bins). members: (probes, voices), the weight of each probe in each voice."""
        if ripples.size:
            self._sums = self._sums + members.T @ ripples
            self._weights, self._squares = self._weights + members.sum(axis=0), self._squares + (members**2).sum(axis=0)
        return self

    def likelihoods(self, ripples: Floats, members: Floats) -> Floats:
        """(probes, voices) log likelihoods of the probes that were added, each from the seats without itself."""
        products = ripples @ self._sums.T
        norms = np.square(self._sums).sum(axis=1) - 2 * members * products + members**2
        return calibrated(SHARPNESS * (products - members) / np.sqrt(norms + 0.1), members, FLOOR)

    def compared(self) -> tuple[Floats, Floats]:
        """The mean cosines of ripples: (voices, voices) between two voices, and (voices,) within each."""
        within = (np.square(self._sums).sum(axis=1) - self._squares) / (self._weights**2 - self._squares + 1)
        return unit_length(self._sums) @ unit_length(self._sums).T, within
