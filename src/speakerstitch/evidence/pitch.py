"""How a clip's pitch is spread. It stays with a person through any room or line."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from speakerstitch.core.arrays import fit_length, moving_mean
from speakerstitch.core.types import ENCODER_RATE, Floats

WINDOW, TRANSFORM = 768, 1024
HARMONIC_BINS, ENVELOPE_BINS = 128, 25  # up to 2 kHz; and 390 Hz, more than lies between two harmonics
LAGS = np.arange(ENCODER_RATE // 420, ENCODER_RATE // 65)
WAVES = np.fft.irfft(np.eye(HARMONIC_BINS), TRANSFORM)[:, [0, *LAGS]].astype(np.float32)  # at no lag, and at those
VOICED = (0.3, 0.5)  # correlation at the period, from noise to a voice
AUDIBLE = 0.02  # of the loudest frame's power
OCTAVES = np.log2(ENCODER_RATE / LAGS)
WIDTH = 0.1  # octaves
BINS = np.exp(-0.5 * ((OCTAVES[:, None] - np.arange(OCTAVES[-1], OCTAVES[0], WIDTH)) / WIDTH) ** 2)


def pitches(waveform: Floats) -> Floats:
    """(samples,) at 16 kHz -> (bins,) in proportion to the voiced time at each pitch."""
    frames = sliding_window_view(fit_length(waveform, max(len(waveform), WINDOW)), WINDOW)[:: WINDOW // 2]
    windowed = frames * np.hanning(WINDOW).astype(np.float32)
    spectra = np.abs(np.fft.rfft(windowed, TRANSFORM, norm="ortho")[:, :HARMONIC_BINS])
    power = np.square(spectra).sum(axis=1)
    harmonics = np.maximum(spectra - moving_mean(spectra.T, ENVELOPE_BINS).T, 0) ** 0.7
    correlation = harmonics @ WAVES
    correlation = correlation[:, 1:] / (correlation[:, :1] + 1e-30)
    voiced = np.interp(correlation.max(axis=1), VOICED, (0, 1)) * (power > AUDIBLE * power.max())
    return voiced @ BINS[correlation.argmax(axis=1)]
