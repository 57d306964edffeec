"""A voiceprint for each speaker of an alignment, from their cleanest speech. It works after any method."""

from collections.abc import Callable, Iterator
from heapq import nlargest

import numpy as np

from speakerstitch.alignment.dynamic.probes import PROBE_SECONDS
from speakerstitch.core.alignment import Alignment
from speakerstitch.core.arrays import runs
from speakerstitch.core.types import UNASSIGNED, Floats
from speakerstitch.core.voiceprint import Voiceprint
from speakerstitch.evidence.base import Clip, Evidence, Span
from speakerstitch.evidence.colour import lacks_treble, narrowed

CLIPS = 12  # per speaker
SHORTEST_CLIP = 0.5  # seconds


def sample_speakers(evidence: Evidence, alignment: Alignment) -> list[Voiceprint | None]:
    """None for a speaker who says too little."""
    return [voiceprint_of(own, evidence.encode) if own else None for own in cleanest_speech(evidence, alignment)]


def cleanest_speech(evidence: Evidence, alignment: Alignment) -> Iterator[list[Floats]]:
    """For each speaker, up to CLIPS waveforms."""
    candidates: list[list[tuple[float, Clip]]] = [[] for _ in alignment.speakers]
    for index, seen in enumerate(evidence.observations):
        times = seen.start + seen.step * np.arange(seen.talking.shape[1])
        for output, start, end, speaker in alignment.stretches(index, seen.start, seen.end):
            if speaker == UNASSIGNED:
                continue
            own = seen.talking[output] & (start <= times) & (times < end)
            own &= np.cumsum(own) <= round(PROBE_SECONDS / seen.step)
            if own.sum() * seen.step < SHORTEST_CLIP:
                continue
            clarity = seen.energy[output, own].sum() / seen.energy[:, own].sum()
            clip = [Span(index, output, *span) for span in (seen.start + seen.step * runs(own)).tolist()]
            candidates[speaker].append((own.sum() * clarity, clip))
            if len(candidates[speaker]) > 2 * CLIPS:
                candidates[speaker] = _best(candidates[speaker])
    return ([evidence.waveform(clip) for _, clip in _best(own)] for own in candidates)


def voiceprint_of(waveforms: list[Floats], encode: Callable[[list[Floats]], Floats]) -> Voiceprint:
    voiceprint = Voiceprint.of(encode(waveforms), encode(list(map(narrowed, waveforms))))
    return voiceprint._replace(no_treble=lacks_treble(waveforms))


def _best(candidates: list[tuple[float, Clip]]) -> list[tuple[float, Clip]]:
    return nlargest(CLIPS, candidates, key=lambda candidate: candidate[0])
