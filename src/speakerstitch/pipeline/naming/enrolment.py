"""Voiceprints from recordings of one person."""

import unicodedata
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from speakerstitch.alignment.method import decide
from speakerstitch.alignment.timeline import speaker_turns
from speakerstitch.audio.channels import mono
from speakerstitch.audio.cutting import from_streams
from speakerstitch.audio.reading import is_path, open_audio
from speakerstitch.core.errors import InputError
from speakerstitch.core.settings import DEFAULT_DEVICE, DEFAULT_ENCODER, DEFAULT_SEGMENT_SECONDS, Settings
from speakerstitch.core.types import Encoder, FilePath
from speakerstitch.core.voiceprint import Voiceprint
from speakerstitch.evidence.base import Evidence
from speakerstitch.formats.voices_file import add_voices
from speakerstitch.models.encoders.checked import CheckedEncoder
from speakerstitch.pipeline import offline
from speakerstitch.pipeline.naming.sampling import cleanest_speech, sample_speakers
from speakerstitch.pipeline.naming.voiceprints import Voiceprints, distance

LEAST_SPEECH_SECONDS = 1.5
OTHERS_SECONDS, OTHERS_SHARE = 3.0, 0.1  # of the speech; less of another voice hardly moves the voiceprint
# Distances. Two voices that alternate need less than two that may be one person recorded on two days.
TWO_PEOPLE, TAKING_TURNS, FEWEST_CHANGES = 0.75, 0.4, 5


def enroll(
    name: str,
    audio: Any,
    voices: FilePath,
    *,
    sample_rate: int | None = None,
    channel: int | None = None,
    encoder: str | Encoder = DEFAULT_ENCODER,
    device: str = DEFAULT_DEVICE,
) -> None:
    """Add a person to a voices file, which is made if need be. A name that is already there keeps its old prints too.

    audio: a recording in which only that person speaks, as a file or as samples with `sample_rate`; or a list of them.
    """
    name = unicodedata.normalize("NFC", name.encode(errors="replace").decode()).strip()
    if not name:
        raise InputError("the name is empty")
    sources = [audio] if is_path(audio) or hasattr(audio, "shape") else list(audio)
    if not sources:
        raise InputError(f"there is no audio of {name}")
    checked = CheckedEncoder(encoder, device)
    prints = [_voiceprint(source, sample_rate, channel, checked) for source in sources]
    add_voices(Path(voices), replace(Voiceprints.empty(checked), people={name: prints}))


def _voiceprint(source: Any, sample_rate: int | None, channel: int | None, encoder: CheckedEncoder) -> Voiceprint:
    audio, settings = mono(open_audio(source, sample_rate), channel), Settings(speakers=1)
    stream = from_streams([audio], DEFAULT_SEGMENT_SECONDS, DEFAULT_SEGMENT_SECONDS)
    with offline.observed(stream, settings, encoder=encoder) as (evidence, _):
        alignment = decide(evidence, settings)
        prints = sample_speakers(evidence, alignment)
        if evidence.talking_seconds()[alignment.labels == 0].sum() < LEAST_SPEECH_SECONDS or prints[0] is None:
            raise InputError(
                f"{audio.name} has under {LEAST_SPEECH_SECONDS:g} s of speech, too little for a voiceprint"
            )
        _check_alone(evidence, audio.name)
        return prints[0]


def _check_alone(evidence: Evidence, name: str) -> None:
    alignment = decide(evidence, Settings(speakers=2))
    if len(alignment.speakers) < 2:
        return
    talk, turns = dict.fromkeys(alignment.speakers, 0.0), speaker_turns(alignment, evidence.observations)
    for turn in turns:
        talk[turn.speaker] += turn.end - turn.start
    if min(talk.values()) < max(OTHERS_SECONDS, OTHERS_SHARE * sum(talk.values())):
        return
    first, second = (
        Voiceprint.of(evidence.encode(own)) if own else None for own in cleanest_speech(evidence, alignment)
    )
    changes = sum(before.speaker != after.speaker for before, after in pairwise(turns))
    if first and second and distance(first, second) > (TAKING_TURNS if changes >= FEWEST_CHANGES else TWO_PEOPLE):
        raise InputError(
            f"{name} has more than one voice, the second for {min(talk.values()):.0f} s; "
            "give a recording of one person, such as their track from `separate`"
        )
