"""The fitted model, on made-up voices whose distances are known, and the script that fits it."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from speakerstitch import align
from speakerstitch.alignment.dynamic.contacts import Contacts
from speakerstitch.alignment.dynamic.fitted import WEIGHTS
from speakerstitch.alignment.dynamic.grouping import Grouping
from speakerstitch.alignment.dynamic.pairs import WITNESS_WEIGHT, Pairs
from speakerstitch.alignment.dynamic.voices import POOL_SIZE, Voices
from speakerstitch.alignment.pools import Pool
from speakerstitch.core.arrays import unit_length
from speakerstitch.evidence.disguise import disguised
from speakerstitch.evidence.pitch import BINS, LAGS, pitches
from training.same_person.__main__ import EITHER_WAY, fit
from training.same_person.examples import Example

PROBES, LIKENESS = 12, 0.7


def two_voices(distance, at_once=0.0, ripples=None, periods=20, stranger=1.2):
    """They take turns. ripples: each one's; without them there are no cues. stranger: a disguise's distance."""
    cosine = max(1 - distance * (1 - LIKENESS) / (2 * LIKENESS), -1)
    pools, axes = [Pool(PROBES), Pool(PROBES)], np.eye(2 + 2 * PROBES)
    for index, centre in enumerate([axes[0], cosine * axes[0] + np.sqrt(1 - cosine**2) * axes[1]]):
        for noise in axes[2 + index :: 2]:
            pools[index].offer(np.sqrt(LIKENESS) * centre + np.sqrt(1 - LIKENESS) * noise, 1.0)
    contacts = Contacts(2)
    contacts.talk, contacts.overlaps = np.tile(5 * np.eye(2), (periods // 2, 1)), at_once * (1 - np.eye(2))
    if ripples is not None:
        contacts.seats.add(np.repeat(ripples, PROBES, axis=0), np.repeat(np.eye(2), PROBES, axis=0))
        contacts.pitches = np.array([[1, 0.5], [0.5, 1]])
        contacts.disguises = [axes[0] * (LIKENESS - stranger * (1 - LIKENESS) / 2) / np.sqrt(LIKENESS)]
        contacts.timbres = contacts.talk.sum(axis=0)[:, None] * np.random.default_rng(0).normal(0, 0.25, (2, 64))
    return Voices.of(pools, LIKENESS), contacts


def odds(*arguments, **options):
    return Pairs(*two_voices(*arguments, **options)).log_odds(np.arange(2))[0, 1]


ONE_SEAT, TWO_SEATS = np.eye(2)[[0, 0]], np.eye(2)
SEATS = st.sampled_from([None, ONE_SEAT, TWO_SEATS])


@settings(max_examples=60)
@given(st.floats(0, 8), st.floats(0.05, 1), st.floats(0, 50), SEATS, st.sampled_from([2, 20]))
def test_further_voices_are_never_likelier_one_person(distance, further, at_once, ripples, periods):
    assert odds(distance + further, at_once, ripples, periods) < odds(distance, at_once, ripples, periods)


@pytest.mark.parametrize("ripples", [None, ONE_SEAT, TWO_SEATS])
@pytest.mark.parametrize("periods", [10, 2000])
def test_no_seat_and_no_length_overrules_clear_voices(ripples, periods):
    assert odds(0.1, ripples=ripples, periods=periods) > 3
    assert odds(1.6, ripples=ripples, periods=periods) < -1


def test_a_distance_counts_for_less_where_a_disguise_is_further_too():
    assert odds(1.0, ripples=TWO_SEATS, stranger=2.5) > odds(1.0, ripples=TWO_SEATS) + 2
    assert odds(5.0, ripples=ONE_SEAT, stranger=9) < -1


@settings(max_examples=40)
@given(st.integers(2, 7), st.integers(0, 2**16))
def test_two_voices_are_held_against_every_attested_third(count, seed):
    random = np.random.default_rng(seed)
    labels = np.repeat(np.arange(count), random.integers(1, 5, count))
    points = unit_length(random.normal(size=(count, 16))[labels] + random.normal(size=(len(labels), 16)))
    voices = Voices(points, random.uniform(0.5, 1, len(labels)), labels, 0.5)
    terms, _ = Pairs(voices, Contacts(count)).terms(np.arange(count))
    near, weights = -np.log(voices.distances().clip(0) + 0.4), voices.weights
    for pair in permutations(range(count), 2):
        margin = alike = 0
        if thirds := [third for third in range(count) if third not in pair and weights[third] > WITNESS_WEIGHT]:
            margin = near[pair] - near[min(pair, key=weights.__getitem__), thirds].max()
            alike = 0.15 - np.average(np.subtract(*near[list(pair)][:, thirds]) ** 2, weights=weights[thirds]) ** 0.5
        assert terms["nearer than any third"][pair] == pytest.approx(margin, abs=1e-6)
        assert terms["alike to thirds"][pair] == pytest.approx(alike, abs=1e-6)


def test_a_voice_keeps_its_best_probes_and_of_equals_the_newest():
    count = POOL_SIZE + 4
    qualities = np.array([1.0, *[0.5] * (count - 1)])
    voices = Voices(np.eye(count), qualities, np.array([*[7] * (count - 2), -1, 3]), 0.5)
    assert voices.sizes.tolist() == [1, POOL_SIZE]
    assert np.flatnonzero(voices.places(np.eye(count)) < 0).tolist() == [1, 2, count - 2]
    assert voices.without(np.eye(count)[-1:]).sizes.tolist() == [POOL_SIZE]


def test_disguises_change_the_pitch_and_are_no_longer():
    tone = np.sin(2 * np.pi * 200 * np.arange(16000) / 16000).astype(np.float32)
    found = [(len(own), np.abs(np.fft.rfft(own, 16000)).argmax()) for own in disguised([tone, tone])]
    assert found == [(12800, 250), (16000, 160)]


def test_overlaps_and_seats_break_a_tie():
    assert odds(0.6, at_once=40) < odds(0.6) - 2
    assert odds(0.6, ripples=TWO_SEATS) < odds(0.6, ripples=ONE_SEAT) - 1


def test_doubt_is_greatest_between_clear_cases():
    doubts = [Grouping(1, 9)(*two_voices(distance)).doubts.max() for distance in np.arange(0, 3, 0.1)]
    assert max(doubts[0], doubts[-1]) < 0.05 < 0.3 < max(doubts) <= 0.5


def test_a_count_too_high_takes_little_from_a_plain_speaker():
    embeddings = np.ones(64) + 0.7 * np.random.default_rng(0).normal(size=(80, 1, 64))
    assert np.bincount(align(embeddings, speakers=2).labels.ravel()).min() <= 4


@pytest.mark.parametrize("hertz", [90, 140, 220, 330])
def test_pitch_is_found_without_its_fundamental(hertz):
    time = np.arange(16000) / 16000
    found = pitches(sum(np.sin(2 * np.pi * hertz * k * time) for k in range(2, 3000 // hertz)))
    assert 16000 / LAGS[BINS[:, found.argmax()].argmax()] == pytest.approx(hertz, rel=0.05)


def test_the_fit_recovers_weights_and_keeps_their_signs():
    random = np.random.default_rng(0)
    rows = random.normal(size=(4000, 2))
    answers = random.random(len(rows)) < expit(rows @ [2, -1] - 0.5)
    found = fit(
        [Example({"one": 1, "near": a, "never at once": b}, y, 1) for (a, b), y in zip(rows, answers, strict=True)]
    )
    assert found == {"one": pytest.approx(-0.45, abs=0.15), "near": pytest.approx(1.7, abs=0.2)}
    assert all(weight > 0 for model in WEIGHTS.values() for name, weight in model.items() if name not in EITHER_WAY)


def test_a_count_keeps_the_likeliest_merges_even_if_all_look_plain(monkeypatch):
    """Two people with a long and a short voice each, as from a separator that leaves them alike."""
    person = np.array([0, 1, 0, 1])

    def log_odds(_, groups):
        members = np.eye(groups.max() + 1)[groups]
        people = members.T @ person / members.sum(axis=0)
        found = np.where(people[:, None] == people, 7.0, 3.5 if len(people) > 2 else 2.0)
        np.fill_diagonal(found, -np.inf)
        return found

    monkeypatch.setattr(Pairs, "log_odds", log_odds)
    voices = Voices(np.eye(4), np.ones(4), np.arange(4), LIKENESS)
    grouped = Grouping(2, 2)(voices, Contacts(4), seconds=np.array([130.0, 100, 10, 70]))
    assert grouped.speakers.tolist() == person.tolist()
