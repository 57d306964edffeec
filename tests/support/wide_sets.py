"""The wide bench: many kinds of recording, with the simulated separator, made on demand in .cache/wide/.

    python -m tests.support.wide_sets tuning reporting

`training`, `tuning` and `reporting` share no speaker, measured room, timings or seed. `training` has speech/train.
`quiet` has the material of `tuning`, with little noise. Turns beyond ROUNDS give more of a kind.
"""

import sys
import tempfile
import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import soundfile as sf

from speakerstitch.core.errors import InputError
from speakerstitch.evaluation.recording import Recording, audio_under
from speakerstitch.evaluation.simulation import Material, Scene, Segmenting, simulate
from speakerstitch.evaluation.voices import find_speakers
from tests.support import data

KINDS = {
    "still": (),
    "shifting": ("shifting",),
    "swapping": ("swapping",),
    "close": ("close",),
    "telephone": ("telephone",),
    "loudspeaker": ("loudspeaker",),
    "changing": ("changing",),
    "raised": ("raised", "shifting"),
    "echo": ("echo",),
    "children": ("shifting",),
    "replies": ("shifting",),
    "short": ("shifting",),
    "many": ("shifting",),
}
ROUNDS = {"training": range(14), "tuning": range(11), "reporting": range(15, 20), "quiet": range(5)}
WITHOUT_ROOM = 17  # the turn of `quiet` from which a line changes with no room behind it
ROOMS = {"training": ("lab-000", "lab-100"), "tuning": ("lab-050",), "reporting": ("office",)}
SITES = {"training": ("TS",), "tuning": ("ES",), "reporting": ("IB", "IS")}
READERS = {"tuning": data.TUNING_WOMEN + data.TUNING_MEN, "reporting": data.REPORTING_WOMEN + data.REPORTING_MEN}


@cache
def people(split):
    """{name: files} of those who read books, and of speechocean762's, half of whom are children."""
    train = find_speakers(data.DATA / "speech" / "train")
    learners = [name for name in train if name.startswith("so")]
    share = {"training": learners[2::5] + learners[3::5] + learners[4::5], "tuning": learners[1::5]}
    readers = {name: files for name, files in train.items() if name not in learners}
    if split != "training":
        readers = find_speakers(data.DATA / "speech" / "eval", READERS[split])
    return readers, {name: train[name] for name in share.get(split, learners[::5])}


@cache
def seconds_of(files):
    return sum(sf.info(file).duration for file in files)


def cast(split, kind, speakers, duration, random):
    """Those to choose from, and a duration in which they seldom have to repeat themselves."""
    readers, learners = people(split)
    if kind == "children" or (split == "training" and random.random() < 0.2):
        return learners, min(duration, 25 * speakers)
    if split == "training" and (kind == "replies" or speakers < 3 or random.random() < 0.7):
        readers = {name: files for name, files in readers.items() if seconds_of(tuple(files)) > 60}
        return readers, min(duration, 90 * speakers)
    return readers, min(duration, 13 * speakers) if split == "training" else duration


def recipe(split, kind, turn, random):
    is_roomless = (split, kind) == ("quiet", "changing") and turn >= WITHOUT_ROOM
    snr_db, split = ((25, 45), "tuning") if split == "quiet" else ((10, 30), split)
    fewest, most = {"many": (8, 16), "loudspeaker": (3, 6), "changing": (1, 3), "replies": (2, 3)}.get(kind, (2, 5))
    speakers = int(random.integers(1, 4) if kind == "short" else random.integers(fewest, most + 1))
    speakers = 1 if kind in ("still", "raised", "telephone") and turn % 5 == 4 else speakers
    duration = random.uniform(30, 50) if kind == "short" else random.uniform(25, 70) * max(speakers, 2)
    chosen, duration = cast(split, kind, speakers, min(duration, 480), random)
    pattern = "replies" if kind == "replies" else random.choice(["turns", "meeting", "sparse"], p=[0.55, 0.35, 0.1])
    timings = sorted((data.DATA / "timings").glob("*.rttm"))
    vox = [file for file in timings if file.name.startswith("vox")][list(ROUNDS).index(split) :: 3]
    timings = vox if random.random() < 0.5 else [file for file in timings if file.name.startswith(SITES[split])]
    measured = [audio_under(data.DATA / "rooms" / room) for room in ROOMS[split]] if turn % 2 or kind == "many" else ()
    conditions = KINDS[kind] + ("close",) * is_roomless
    if split == "training" and random.random() < 0.4:
        conditions += (str(random.choice(["raised", "shifting"])),)
    scene = Scene(str(pattern), speakers, 3 * round(max(duration, 24) / 3) + 1, snr_db=snr_db, conditions=conditions)
    scene = replace(scene, rt60=(0.2, 0.4)) if split == "training" else scene
    return scene, Material(chosen, audio_under(data.DATA / "noise"), timings if pattern == "meeting" else (), measured)


def make(folder, split, kind, turn):
    """A draw that leaves someone without a turn is made anew."""
    random = np.random.default_rng(zlib.crc32(f"{split}/{kind}/{turn}".encode()))
    while True:
        with tempfile.TemporaryDirectory(dir=folder.parent) as drafts:
            scene, material = recipe(split, kind, turn, random)
            outputs = 2 + (scene.speakers > 2 and random.random() < 0.3)
            try:
                simulate(Path(drafts) / folder.name, scene, material, int(random.integers(2**31)), Segmenting(outputs))
            except InputError:
                continue
            return Recording((Path(drafts) / folder.name).rename(folder))


def names(split):
    return [(kind, turn) for turn in ROUNDS[split] for kind in KINDS]


def recording(split, kind, turn):
    folder = data.CACHE / "wide" / split / f"{kind}-{turn}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    return Recording(folder) if folder.is_dir() else make(folder, split, kind, turn)


def recordings(split):
    """(kind, recording)"""
    return ((kind, recording(split, kind, turn)) for kind, turn in names(split))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        for _, made in recordings(name):
            print(made.folder, len(made.speakers), made.duration, flush=True)
