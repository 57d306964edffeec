"""Voices that follow each other in different colours, as when someone's line changes, heard again in one colour."""

import numpy as np

from speakerstitch.alignment.dynamic.contacts import Contacts, pitch_distances, taking_turns
from speakerstitch.alignment.dynamic.probes import clip_of, pool_of
from speakerstitch.alignment.dynamic.survey import Survey, embeddings_of
from speakerstitch.alignment.dynamic.voices import Voices
from speakerstitch.core.types import Floats
from speakerstitch.evidence.base import Clip, Evidence
from speakerstitch.evidence.colour import colour, equalised, mismatch

# These only keep the encoder from pairs that it would not help.
CLIPS = 6  # of each voice
LEAST_WEIGHT = 2.0
OTHER_PITCH = 0.38
MISMATCH = 7.5  # dB between two colours


class Lines:
    """Collects each voice's best clips, a survey at a time."""

    def __init__(self, voices: Voices) -> None:
        self._voices = voices
        self._clips: list[list[tuple[float, Clip]]] = [[] for _ in range(len(voices))]

    def add(self, survey: Survey) -> None:
        for probe, place in zip(survey.encoded, self._voices.places(embeddings_of(survey.encoded)[0]), strict=True):
            if place >= 0:
                clip = clip_of(survey.graph, probe.nodes.tolist())
                self._clips[self._voices.labels[place]].append((probe.quality, clip))

    def distances(self, evidence: Evidence, contacts: Contacts) -> Floats:
        """(voices, voices), infinite for the pairs that were not heard again. At most one pair a voice is."""
        voices, pitch = self._voices, pitch_distances(contacts.pitches)
        heavy = np.minimum.outer(voices.weights, voices.weights) >= LEAST_WEIGHT
        pairs = np.argwhere(np.triu(heavy & (taking_turns(contacts.talk) < 0.5) & (pitch < OTHER_PITCH), 1))
        colours = {voice: colour(self._sounds(evidence, voice)) for voice in np.unique(pairs).tolist()}
        unlike = [(a, b) for a, b in pairs[np.argsort(pitch[*pairs.T])] if mismatch(colours[a], colours[b]) > MISMATCH]
        found = np.full(pitch.shape, np.inf)
        for one, other in unlike[: len(voices)]:
            sounds = (
                equalised(self._sounds(evidence, a), colours[a], colours[b]) for a, b in ((one, other), (other, one))
            )
            pools = [pool_of(evidence.encode(own), own) for own in sounds]
            if all(pools):
                found[one, other] = found[other, one] = Voices.of(pools, voices.typical).distances()[0, 1]
        return found

    def _sounds(self, evidence: Evidence, voice: int) -> list[Floats]:
        return [evidence.waveform(clip) for _, clip in sorted(self._clips[voice], key=lambda own: -own[0])[:CLIPS]]
