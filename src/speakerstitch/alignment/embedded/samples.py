"""Speakers from one embedding per window and local speaker.

Windows that overlap by 90% repeat each embedding about ten times, and copies would look like a voice that never
varies. So the method hears only samples that have no speech in common, and the rest go to the nearest voiceprint.
"""

from typing import Any

import numpy as np

from speakerstitch.alignment.embedded.splitting import split_speakers
from speakerstitch.alignment.embedded.strangers import add_strangers
from speakerstitch.alignment.method import decide
from speakerstitch.core.arrays import unit_length
from speakerstitch.core.settings import Settings
from speakerstitch.core.types import UNASSIGNED, Booleans, Floats, Integers
from speakerstitch.core.windows import Windows
from speakerstitch.evidence.embeddings import EmbeddingEvidence

# Seconds are of solo speech. All were set on the tuning recordings of benchmarks/pyannote_sets.py.
SAMPLE_SECONDS = 2.5  # preferred: longer ones are fewer, and more often hold two people
SHORTEST_SAMPLE = 0.5
IN_COMPANY = 1.0  # log seconds by which a window with two local speakers is preferred, since it shows that they differ
REPEATED_SHARE = 0.1  # of a sample, that an earlier one may have had too
FEW_SAMPLES = 30  # with more, the method alone judges the count better
LINKED = 0.5  # agreement from which a local speaker without an embedding takes its neighbour's label


def find_speakers(
    windows: Windows, embeddings: Floats, fewest: int, most: int, method: Any, split_distance: float | None
) -> tuple[Integers, Floats]:
    """embeddings: (windows, local speakers, dimension), of unit length, or zeros where there is none.

    Returns (windows, local speakers) labels, -1 for none, and (windows, local speakers, speakers) cosines.
    """
    known = np.asarray(embeddings.any(axis=2))
    if not known.any():
        return np.where(windows.seconds > 0, 0, UNASSIGNED), np.zeros((*known.shape, 1), np.float32)
    samples = _choose_samples(windows, known, fewest)
    heard, settings = samples.any(axis=1), Settings(min_speakers=fewest, max_speakers=most, method=method)
    found = decide(EmbeddingEvidence(embeddings[heard], samples[heard]), settings).labels[samples[heard]]
    points = embeddings[samples]
    groups = [points[found == label] for label in np.unique(found[found != UNASSIGNED])] or [points]
    voiceprints = unit_length(np.array([group.sum(axis=0) for group in groups]))
    if split_distance is not None and len(points) <= FEW_SAMPLES:
        voiceprints = split_speakers(windows, embeddings, voiceprints, min(most, len(points)), split_distance)

    cosines: Floats = embeddings @ voiceprints.T
    labels = np.where(known, cosines.argmax(axis=2), UNASSIGNED)
    _follow_links(windows, labels)
    labels, cosines = add_strangers(windows, embeddings, labels, cosines, fewest)
    used, labels[labels != UNASSIGNED] = np.unique(labels[labels != UNASSIGNED], return_inverse=True)
    return labels, cosines[..., used]


def _choose_samples(windows: Windows, known: Booleans, fewest: int) -> Booleans:
    """(windows, local speakers) that cover the solo speech about once."""
    long = known & (windows.solo_seconds >= SHORTEST_SAMPLE)
    candidates = long if long.sum() >= fewest else known
    misfit = np.abs(np.log(windows.solo_seconds[candidates] / SAMPLE_SECONDS + 1e-9))
    misfit -= IN_COMPANY * (candidates.sum(axis=1) > 1)[np.nonzero(candidates)[0]]
    chosen, covered = np.zeros_like(known), np.zeros(windows.length, bool)

    def take(window: int, speaker: int) -> bool:
        solo, place = windows.solo(window, speaker), windows.place(window)
        if new := np.count_nonzero(covered[place] & solo) <= REPEATED_SHARE * np.count_nonzero(solo):
            chosen[window, speaker] = True
            covered[place] |= solo
        return bool(new)

    for window, speaker in np.argwhere(candidates)[np.argsort(misfit, kind="stable")].tolist():
        if take(window, speaker):
            for other in np.flatnonzero(candidates[window] & ~chosen[window]).tolist():
                take(window, other)
    return chosen


def _follow_links(windows: Windows, labels: Integers) -> None:
    """Label those who talk without an embedding by the window before, or else by the one after."""
    for direction in (1, -1):
        for window, speaker in np.argwhere((labels == UNASSIGNED) & (windows.seconds > 0))[::direction].tolist():
            if 0 <= (other := window - direction) < len(windows):
                agreement = windows.agreement(other, window).T if direction == 1 else windows.agreement(window, other)
                if agreement[speaker].max() >= LINKED:
                    labels[window, speaker] = labels[other, agreement[speaker].argmax()]
