"""The recordings that the same-person model learns from, each as the evidence that the method would get."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import soundfile as sf

from speakerstitch import DEFAULT_SEGMENTER, Settings, Turn, load_segmenter, read_rttm
from speakerstitch.audio.channels import Channels
from speakerstitch.audio.reading import open_audio
from speakerstitch.audio.segments import SegmentStream
from speakerstitch.core.types import Integers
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

Opened: TypeAlias = tuple[Evidence, Integers | None]
"""With each output's true speaker, (segments, outputs), where the sources are known."""

EXCERPTS = ((0, 0.6), (0.4, 1), (0.1, 0.9), (0.2, 1), (0, 0.8))
ALONE = list(product(("tuning", "quiet"), ("still", "raised"), range(14, 50, 5)))  # turns with one speaker
HARD = [
    (kind, turn) for kind, last in (("swapping", 17), ("loudspeaker", 17), ("changing", 32)) for turn in range(5, last)
]


class Case(NamedTuple):
    name: str
    turns: list[Turn]
    open: Callable[[CheckedEncoder], AbstractContextManager[Opened]]


@contextmanager
def _outputs(
    stream: Callable[[], SegmentStream], recording: Recording | None, encoder: CheckedEncoder
) -> Iterator[Opened]:
    with observed(segments := stream(), Settings(), encoder=encoder) as (evidence, spool):
        yield evidence, recording.oracles_for(spool, segments.sample_rate).claimed if recording else None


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
def _windows(
    file: Path, turns: list[Turn] | None, encoder: CheckedEncoder, shares: tuple[float, float] = (0, 1)
) -> Iterator[Opened]:
    samples, whole = read_clip(file), _windows_of(file, turns)
    part = slice(*(round(share * len(whole)) for share in shares))
    windows = replace(whole, active=whole.active[part], offsets=whole.offsets[part])
    yield (
        WindowEvidence(windows, lambda first, last: samples[first:last], encoder, None, lambda: encoder.distance_scale),
        None,
    )


def separated(recording: Recording) -> Case:
    return Case(
        recording.name, read_rttm(recording.folder / REFERENCE_FILE), partial(_outputs, recording.stream, recording)
    )


def in_windows(recording: Recording, true: bool = False) -> Case:
    turns = read_rttm(recording.folder / REFERENCE_FILE)
    return Case(recording.name, turns, partial(_windows, recording.folder / "mixture.flac", turns if true else None))


def summed_in_windows(recording: Recording) -> Case:
    """For stored outputs that add up to their mixture."""
    if not (file := CACHE / "real" / f"{recording.name}.flac").exists():
        samples = sets.summed(recording)
        sf.write(file, samples / max(np.abs(samples).max(), 1), recording.sample_rate)
    return separated(recording)._replace(open=partial(_windows, file, None))


def real_separated(real: real_sets.Real) -> Case:
    return Case(real.name, real.turns, partial(_outputs, lambda: read_folder(real.segments(), 3), None))


def real_in_windows(real: real_sets.Real) -> Case:
    return Case(real.name, real.turns, partial(_windows, real.file, None))


def excerpts(case: Case, stream: Callable[[], SegmentStream]) -> Iterator[Case]:
    """Where a recording starts and ends decides which probes are taken, so real ones are heard in several parts."""

    def part(first: int, last: int) -> SegmentStream:
        return replace(whole := stream(), segments=islice(whole.segments, first, last), count=last - first)

    count = stream().count or 0
    for index, shares in enumerate(EXCERPTS):
        first, last = (round(share * count) for share in shares)
        yield Case(f"{case.name}-{index}", case.turns, partial(_outputs, partial(part, first, last), None))


def real_excerpts() -> Iterator[Case]:
    for own in real_sets.conversations():
        yield from excerpts(real_separated(own), partial(read_folder, own.segments(), 3))
    for recording in sets.recordings("real"):
        yield from excerpts(separated(recording), recording.stream)


def excerpts_in_windows() -> Iterator[Case]:
    for own, (index, shares) in product(real_sets.conversations(), enumerate(EXCERPTS)):
        yield Case(f"{own.name}-{index}", own.turns, partial(_windows, own.file, None, shares=shares))


def wide(split: str, count: int | None = None) -> Iterator[Recording]:
    return (wide_sets.recording(split, *name) for name in wide_sets.names(split)[:count])


def real() -> list[real_sets.Real]:
    return real_sets.conversations() + real_sets.meetings()


GROUPS: dict[str, Callable[[], Iterator[Case]]] = {
    "training": lambda: map(separated, wide("training", 130)),
    "tuning": lambda: map(separated, wide("tuning")),
    "quiet": lambda: map(separated, wide("quiet")),
    "hard": lambda: (separated(wide_sets.recording("quiet", *name)) for name in HARD),
    "alone": lambda: (separated(wide_sets.recording(*name))._replace(name="-".join(map(str, name))) for name in ALONE),
    "still": lambda: (separated(sets.recording("tuning", name)) for name in sets.TUNING),
    "counting": lambda: (separated(sets.recording("tuning-counting", name)) for name in sets.counting(2)),
    "tiger": lambda: map(separated, sets.recordings("real")),
    "conversations": lambda: map(real_separated, real_sets.conversations()),
    "excerpts": real_excerpts,
    "training-windows": lambda: map(in_windows, wide("training", 65)),
    "tuning-windows": lambda: map(in_windows, wide("tuning", 65)),
    "tiger-windows": lambda: map(summed_in_windows, sets.recordings("real")),
    "true-windows": lambda: (
        in_windows(nemo_windows.recording("tuning", speakers, index), True)
        for speakers in (6, 8)
        for index in range(10)
    ),
    "real-windows": lambda: map(real_in_windows, real()),
    "excerpts-windows": excerpts_in_windows,
    "altered-windows": lambda: (real_in_windows(own.altered(how)) for how in real_sets.ALTERATIONS for own in real()),
}
