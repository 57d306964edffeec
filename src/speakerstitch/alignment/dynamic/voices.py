"""Voices: pools of embeddings that sound alike. A person usually has one, but may have several."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from speakerstitch.alignment.dynamic.beliefs import softmax
from speakerstitch.alignment.dynamic.distances import cluster, distances, lifts, typical_likeness
from speakerstitch.alignment.pools import Pool
from speakerstitch.core.arrays import row_sums_by, sums_by, unit_length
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
    """points: (n, dimension), oldest first, with (n,) qualities. labels: (n,), each one's voice, or -1 for none.

    Each voice keeps its POOL_SIZE best points, and the voices are numbered from 0 up.
    typical: the cosine between two probes of one voice. weights, likeness: (voices,). means: (voices, dimension).
    """

    def __init__(self, points: Floats, qualities: Floats, labels: Integers, typical: float) -> None:
        best = np.lexsort((-np.arange(len(labels)), -qualities, labels))  # a new point displaces an old equal
        ranks = np.arange(len(best)) - np.searchsorted(labels[best], labels[best])
        kept = best[(ranks < POOL_SIZE) & (labels[best] >= 0)]
        kept = kept[np.lexsort((kept, labels[kept]))]
        self.points, self.qualities, self.typical = points[kept], qualities[kept], typical
        _, self.labels, self.sizes = np.unique(labels[kept], return_inverse=True, return_counts=True)
        self.weights = sums_by(self.labels, self.qualities)
        self._lifted = self.qualities * lifts(self.qualities, typical)
        self.means = row_sums_by(self.labels, self.points, self._lifted) / self.weights[:, None]
        pairs = np.square(self.means).sum(axis=1) * self.weights**2 - sums_by(self.labels, self._lifted**2)
        self.likeness = likeness(pairs, self.weights**2 - sums_by(self.labels, self.qualities**2), typical)

    @classmethod
    def of(cls, pools: Sequence[Pool] = (), typical: float = 0.5) -> "Voices":
        points = np.array([embedding for pool in pools for embedding in pool.embeddings] or np.zeros((0, 0)))
        qualities = np.array([quality for pool in pools for quality in pool.qualities])
        return cls(points, qualities, np.repeat(np.arange(len(pools)), list(map(len, pools))), typical)

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def _places(self) -> dict[bytes, int]:
        return {point.tobytes(): place for place, point in enumerate(self.points)}

    def places(self, embeddings: Floats | Sequence[Floats]) -> Integers:
        """Where each is among the points, or -1."""
        return np.array([self._places.get(embedding.tobytes(), -1) for embedding in embeddings], int)

    def distances(self) -> Floats:
        return distances(self.means @ self.means.T, self.likeness[:, None], self.likeness)

    def fit(self, embeddings: Floats) -> Floats:
        """(n, voices): minus the distance of each embedding from each voice. A pool's member is not its own witness."""
        cross, weights = embeddings @ self.means.T * self.weights, np.tile(self.weights, (len(embeddings), 1))
        places = self.places(embeddings)
        rows = np.flatnonzero((places >= 0) & (self.sizes[self.labels[places]] > 1))
        cross[rows, self.labels[places[rows]]] -= self._lifted[places[rows]]
        weights[rows, self.labels[places[rows]]] -= self.qualities[places[rows]]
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
        if not len(self) and not len(embeddings):
            return self
        singly = self.beside(embeddings, qualities)
        points, weights, start = singly.points, singly.qualities, singly.labels
        typical = typical_likeness(points, weights)
        labels = cluster(points, weights, start, typical, apart, fewest, least_weight)
        voices = Voices(points, weights, labels, typical)
        fit = voices.fit(points)
        nearest = np.where((labels >= 0) | (fit.max(axis=1) > -STRANGER_DISTANCE / weights), fit.argmax(axis=1), -1)
        refined = Voices(points, weights, nearest, typical)
        return refined if len(refined) >= len(voices) else voices

    def unheard(self, embeddings: Floats) -> Booleans:
        """(n, dimension) in order of time -> (n,): false for a repeat of an earlier one, or of a pool's member.

        A jingle or a loop that plays again is far more like itself than a voice ever is, and would pass for a person.
        Probes that follow each other can't be repeats, so the most alike of those show where repeats begin.
        """
        if len(embeddings) < FEWEST_NEIGHBOURS:
            return np.ones(len(embeddings), bool)
        spread = 1 - np.quantile(np.einsum("nd,nd->n", embeddings[:-1], embeddings[1:]), ALIKE_NEIGHBOURS)
        earlier = self._followed_by(embeddings)
        cosines = np.tril(embeddings @ earlier.T, len(earlier) - len(embeddings) - 1)
        return cosines.max(axis=1) < 1 - REPEAT * spread if spread > LEAST_SPREAD else np.ones(len(embeddings), bool)

    def without(self, embeddings: Sequence[Floats]) -> "Voices":
        """The voices as they would be if these had never been heard."""
        unheard = np.isin(np.arange(len(self.points)), self.places(embeddings))
        return Voices(self.points, self.qualities, np.where(unheard, -1, self.labels), self.typical)

    def beside(self, embeddings: Floats, qualities: Floats) -> "Voices":
        """These voices, and one more of each embedding."""
        labels = np.concatenate([self.labels, len(self) + np.arange(len(embeddings))])
        return Voices(self._followed_by(embeddings), np.concatenate([self.qualities, qualities]), labels, self.typical)

    def _followed_by(self, embeddings: Floats) -> Floats:
        return np.concatenate([part for part in (self.points, embeddings) if len(part)])

    def voiceprints(self, speakers: Integers) -> Floats:
        """(speakers, dimension), given each voice's speaker."""
        return unit_length(((np.arange(speakers.max() + 1)[:, None] == speakers) * self.weights) @ self.means)
