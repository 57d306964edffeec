"""A segmenter's windows as evidence: a window is a segment, and a local speaker is an output.

Each local speaker's activity is cut into bursts, and bursts of neighbouring windows that are the same speech are
linked. So a method encodes a stretch once, however many windows hold it, and only where it is in doubt.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from speakerstitch.core.arrays import fit_length
from speakerstitch.core.matching import best_assignment
from speakerstitch.core.types import ENCODER_RATE, Booleans, Floats, Integers
from speakerstitch.core.windows import Windows
from speakerstitch.evidence.base import Clip, Evidence, Observation, Span
from speakerstitch.evidence.bursts import BURST, TIE, Bursts, Layer, tie
from speakerstitch.models.encoders.features import FRAME_LENGTH, FRAME_SHIFT, Filterbank

# Set on the tuning recordings of benchmarks/pyannote_sets.py.
BURST_SECONDS = 0.5  # at most, so that a change of speaker that the segmentation missed can still be found
RIVAL_ENERGY = 4.0  # counted for each other talker, since the mixture holds them all: probes then avoid overlaps
TIMBRE = Filterbank(remove_mean=False, bins=64)
SPEECH_BINS = 48  # of those, up to 4 kHz
BLOCK_FRAMES = 300  # of the filterbank, which then stay in the cache

Mixture: TypeAlias = Callable[[int, int], Floats]
Unmixer: TypeAlias = Callable[[Observation, int, int, int], Floats]


class WindowEvidence(Evidence):
    """read: from a first and a last sample to those of the recording at 16 kHz, or as many as there are.
    encode: from a list of waveforms to (n, dimension) of unit length.
    unmix: like `read` for one local speaker of a window, without the others where that can be had.
    scale: gives the encoder's `distance_scale`.
    """

    unmixed_clips = False

    def __init__(
        self,
        windows: Windows,
        read: Mixture,
        encode: Callable[[list[Floats]], Floats],
        unmix: Unmixer | None = None,
        scale: Callable[[], float] = lambda: 1.0,
    ) -> None:
        self._mixture, self._encode, self._unmix, self._scale = read, encode, unmix, scale
        observations, before = [], None
        for window, spectra in enumerate(_spectra(windows, read)):
            seen, before = _observe(windows, window, spectra, before)
            observations.append(seen)
        super().__init__(observations)

    @property
    def distance_scale(self) -> float:
        return self._scale()

    def waveform(self, clip: Clip) -> Floats:
        """The mixture, silenced where the local speaker doesn't talk."""
        return np.concatenate([samples * talks for samples, talks in map(self._read, clip)])

    def embed(self, clips: Sequence[Clip]) -> Floats:
        return self.encode([np.concatenate([own[talks] for own, talks in map(self._read, clip)]) for clip in clips])

    def encode(self, waveforms: list[Floats]) -> Floats:
        self.encoded_seconds += sum(map(len, waveforms)) / ENCODER_RATE
        return self._encode(waveforms)

    def _read(self, span: Span) -> tuple[Floats, Booleans]:
        """(samples,) of the mixture, and whether the span's local speaker talks in each."""
        first, last = round(span.start * ENCODER_RATE), round(span.end * ENCODER_RATE)
        seen = self.observations[span.segment]
        frames = (((np.arange(first, last) + 0.5) / ENCODER_RATE - seen.start) / seen.step).astype(int)
        samples = self._unmix(seen, span.output, first, last) if self._unmix else self._mixture(first, last)
        return fit_length(samples, last - first), seen.talking[span.output].take(frames, mode="clip")


def _spectra(windows: Windows, read: Mixture) -> Iterator[Floats]:
    """(frames, bins) log power for each window. Each block of the recording is transformed once."""
    size, blocks = BLOCK_FRAMES * FRAME_SHIFT, dict[int, Floats]()
    for window in range(len(windows)):
        middles = (windows.times(window)[0] + windows.step * (np.arange(windows.frames) + 0.5)) * ENCODER_RATE
        nearest = np.rint(np.maximum(middles - FRAME_LENGTH / 2, 0) / FRAME_SHIFT).astype(int)
        needed = range(nearest[0] // BLOCK_FRAMES, nearest[-1] // BLOCK_FRAMES + 1)
        for block in set(needed) - blocks.keys():
            samples = fit_length(read(block * size, (block + 1) * size + FRAME_LENGTH), size + FRAME_LENGTH)
            blocks[block] = TIMBRE(samples)[:BLOCK_FRAMES]
        blocks = {block: blocks[block] for block in needed}
        yield np.concatenate(list(blocks.values()))[nearest - needed[0] * BLOCK_FRAMES]


def _observe(windows: Windows, window: int, spectra: Floats, before: Layer | None) -> tuple[Observation, Layer]:
    active, outputs = windows.active[window], windows.active.shape[1]
    cuts = np.ones(windows.frames + 1, bool)
    cuts[1:-1] = (active[:, 1:] != active[:, :-1]).any(axis=0)
    grid = round(BURST_SECONDS / windows.step)
    cuts[-windows.offsets[window] % grid :: grid] = True  # at the same moments in every window
    borders = np.flatnonzero(cuts)
    output, part = np.nonzero(active[:, borders[:-1]])

    table = np.zeros(len(output), BURST)
    table["output"], table["first"], table["last"] = output, borders[part], borders[part + 1]
    table["energy"] = lengths = table["last"] - table["first"]
    table["rivals"] = RIVAL_ENERGY * lengths * (windows.count[window, table["first"]] - 1)
    ids = np.where(active, np.cumsum(active & cuts[:-1]).reshape(active.shape) - 1, -1)
    layer = Layer(ids, active.astype(np.float32), lengths.astype(float))

    siblings = tie(layer, layer, np.zeros((outputs, outputs, windows.frames)))
    links, ties = np.zeros((outputs, outputs), np.float32), np.zeros(0, TIE)
    if before is not None:
        links = windows.agreement(window - 1, window)
        ties = _ties(windows.shared(window - 1, window), links, before, layer)
    bursts = Bursts(table, _timbres(spectra, borders)[part], siblings[siblings["burst"] > siblings["other"]], ties)
    energy: Any = active.view(np.int8)  # as floats, it would be most of a long recording's memory
    return Observation(*windows.times(window), windows.step, energy, active, links, bursts), layer


def _ties(shared: tuple[Booleans, Booleans], links: Floats, before: Layer, layer: Layer) -> NDArray[Any]:
    """Two bursts are the same speech where each is alone in its window, or where their local speakers match."""
    frames = shared[0].shape[1]
    tail = slice(before.ids.shape[1] - frames, None)
    matched = best_assignment(links.T)[:, None] == np.arange(len(links))
    alone = (shared[0].sum(axis=0) == 1) & (shared[1].sum(axis=0) == 1)
    return tie(
        Layer(layer.ids[:, :frames], layer.power[:, :frames], layer.totals),
        Layer(before.ids[:, tail], before.power[:, tail], before.totals),
        matched[:, :, None] | alone,
    )


def _timbres(spectra: Floats, borders: Integers) -> Floats:
    """(stretches between the borders, bins): the mean log spectrum of each, without its level."""
    weights = np.sqrt(np.exp(spectra[:, :SPEECH_BINS]).sum(axis=1, keepdims=True))  # quiet frames show the room
    means = np.add.reduceat(spectra * weights, borders[:-1]) / np.add.reduceat(weights, borders[:-1])
    return (means - means.mean(axis=1, keepdims=True)).astype(np.float16)
