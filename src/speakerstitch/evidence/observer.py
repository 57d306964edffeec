"""From a segment's audio to its `Observation`: a few kilobytes, and no model."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from speakerstitch.audio.levels import is_normalised, levelled
from speakerstitch.audio.segments import Segment
from speakerstitch.core.arrays import sums_by
from speakerstitch.core.threads import small_matrices
from speakerstitch.core.types import Booleans, Floats, Integers
from speakerstitch.evidence.activity import audible, cut_at_dips, decibels, smoothed, split_noise
from speakerstitch.evidence.base import Observation
from speakerstitch.evidence.bursts import BURST, TIE, TINY, Bursts, Layer, tie
from speakerstitch.evidence.twins import EchoFinder, TwinFinder
from speakerstitch.models.encoders.features import mel_weights

STEP_SECONDS = 0.02
WINDOW_SECONDS = 0.032  # long enough to resolve the harmonics of a low voice
SPEECH_BAND_EDGES = (120, 300, 500, 750, 1100, 1600, 2400, 4000)  # Hz; rumble and birdsong lie mostly outside
TIMBRE_BANDS = 64
TIMBRE_TOP = 7000  # Hz
# A burst this far under the other outputs, whose waveform follows one of theirs this closely, is a ghost.
GHOST_RATIO = 0.15
GHOST_CORRELATION = 0.25


class Observer:
    """Observes one recording's segments in order. It looks only at the current one and the one before."""

    def __init__(self, sample_rate: int) -> None:
        # Once a block this large has been freed, glibc keeps smaller ones for reuse, and doesn't map each segment's
        # spectra anew. That halves the time here.
        np.empty(24 * 2**20, np.uint8)
        self._sample_rate = sample_rate
        self._step = round(STEP_SECONDS * sample_rate)
        window = np.hanning(32 * round(WINDOW_SECONDS * sample_rate / 32) + 2)[
            1:-1
        ]  # a size that is quick to transform
        self._window = (window * np.sqrt(2 / (window @ window))).astype(np.float32)
        spacing = sample_rate / len(window)
        edges = np.unique(np.minimum(np.round(np.array(SPEECH_BAND_EDGES) / spacing), len(window) // 2)).astype(int)
        self._band = slice(edges[0], edges[-1])
        self._timbre = mel_weights(TIMBRE_BANDS, spacing, min(round(TIMBRE_TOP / spacing), len(window) // 2) + 1)
        bins = np.arange(len(self._timbre))[:, None]
        self._bands = ((edges[:-1] <= bins) & (bins < edges[1:])).astype(np.float32)
        self._before: tuple[Segment, Layer] | None = None
        self._echoes, self._twins = EchoFinder(), TwinFinder()

    @small_matrices()
    def observe(self, segment: Segment) -> Observation:
        normalised = is_normalised(segment.outputs)
        if normalised and self._before and (restored := levelled(segment, self._before[0])):
            segment, normalised = restored, False
        spectra = self._spectra(segment.outputs)
        power = spectra.real**2 + spectra.imag**2
        bands = power @ self._bands
        energy = bands.sum(axis=2)
        speech, noise = split_noise(bands)
        level = decibels(smoothed(energy))
        heard = audible(speech, noise)
        spans = cut_at_dips(heard, level)

        table = _measure(spans, speech, noise)
        layer = _layer(table, energy)
        siblings = tie(layer, layer, self._products(spectra, spectra))
        own = ~_ghosts(table, siblings[siblings["burst"] != siblings["other"]], normalised)
        talking = np.append(own, False)[layer.ids]

        leaders = self._twins(speech, talking, power[..., self._band])
        echoes = own & self._echoes(spans, speech, heard, power[..., self._band])
        if (shared := leaders != np.arange(len(leaders))).any():
            own &= ~shared[table["output"]]
            table = _measure(spans, speech * ~shared[:, None], noise)
            np.add.at(power, leaders[shared], power[shared])  # for the timbre of the whole voice
        own &= ~echoes
        table, siblings = table[own], _among(siblings[siblings["burst"] > siblings["other"]], own)
        layer = _layer(table, energy)
        table["dip"] = _dips(table, level)

        links, ties = self._links(segment, spectra, layer)
        self._before = segment, layer
        bursts = Bursts(table, self._timbres(layer, power), siblings, ties, leaders.tolist(), spans[echoes].tolist())
        start, end, step = (samples / self._sample_rate for samples in (segment.start, segment.end, self._step))
        return Observation(start, end, step, energy, talking, links, bursts)

    def _spectra(self, outputs: Floats) -> NDArray[Any]:
        """(outputs, frames, bins), each window centred on its frame."""
        size, frames = len(self._window), -(-outputs.shape[1] // self._step)
        padded = np.zeros((len(outputs), frames * self._step + size), np.float32)
        lead = (size - self._step) // 2
        padded[:, lead : lead + outputs.shape[1]] = outputs
        windows = sliding_window_view(padded, size, axis=1)[:, :: self._step][:, :frames]
        return np.fft.rfft(windows * self._window, norm="ortho")[..., : len(self._timbre)]

    def _products(self, spectra: NDArray[Any], others: NDArray[Any]) -> Floats:
        """(outputs, other outputs, frames) inner products in the speech band."""
        first, second = (part[..., self._band].view(np.float32) for part in (spectra, others))
        return np.einsum("ofk,pfk->opf", first, second)

    def _links(self, segment: Segment, spectra: NDArray[Any], layer: Layer) -> tuple[Floats, NDArray[Any]]:
        if self._before is None or self._before[0].end < segment.start + self._step:
            return np.zeros((len(spectra), len(spectra)), np.float32), np.zeros(0, TIE)
        before, its_layer = self._before
        offset = segment.start - before.start
        others = self._spectra(before.outputs[:, offset : segment.end - before.start])
        frames = others.shape[1]
        nearest = np.minimum(round(offset / self._step) + np.arange(frames), its_layer.ids.shape[1] - 1)
        mine = Layer(layer.ids[:, :frames], layer.power[:, :frames], layer.totals)
        theirs = Layer(
            its_layer.ids[:, nearest], np.einsum("oof->of", self._products(others, others)), its_layer.totals
        )
        products = self._products(spectra[:, :frames], others)
        norms = np.outer(np.sqrt(mine.power.sum(axis=1)), np.sqrt(theirs.power.sum(axis=1)))
        return (products.sum(axis=2) / (norms + TINY)).T, tie(mine, theirs, products)

    def _timbres(self, layer: Layer, power: Floats) -> Floats:
        talking = layer.ids >= 0
        if not talking.any():
            return np.zeros((0, TIMBRE_BANDS), np.float16)
        logs = np.log(power[talking] @ self._timbre + 1e-7 * layer.power[talking][:, None] + TINY)
        weights = np.sqrt(layer.power[talking])[:, None]  # quiet frames show the room more than the voice
        starts = np.flatnonzero(np.diff(layer.ids[talking], prepend=-1))
        means = np.add.reduceat(logs * weights, starts) / (np.add.reduceat(weights, starts) + TINY)
        return (means - means.mean(axis=1, keepdims=True)).astype(np.float16)


def _measure(spans: Integers, speech: Floats, noise: Floats) -> NDArray[Any]:
    output, first, last = spans.T
    running = np.zeros((len(speech), speech.shape[1] + 1))
    np.cumsum(speech, axis=1, dtype=np.float64, out=running[:, 1:])
    table = np.zeros(len(spans), BURST)
    table["output"], table["first"], table["last"] = output, first, last
    table["energy"] = energy = running[output, last] - running[output, first]
    table["rivals"] = np.maximum((running[:, last] - running[:, first]).sum(axis=0) - energy, 0)
    table["noise"] = noise[output] * (last - first)
    return table


def _layer(table: NDArray[Any], power: Floats) -> Layer:
    ids = np.full(power.shape, -1)
    for index, (output, first, last) in enumerate(table[["output", "first", "last"]].tolist()):
        ids[output, first:last] = index
    return Layer(ids, power, sums_by(ids[ids >= 0], power[ids >= 0], len(table)))


def _ghosts(table: NDArray[Any], siblings: NDArray[Any], normalised: bool) -> Booleans:
    echo = np.bincount(siblings["burst"], siblings["correlation"] * siblings["share"], len(table))
    faint = table["energy"] < GHOST_RATIO * table["rivals"]
    if normalised and len(table):  # levels say nothing then, but a ghost is heard for less time than its talker
        frames = np.bincount(table["output"], table["last"] - table["first"])
        faint = table["output"] != frames.argmax()
    return faint & (echo > GHOST_CORRELATION)


def _among(ties: NDArray[Any], kept: Booleans) -> NDArray[Any]:
    ties, index = ties[kept[ties["burst"]] & kept[ties["other"]]], np.cumsum(kept) - 1
    ties["burst"], ties["other"] = index[ties["burst"]], index[ties["other"]]
    return ties


def _dips(table: NDArray[Any], level: Floats) -> list[float]:
    """For each burst, how far the level falls under the lower of its own peak and that of the burst before."""
    dips, rows = [], level.tolist()
    last_output, last_end, last_peak = -1, 0, 0.0
    for output, first, last in table[["output", "first", "last"]].tolist():
        peak = max(rows[output][first:last])
        dips.append(min(peak, last_peak) - min(rows[output][last_end : first + 1]) if output == last_output else 0.0)
        last_output, last_end, last_peak = output, last, peak
    return dips
