"""The recordings of the pyannote benchmarks, with the stock pipeline's segmentations and embeddings cached.

python -m benchmarks.pyannote_sets tuning development reporting real
"""

import pickle
import sys

import numpy as np
import soundfile
import torch
from pyannote.core import Segment, SlidingWindow, SlidingWindowFeature, Timeline
from pyannote.database.util import load_rttm
from speakerstitch_pyannote import from_annotation, to_annotation

from speakerstitch import Turn
from tests.support import data, real_sets
from tests.support.pyannote_models import stock_pipeline
from tests.support.sets import recording

WINDOW = 10  # seconds, of segmentation-3.0
BATCH = 4  # windows; the fastest on a CPU
SEGMENTATION, EMBEDDINGS = "training_cache/segmentation", "training_cache/embeddings"
SIMULATED = {
    "tuning": {
        "tuning-counting": ("count-5a", "count-4b", "count-3b", "count-8b", "count-2a", "count-7a", "count-1a"),
        "tuning": ("men-4", "meeting-6"),
    },
    # Looked at while the adapter was written. These have the speakers of the next group, in other meetings and rooms.
    "development": {
        "reporting": ("meeting-4", "meeting-6", "women-4", "men-4", "broadcast-6"),
        "reporting-counting": ("count-2a", "count-3a", "count-5a", "count-8a"),
    },
    "reporting": {"reporting-counting": tuple(f"count-{speakers}{turn}" for speakers in range(3, 9) for turn in "bc")},
}


def protocol_file(uri, audio, reference):
    samples, rate = soundfile.read(audio, dtype="float32")
    whole = Timeline([Segment(0, len(samples) / rate)], uri=uri)
    waveform = torch.from_numpy(samples)[None]
    return {"uri": uri, "waveform": waveform, "sample_rate": rate, "reference": reference.support(), "scored": whole}


def files(group):
    """pyannote's file dicts. The reference is under a key that no pipeline reads."""
    if group == "conversations":
        for own in real_sets.conversations():
            yield protocol_file(own.name, own.file, to_annotation(own.turns))
        return
    if group == "real":
        folder = data.DATA / "meetings"
        for uri, reference in load_rttm(folder / "reference.rttm").items():
            yield protocol_file(uri, folder / f"{uri}.flac", reference)
        return
    for subset, names in SIMULATED[group].items():
        for name in names:
            folder = recording(subset, name).folder
            (reference,) = load_rttm(folder / "reference.rttm").values()
            yield protocol_file(f"{subset}.{name}", folder / "mixture.flac", reference)


def _filled(file, stock):
    filled, stock.training = dict(file), True
    stock.get_embeddings(filled, stock.get_segmentations(filled), stock.embedding_exclude_overlap)
    return {key: filled[key] for key in (SEGMENTATION, EMBEDDINGS)}


def with_cache(file, stock):
    """A copy of the file that holds what `stock` computes before it clusters, for pipelines in training mode."""
    path = data.CACHE / "pyannote" / f"{file['uri']}.{stock.segmentation_step}.pickle"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_bytes(pickle.dumps(_filled(file, stock)))
        path.with_suffix(".part").replace(path)
    return file | pickle.loads(path.read_bytes())


def _windows(file, chosen):
    return file[SEGMENTATION].data[chosen], file[EMBEDDINGS]["embeddings"][chosen]


def _holding(file, segmentations, embeddings, step):
    windows = SlidingWindow(duration=WINDOW, step=step)
    return file | {SEGMENTATION: SlidingWindowFeature(segmentations, windows), EMBEDDINGS: {"embeddings": embeddings}}


def thinned(file, stock):
    """A file cached at a step of 1 s, as `stock` would cache it at its own: only a padded last window is new."""
    step, rate = round(stock.segmentation_step * WINDOW), file["sample_rate"]
    whole, rest = divmod(file["waveform"].shape[1] - WINDOW * rate, step * rate)
    parts = [_windows(file, slice(0, whole * step + 1, step))]
    if rest:
        tail = {"uri": "tail", "waveform": file["waveform"][:, (whole + 1) * step * rate :], "sample_rate": rate}
        parts.append(_windows(_filled(tail, stock), slice(None)))
    return _holding(file, *map(np.concatenate, zip(*parts, strict=True)), step)


def clips(file, seconds=30, every=60):
    """Clips with speech, as long as the real meetings', from a file cached at a step of 1 s."""
    rate = file["sample_rate"]
    for start in range(0, file["waveform"].shape[1] // rate - seconds, every):
        turns = from_annotation(file["reference"].crop(Segment(start, start + seconds)))
        clip = file | {
            "waveform": file["waveform"][:, start * rate : (start + seconds) * rate],
            "reference": to_annotation(Turn(turn.start - start, turn.end - start, turn.speaker) for turn in turns),
            "scored": Timeline([Segment(0, seconds)]),
        }
        if turns:
            yield _holding(clip, *_windows(file, slice(start, start + seconds - WINDOW + 1)), 1)


if __name__ == "__main__":
    pipeline = stock_pipeline(segmentation_batch_size=BATCH)
    for name in sys.argv[1:]:
        for each in files(name):
            print(with_cache(each, pipeline)["uri"], flush=True)
