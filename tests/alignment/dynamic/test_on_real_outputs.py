"""The real separator's outputs, with CAM++'s real weights or the built-in encoder."""

from functools import cache

import numpy as np
import pytest
import soxr

from speakerstitch import repair, stitch
from speakerstitch.evaluation.tracks import si_sdr_of_labels
from tests.support.data import SEPARATED_SETS
from tests.support.separated import campplus, separated, si_sdr


@cache
def stitched(name):
    real = separated(name)
    return stitch(real.segments, 16000, 3, speakers=len(real.sources), encoder=campplus())


@pytest.mark.parametrize("name", SEPARATED_SETS)
def test_tracks_are_as_good_as_the_oracles_and_better_where_outputs_hold_two_people(name):
    real = separated(name)
    oracle = si_sdr_of_labels(real.recording, real.recording.oracle)
    assert si_sdr(stitched(name), real.sources) > oracle + (1 if name == "meeting-4" else -0.3)


def test_a_sixth_of_the_audio_is_encoded_at_most():
    encoded = sum(stitched(name).encoded_seconds for name in SEPARATED_SETS)
    assert encoded < sum(separated(name).segments.size for name in SEPARATED_SETS) / 16000 / 6


@pytest.mark.parametrize("first", [1, 4, 9])
@pytest.mark.parametrize(("name", "allowed"), [("sparse-2", 2), ("dense-2", 2), ("meeting-4", 8)])
def test_the_first_segment_makes_no_difference(name, allowed, first):
    real = separated(name)
    result = stitch(real.segments[first:], 16000, 3, speakers=len(real.sources), encoder="builtin")
    assert real.wrong(result, first) <= allowed


def test_four_speakers_on_two_outputs_are_counted():
    assert len(stitch(separated("meeting-4").segments, 16000, 3, encoder=campplus()).speakers) == 4


def test_a_monologue_split_over_two_outputs_is_one_speaker():
    voice = separated("meeting-4").sources[0]
    voice = voice[np.convolve(np.abs(voice), np.ones(400), "same") > 0.5][: 91 * 16000]
    random = np.random.default_rng(0)
    shares = [np.arange(64000) < random.integers(128000) for _ in range(30)]
    segments = [voice[i * 48000 :][:64000] * np.stack([share, ~share]) for i, share in enumerate(shares)]
    assert len(stitch(segments, 16000, 3, encoder=campplus()).speakers) == 1


@pytest.mark.parametrize(
    ("change", "rate"),
    [
        (lambda segment: segment / np.abs(segment).max(axis=1, keepdims=True), 16000),
        (lambda segment: segment * 1e-4, 16000),
        (lambda segment: soxr.resample(segment.T, 16000, 8000).T, 8000),
        (lambda segment: soxr.resample(segment.T, 16000, 44100).T, 44100),
    ],
    ids=["normalised outputs", "quiet", "8 kHz", "44.1 kHz"],
)
def test_level_and_rate_make_no_difference(change, rate):
    real = separated("sparse-2")
    assert real.wrong(stitch(map(change, real.segments), rate, 3, speakers=2, encoder="builtin")) <= 2


def test_segments_without_overlap_are_aligned():
    real = separated("call-2")
    assert si_sdr(stitch(real.segments[:, :, :48000], 16000, 3, speakers=2, encoder="builtin"), real.sources) > 15


def test_repair_undoes_swaps_at_any_moment():
    sources = separated("dense-2").sources
    swaps = np.sort(np.random.default_rng(0).integers(sources.shape[1], size=10))
    swapped = np.searchsorted(swaps, np.arange(sources.shape[1])) % 2 == 1
    assert si_sdr(repair(np.where(swapped, sources[::-1], sources), 16000, speakers=2, encoder="builtin"), sources) > 15


def test_a_person_who_sounds_like_two_is_one_by_their_seat():
    """Speaker 1988's chapters are further apart, to CAM++, than she is from the other woman."""
    real = separated("dense-2")
    assert real.wrong(stitch(real.segments[6:], 16000, 3, speakers=2, encoder=campplus()), 6) == 0


def test_a_loop_is_no_crowd():
    loop = np.tile(separated("call-2").segments[:30], (10, 1, 1))
    assert len(stitch(loop, 16000, 3, encoder="builtin").speakers) == 2


def test_the_builtin_encoder_counts_the_meeting_although_it_hears_many_voices():
    assert len(stitch(separated("meeting-4").segments, 16000, 3, encoder="builtin").speakers) == 4
