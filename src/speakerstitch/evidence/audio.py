"""Evidence from the outputs' audio."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from operator import length_hint
from typing import TypeAlias

import numpy as np

from speakerstitch.audio.streams import resample
from speakerstitch.core.arrays import fit_length
from speakerstitch.core.progress import Progress
from speakerstitch.core.types import ENCODER_RATE, Floats
from speakerstitch.evidence.base import Clip, Evidence, Observation, Span
from speakerstitch.evidence.bursts import TINY
from speakerstitch.evidence.vad import eased, speech_shares
from speakerstitch.models.encoders.checked import CheckedEncoder

Reader: TypeAlias = Callable[[int, int, int, int], Floats]
"""(segment, output, first sample, last sample) -> (samples,), counted from the start of the recording."""

PLAIN_SECONDS = 0.25  # more of a local speaker's lone talk on one output than on any other
BATCH_SAMPLES = 120 * ENCODER_RATE  # held in memory at once


class AudioEvidence(Evidence):
    def __init__(
        self,
        observations: Sequence[Observation],
        read: Reader,
        sample_rate: int,
        encoder: CheckedEncoder,
        progress: Progress | None = None,
    ) -> None:
        super().__init__(observations)
        self.encoder = encoder
        self._read, self._sample_rate, self._progress = read, sample_rate, progress
        self._asked = 0

    @property
    def distance_scale(self) -> float:
        return self.encoder.distance_scale

    def waveform(self, clip: Clip) -> Floats:
        return resample(np.concatenate(list(map(self._samples, clip))), self._sample_rate, ENCODER_RATE)

    def _samples(self, span: Span) -> Floats:
        first, last = round(span.start * self._sample_rate), round(span.end * self._sample_rate)
        return np.sum([self._read(span.segment, output, first, last) for output in (span.output, *span.twins)], axis=0)

    def mixture(self, first: int, last: int, output: int | None = None) -> Floats:
        """Samples at 16 kHz of one output, or of the sum of all, for segments that agree where they overlap."""
        return self._joined(first, last, lambda _: output)

    def unmixed(self, window: Observation, speaker: int, first: int, last: int) -> Floats:
        """`mixture`, but from only the output that sounds when a window's local speaker talks, if one plainly does."""

        def matching(seen: Observation) -> int | None:
            if not seen.separated:
                return None
            frames = (seen.start - window.start + seen.step * (np.arange(seen.energy.shape[1]) + 0.5)) // window.step
            inside = (frames >= 0) & (frames < window.talking.shape[1])
            talks = window.talking[:, frames[inside].astype(int)]
            alone = np.where(talks.sum(axis=0) == 1, np.where(talks[speaker], 1, -1), 0)
            level = np.sqrt(seen.energy[:, inside])
            votes = (level / (level.sum(axis=0) + TINY) * seen.talking[:, inside]) @ alone * seen.step
            return int(votes.argmax()) if np.diff(np.sort(votes))[-1] > PLAIN_SECONDS else None

        return self._joined(first, last, matching)

    def _joined(self, first: int, last: int, choose: Callable[[Observation], int | None]) -> Floats:
        rate, parts = self._sample_rate, [np.zeros(0, np.float32)]
        position, end = (round(sample * rate / ENCODER_RATE) for sample in (first, last))
        while position < end and (index := bisect_right(self._ends, position)) < len(self._ends):
            seen = self.observations[index]
            outputs = range(len(seen.energy)) if (output := choose(seen)) is None else [output]
            gap = max(min(round(seen.start * rate), end) - position, 0)
            heard = np.sum([self._read(index, each, position, end) for each in outputs], axis=0)
            parts += [np.zeros(gap, np.float32), heard]
            position = self._ends[index]
        return resample(np.concatenate(parts), rate, ENCODER_RATE)

    @cached_property
    def _ends(self) -> list[int]:
        return [round(seen.end * self._sample_rate) for seen in self.observations]

    def embed(self, clips: Sequence[Clip]) -> Floats:
        return self.encode(map(self.waveform, clips), len(clips))

    def encode(self, waveforms: Iterable[Floats], count: int | None = None) -> Floats:
        """`embed` for waveforms at 16 kHz. count: how many, unless they are a list."""
        done, parts = self._asked, []
        self._asked += length_hint(waveforms) if count is None else count
        for batch in _batches(waveforms):
            parts.append(self.encoder(batch))
            done += len(batch)
            if self._progress:
                self._progress("Encoding", done, self._asked)
        self.encoded_seconds = self.encoder.seconds
        # The dimension is unknown until something other than silence has been encoded.
        dimension = self.encoder.dimension or 1
        return np.concatenate([np.zeros((0, dimension), np.float32), *(fit_length(part, dimension) for part in parts)])

    def speech_shares(self, clips: Sequence[Clip], lenient: bool = False) -> Floats:
        waveforms = (eased(own) if lenient else own for own in map(self.waveform, clips))
        return np.array([share for batch in _batches(waveforms) for share in speech_shares(batch)])


def _batches(waveforms: Iterable[Floats]) -> Iterator[list[Floats]]:
    batch: list[Floats] = []
    size = 0
    for waveform in waveforms:
        batch.append(waveform)
        size += len(waveform)
        if size >= BATCH_SAMPLES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
