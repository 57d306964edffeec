"""The long-term spectrum that a microphone or a line gives a voice, and making two of them alike."""

from collections.abc import Sequence

import numpy as np

from speakerstitch.core.arrays import fit_length
from speakerstitch.core.types import ENCODER_RATE, Floats

FRAME = 256
HERTZ = np.fft.rfftfreq(FRAME, 1 / ENCODER_RATE)
MIDDLE = (HERTZ > 400) & (HERTZ < 1500)  # which every line carries
TREBLE, LEAST_TREBLE = HERTZ > 4300, 3e-5  # and its share of the power
# An encoder ignores a filter, except where it takes the speech under the noise. So both get the same noise.
NOISE_DB, LINE_NOISE_DB = -25.0, -60.0
LINE_HERTZ, LINE_GAINS = np.array([200.0, 300, 3400, 3700]), np.array([0.0, 1, 1, 0])


def colour(waveforms: Sequence[Floats]) -> Floats:
    """(bins,) in dB."""
    power = _spectra(waveforms).mean(axis=0)
    return 10 * np.log10(power + 1e-9 * power.max() + 1e-30)


def lacks_treble(waveforms: Sequence[Floats]) -> bool:
    """As a call's recording does. Pauses don't count, and nor do a few frames, since splices click."""
    power = _spectra(waveforms)
    totals = power.sum(axis=1) + 1e-30
    shares = (power[:, TREBLE].sum(axis=1) / totals)[totals > 0.01 * totals.mean()]
    return bool(np.quantile(shares, 0.8) < LEAST_TREBLE)


def _spectra(waveforms: Sequence[Floats]) -> Floats:
    samples = np.concatenate(waveforms)
    frames = fit_length(samples, -(-len(samples) // FRAME) * FRAME).reshape(-1, FRAME)
    return np.square(np.abs(np.fft.rfft(frames * np.hanning(FRAME))))


def _difference(own: Floats, other: Floats) -> Floats:
    return own - other - np.median((own - other)[MIDDLE])


def mismatch(own: Floats, other: Floats) -> float:
    """In dB: the root mean square over a scale like the ear's."""
    return float(np.sqrt(np.average(_difference(own, other) ** 2, weights=1 / (700 + HERTZ))))


def equalised(waveforms: Sequence[Floats], own: Floats, other: Floats) -> list[Floats]:
    """Without what the other colour lacks."""
    gains, random = 10 ** (-_difference(own, other).clip(0) / 20), np.random.default_rng(0)
    return [_filtered(waveform, HERTZ, gains, NOISE_DB, random) for waveform in waveforms]


def narrowed(waveform: Floats) -> Floats:
    """Without what a telephone line lacks."""
    return _filtered(waveform, LINE_HERTZ, LINE_GAINS, LINE_NOISE_DB, np.random.default_rng(0))


def _filtered(waveform: Floats, hertz: Floats, gains: Floats, noise_db: float, random: np.random.Generator) -> Floats:
    spectrum = np.fft.rfft(waveform) * np.interp(np.fft.rfftfreq(len(waveform), 1 / ENCODER_RATE), hertz, gains)
    filtered = np.fft.irfft(spectrum, len(waveform))
    return random.normal(filtered, filtered.std() * 10 ** (noise_db / 20)).astype(np.float32)
