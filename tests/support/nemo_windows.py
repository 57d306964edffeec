"""True turns as a segmenter with Sortformer's limits. These are not Sortformer's outputs."""

import tempfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from speakerstitch import Turn
from speakerstitch.evaluation import Recording
from speakerstitch.evaluation.simulation import Scene, simulate
from tests.support import data
from tests.support.nemo_formats import FRAME, as_probabilities
from tests.support.sets import Recipe, longest_chapter, material

RATE = 16000


def jittered(turns, seconds, random):
    """Each boundary moves by a normal deviate. A turn that this turns inside out is lost."""
    moves = random.normal(0, seconds, (len(turns), 2))
    moved = (Turn(max(t.start + a, 0), t.end + b, t.speaker) for t, (a, b) in zip(turns, moves, strict=True))
    return [turn for turn in moved if turn.end > turn.start]


SECONDS, FOLDER = 300, data.CACHE / "nemo-windows"


def recording(half, speakers, index, one_chapter=False):
    """VoxConverse's turns and AMI's by turns. AMI has four people, so its busiest talkers' turns are shared out.

    A reader's chapters were recorded on different days, and are shuffled together unless `one_chapter` is set.
    """
    timings = ("vox", "ami")[index % 2]
    name = f"{timings}-{speakers}-{index}"
    if not (folder := FOLDER / f"{half}{'-one-chapter' * one_chapter}" / name).is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        made_of = material(half, Recipe("meeting", speakers, 2, timings=timings))
        if one_chapter:
            made_of = replace(
                made_of, speakers={own: longest_chapter(files) for own, files in made_of.speakers.items()}
            )
        with tempfile.TemporaryDirectory(dir=FOLDER) as drafts:
            draft, seed = Path(drafts) / folder.name, zlib.crc32(f"windows/{half}/{folder.name}".encode())
            simulate(draft, Scene("meeting", speakers, SECONDS), made_of, seed)
            draft.rename(folder)
    return Recording(folder)


class TrueWindows:
    """Each window's true turns, with jittered edges, in shuffled places. Who comes too late shares an earlier place.

    mixture: (samples,) at 16 kHz, with noise throughout. A window is found in it by its samples' signs, which no gain
    changes.
    """

    def __init__(self, mixture, turns, jitter=0.0, window_seconds=10.0, places=4, splits_when_full=True):
        self._signs, self._turns = (mixture > 0).tobytes() + bytes(round(window_seconds * RATE)), turns
        self._jitter, self._places, self._random = jitter, places, np.random.default_rng(0)
        self.window_seconds, self.splits_when_full = window_seconds, splits_when_full
        self.seconds_heard = []

    def __call__(self, windows):
        return np.concatenate([self._one(window) for window in windows])

    def _one(self, window):
        start, seconds = self._signs.index((window > 0).tobytes()) / RATE, len(window) / RATE
        self.seconds_heard.append(seconds)
        near = [turn for turn in self._turns if turn.end > start - 1 and turn.start < start + seconds + 1]
        moved = jittered(near, self._jitter, self._random)
        cut = (Turn(max(turn.start - start, 0), min(turn.end - start, seconds), turn.speaker) for turn in moved)
        values = as_probabilities([turn for turn in cut if turn.end - turn.start >= FRAME], seconds, self._places)
        return values[:, : round(seconds / FRAME), self._random.permutation(self._places)]
