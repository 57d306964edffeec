"""Voiceprints, and which of a recording's speakers they belong to."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product, starmap

import numpy as np

from speakerstitch.alignment.dynamic.distances import distances
from speakerstitch.core.alignment import free_names
from speakerstitch.core.matching import best_assignment
from speakerstitch.core.types import ENCODER_RATE, UNASSIGNED
from speakerstitch.core.voiceprint import Voiceprint
from speakerstitch.formats.voices_file import VoicesFile
from speakerstitch.models.encoders.checked import CheckedEncoder
from speakerstitch.pipeline.naming.sampling import CLIPS

# Distances are those of `alignment.dynamic.distances`, set with CAM++ on the tuning split of benchmarks/names.py and
# on its real conversations.
SAME_PERSON = 0.45
SAME_PERSON_ELSEWHERE = 0.57  # another room moves everyone away, so more is allowed if the match stands out...
STANDS_OUT = 0.8  # ...by this much, from every other speaker of the recording
SURELY_SAME = 0.3  # for joining two entries for good; no encoder's scale widens it
ON_A_LINE = 0.6  # a voice that a telephone's band moves by less has already been through one
# On a line, a few clips are often like a stranger's by chance, and two people are nearer if both are on one.
FEW_CLIPS, BOTH_ON_LINES = 1.2, 1.25  # added, over the number of clips; and a factor


@dataclass
class Voiceprints(VoicesFile):
    """scale: the encoder's distances over those of CAM++."""

    scale: float = 1.0

    @classmethod
    def empty(cls, encoder: CheckedEncoder) -> "Voiceprints":
        time = np.arange(2 * ENCODER_RATE) / ENCODER_RATE
        pulses = np.sin(2 * np.pi * (110 * time + 20 * time**2)) ** 21 * (1.1 + np.sin(2 * np.pi * 3 * time))
        sound = 0.2 * pulses + 0.01 * np.sin(np.arange(len(time)) ** 2.0)
        return cls(encoder.name, encoder([sound.astype(np.float32)])[0], scale=encoder.distance_scale)

    def match(self, speakers: Sequence[Voiceprint | None]) -> dict[int, str]:
        """The names of those speakers who are known people. No name is given twice."""
        heard = {label: speaker for label, speaker in enumerate(speakers) if speaker is not None}
        if not heard or not self.people:
            return {}
        apart = np.array([[self._apart([own], known) for known in self.people.values()] for own in heard.values()])
        runner_up = np.sort(apart, axis=0)[1] if len(heard) > 1 else np.inf
        allowed = apart <= np.clip(runner_up - STANDS_OUT, SAME_PERSON, SAME_PERSON_ELSEWHERE)
        chosen, names = best_assignment(np.where(allowed, SAME_PERSON_ELSEWHERE - apart, 0)), list(self.people)
        return {
            label: names[person]
            for label, person, row in zip(heard, chosen, allowed, strict=True)
            if person != UNASSIGNED and row[person]
        }

    def number_for(self, prints: list[Voiceprint], taken: Sequence[str]) -> str:
        """For a stranger who was numbered elsewhere: the name of whoever sounds the same here, or else a new one."""
        apart = {name: self._apart(prints, person) for name, person in self.people.items()}
        nearest = min(apart, key=apart.__getitem__)
        return nearest if apart[nearest] * self.scale < SURELY_SAME else self.stranger(taken)

    def stranger(self, taken: Sequence[str]) -> str:
        """The first anonymous name that is free, both here and among the people, present or not."""
        return next(free_names({*taken, *self.people}))

    def _apart(self, prints: list[Voiceprint], others: list[Voiceprint]) -> float:
        return min(starmap(self._compared, product(prints, others)))

    def _compared(self, one: Voiceprint, other: Voiceprint) -> float:
        """Where only one was on a line, both are heard in its band. A print that can't tell is taken as the other."""
        lines = [self._on_a_line(own, own.narrow) for own in (one, other) if own.narrow]
        apart = distance(one, other) / self.scale
        if not any(lines):
            return apart
        if one.narrow and other.narrow and not all(lines):
            apart = min(apart, distance(one.narrow, other.narrow) / self.scale)
        apart += FEW_CLIPS * (1 / min(one.clips or CLIPS, other.clips or CLIPS, CLIPS) - 1 / CLIPS)
        return apart * (BOTH_ON_LINES if all(lines) else 1)

    def _on_a_line(self, own: Voiceprint, narrow: Voiceprint) -> bool:
        """The two prints share their clips, which takes about 2 / clips off their distance."""
        return own.no_treble or distance(own, narrow) / self.scale + 2 / (own.clips or CLIPS) < ON_A_LINE


def distance(one: Voiceprint, other: Voiceprint) -> float:
    return float(distances(one.mean @ other.mean, one.likeness, other.likeness))
