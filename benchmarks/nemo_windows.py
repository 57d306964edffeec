"""How well the core links windows of at most four speakers into six or eight, and in how much memory.

    python -m benchmarks.nemo_windows reporting     # or tuning; add `splitting` for 30 s windows, split and not
    python -m benchmarks.nemo_windows reporting one-chapter     # each person from one day, as in a meeting
    python -m benchmarks.nemo_windows memory

No Sortformer makes the windows: they are true turns, with jittered edges and shuffled places. The speech is real, in
simulated rooms, and the encoder is CAM++. The count is not given. Recordings and embeddings are kept in .cache/.
`memory` runs Sortformer's real class, narrow and with random weights.
"""

import json
import sys
import tempfile
from pathlib import Path

import soundfile

from benchmarks.speechbrain_memory import peak_memory, write_talk
from speakerstitch import Settings, read_rttm
from speakerstitch.audio.reading import open_audio
from speakerstitch.evaluation import CachedEncoder
from speakerstitch.evaluation.der import DiarizationErrors, diarization_errors
from speakerstitch.pipeline.separating import diarized
from tests.support.nemo_windows import FOLDER, RATE, SECONDS, TrueWindows, recording
from tests.support.weights import campplus_onnx

EACH, JITTER = 10, 0.1  # the jitter is a standard deviation, in seconds
CALLS = {
    "in windows": "SortformerSegmenter(model).diarize_manifest(audio + '.json', audio + '.out', encoder='builtin')",
    "whole, offline": "Sortformer(model).model.diarize(audio, verbose=False)",
}


def accuracy(half, one_chapter=False, **windows):
    settings = Settings(encoder=CachedEncoder(f"onnx:{campplus_onnx()}", "cpu", FOLDER / "embeddings.sqlite"))
    first = 2 * EACH * (half == "reporting")  # its first twenty were studied
    for speakers in (6, 8):
        total, right = DiarizationErrors(), 0
        for made in (recording(half, speakers, index, one_chapter) for index in range(first, first + EACH)):
            mixture = soundfile.read(made.folder / "mixture.flac", dtype="float32")[0]
            truth = read_rttm(made.folder / "reference.rttm")
            turns, _ = diarized(open_audio(mixture, RATE), TrueWindows(mixture, truth, JITTER, **windows), settings)
            errors, found = diarization_errors(truth, turns, [(0, SECONDS)]), len({turn.speaker for turn in turns})
            total, right = total + errors, right + (found == speakers)
            print(f"  {made.name}: {found} found, confusion {errors.share(errors.confusion):.1%}", flush=True)
        shares = f"confusion {total.share(total.confusion):.1%}, DER {total.rate:.1%}"
        print(f"{speakers} speakers {windows or ''}: count right in {right} of {EACH}, {shares}", flush=True)


def memory(folder):
    from speakerstitch_nemo.toolkit import quiet

    from tests.support.nemo_models import save_sortformer

    with quiet():
        model = save_sortformer(folder / "model.nemo")
    for minutes in (2, 20):
        audio = write_talk(folder, minutes)
        Path(f"{audio}.json").write_text(json.dumps({"audio_filepath": str(audio)}))
        for name, call in CALLS.items():
            used = peak_memory("from speakerstitch_nemo import Sortformer, SortformerSegmenter", call, model, audio)
            print(f"{name}, {minutes} minutes: {used}", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "memory":
        with tempfile.TemporaryDirectory() as scratch:
            memory(Path(scratch))
    elif "splitting" in sys.argv:
        for splits in (False, True):
            accuracy(sys.argv[1], window_seconds=30, splits_when_full=splits)
    else:
        accuracy(sys.argv[1], "one-chapter" in sys.argv)
