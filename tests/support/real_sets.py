"""The real recordings that have turns but no sources, with TIGER's outputs made on demand in .cache/real/.

python -m tests.support.real_sets
"""

import tempfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile as sf
from scipy.signal import oaconvolve

import speakerstitch
from speakerstitch.audio.streams import resample
from speakerstitch.evaluation.acoustics import telephoned
from speakerstitch.evaluation.der import diarization_errors
from speakerstitch.evaluation.recording import audio_under
from speakerstitch.evaluation.separator import RATE
from speakerstitch.evaluation.voices import read_clip
from speakerstitch.formats.rttm import read_rttm_recordings
from tests.support.data import CACHE, DATA

ALTERATIONS = ("telephone", "room", "loudspeaker", "slower", "faster")


class Real(NamedTuple):
    name: str
    file: Path
    turns: list

    @property
    def speakers(self):
        return len({turn.speaker for turn in self.turns})

    def errors(self, turns):
        return diarization_errors(self.turns, turns, [(0, sf.info(self.file).duration)])

    def segments(self):
        """What `stitch` reads."""
        if not (folder := CACHE / "real" / self.name).is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as drafts:
                tiger, out = f"tiger:{DATA.parent / 'models' / 'TIGER-speech'}", Path(drafts) / "out"
                speakerstitch.separate(
                    self.file, tiger, out=out, where="everywhere", keep_segments=True, encoder="builtin"
                )
                (out / "segments").rename(folder)
        return folder

    def altered(self, how):
        """One of ALTERATIONS."""
        file, speed = CACHE / "real" / f"{self.name}-{how}.flac", {"slower": 0.9, "faster": 1.1}.get(how, 1)
        if not file.exists():
            samples = resample(read_clip(self.file), round(RATE * speed), RATE)
            if how in ("room", "loudspeaker"):
                room = audio_under(DATA / "rooms" / "lab-050")
                response = read_clip(room[zlib.crc32(file.name.encode()) % len(room)])
                samples = oaconvolve(telephoned(samples) if how == "loudspeaker" else samples, response)[: len(samples)]
            samples = telephoned(samples) if how == "telephone" else samples
            file.parent.mkdir(parents=True, exist_ok=True)
            sf.write(file, samples / np.abs(samples).max() / 2, RATE)
        return Real(
            file.stem,
            file,
            [speakerstitch.Turn(turn.start / speed, turn.end / speed, turn.speaker) for turn in self.turns],
        )


def conversations():
    folders = sorted((DATA / "conversations").iterdir())
    return [Real(own.name, own / "mixture.flac", speakerstitch.read_rttm(own / "reference.rttm")) for own in folders]


def meetings():
    references = read_rttm_recordings(DATA / "meetings" / "reference.rttm")
    return [Real(name, DATA / "meetings" / f"{name}.flac", turns) for name, turns in references.items()]


if __name__ == "__main__":
    for recording in conversations() + meetings():
        print(recording.segments(), flush=True)
