"""People who change seats, share a loudspeaker, say little or change their line, with CAM++'s real weights."""

import runpy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.signal import butter, sosfiltfilt

from speakerstitch import Alignment, enroll, repair, stitch
from speakerstitch.alignment.dynamic.contacts import taking_turns
from speakerstitch.evidence.colour import colour, equalised, mismatch
from tests.support import example
from tests.support.data import shared_data
from tests.support.separated import campplus, si_sdr

RATE = 16000


@cache
def maker():
    return runpy.run_path(str(shared_data().parent / "failing" / "make_voices.py"))


def made(kind, seed=11):
    random = np.random.default_rng(seed)
    sources = np.array(maker()[kind](random))
    return sources, list(maker()["separated"](random, sources))


@pytest.mark.parametrize("kind", ["seats_swapped", "loudspeaker", "short_replies", "changing_channel"])
def test_everyone_gets_one_clean_track(kind):
    sources, segments = made(kind)
    result = stitch(segments, RATE, 3, encoder=campplus())
    assert len(result.speakers) == len(sources)
    assert si_sdr(result, sources) > 20


def test_someone_who_says_only_single_words_has_a_voice_of_their_own():
    random = np.random.default_rng(12)
    for kind in ("seats_swapped", "loudspeaker", "short_replies"):  # as the script draws them
        sources = np.array(maker()[kind](random))
        segments = list(maker()["separated"](random, sources))
    result = stitch(segments, RATE, 3, encoder=campplus())
    assert len(result.speakers) == 2
    assert si_sdr(result, sources) > 20


def test_a_count_that_would_be_found_anyway_changes_nothing():
    segments = made("seats_swapped")[1][10:40]
    free, told = (stitch(segments, RATE, 3, encoder="builtin", **count) for count in ({}, {"max_speakers": 9}))
    exact = stitch(segments, RATE, 3, encoder="builtin", speakers=len(free.speakers))
    assert free.turns == told.turns == exact.turns


def test_an_echo_of_the_caller_is_on_no_track():
    sources, streams = maker()["echo"](np.random.default_rng(11))
    result = repair(streams, RATE, encoder=campplus())
    assert len(result.speakers) == 2
    assert si_sdr(result, np.array(sources)) > 20


@pytest.mark.parametrize("crossover", [None, 500, 2000])
def test_a_voice_that_is_on_both_outputs_throughout_is_one_speaker(crossover):
    voice = made("plain")[0][0, : 61 * RATE]
    part = sosfiltfilt(butter(4, crossover, fs=RATE, output="sos"), voice) if crossover else 0.6 * voice
    outputs = np.stack([part, voice - part])
    segments = [outputs[:, start:][:, : 4 * RATE] for start in range(0, 60 * RATE, 3 * RATE)]
    result = stitch(segments, RATE, 3, encoder=campplus())
    assert len(result.speakers) == 1
    assert si_sdr(result, voice[None]) > 20


def test_other_callers_on_the_same_line_do_not_get_an_enrolled_name(tmp_path):
    sources, segments = made("loudspeaker")
    enroll("Ada", sources[1, : 75 * RATE], tmp_path / "voices.json", sample_rate=RATE, encoder=campplus())
    options = {"encoder": campplus(), "voices": tmp_path / "voices.json"}
    assert "Ada" in stitch(segments[25:], RATE, 3, **options).speakers
    without = maker()["separated"](np.random.default_rng(0), sources[2:])
    assert "Ada" not in stitch(list(without)[25:], RATE, 3, **options).speakers


@pytest.mark.parametrize(("order", "expected"), [("aaabbb", 0), ("aabbaa", 0), ("ababab", 1), ("ab--ab", 1)])
def test_voices_take_turns_only_if_they_alternate(order, expected):
    talk = 5.0 * np.array([[who == "a", who == "b"] for who in order])
    assert taking_turns(talk)[0, 1] == taking_turns(talk)[1, 0] == expected


def test_equalising_leaves_two_lines_with_one_colour():
    wide = np.random.default_rng(0).normal(size=4 * RATE)
    sounds = [wide], [maker()["band"](wide) + 1e-2 * wide]
    colours = list(map(colour, sounds))
    after = [colour(equalised(own, *both)) for own, both in zip(sounds, (colours, colours[::-1]), strict=True)]
    assert mismatch(*colours) > 15 and mismatch(*after) < 3


def test_the_summary_says_when_the_count_is_doubtful():
    def unsure(evidence, settings):
        return replace(Alignment.from_labels(np.zeros(evidence.shape, int)), doubtful_count=True)

    notes = stitch(example.segments()[:3], RATE, 3, method=unsure, encoder="builtin").notes
    assert any("number of speakers is doubtful" in note for note in notes)
