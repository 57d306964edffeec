"""What is known of every two groups of voices, and from that the log odds that they are one person.

No term is a plain cosine, since encoders differ widely in theirs.
"""

import numpy as np

from speakerstitch.alignment.dynamic.contacts import Contacts, pitch_distances, taking_turns
from speakerstitch.alignment.dynamic.distances import distances
from speakerstitch.alignment.dynamic.fitted import Terms, log_odds
from speakerstitch.alignment.dynamic.voices import Voices
from speakerstitch.core.types import Booleans, Floats, Integers

# The numbers in this module only shape the terms. A change to any of them needs a new fit.
EQUALISING = 0.1  # the distance that it takes off anyone's
STRANGER_RANGE = (0.8, 3.0)  # of distances; some encoders see through a disguise, and some make too much of it
MOST_FORGIVEN = 0.7  # of a distance, for an encoder with a wider scale, so that clear voices stay clear
WITNESS_WEIGHT = 1.5  # full probes, from which a third group is compared with
PRE_EMPHASIS = 3.5  # the log power that it takes off the bass in a window's timbre
MIDDLE_BANDS = slice(8, 44)  # of the timbre, which every line carries


class Pairs:
    """equalised: from `Lines`. scale: on all distances. seconds: each voice's, if the contacts lack some.

    to_stranger: (voices, voices), the distance that each two would have if one were a disguise of the other.
    """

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
        apart = np.minimum(voices.distances(), np.inf if equalised is None else equalised + EQUALISING)
        self._distances = scale * np.maximum(apart / contacts.distance_scale, apart - MOST_FORGIVEN)
        self._qualities = voices.weights / voices.sizes
        self._seats = contacts.seats.compared()
        disguises = np.reshape(contacts.disguises or np.zeros(voices.means.shape[1]), (-1, voices.means.shape[1]))
        cosine = (disguises @ voices.means.T).max(axis=1).mean()
        self.to_stranger = distances(cosine, voices.likeness[:, None], voices.likeness).clip(*STRANGER_RANGE)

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
        # These level off early, or the odds would go on falling in recordings longer than those of the fit.
        probes = np.log(_smaller(weights).clip(0.2, 6) / 0.2) / np.log(30)
        prior = {
            "one": 1.0,
            "only two": float(count == 2),
            "groups": np.log(count),
            "groups, for long": np.log(count) * spoken,
            "probes": probes,
            "attested": probes * spoken,
            "larger weight": np.log(np.maximum.outer(weights, weights).clip(0.5, 40)),
            "quality": _smaller(self._qualities @ shares),
            "windows": float(not self._contacts.separated),
        }
        apart, to_stranger = shares.T @ self._distances @ shares, shares.T @ self.to_stranger @ shares
        sound = _sound(_nearness(apart), weights, prior["attested"])
        meetings = self._meetings(members, sound["near"], spoken)
        pitches = members.T @ self._contacts.pitches
        # Their cosine, on a scale from a disguise's to 1.
        alike = ((to_stranger - apart) / (to_stranger + 2)).clip(-0.3, 0.7)
        cues = {
            "nearer than a stranger, if attested": alike * prior["attested"],
            # A raised voice moves the embedding too, so the distance says most at one pitch.
            "near, at one pitch": -sound["near"] * np.log((pitch_distances(pitches) + 0.1) / 1.1),
            **self._place(members, shares, spoken, meetings),
        }
        known = pitches.any(axis=1) & bool(self._contacts.disguises)
        return {**prior, **sound, **meetings, **cues}, np.outer(known, known)

    def _meetings(self, members: Floats, near: Floats, spoken: Floats) -> Terms:
        contacts = self._contacts
        overlaps = members.T @ contacts.overlaps @ members
        totals, at_once = overlaps.sum(axis=1), np.log1p(overlaps / 3)
        never = (np.log1p(np.outer(totals, totals) / (totals.sum() + 1) / 3) - 1.5 * at_once).clip(0)
        return {
            # A segmenter often has one person as two at once, so only a separator's overlaps count against a merge.
            "seldom at once, if unlike": -at_once * np.interp(near, (-0.2, 0.3), (1, 0)) * contacts.separated,
            "seldom at once, for long": -at_once * spoken * contacts.separated,
            "never at once": never,
            "in succession": -taking_turns(contacts.talk @ members),
        }

    def _place(self, members: Floats, shares: Floats, spoken: Floats, meetings: Terms) -> Terms:
        contacts, (alike, steadiness) = self._contacts, self._seats
        ripples, steady = shares.T @ alike @ shares, _smaller(steadiness @ shares).clip(0, 0.6) / 0.6
        timbres = members.T @ contacts.timbres / (contacts.talk.sum(axis=0) @ members + 0.1)[:, None]
        many = 1 - 2 / max(len(timbres), 2)
        seat = np.interp(ripples, (0.5, 0.8), (0, 1)) * (1 - np.eye(len(timbres)))
        bass = timbres[:, 2:7].sum(axis=1) / 5 - timbres[:, 10:36].sum(axis=1) / 26
        bass += PRE_EMPHASIS * (not contacts.separated)
        # A loudspeaker has little bass, and often a third caller. A monologue has no other seat.
        everyone = np.interp(seat.sum() / max(seat.size - len(seat), 1), (0.5, 0.8), (0, 1))
        unshared = np.maximum(1 - np.minimum(seat[:, None], seat).max(axis=2), everyone)
        full = np.interp(_smaller(bass), (-2, 0), (0, 1))
        own = seat * unshared * full
        fine = -np.log(_apart(np.diff(timbres[:, MIDDLE_BANDS])) + 0.05) * (1 - many)
        return {
            "the only seat": own * everyone * spoken,
            "a seat of their own, among many": own * spoken * many,
            "one seat by turns": own * -meetings["in succession"],
            "no loudspeaker's seat": (full - 1) * seat * many,
            # Callers share a loudspeaker, so one steady seat counts only if the overlaps agree.
            "one ripple": ripples * (1 - steady),
            "one seat, never at once": ripples * np.tanh(meetings["never at once"] / 2),
            # Where people keep still, one person is seldom heard at length in two voices.
            "no steady seats, for long": -steady * spoken,
            "timbre, among many": -np.log(_apart(timbres) + 0.2) * many,
            "fine timbre, among few": fine,
            "fine timbre, if steady": fine * steady,
        }


