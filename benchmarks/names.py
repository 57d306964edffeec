"""How often an enrolled person gets their name, and a stranger someone else's.

    python -m benchmarks.names tuning [ENCODER]    # or reporting; the encoders are those of benchmarks.wide

Each person is enrolled from one recording, and looked for in all the others. `conversations` are real: there a person
is enrolled from the first half of their speech and looked for in the second, and strangers come from other calls.
"""

import sys
from itertools import permutations

import numpy as np
import soundfile as sf

from speakerstitch import read_rttm
from speakerstitch.evaluation import CachedEncoder
from speakerstitch.models.encoders.checked import CheckedEncoder
from speakerstitch.pipeline.naming.sampling import CLIPS, voiceprint_of
from speakerstitch.pipeline.naming.voiceprints import Voiceprints
from tests.support import real_sets, wide_sets
from tests.support.data import CACHE
from tests.support.weights import real_encoder

RATE, LEAST_CLIPS = 16000, 8  # about 20 s of turns


def clips_of(samples, turns, speaker):
    """2 s each, of the loud frames in which nobody else has a turn."""
    own, others = np.zeros((2, len(samples) // 320), bool)
    for turn in turns:
        (own if turn.speaker == speaker else others)[round(turn.start * 50) : round(turn.end * 50)] = True
    frames = samples[: len(own) * 320].reshape(-1, 320)[own & ~others]
    speech = frames[frames.std(axis=1) > 0.2 * frames.std()].ravel() if len(frames) else frames.ravel()
    return speech[: len(speech) // (2 * RATE) * 2 * RATE].reshape(-1, 2 * RATE)


def voiceprint(encoder, clips):
    return voiceprint_of(list(clips[:: -(-len(clips) // CLIPS)]), encoder)


def simulated(encoder, split):
    """For each recording, {person: voiceprint}. The rooms, the lines and often the chapters differ."""
    for kind, recording in wide_sets.recordings(split):
        if kind in ("still", "shifting", "close", "telephone", "raised"):
            samples = sf.read(recording.folder / "mixture.flac", dtype="float32")[0]
            turns = read_rttm(recording.folder / "reference.rttm")
            found = {name: clips_of(samples, turns, name) for name in {turn.speaker for turn in turns}}
            yield {name: voiceprint(encoder, own) for name, own in found.items() if len(own) >= LEAST_CLIPS}


def conversations(encoder, telephone=False):
    for real in real_sets.conversations():
        samples = sf.read((real.altered("telephone") if telephone else real).file, dtype="float32")[0]
        found = {(real.name, turn.speaker): clips_of(samples, real.turns, turn.speaker) for turn in real.turns}
        found = {name: own for name, own in found.items() if len(own) >= 4}
        for half in (0, 1):
            yield {name: voiceprint(encoder, np.array_split(own, 2)[half]) for name, own in found.items()}


def score(encoder, recordings, again=None):
    """again: the same recordings through another line, to look in."""
    known, named, strangers, misnamed = 0, 0, 0, 0
    for first, second in permutations(range(len(recordings)), 2):
        enrolled, heard = recordings[first], (again or recordings)[second]
        people = {name: [own] for name, own in enrolled.items()}
        voices = Voiceprints(encoder.name, np.zeros(1), people, encoder.distance_scale)
        names = voices.match(list(heard.values()))
        for label, person in enumerate(heard):
            if person in enrolled:
                known, named = known + 1, named + (names.get(label) == person)
            else:
                strangers, misnamed = strangers + 1, misnamed + (label in names)
    return f"{named} of {known} enrolled people named; {misnamed} of {strangers} strangers given a name"


if __name__ == "__main__":
    spec = real_encoder(sys.argv[2] if len(sys.argv) > 2 else "CAM++")
    model = CheckedEncoder(CachedEncoder(spec, "cpu", CACHE / "embeddings.sqlite"))
    plain, phoned = list(conversations(model)), list(conversations(model, telephone=True))
    print("conversations:", score(model, plain))
    print("conversations, through a telephone:", score(model, phoned))
    print("conversations, enrolled without it:", score(model, plain, phoned))
    print(f"{sys.argv[1]}:", score(model, list(simulated(model, sys.argv[1]))))
