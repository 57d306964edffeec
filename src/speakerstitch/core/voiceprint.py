"""What a person sounds like to an encoder."""

from typing import NamedTuple

import numpy as np

from speakerstitch.core.types import Floats

LIKENESS_RANGE = (0.05, 0.98)  # distances divide by a voice's spread, which identical embeddings lack
PRIOR_PAIRS = 2.0  # how far a small cluster's likeness is drawn to the typical one


def likeness(pairs: Floats, weight: Floats, typical: float) -> Floats:
    """The mean cosine within a cluster, from the weighted sum over its pairs."""
    return np.clip((pairs + PRIOR_PAIRS * typical) / (weight + PRIOR_PAIRS), *LIKENESS_RANGE)


class Voiceprint(NamedTuple):
    """One person in one recording. mean: (dimension,) of their embeddings. likeness: the mean cosine between two.

    clips: how many there were, if that is known. narrow: of the same clips in a telephone's band, if they were at hand.
    no_treble: whether they plainly had no more than that band.
    """

    mean: Floats
    likeness: float
    clips: int | None = None
    narrow: "Voiceprint | None" = None
    no_treble: bool = False

    @classmethod
    def of(cls, embeddings: Floats, narrow: Floats | None = None) -> "Voiceprint":
        """Both are (clips, dimension)."""
        count = len(embeddings)
        pairs = np.square(embeddings.sum(axis=0)).sum() - count
        alike = float(likeness(pairs, np.array(count * (count - 1)), 0.65))
        return cls(embeddings.mean(axis=0), alike, count, None if narrow is None else cls.of(narrow))
