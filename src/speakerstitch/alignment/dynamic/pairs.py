"""What is known of every two groups of voices, and from that the log odds that they are one person.

No term is a plain cosine, so the odds hold for encoders that the fit never saw.
"""

import numpy as np

from speakerstitch.alignment.dynamic.contacts import Contacts, taking_turns
from speakerstitch.alignment.dynamic.distances import SMALL_CLUSTER
from speakerstitch.alignment.dynamic.fitted import Terms, log_odds
from speakerstitch.alignment.dynamic.voices import Voices
from speakerstitch.core.matching import between_groups
from speakerstitch.core.types import Booleans, Floats, Integers

# The numbers in this module only shape the terms. A change to any of them needs a new fit.
EQUALISING = 0.1  # the distance that it takes off anyone's
PRE_EMPHASIS = 3.5  # the log power that it takes off the bass in a window's timbre
MIDDLE_BANDS = slice(8, 44)  # of the timbre, which every line carries


class Pairs:
    """equalised: from `Lines`. scale: on all distances. seconds: each voice's, if the contacts lack some."""

    def __init__(
        self,
        voices: Voices,
        contacts: Contacts,
        equalised: Floats | None = None,
        scale: float = 1.0,
        seconds: Floats | None = None,
    ) -> None:
        self.voices, self._contacts = voices, contacts
        self.seconds = contacts.talk.sum(axis=0) if seconds is None else seconds
        self._distances = scale * np.minimum(
            voices.distances(), np.inf if equalised is None else equalised + EQUALISING
        )
        self._qualities = voices.weights / [len(pool) for pool in voices.pools]
        self._seats = contacts.seats.compared()

    def log_odds(self, groups: Integers) -> Floats:
        """groups: each voice's, from 0 up -> (groups, groups), with minus infinity on the diagonal."""
        terms, cued = self.terms(groups)
        odds = np.where(cued, log_odds("with cues", terms), log_odds("without cues", terms))
        np.fill_diagonal(odds, -np.inf)
        return odds

    def terms(self, groups: Integers) -> tuple[Terms, Booleans]:
        """Each is (groups, groups), or one number. So is the second result: whether the cues of both are known."""
        members = np.eye(count := groups.max() + 1)[groups]
        weights, seconds = self.voices.weights @ members, self.seconds @ members
        shares = members * self.voices.weights[:, None] / weights
        spoken = np.log(_smaller(seconds).clip(0.5, 60) / 0.5) / np.log(120)
        prior = {
            "one": 1.0,
            "groups": np.log(count),
            # These level off early, or the odds would go on falling in recordings longer than those of the fit.
            "smaller weight": np.log(_smaller(weights).clip(0.5, 6)),
            "seconds": np.log(_smaller(seconds).clip(0.5, 15)),
            "larger weight": np.log(np.maximum.outer(weights, weights).clip(0.5, 40)),
            "quality": _smaller(self._qualities @ shares),
            "windows": float(not self._contacts.separated),
        }
        sound = self._sound(groups, shares, weights, spoken)
        meetings = self._meetings(members, sound["near"])
        cues = self._cues(members, shares, np.tanh(meetings["never at once"] / 2))
        pitched = (members.T @ self._contacts.pitches).any(axis=1)
        return {**prior, **sound, **meetings, **cues}, np.outer(pitched, pitched)

    def _sound(self, groups: Integers, shares: Floats, weights: Floats, spoken: Floats) -> Terms:
        near = _nearness(shares.T @ self._distances @ shares)
        # A person's voices form a chain rather than a ball, so the nearest two count too, if they are well attested.
        nearest = between_groups(self._distances + SMALL_CLUSTER / _smaller(self.voices.weights), groups)
        others = np.sqrt(np.outer(weights, weights)) * (1 - np.eye(len(weights))) + 1e-9
        return {
            "near": near,
            "near for long": near * spoken,
            "very near": near.clip(0),
            "very near for long": near.clip(0) * spoken,
            "nearest": _nearness(nearest),
            # An encoder, a room or a line moves everyone's distances together.
            "usually near": np.average(near, weights=others),
        }

    def _meetings(self, members: Floats, near: Floats) -> Terms:
        contacts = self._contacts
        overlaps = members.T @ contacts.overlaps @ members
        handovers = (members.T @ contacts.handovers @ members) * (1 - np.eye(len(overlaps)))
        totals, at_once = overlaps.sum(axis=1), np.log1p(overlaps / 3)
        expected = np.log1p(np.outer(totals, totals) / (totals.sum() + 1) / 3)
        mistaken = _smaller(15 + 0.3 * self.seconds @ members + 0.1 * totals + 0.5 * overlaps.trace())
        return {
            # A segmenter often has one person as two at once, so only its share counts. A separator sometimes does.
            "seldom at once, if unlike": -at_once * np.interp(near, (-0.2, 0.3), (1, 0)) * contacts.separated,
            "at once by mistake": -np.log1p((overlaps / mistaken) ** 2) * contacts.separated,
            "at once with others": -overlaps / (_smaller(totals) + 5),
            "never at once": (expected - 1.5 * at_once).clip(0),
            "much overlap": np.tanh(3 * (overlaps.sum() - contacts.overlaps.trace()) / (self.seconds.sum() + 10)),
            "in succession": -taking_turns(contacts.talk @ members),
            "running on": handovers / (_smaller(handovers.sum(axis=1)) + 8),
        }

    def _cues(self, members: Floats, shares: Floats, never: Floats) -> Terms:
        contacts, (alike, steadiness) = self._contacts, self._seats
        ripples, steady = shares.T @ alike @ shares, _smaller(steadiness @ shares).clip(0, 0.6) / 0.6
        timbres = members.T @ contacts.timbres / (contacts.talk.sum(axis=0) @ members + 0.1)[:, None]
        many = 1 - 2 / max(len(timbres), 2)
        seat = np.interp(ripples, (0.5, 0.8), (0, 1)) * (1 - np.eye(len(timbres)))
        bass = (
            timbres[:, 2:7].sum(axis=1) / 5
            - timbres[:, 10:36].sum(axis=1) / 26
            + PRE_EMPHASIS * (not contacts.separated)
        )
        everyone = np.interp(seat.sum() / max(seat.size - len(seat), 1), (0.5, 0.8), (0, 1))
        unshared = np.maximum(1 - np.minimum(seat[:, None], seat).max(axis=2), everyone)
        return {
            # A loudspeaker has little bass, and often a third caller. A monologue has no other seat.
            "a seat of their own": seat * unshared * np.interp(_smaller(bass), (-2, 0), (0, 1)),
            # Callers share a loudspeaker, so one steady seat counts only if the overlaps agree.
            "one ripple": ripples * (1 - steady),
            "one seat, never at once": ripples * never,
            "no two seats": -np.interp(steady, (0.17, 0.42), (0, 1)) * np.interp(ripples, (0.2, 0.4), (1, 0)),
            "timbre, among many": -np.log(_apart(timbres) + 0.2) * many,
            "fine timbre, among few": -np.log(_apart(np.diff(timbres[:, MIDDLE_BANDS])) + 0.05) * (1 - many),
        }


def _smaller(values: Floats) -> Floats:
    return np.minimum.outer(values, values)


def _nearness(distances: Floats) -> Floats:
    """0 at a distance of 0.6, which is about as far as one person's voices usually lie."""
    return -np.log(distances.clip(0, 20) + 0.4)


def _apart(rows: Floats) -> Floats:
    """The root mean square difference of every two."""
    return np.sqrt(np.square(rows[:, None] - rows).sum(axis=2) / max(rows.shape[1], 1))
