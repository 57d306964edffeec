"""Which voices are one person: the likeliest two groups are joined, for as long as that is likely."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from speakerstitch.alignment.dynamic.beliefs import propagate, sigmoid
from speakerstitch.alignment.dynamic.contacts import Contacts
from speakerstitch.alignment.dynamic.graph import Graph
from speakerstitch.alignment.dynamic.pairs import Pairs
from speakerstitch.alignment.dynamic.voices import Voices
from speakerstitch.core.matching import cheapest_joined
from speakerstitch.core.types import Floats, Integers

NEW_PERSON = 0.66  # the setting at which distances are as they were in the fit
LEAST_SECOND_VOICE = 2.0  # full probes
# A count that is asked for leaves the least plain pairs apart. It would rather go short than split much speech, since
# whoever was missed has seldom said more than a few seconds. Set on the recordings of training/same_person.
PLAIN, MUCH_SECONDS = 3.0, 3.0  # log odds, and the seconds of the smaller
FITTED_SECONDS = 60.0  # the fit has seen few pairs with more, so there its odds must be higher to overrule a count


class Grouped(NamedTuple):
    """For each voice, its speaker from 0 up, and the chance that it is in a wrong merge or lacks a right one."""

    speakers: Integers
    doubts: Floats


@dataclass(frozen=True)
class Grouping:
    """There are up to `most` speakers, and `fewest` at least unless that would split someone plain."""

    fewest: int
    most: int
    new_person: float = NEW_PERSON

    def __call__(
        self, voices: Voices, contacts: Contacts, equalised: Floats | None = None, seconds: Floats | None = None
    ) -> Grouped:
        """The arguments are those of `Pairs`."""
        pairs = Pairs(voices, contacts, equalised, NEW_PERSON / self.new_person, seconds)
        grouped = self._joined(pairs, largest_first=False)
        # If the count would part much speech of one plain person, that is joined first, and something smaller stays.
        is_short = grouped.speakers.max() + 1 < min(self.fewest, len(voices))
        return self._joined(pairs, largest_first=True) if is_short else grouped

    def _joined(self, pairs: Pairs, largest_first: bool) -> Grouped:
        speakers, doubts = np.arange(len(pairs.voices)), np.zeros(len(pairs.voices))
        while True:
            odds, spoken = pairs.log_odds(speakers), np.bincount(speakers, pairs.seconds)
            stakes, smaller = np.minimum.outer(spoken, spoken), spoken[:, None] <= spoken
            if len(odds) <= self.fewest:
                is_plain = odds > PLAIN + np.log(np.maximum(stakes / FITTED_SECONDS, 1))
                gains = np.where(is_plain & (stakes > MUCH_SECONDS), odds, -np.inf)
            elif odds.max() < 0:  # every merge looks wrong, so one that moves little speech gains
                gains = odds * np.sqrt(stakes + 1)
            else:
                gains = np.where((odds > PLAIN) & largest_first, PLAIN + stakes, odds)
            if gains.max() < 0 and len(odds) <= self.most:
                break
            pair = np.unravel_index(gains.argmax(), gains.shape)
            moved = speakers == min(pair, key=spoken.__getitem__)
            doubts[moved] = np.maximum(doubts[moved], sigmoid(-odds[pair]))
            speakers = cheapest_joined(speakers, -gains)
        apart = sigmoid(np.where(smaller, odds, -np.inf).max(axis=1))
        return Grouped(speakers, np.maximum(doubts, apart[speakers]))


def by_speaker(graph: Graph, likelihoods: Floats, voices: Voices, speakers: Integers) -> Floats:
    """(nodes, voices + 2) log likelihoods -> (nodes, speakers + 2) probabilities.

    They are propagated anew, since a person can't talk over themselves in another voice either. A thin second
    voice counts as a stranger: it is usually made of moments when two people shared an output.
    """
    count, weights = speakers.max(initial=-1) + 1, voices.weights
    thin = weights < np.minimum(((speakers[:, None] == speakers) * weights).max(axis=1), LEAST_SECOND_VOICE)
    columns = np.array([*np.where(thin, count, speakers), count, count + 1])
    best = [likelihoods[:, columns == column].max(axis=1) for column in range(count + 2)]
    return propagate(np.stack(best, axis=1), graph.edges, graph.weights)
