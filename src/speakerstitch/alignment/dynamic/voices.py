"""Voices: pools of embeddings that sound alike. A person usually has one, but may have several."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from speakerstitch.alignment.dynamic.beliefs import softmax
from speakerstitch.alignment.dynamic.distances import cluster, distances, lifts, typical_likeness
from speakerstitch.alignment.pools import Pool
from speakerstitch.core.arrays import unit_length
from speakerstitch.core.types import Booleans, Floats, Integers
from speakerstitch.core.voiceprint import likeness

# All set on the tuning sets with CAM++.
POOL_SIZE = 48
LEAST_WEIGHT = 1.2  # of a voice, where one full, clean probe weighs 1
STRANGER_DISTANCE = 0.6  # a full probe this far from every pool is more likely someone new
SHARPNESS = 12.0  # log likelihood per unit of distance, for a full probe
QUALITY_POWER = 0.7  # how that falls with its quality
TAIL = 0.1  # but its runners-up keep their order, for when the best voice turns out to be nobody's
FEWEST_NEIGHBOURS, ALIKE_NEIGHBOURS = 12, 0.9  # a count, and a quantile of their cosines
REPEAT = 0.35  # of their spread
LEAST_SPREAD = 0.02
FLOOR = 1e-6  # no probe is surer than this, since it may hold two people


class Voices:
    """typical: the cosine between two probes of one voice. weights, likeness: (voices,). means: (voices, dimension)."""

    def __init__(self, pools: Sequence[Pool] = (), typical: float = 0.5) -> None:
        self.pools, self.typical = pools, typical
        self.weights = np.array([sum(pool.qualities) for pool in pools])
        self._lifted = [pool.qualities * lifts(np.array(pool.qualities), typical) for pool in pools]
        sums = np.array([own @ np.array(pool.embeddings) for own, pool in zip(self._lifted, pools, strict=True)])
        self.means = sums / self.weights[:, None] if pools else np.zeros((0, 0))
        pairs = np.square(self.means).sum(axis=1) * self.weights**2 - [own @ own for own in self._lifted]
        self.likeness = likeness(pairs, self.weights**2 - [np.square(pool.qualities).sum() for pool in pools], typical)

    def __len__(self) -> int:
        return len(self.pools)

    @cached_property
    def _places(self) -> dict[bytes, tuple[int, int]]:
        """Each member's voice, and its place in the pool."""
        pools = enumerate(self.pools)
        return {own.tobytes(): (voice, index) for voice, pool in pools for index, own in enumerate(pool.embeddings)}

    def holding(self, embedding: Floats) -> int | None:
        """The voice whose pool has it."""
        return self._places.get(embedding.tobytes(), (None,))[0]

    def distances(self) -> Floats:
        return distances(self.means @ self.means.T, self.likeness[:, None], self.likeness)

    def fit(self, embeddings: Floats) -> Floats:
        """(n, voices): minus the distance of each embedding from each voice. A pool's member is not its own witness."""
        cross, weights = embeddings @ self.means.T * self.weights, np.tile(self.weights, (len(embeddings), 1))
        for row, embedding in enumerate(embeddings):
            if (place := self._places.get(embedding.tobytes())) and len(self.pools[voice := place[0]]) > 1:
                cross[row, voice] -= self._lifted[voice][place[1]]
                weights[row, voice] -= self.pools[voice].qualities[place[1]]
        typical = float(np.average(self.likeness, weights=self.weights))
        return 2 * (cross / weights * np.sqrt(typical / self.likeness) - typical) / (1 - typical)

    def likelihoods(self, embeddings: Floats, qualities: Floats) -> Floats:
        """(n, voices + 1) log likelihoods. The last column is for a stranger, whom only a good probe can show."""
        fit = self.fit(embeddings)
        stranger = -STRANGER_DISTANCE / np.maximum(qualities, 1e-3)
        logits = SHARPNESS * qualities[:, None] ** QUALITY_POWER * np.column_stack([fit, stranger])
        return np.log(softmax(logits) + FLOOR) + TAIL * (logits - logits.max(axis=1, keepdims=True))

    def extended(
        self, embeddings: Floats, qualities: Floats, apart: Floats, fewest: int, least_weight: float
    ) -> "Voices":
        """These voices and any new ones, after hearing more probes. Voices that turn out alike become one.

        apart: (probes, probes) distance to add, for what else is known.
        There are at least `fewest` if there are probes enough.
        """
        known, known_weights, known_voices = self._members()
        if not known and not len(embeddings):
            return self
        start = np.concatenate([known_voices, len(self) + np.arange(len(embeddings))])
        points, weights = np.array([*known, *embeddings]), np.array([*known_weights, *qualities])
        typical = typical_likeness(points, weights)
        labels = cluster(points, weights, start, typical, apart, fewest, least_weight)
        voices = _pooled(points, weights, labels, typical)
        fit = voices.fit(points)
        nearest = np.where((labels >= 0) | (fit.max(axis=1) > -STRANGER_DISTANCE / weights), fit.argmax(axis=1), -1)
        refined = _pooled(points, weights, nearest, typical)
        return refined if len(refined) >= len(voices) else voices

    def unheard(self, embeddings: Floats) -> Booleans:
        """(n, dimension) in order of time -> (n,): false for a repeat of an earlier one, or of a pool's member.

        A jingle or a loop that plays again is far more like itself than a voice ever is, and would pass for a person.
        Probes that follow each other can't be repeats, so the most alike of those show where repeats begin.
        """
        if len(embeddings) < FEWEST_NEIGHBOURS:
            return np.ones(len(embeddings), bool)
        spread = 1 - np.quantile(np.einsum("nd,nd->n", embeddings[:-1], embeddings[1:]), ALIKE_NEIGHBOURS)
        earlier = np.array([*self._members()[0], *embeddings])
        cosines = np.tril(embeddings @ earlier.T, len(earlier) - len(embeddings) - 1)
        return cosines.max(axis=1) < 1 - REPEAT * spread if spread > LEAST_SPREAD else np.ones(len(embeddings), bool)

    def without(self, embeddings: Sequence[Floats]) -> "Voices":
        """The voices as they would be if these had never been heard."""
        unheard = {embedding.tobytes() for embedding in embeddings}
        points, weights, labels = self._members()
        return _pooled(
            points, weights, np.where([point.tobytes() in unheard for point in points], -1, labels), self.typical
        )

    def _members(self) -> tuple[list[Floats], list[float], Integers]:
        """Every pool's embeddings and qualities, and the voice of each."""
        points = [embedding for pool in self.pools for embedding in pool.embeddings]
        weights = [quality for pool in self.pools for quality in pool.qualities]
        return points, weights, np.repeat(np.arange(len(self)), [len(pool) for pool in self.pools])

    def voiceprints(self, speakers: Integers) -> Floats:
        """(speakers, dimension), given each voice's speaker."""
        return unit_length(((np.arange(speakers.max() + 1)[:, None] == speakers) * self.weights) @ self.means)


def _pooled(points: Floats | list[Floats], weights: Floats | list[float], labels: Integers, typical: float) -> Voices:
    pools = []
    for label in np.unique(labels[labels >= 0]):
        pools.append(Pool(POOL_SIZE))
        for index in np.flatnonzero(labels == label)[::-1]:  # newest first, so that it displaces an old equal
            pools[-1].offer(points[index], float(weights[index]))
    return Voices(pools, typical)