def _sound(near: Floats, weights: Floats, attested: Floats) -> Terms:
    """An encoder, a room or a line moves everyone's distances together, so they are also held against each other."""
    off = 1 - np.eye(len(weights))
    witnesses = weights * (weights > WITNESS_WEIGHT)
    thirds = witnesses.sum() - np.add.outer(witnesses, witnesses)
    # For each two, how near the lighter comes to any third, and how their nearness to the thirds differs.
    rivals: Floats = np.where(off * witnesses > 0, near, near.min())
    best, second = np.sort(np.pad(rivals, ((0, 0), (1, 0)), "minimum"))[:, :-3:-1].T[:, :, None]
    nearest: Floats = np.where(rivals == best, second, best)
    nearest = np.where(weights[:, None] < weights, nearest, nearest.T)
    products = (near * off * witnesses) @ (near * off).T
    squares = np.add.outer(*[products.diagonal()] * 2) - 2 * products - near**2 * np.add.outer(witnesses, witnesses)
    differing = np.sqrt(squares.clip(0) / np.maximum(thirds, WITNESS_WEIGHT))
    return {
        "near": near.clip(-0.4),
        "not far, if attested": (near + 0.4).clip(max=0) * attested,
        "nearer than usual": near - np.average(near, weights=np.sqrt(np.outer(weights, weights)) * off + 1e-9),
        "nearer than any third": (near - np.maximum(nearest, nearest.T)) * (thirds > WITNESS_WEIGHT),
        "alike to thirds": (0.15 - differing) * (thirds > WITNESS_WEIGHT),
    }


def _smaller(values: Floats) -> Floats:
    return np.minimum.outer(values, values)


def _nearness(distances: Floats) -> Floats:
    """0 at a distance of 0.6, which is about as far as one person's voices usually lie."""
    return -np.log(distances.clip(0, 20) + 0.4)


def _apart(rows: Floats) -> Floats:
    """The root mean square difference of every two."""
    return np.sqrt(np.square(rows[:, None] - rows).sum(axis=2) / max(rows.shape[1], 1))
