"""How often an enrolled person gets their name, and a stranger someone else's.

    python -m benchmarks.names tuning     # or reporting

Each person is enrolled from one recording, and looked for in all the others. `conversations` are real: there a person
is enrolled from the first half of their speech and looked for in the second, and strangers come from other calls.
"""

import sys
from itertools import permutations

import numpy as np
import soundfile as sf

from speakerstitch import read_rttm
from speakerstitch.core.voiceprint import Voiceprint
from speakerstitch.evaluation import CachedEncoder
from speakerstitch.models.encoders.checked import CheckedEncoder
from speakerstitch.pipeline.naming.sampling import CLIPS
from speakerstitch.pipeline.naming.voiceprints import Voiceprints
from tests.support import real_sets, wide_sets
from tests.support.data import CACHE
from tests.support.weights import campplus_onnx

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
    return Voiceprint.of(encoder(list(clips[:: -(-len(clips) // CLIPS)])))


def simulated(encoder, split):
    """For each recording, {person: voiceprint}. The rooms, the lines and often the chapters differ."""
    for kind, recording in wide_sets.recordings(split):
        if kind in ("still", "shifting", "close", "telephone", "raised"):
            samples = sf.read(recording.folder / "mixture.flac", dtype="float32")[0]
            turns = read_rttm(recording.folder / "reference.rttm")
            found = {name: clips_of(samples, turns, name) for name in {turn.speaker for turn in turns}}
            yield {name: voiceprint(encoder, own) for name, own in found.items() if len(own) >= LEAST_CLIPS}


def conversations(encoder):
    for real in real_sets.conversations():
        samples = sf.read(real.file, dtype="float32")[0]
        found = {(real.name, turn.speaker): clips_of(samples, real.turns, turn.speaker) for turn in real.turns}
        found = {name: own for name, own in found.items() if len(own) >= 4}
        for half in (0, 1):
            yield {name: voiceprint(encoder, np.array_split(own, 2)[half]) for name, own in found.items()}


def score(encoder, recordings):
    known, named, strangers, misnamed = 0, 0, 0, 0
    for enrolled, heard in permutations(recordings, 2):
        voices = Voiceprints(encoder.name, np.zeros(1), {name: [own] for name, own in enrolled.items()})
        names = voices.match(list(heard.values()))
        for label, person in enumerate(heard):
            if person in enrolled:
                known, named = known + 1, named + (names.get(label) == person)
            else:
                strangers, misnamed = strangers + 1, misnamed + (label in names)
    return f"{named} of {known} enrolled people named; {misnamed} of {strangers} strangers given a name"


if __name__ == "__main__":
    model = CheckedEncoder(CachedEncoder(f"onnx:{campplus_onnx()}", "cpu", CACHE / "embeddings.sqlite"))
    print("conversations:", score(model, list(conversations(model))))
    print(f"{sys.argv[1]}:", score(model, list(simulated(model, sys.argv[1]))))
