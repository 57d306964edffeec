"""Each speaker's voice, from an even sample of where they talk alone."""

from collections.abc import Sequence

import numpy as np

from speakerstitch.alignment.dynamic.probes import PROBE_SECONDS, pool_of
from speakerstitch.alignment.dynamic.voices import Voices
from speakerstitch.alignment.pools import Pool
from speakerstitch.core.alignment import Talk
from speakerstitch.core.arrays import runs
from speakerstitch.core.types import ENCODER_RATE, Floats, Integers
from speakerstitch.evidence.audio import AudioEvidence
from speakerstitch.evidence.diarization import SpeakerActivity

CLIPS = 10  # for each speaker
SHORTEST_CLIP = 0.5  # seconds
FEWEST_WHOLE = 4  # with fewer from single stretches, the clips are pieced together from all


def clean_pools(evidence: AudioEvidence, talks: Sequence[Talk], speakers: int) -> list[Pool]:
    """One for each label, empty for whoever never talks alone."""
    times = np.unique([time for talk in talks for time in talk[:2]])
    talking = np.diff(SpeakerActivity.of_talks(talks, [None] * speakers).until(times)) > np.diff(times) / 2
    pools = []
    for alone in talking & (talking.sum(axis=0) == 1):
        clips = _clips(np.rint(times[runs(alone)] * ENCODER_RATE).astype(int))
        waveforms = [np.concatenate([evidence.mixture(*span) for span in clip]) for clip in clips]
        pools.append(pool_of(evidence.encode(waveforms), waveforms))
    return pools


def _clips(stretches: Integers) -> list[list[tuple[int, int]]]:
    """(stretches, 2) samples -> clips, each as spans."""
    size = round(PROBE_SECONDS * ENCODER_RATE)
    clips = [
        [(first, first + size)] for start, end in stretches.tolist() for first in range(start, end - size + 1, size)
    ]
    if len(clips) < FEWEST_WHOLE:
        clips, room = [[]], size
        for start, end in stretches.tolist():
            while start < end:
                clips[-1].append((start, stop := min(end, start + room)))
                room, start = room - (stop - start), stop
                if not room:
                    clips, room = [*clips, []], size
        clips = clips if size - room >= SHORTEST_CLIP * ENCODER_RATE else clips[:-1]
    count = min(len(clips), CLIPS)
    return [clips[(2 * index + 1) * len(clips) // (2 * count)] for index in range(count)]


def as_voices(pools: Sequence[Pool]) -> tuple[list[int], Voices]:
    """The labels whose pools are not empty, and those as voices."""
    known = [label for label, pool in enumerate(pools) if len(pool)]
    alike: list[Floats] = []
    for own in (np.array(pools[label].embeddings) for label in known if len(pools[label]) > 1):
        alike.extend(((own @ own.T).sum(axis=1) - 1) / (len(own) - 1))
    return known, Voices.of([pools[label] for label in known], float(np.mean(alike)) if alike else 0.6)
