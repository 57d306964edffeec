"""A voice played faster or slower is nobody in the recording, yet it has the same room and line.

So its embedding shows how alike this encoder finds two people here, even if only one has been heard.
"""

from speakerstitch.audio.streams import resample
from speakerstitch.core.types import ENCODER_RATE, Floats

SPEEDS = (1.25, 0.8)


def disguised(waveforms: list[Floats]) -> list[Floats]:
    """At 16 kHz, and no longer than they were. They take turns with the speeds."""
    rates = (round(ENCODER_RATE * SPEEDS[index % 2]) for index in range(len(waveforms)))
    return [resample(own, rate, ENCODER_RATE)[: len(own)] for own, rate in zip(waveforms, rates, strict=True)]
