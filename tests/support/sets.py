"""Named, seeded recordings with the simulated separator, made on demand in .cache/sets/.

    python -m tests.support.sets tuning tuning-counting reporting reporting-counting reporting-more

The tuning and the reporting recordings share no speaker, seed or conversation.
"""

import sys
import tempfile
import zlib
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from speakerstitch.evaluation.recording import Recording, audio_under
from speakerstitch.evaluation.simulation import Material, Scene, Segmenting, simulate
from speakerstitch.evaluation.voices import find_speakers
from tests.support import data

TEN_MINUTES, FIVE_MINUTES = 601, 301  # seconds, so that every segment is whole


@dataclass(frozen=True)
class Recipe:
    pattern: str
    speakers: int
    outputs: int
    sex: str = "any"
    timings: str = "ami"  # AMI's meetings overlap a lot; VoxConverse's broadcasts ("vox") have long turns
    duration: float = TEN_MINUTES


def summed(recording):
    """The mixture, for stored outputs that add up to it."""
    sums, hop = [outputs.sum(axis=0) for outputs in recording.segments()], round(recording.hop * recording.sample_rate)
    return np.concatenate([*(own[:hop] for own in sums), sums[-1][hop:]])


def counting(rounds):
    """1 to 8 speakers in each round, with the sources of timings and the numbers of outputs taking turns."""
    return {
        f"count-{speakers}{'abcd'[turn]}": Recipe(
            "meeting",
            speakers,
            2 + (speakers // 2 + turn) % 2,
            "any",
            ("vox", "ami")[(speakers + turn) % 2],
            FIVE_MINUTES,
        )
        for speakers in range(1, 9)
        for turn in range(rounds)
    }


TUNING = {
    "dense-2": Recipe("dense", 2, 2),
    "sparse-2": Recipe("sparse", 2, 2),
    "meeting-4": Recipe("meeting", 4, 2),
    "meeting-6": Recipe("meeting", 6, 3),
    "women-4": Recipe("meeting", 4, 3, "women"),
    "men-4": Recipe("meeting", 4, 2, "men"),
    "sparse-4": Recipe("sparse", 4, 3),
    "broadcast-6": Recipe("meeting", 6, 2, timings="vox"),
}
REPORTING = TUNING | {
    "dense-2-men": Recipe("dense", 2, 2, "men"),
    "sparse-2-women": Recipe("sparse", 2, 2, "women"),
    "sparse-3": Recipe("sparse", 3, 3),
    "sparse-4b": Recipe("sparse", 4, 3),
}
# More of the paper's scenes, so that its two tables don't rest on two recordings each.
MORE = {
    f"{pattern}-{speakers}-{index}": Recipe(pattern, speakers, 2)
    for pattern, speakers, count in (("dense", 2, 2), ("sparse", 2, 4))
    for index in range(count)
}
# Short, since the main job runs the real separator on their mixtures.
MAIN = {
    "dense-2": Recipe("dense", 2, 2, duration=61),
    "sparse-2": Recipe("sparse", 2, 2, duration=121),
    "meeting-2": Recipe("meeting", 2, 2, duration=121),
    "women-2": Recipe("meeting", 2, 2, "women", duration=121),
    "meeting-4": Recipe("meeting", 4, 2, duration=181),
    "broadcast-3": Recipe("meeting", 3, 2, timings="vox", duration=121),
}
SETS = {
    "tuning-main": MAIN,
    "tuning": TUNING,
    "tuning-counting": counting(4),
    "reporting": REPORTING,
    "reporting-counting": counting(3),
    "reporting-more": MORE,
    "reporting-again": REPORTING,
    "reporting-counting-again": counting(3),
}


def longest_chapter(files):
    return max((list(own) for _, own in groupby(files, lambda file: file.parent)), key=len)


def material(half, recipe):
    women, men = {
        "tuning": (data.TUNING_WOMEN, data.TUNING_MEN),
        "reporting": (data.REPORTING_WOMEN, data.REPORTING_MEN),
    }[half]
    names = {"women": women, "men": men, "any": women + men}[recipe.sex]
    timings = sorted((data.DATA / "timings").glob("*.rttm"))
    if recipe.pattern != "meeting":
        timings = []
    elif recipe.timings == "vox":
        timings = [file for file in timings if file.name.startswith("vox")][half == "reporting" :: 2]
    else:
        sites = {"tuning": ("ES", "TS"), "reporting": ("IB", "IS")}[half]
        timings = [file for file in timings if file.name.startswith(sites)]
    return Material(find_speakers(data.DATA / "speech" / "eval", names), audio_under(data.DATA / "noise"), timings)


def recording(group, name):
    """One recording of one of SETS."""
    folder = data.CACHE / "sets" / group / name
    if not folder.is_dir():
        recipe, seed = SETS[group][name], zlib.crc32(f"{group}/{name}".encode())
        late = recipe.speakers // 3 if recipe.pattern == "meeting" else 0
        scene = Scene(recipe.pattern, recipe.speakers, recipe.duration, late)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent.parent) as drafts:
            draft = Path(drafts) / name
            simulate(draft, scene, material(group.partition("-")[0], recipe), seed, Segmenting(recipe.outputs))
            draft.rename(folder)
    return Recording(folder)


def recordings(group):
    """All of one of SETS, or the outputs of the real separator for "real"."""
    if group == "real":
        return [Recording(data.DATA / "separated" / name) for name in data.SEPARATED_SETS]
    return [recording(group, name) for name in SETS[group]]


if __name__ == "__main__":
    for group in sys.argv[1:]:
        for name in SETS[group]:
            print(recording(group, name).folder, flush=True)
