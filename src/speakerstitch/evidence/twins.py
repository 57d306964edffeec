"""One voice on two outputs: spread over both at once, or on one again as an echo.

The waveforms needn't agree in either case, but the syllables rise and fall together.
"""

from itertools import combinations, permutations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from speakerstitch.core.arrays import moving_mean, unit_length
from speakerstitch.core.types import Booleans, Floats, Integers
from speakerstitch.evidence.bursts import TINY

# Lengths are in frames of 20 ms.
FEWEST_FRAMES = 30  # in which both outputs talk
SYLLABLE = 15
TOGETHER, CHANCE_FRAMES = 0.45, 5  # correlation of the rhythms, and the frames that are one draw of chance
BEYOND_CHANCE = 2.6  # standard deviations
ALL_THE_TIME = 0.85  # of the weaker output's energy, that comes while the other talks
FAINT = 0.01  # of the other's energy: that little is a ghost
SHARED_SPECTRUM = 0.3  # of the weaker output's energy, that lies under the other's spectrum; two people share more
DELAYS = range(2, 26)
ECHO_RHYTHM, SAME_HARMONICS = 0.75, 0.1  # correlations
ECHO_MARGIN = 4.0  # a burst with more than so many times the echo's energy is someone talking over it


def _rhythms(speech: Floats) -> Floats:
    loudness = speech.T**0.25
    return (loudness - moving_mean(loudness, SYLLABLE)).T


class TwinFinder:
    """For one recording's segments in order. It remembers whether the last speech came as two frequency bands."""

    def __init__(self) -> None:
        self._in_bands = False

    def __call__(self, speech: Floats, talking: Booleans, power: Floats) -> Integers:
        """For each output, the one whose voice it shares, or itself.

        speech (power), talking: (outputs, frames). power: (outputs, frames, bins).
        """
        leaders, totals, in_bands = np.arange(len(speech)), (speech * talking).sum(axis=1), False
        for leader, twin in combinations(np.argsort(-totals).tolist(), 2):
            pair, frames = [leader, twin], talking[leader] & talking[twin]
            if not frames.any():
                continue
            always = speech[twin, frames].sum() > ALL_THE_TIME * totals[twin]
            spectra = np.einsum("of,ofb->ob", talking[pair], power[pair])
            in_two = spectra.min(axis=0).sum() < SHARED_SPECTRUM * spectra.sum(axis=1).min()
            if in_two and (self._in_bands or (always and _pausing(speech[pair]) > TOGETHER)):
                leaders[twin], in_bands = leaders[leader], True
            elif always and frames.sum() >= FEWEST_FRAMES and totals[twin] >= FAINT * totals[leader]:
                alike = unit_length(_rhythms(speech[pair])[:, talking[twin]]).prod(axis=0).sum()
                if alike > max(TOGETHER, min(BEYOND_CHANCE * (CHANCE_FRAMES / frames.sum()) ** 0.5, 0.85)):
                    leaders[twin] = leaders[leader]
        self._in_bands = in_bands if talking.sum() >= FEWEST_FRAMES else self._in_bands
        return leaders


def _pausing(speech: Floats) -> float:
    """The correlation of two loudnesses. Lows and highs have their syllables at other moments, but share the pauses."""
    loudness = speech**0.25
    return float(unit_length(loudness - loudness.mean(axis=1, keepdims=True)).prod(axis=0).sum())


class EchoFinder:
    """For one recording's segments in order. It remembers the echo's delay and strength, once a segment shows them."""

    def __init__(self) -> None:
        self._delay, self._gain = 0, 0.0

    def __call__(self, spans: Integers, speech: Floats, talking: Booleans, power: Floats) -> Booleans:
        """spans: (bursts, 3) output, first and last frame. power: (outputs, frames, bins) -> (bursts,) the echoes."""
        echoes = np.zeros(len(spans), bool)
        for source, output in permutations(np.flatnonzero(talking.any(axis=1)).tolist(), 2):
            if (talking[source] & talking[output]).sum() >= FEWEST_FRAMES:
                self._listen(speech[[source, output]], talking[source], power[source], power[output])
            if not (delay := self._delay):
                continue
            # What went before the segment is unknown, so its first frames are judged by those that follow.
            expected = self._gain * np.pad(speech[source], (delay, 0), "reflect")[: speech.shape[1]]
            expected = moving_mean(expected, 7)
            alike = np.pad(_harmonics_agree(power[source, :-delay], power[output, delay:]), (delay, 0))
            weights = np.sqrt(speech[output] * expected)
            alike = moving_mean(alike * weights, 2 * SYLLABLE) / (moving_mean(weights, 2 * SYLLABLE) + TINY)
            for index in np.flatnonzero(spans[:, 0] == output):
                own = slice(*spans[index, 1:])
                explained = speech[output, own].sum() < ECHO_MARGIN * expected[own].sum()
                echoes[index] |= explained and alike[own].mean() > SAME_HARMONICS / 4
        return echoes

    def _listen(self, speech: Floats, talks: Booleans, source: Floats, output: Floats) -> None:
        rhythms = _rhythms(speech)
        later = sliding_window_view(np.pad(rhythms[1], (0, DELAYS[-1])), len(talks))[:, talks]
        alike = unit_length(later) @ unit_length(rhythms[0, talks])
        if (delay := int(alike.argmax())) in DELAYS and alike[delay] > ECHO_RHYTHM:
            frames = talks[:-delay]
            first, again = speech[0, :-delay][frames], speech[1, delay:][frames]
            agree = _harmonics_agree(source[:-delay][frames], output[delay:][frames])
            if agree @ np.sqrt(first) > SAME_HARMONICS * np.sqrt(first).sum():
                self._delay, self._gain = delay, float(again.sum() / (first.sum() + TINY))


def _harmonics_agree(first: Floats, second: Floats) -> Floats:
    """(frames, bins) power twice -> (frames,) the correlation of what is fine in their spectra."""
    levels = np.log(np.stack([first.T, second.T], axis=1) + TINY)
    return unit_length((levels - moving_mean(levels, 7)).transpose(1, 2, 0)).prod(axis=0).sum(axis=1)
