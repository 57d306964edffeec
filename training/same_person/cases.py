"""The recordings that the same-person model learns from, each as the evidence that the method would get."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

from speakerstitch import DEFAULT_SEGMENTER, Settings, Turn, load_segmenter, read_rttm
from speakerstitch.audio.channels import Channels
from speakerstitch.audio.reading import open_audio
from speakerstitch.audio.segments import SegmentStream
from speakerstitch.core.windows import Windows
from speakerstitch.evaluation.recording import REFERENCE_FILE, Recording
from speakerstitch.evaluation.voices import read_clip
from speakerstitch.evidence.base import Evidence
from speakerstitch.evidence.windows import WindowEvidence
from speakerstitch.formats.segment_folder import read_folder
from speakerstitch.models.encoders.checked import CheckedEncoder
from speakerstitch.models.segmenters.checked import CheckedSegmenter
from speakerstitch.pipeline.offline import observed
from speakerstitch.pipeline.segmenting import segmented
from tests.support import nemo_windows, real_sets, sets, wide_sets
from tests.support.data import CACHE

Opener: TypeAlias = Callable[[CheckedEncoder], AbstractContextManager[Evidence]]


class Case(NamedTuple):
    name: str
    turns: list[Turn]
    evidence: Opener


@contextmanager
def _outputs(stream: Callable[[], SegmentStream], encoder: CheckedEncoder) -> Iterator[Evidence]:
    with observed(stream(), Settings(), encoder=encoder) as (evidence, _):
        yield evidence


def _windows_of(file: Path, turns: list[Turn] | None) -> Windows:
    """The segmenter's, or with `turns` the true ones."""
    kept = CACHE / "windows" / "-".join([*file.parts[-3:], str(bool(turns))])
    if not kept.exists():
        model = nemo_windows.TrueWindows(read_clip(file), turns, 0.1) if turns else load_segmenter(DEFAULT_SEGMENTER)
        channels = Channels.of(open_audio(file), None, 2, measure=True)
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(pickle.dumps(segmented(open_audio(file), channels, CheckedSegmenter(model))[0][0]))
    return pickle.loads(kept.read_bytes())


@contextmanager
def _windows(file: Path, turns: list[Turn] | None, encoder: CheckedEncoder) -> Iterator[Evidence]:
    samples = read_clip(file)
    yield WindowEvidence(_windows_of(file, turns), lambda first, last: samples[first:last], encoder)


def separated(recording: Recording) -> Case:
    return Case(recording.name, read_rttm(recording.folder / REFERENCE_FILE), partial(_outputs, recording.stream))


def in_windows(recording: Recording, true: bool = False) -> Case:
    turns = read_rttm(recording.folder / REFERENCE_FILE)
    return Case(recording.name, turns, partial(_windows, recording.folder / "mixture.flac", turns if true else None))


def real_separated(real: real_sets.Real) -> Case:
    return Case(real.name, real.turns, partial(_outputs, lambda: read_folder(real.segments(), 3)))


def real_in_windows(real: real_sets.Real) -> Case:
    return Case(real.name, real.turns, partial(_windows, real.file, None))


def wide(split: str, count: int | None = None) -> Iterator[Recording]:
    return (wide_sets.recording(split, *name) for name in wide_sets.names(split)[:count])


def real() -> list[real_sets.Real]:
    return real_sets.conversations() + real_sets.meetings()


GROUPS: dict[str, Callable[[], Iterator[Case]]] = {
    "training": lambda: map(separated, wide("training")),
    "tuning": lambda: map(separated, wide("tuning")),
    "quiet": lambda: map(separated, wide("quiet")),
    "still": lambda: (separated(sets.recording("tuning", name)) for name in sets.TUNING),
    "tiger": lambda: map(separated, sets.recordings("real")),
    "conversations": lambda: map(real_separated, real_sets.conversations()),
    "training-windows": lambda: map(in_windows, wide("training", 65)),
    "tuning-windows": lambda: map(in_windows, wide("tuning", 65)),
    "true-windows": lambda: (
        in_windows(nemo_windows.recording("tuning", speakers, index), True)
        for speakers in (6, 8)
        for index in range(10)
    ),
    "real-windows": lambda: map(real_in_windows, real()),
    "altered-windows": lambda: (real_in_windows(own.altered(how)) for how in real_sets.ALTERATIONS for own in real()),
}
