"""Evidence from ready-made embeddings, one per output."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from speakerstitch.core.arrays import as_floats, unit_length
from speakerstitch.core.errors import InputError
from speakerstitch.core.limits import MAX_OUTPUTS
from speakerstitch.core.settings import DEFAULT_SEGMENT_SECONDS
from speakerstitch.core.types import Floats
from speakerstitch.evidence.base import Clip, Cues, Evidence, Observation
from speakerstitch.evidence.bursts import Bursts

IDLE_ACTIVITY = 0.05  # of the segment's most active output


class EmbeddingEvidence(Evidence):
    """The segments have no times, so they are laid end to end, each as one frame."""

    divisible = False

    def __init__(self, embeddings: Any, activity: Any = None) -> None:
        vectors = as_floats(embeddings, "embeddings")
        if vectors.ndim != 3 or not vectors.size or vectors.shape[1] > MAX_OUTPUTS:
            expected = f"(segments, outputs, dimension) with up to {MAX_OUTPUTS} outputs"
            raise InputError(f"embeddings has the shape {vectors.shape}, not {expected}")
        active = np.ones(vectors.shape[:2], np.float32) if activity is None else as_floats(activity, "activity")
        if active.shape != vectors.shape[:2]:
            raise InputError(f"activity has the shape {active.shape}, not (segments, outputs) = {vectors.shape[:2]}")
        if not (np.isfinite(active) & (active >= 0)).all():
            raise InputError("activity must be finite, and 0 or more")
        broken = np.asarray(~np.isfinite(vectors).all(axis=2))
        if (broken & (active > 0)).any():
            segment, output = np.argwhere(broken & (active > 0))[0]
            raise InputError(
                f"the embedding of segment {segment}, output {output} is NaN or infinite, yet it is active"
            )
        self._embeddings = unit_length(np.where(broken[..., None], 0, vectors))
        active = active * self._embeddings.any(axis=2)
        active = active * (active > IDLE_ACTIVITY * active.max(axis=1, keepdims=True))

        length, unlinked = DEFAULT_SEGMENT_SECONDS, np.zeros((active.shape[1],) * 2, np.float32)
        super().__init__(
            [
                Observation(
                    i * length,
                    (i + 1) * length,
                    length,
                    row[:, None],
                    row[:, None] > 0,
                    unlinked,
                    Bursts.of_whole_outputs(row),
                )
                for i, row in enumerate(active)
            ]
        )

    def embed(self, clips: Sequence[Clip]) -> Floats:
        return self._embeddings[[clip[0].segment for clip in clips], [clip[0].output for clip in clips]]

    def cues(self, clips: Sequence[Clip]) -> list[Cues]:
        return [Cues()] * len(clips)
