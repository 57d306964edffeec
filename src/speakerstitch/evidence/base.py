"""The interface between the sources of evidence and the methods."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from speakerstitch.core.errors import InputError
from speakerstitch.core.threads import small_matrices
from speakerstitch.core.types import Booleans, Floats
from speakerstitch.evidence.bursts import Bursts
from speakerstitch.evidence.pitch import pitches
from speakerstitch.evidence.rooms import ripple

NEEDS_AUDIO = "this method needs the outputs' audio, and can't work from embeddings alone"


class Span(NamedTuple):
    """A stretch of one output. Times are seconds in the recording. twins: other outputs that are added to it."""

    segment: int
    output: int
    start: float
    end: float
    twins: tuple[int, ...] = ()


Clip: TypeAlias = Sequence[Span]
"""Spans that are played one after the other and encoded as one."""


class Cues(NamedTuple):
    """What a clip shows without an encoder: its `ripple` and its `pitches`. Without audio they have no bins."""

    ripple: Floats = np.zeros(0)
    pitches: Floats = np.zeros(0)


@dataclass(frozen=True, slots=True)
class Observation:
    """What is known of one segment before anything is encoded. Frame i starts at `start + i * step` seconds.

    energy: (outputs, frames), mean power in the speech band.
    talking: (outputs, frames), where the output holds speech of its own, and not a ghost or steady noise.
    links: (outputs before, outputs), the correlation with the segment before where they overlap; else zeros.
    bursts: the talking frames in short stretches, and how these relate to their neighbours.
    """

    start: float
    end: float
    step: float
    energy: Floats
    talking: Booleans
    links: Floats
    bursts: Bursts

    @property
    def separated(self) -> bool:
        """Whether any output but the first has sound."""
        return bool(self.energy[1:].any())


class Evidence(ABC):
    """One recording's outputs, as a method sees them."""

    divisible = True
    """Whether parts of one output can have different embeddings, so that it is worth cutting."""

    unmixed_clips = True
    """Whether a clip is without those who talk at the same time."""

    @property
    def distance_scale(self) -> float:
        """The encoder's, as docs/plugins.md has it. Asking may load the encoder."""
        return 1.0

    def __init__(self, observations: Sequence[Observation]) -> None:
        self.observations = observations
        self.encoded_seconds = 0.0

    @cached_property
    def shape(self) -> tuple[int, int]:
        """(segments, outputs). A segment that was not separated may have fewer."""
        return len(self.observations), max(len(seen.energy) for seen in self.observations)

    def talking_seconds(self) -> Floats:
        """(segments, outputs)"""
        return np.array([seen.talking.sum(axis=1) * seen.step for seen in self.observations])

    def whole(self, segment: int, output: int) -> Clip:
        seen = self.observations[segment]
        return (Span(segment, output, seen.start, seen.end),)

    @abstractmethod
    def embed(self, clips: Sequence[Clip]) -> Floats:
        """(clips, dimension), of unit length; zeros for digital silence. This is the costly call."""

    def encode(self, waveforms: list[Floats]) -> Floats:
        """`embed` for waveforms at 16 kHz."""
        raise InputError(NEEDS_AUDIO)

    def speech_shares(self, clips: Sequence[Clip], lenient: bool = False) -> Floats:
        """(clips,) how much of each is a voice rather than a noise. Sources without audio trust their activity.

        lenient: it then misses less speech, and takes more murmur for speech.
        """
        return np.ones(len(clips))

    @small_matrices()
    def cues(self, clips: Sequence[Clip]) -> list[Cues]:
        # They are kept for hours of audio.
        return [Cues(*(cue(own).astype(np.float16) for cue in (ripple, pitches))) for own in map(self.waveform, clips)]

    def waveform(self, clip: Clip) -> Floats:
        """(samples,) at 16 kHz."""
        raise InputError(NEEDS_AUDIO)
